//! Running totals. Each task scans its own values, and then adds what came before while they are in the cache.

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_core::Result;

use super::crew::{Crew, TASK};
use super::lane::{Lane, with_lane};
use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::simd;
use crate::DType;
use crate::graph::Function;

/// Tasks enough for many threads, and few enough for their caches.
pub(super) const WAVE: usize = 64;

struct Scan<'a> {
    /// Keeps the values, and then any heads.
    routine: &'a Routine,
    inputs: Inputs<'a>,
    exclusive: bool,
}

impl Scan<'_> {
    fn run<T: Lane, S: Copy + Send + Sync>(
        &self,
        out: &mut [u8],
        crew: &mut Crew<'_, '_>,
        neutral: S,
        (widen, narrow): (impl Fn(T) -> S + Sync, impl Fn(S) -> T + Sync),
        operate: impl Fn(S, S) -> S + Sync,
    ) -> Result<()> {
        let out: &mut [T] = cast_slice_mut(out);
        // Gives the task's total, and the number of its values before the first head if it has one.
        let alone = |(start, out): (usize, &'_ mut [T])| {
            let (mut machine, mut total, mut open) =
                (Machine::new(self.routine, self.inputs, out.len()), neutral, None);
            for (block, out) in
                pieces(start..start + out.len(), self.routine.block).zip(out.chunks_mut(self.routine.block))
            {
                machine.run(block.clone());
                let heads = if self.routine.kept.len() > 1 { machine.kept(1) } else { &[] };
                open = open.or_else(|| Some(block.start - start + heads.iter().position(|&head| head != 0)?));
                for (lane, (out, &value)) in out.iter_mut().zip(cast_slice(machine.kept(0))).enumerate() {
                    let before = if heads.get(lane).is_some_and(|&head| head != 0) { neutral } else { total };
                    total = operate(before, widen(value));
                    *out = narrow(if self.exclusive { before } else { total });
                }
            }
            (total, open)
        };
        let mut carry = None;
        crew.waves((0..out.len()).step_by(TASK).zip(out.chunks_mut(TASK)), WAVE, |crew, mut wave, tasks| {
            let totals =
                crew.share(wave.iter_mut().map(|(start, out)| (*start, &mut **out)).collect(), tasks, alone);
            let mut mends = Vec::new();
            for ((_, out), (total, open)) in wave.into_iter().zip(totals) {
                let end = open.unwrap_or(out.len());
                mends.extend(carry.map(|before| (before, &mut out[..end])));
                carry = Some(carry.filter(|_| open.is_none()).map_or(total, |before| operate(before, total)));
            }
            crew.share(mends, tasks, |(before, out)| {
                simd::change(out, |own| narrow(operate(before, widen(own))))
            });
        })
    }

    fn of<T: Lane>(
        &self,
        function: Function,
        neutral: T,
        out: &mut [u8],
        crew: &mut Crew<'_, '_>,
    ) -> Result<()> {
        let same = (|value: T| value, |value: T| value);
        match function {
            Function::Minimum => self.run(out, crew, neutral, same, T::minimum),
            Function::Maximum => self.run(out, crew, neutral, same, T::maximum),
            Function::Mul => self.run(out, crew, neutral.widen(), (T::widen, T::narrow), T::multiply),
            _ => self.run(out, crew, neutral.widen(), (T::widen, T::narrow), T::add),
        }
    }
}

/// Fills `out` with totals, in the lanes of `dtype`.
pub(super) fn run(
    routine: &Routine,
    inputs: Inputs<'_>,
    (function, exclusive): (Function, bool),
    dtype: DType,
    out: &mut [u8],
    crew: &mut Crew<'_, '_>,
) -> Result<()> {
    let mut neutral = [function.neutral(dtype)];
    if let Some((decode, _)) = super::functions::decode(dtype) {
        let bits = neutral;
        decode(&mut cast_slice_mut(&mut neutral)[..4], [cast_slice(&bits), &[], &[]]);
    }
    let scan = Scan { routine, inputs, exclusive };
    with_lane!(T = dtype => scan.of::<T>(function, cast_slice(&neutral)[0], out, crew))
}

//! Running totals. Each task finds its values and their total, and then scans them from what came before
//! while they are in the cache.

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_base::Result;

use super::lane::{Lane, with_lane};
use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::simd;
use super::workers::{TASK, Workers};
use wavefold_ir::DType;
use wavefold_ir::Function;

/// Tasks enough for many threads, and few enough for their caches.
pub(super) const WAVE: usize = 64;

pub(super) struct Scan<'a> {
    /// Keeps the values, and then any heads.
    pub(super) routine: &'a Routine,
    pub(super) inputs: Inputs<'a>,
    pub(super) function: Function,
    pub(super) exclusive: bool,
}

/// How values of one type are totalled in another. `narrow` also says whether a total has outgrown the first.
struct Totals<S, W, O, N> {
    neutral: S,
    widen: W,
    operate: O,
    narrow: N,
}

impl Scan<'_> {
    /// Returns whether any total has outgrown its type.
    fn run<T: Lane, S: Copy + Send + Sync>(
        &self,
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
        totals: Totals<S, impl Fn(T) -> S + Sync, impl Fn(S, S) -> S + Sync, impl Fn(S) -> (T, bool) + Sync>,
    ) -> Result<bool> {
        let (out, &Totals { neutral, ref widen, ref operate, ref narrow }) =
            (cast_slice_mut::<u8, T>(out), &totals);
        // Gives the task's heads, and the total of its values from the last of those on.
        let load = |(start, out): (usize, &'_ mut [T])| {
            let (mut machine, mut heads) = (Machine::new(self.routine, self.inputs, out.len()), Vec::new());
            for (block, out) in
                pieces(start..start + out.len(), self.routine.block).zip(out.chunks_mut(self.routine.block))
            {
                machine.run(block);
                out.copy_from_slice(cast_slice(machine.kept(0)));
                heads.extend_from_slice(if self.routine.kept.len() > 1 { machine.kept(1) } else { &[] });
            }
            let last = heads.iter().rposition(|&head| head != 0);
            (simd::fold(&out[last.unwrap_or(0)..], neutral, widen, operate), last.is_some(), heads)
        };
        // What came before may be far larger than the values, so it is added last, and rounds once.
        let finish = |(mut carry, out, heads): (S, &'_ mut [T], Vec<u8>)| {
            let (mut total, mut outgrown) = (neutral, false);
            for (at, out) in out.iter_mut().enumerate() {
                if heads.get(at).is_some_and(|&head| head != 0) {
                    (carry, total) = (neutral, neutral);
                }
                let through = operate(total, widen(*out));
                let (result, wrapped) = narrow(operate(carry, if self.exclusive { total } else { through }));
                (*out, total, outgrown) = (result, through, outgrown | wrapped);
            }
            outgrown
        };
        let (mut carry, mut outgrown) = (neutral, false);
        workers.waves(
            (0..out.len()).step_by(TASK).zip(out.chunks_mut(TASK)),
            WAVE,
            |workers, mut wave, tasks| {
                let loaded = workers.share(
                    wave.iter_mut().map(|(start, out)| (*start, &mut **out)).collect(),
                    tasks,
                    load,
                );
                let carried = wave.into_iter().zip(loaded).map(|((_, out), (total, restarts, heads))| {
                    let after = if restarts { total } else { operate(carry, total) };
                    (std::mem::replace(&mut carry, after), out, heads)
                });
                outgrown |= workers.share(carried.collect(), tasks, finish).contains(&true);
            },
        )?;
        Ok(outgrown)
    }

    fn of<T: Lane>(&self, neutral: T, out: &mut [u8], workers: &mut Workers<'_, '_>) -> Result<bool> {
        let (widen, narrow) = (|value: T| value, |value: T| (value, false));
        match self.function {
            Function::Minimum => {
                self.run(out, workers, Totals { neutral, widen, operate: T::minimum, narrow })
            }
            Function::Maximum => {
                self.run(out, workers, Totals { neutral, widen, operate: T::maximum, narrow })
            }
            Function::Mul => {
                let narrow = |product| (T::unscale(product), false);
                self.run(
                    out,
                    workers,
                    Totals { neutral: neutral.scale(), widen: T::scale, operate: T::multiply, narrow },
                )
            }
            _ => {
                let narrow = |total| (T::narrow(total), false);
                self.run(
                    out,
                    workers,
                    Totals { neutral: neutral.widen(), widen: T::widen, operate: T::add, narrow },
                )
            }
        }
    }

    /// In 64 bits, which hold any task's sum. A product that saturates has outgrown 32, or meets a zero.
    fn checked<T: Lane + Into<i64>>(
        &self,
        cut: impl Fn(i64) -> T + Sync,
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
    ) -> Result<bool> {
        let (widen, narrow) = (T::into, |total| (cut(total), cut(total).into() != total));
        match self.function {
            Function::Mul => {
                self.run(out, workers, Totals { neutral: 1, widen, operate: i64::saturating_mul, narrow })
            }
            _ => self.run(out, workers, Totals { neutral: 0, widen, operate: i64::wrapping_add, narrow }),
        }
    }

    /// Fills `out` with totals, in the lanes of `dtype`. If they are `checked`, this returns whether any wrapped.
    pub(super) fn fill(
        &self,
        dtype: DType,
        checked: bool,
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
    ) -> Result<bool> {
        let mut neutral = [self.function.neutral(dtype)];
        if let Some((decode, _)) = super::functions::decode(dtype) {
            let bits = neutral;
            decode(&mut cast_slice_mut(&mut neutral)[..4], [cast_slice(&bits), &[], &[]]);
        }
        match (checked, dtype) {
            (true, DType::I32) => self.checked(|total| total as i32, out, workers),
            (true, _) => self.checked(|total| total as u32, out, workers),
            (false, _) => with_lane!(T = dtype => self.of::<T>(cast_slice(&neutral)[0], out, workers)),
        }
    }
}

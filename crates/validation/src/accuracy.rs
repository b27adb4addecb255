//! The worst error of a function of floats, over a dense sample of its inputs or, for `f32`, all of them.

use std::num::NonZeroU32;

use rayon::prelude::*;
use wavefold::{Array, Engine};

use crate::compare::may_flush;
use crate::{Failure, Function, Generator, Sample, Tolerance, Value, reference, ulps};

const BLOCK: usize = 1 << 24;

/// The worst error that a sweep saw.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Worst<T = f32> {
    /// In units in the last place.
    pub ulps: f64,
    /// The arguments that gave it. The second is 0 for a function of one.
    pub inputs: [T; 2],
    /// The most that wavefold allows.
    pub allowed: f64,
}

/// The functions whose results are rounded by wavefold's own code, not by one machine instruction.
pub fn functions() -> impl Iterator<Item = Function> {
    let own = |function: &Function| {
        function.is_transcendental() || matches!(function, Function::Div | Function::Sqrt)
    };
    Function::ALL.iter().copied().filter(own)
}

/// A second argument for `a`: any bits, or near `a` in size, or for `pow` one that keeps the result in range.
fn partner<T: Sample>(function: Function, a: f64) -> T {
    let (mut random, double) = (Generator::new(a.to_bits()), size_of::<T>() == 8);
    let spread = random.unit() * 2.0 - 1.0;
    T::from_value(Value::Float(match (random.below(8), function) {
        (0, _) if double => f64::from_bits(random.bits()),
        (0, _) => f32::from_bits(random.bits() as u32).into(),
        (1, Function::Pow) => (spread * 12.0).round(),
        (2 | 3, Function::Pow) => spread * 4.5,
        (_, Function::Pow) => spread * if double { 1030.0 } else { 130.0 } / a.abs().log2(),
        _ => a * spread * 4.0,
    }))
}

/// Tries every `stride`th bit pattern of `f32` as the first argument; an odd stride visits every low bit.
pub fn sweep(engine: &Engine, function: Function, stride: NonZeroU32) -> Result<Worst, Failure> {
    let total = (1_u64 << 32).div_ceil(stride.get().into());
    worst_of(engine, function, total, |index| f32::from_bits(index as u32 * stride.get()))
}

/// Tries an eighth as many `f64` as [`sweep`] would `f32`. A quarter are any bits, a quarter lie near a multiple of
/// a half or of pi/2, and the rest are from 2^-24 to 2^24 either way.
pub fn sweep_doubles(engine: &Engine, function: Function, stride: NonZeroU32) -> Result<Worst<f64>, Failure> {
    worst_of(engine, function, (1_u64 << 29).div_ceil(stride.get().into()), |index| {
        let mut random = Generator::new(index);
        let mut spread = |least: f64, most: f64| {
            (random.unit() * 2.0 - 1.0) * (least + random.unit() * (most - least)).exp2()
        };
        match index % 8 {
            0 | 1 => f64::from_bits(random.bits()),
            2 => spread(0.0, 4.0).round() / 2.0 + spread(-54.0, 0.0),
            3 => spread(0.0, 40.0).round() * std::f64::consts::FRAC_PI_2,
            4 | 5 => spread(0.0, 3.0),
            _ => spread(-24.0, 24.0),
        }
    })
}

fn worst_of<T: Sample + Into<f64>>(
    engine: &Engine,
    function: Function,
    total: u64,
    first: impl Fn(u64) -> T + Sync,
) -> Result<Worst<T>, Failure> {
    let allowed = if let Tolerance::Ulps(most) = function.tolerance(T::DTYPE) { most } else { 0.5 };
    let mut worst = Worst { allowed, ulps: 0.0, inputs: [T::default(); 2] };
    let (mut firsts, mut seconds, mut results) = (Vec::new(), Vec::new(), Vec::new());
    for start in (0..total).step_by(BLOCK) {
        let count = (total - start).min(BLOCK as u64) as usize;
        (0..count).into_par_iter().map(|index| first(start + index as u64)).collect_into_vec(&mut firsts);
        if function.arity() > 1 {
            firsts.par_iter().map(|&a| partner::<T>(function, a.into())).collect_into_vec(&mut seconds);
        }
        let [a, b] = [engine.upload(&firsts)?.into(), engine.upload(&seconds)?.into()];
        let result = function.apply(&[&a, &b][..function.arity().min(2)]);
        let result: Array<T> = result.ok_or(Failure::Wrong(format!("{function:?} cannot be swept")))?.cast();
        results.resize(count, T::default());
        engine.read_into(&result, &mut results)?;

        let error = |(index, &got): (usize, &T)| {
            let inputs = [firsts[index], seconds.get(index).copied().unwrap_or_default()];
            let exact: [f64; 2] = inputs.map(Into::into);
            let flushed = exact.map(|x| if may_flush(T::DTYPE, x) { 0.0_f64.copysign(x) } else { x });
            let from = |[a, b]: [f64; 2]| ulps(T::DTYPE, got.into(), reference::float(function, a, b));
            let ulps = if flushed == exact { from(exact) } else { from(exact).min(from(flushed)) };
            Worst { ulps, inputs, allowed }
        };
        let worse = |a: Worst<T>, b: Worst<T>| if b.ulps > a.ulps { b } else { a };
        worst = results.par_iter().enumerate().map(error).reduce(|| worst, worse);
    }
    Ok(worst)
}

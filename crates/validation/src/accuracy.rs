//! The worst error of an `f32` function, over a dense sample of its inputs or all of them.

use std::num::NonZeroU32;

use rayon::prelude::*;
use wavefold::{Array, DType, Engine};

use crate::{Failure, Function, Generator, Tolerance, reference, ulps};

const BLOCK: usize = 1 << 24;

/// The worst error that a sweep saw.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Worst {
    /// In units in the last place.
    pub ulps: f64,
    /// The arguments that gave it. The second is 0 for a function of one.
    pub inputs: [f32; 2],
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
fn partner(function: Function, a: f32) -> f32 {
    let mut random = Generator::new(a.to_bits().into());
    let spread = random.unit() * 2.0 - 1.0;
    match (random.below(8), function) {
        (0, _) => f32::from_bits(random.bits() as u32),
        (1, Function::Pow) => (spread * 12.0).round() as f32,
        (_, Function::Pow) => (spread * 130.0 / f64::from(a.abs()).log2()) as f32,
        _ => a * (spread * 4.0) as f32,
    }
}

/// Tries every `stride`th bit pattern as the first argument; an odd stride visits every low bit.
pub fn sweep(engine: &Engine, function: Function, stride: NonZeroU32) -> Result<Worst, Failure> {
    let allowed = if let Tolerance::Ulps(most) = function.tolerance(DType::F32) { most } else { 0.5 };
    let (stride, total) = (stride.get(), (1_u64 << 32).div_ceil(stride.get().into()));
    let mut worst = Worst { allowed, ..Worst::default() };
    let mut results = Vec::new();
    for start in (0..total).step_by(BLOCK) {
        let count = (total - start).min(BLOCK as u64) as usize;
        let first = |index: usize| f32::from_bits((start as u32 + index as u32) * stride);
        let seconds: Vec<f32> = match function.arity() {
            1 => Vec::new(),
            _ => (0..count).into_par_iter().map(|index| partner(function, first(index))).collect(),
        };
        let a = ((Array::<u32>::arange(count) + start as u32) * stride).bitcast::<f32>().into();
        let result = function.apply(&[&a, &engine.upload(&seconds)?.into()][..function.arity().min(2)]);
        results.resize(count, 0.0_f32);
        engine.read_into(
            &result.ok_or(Failure::Wrong(format!("{function:?} cannot be swept")))?.cast(),
            &mut results,
        )?;

        let error = |(index, &got): (usize, &f32)| {
            let inputs = [first(index), seconds.get(index).copied().unwrap_or(0.0)];
            let flushed = inputs.map(|x| if x.is_subnormal() { 0.0_f32.copysign(x) } else { x });
            let from = |[a, b]: [f32; 2]| {
                ulps(DType::F32, got.into(), reference::float(function, a.into(), b.into()))
            };
            let ulps = if inputs.iter().any(|x| x.is_subnormal()) {
                from(inputs).min(from(flushed))
            } else {
                from(inputs)
            };
            Worst { ulps, inputs, allowed }
        };
        let worse = |a: Worst, b: Worst| if b.ulps > a.ulps { b } else { a };
        worst = results.par_iter().enumerate().map(error).reduce(|| worst, worse);
    }
    Ok(worst)
}

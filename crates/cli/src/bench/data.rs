//! The benchmark's inputs, and the checking of its results.

use std::cell::OnceCell;

use anyhow::{Result, bail};
use rayon::prelude::*;
use wavefold::{Array, Engine, EngineBuilder};
use wavefold_validation::{Generator, Sample};

use super::energy::Meter;

/// One input, on both sides.
pub(super) struct Input {
    pub(super) host: Vec<f32>,
    pub(super) device: Array<f32>,
}

pub(super) struct Data {
    pub(super) engine: Engine,
    /// For cases that need another engine on the same adapter.
    pub(super) builder: EngineBuilder,
    pub(super) meter: Meter,
    pub(super) count: usize,
    inputs: [OnceCell<Input>; 3],
}

impl Data {
    pub(super) fn new(engine: Engine, builder: EngineBuilder, count: usize) -> Self {
        Self { meter: Meter::new(&engine), engine, builder, count, inputs: Default::default() }
    }

    /// One of three arrays of uniform random floats, made when first asked for.
    pub(super) fn input(&self, number: usize) -> Result<&Input> {
        if let Some(input) = self.inputs[number].get() {
            return Ok(input);
        }
        let element =
            |index: usize| (Generator::new((index * 3 + number) as u64).bits() >> 40) as f32 / 16_777_216.0;
        let host: Vec<f32> = (0..self.count).into_par_iter().map(element).collect();
        let device = self.engine.upload(&host)?;
        Ok(self.inputs[number].get_or_init(|| Input { host, device }))
    }

    /// Reads `array`, and checks it as [`verify`] does.
    pub(super) fn check<T: Sample>(
        &self,
        array: &Array<T>,
        tolerance: f64,
        want: impl Fn(usize) -> f64 + Sync,
    ) -> Result<()> {
        verify(&self.engine.read(array)?, tolerance, want)
    }
}

/// Checks that every element is within a relative `tolerance` of what `want` gives for its index.
pub(super) fn verify<T: Sample>(
    values: &[T],
    tolerance: f64,
    want: impl Fn(usize) -> f64 + Sync,
) -> Result<()> {
    let right = |index: usize| {
        let want = want(index);
        (values[index].value().float() - want).abs() <= tolerance * want.abs()
    };
    match (0..values.len()).into_par_iter().find_first(|&index| !right(index)) {
        Some(index) => bail!("wrong result at index {index}: got {:?}, want {}", values[index], want(index)),
        None => Ok(()),
    }
}

/// The sum of `term` over `0..count`.
pub(super) fn total(count: usize, term: impl Fn(usize) -> f64 + Sync + Send) -> f64 {
    (0..count).into_par_iter().map(term).sum()
}

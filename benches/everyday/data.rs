//! Seeded inputs, which are the same on every engine.

use wavefold::{Array, Element, Engine, Error, Result, f16};

pub(crate) struct Data<'a> {
    engine: &'a Engine,
    seed: u64,
    failure: Option<Error>,
}

impl<'a> Data<'a> {
    pub(crate) fn new(engine: &'a Engine) -> Self {
        Self { engine, seed: 0, failure: None }
    }

    /// Fails if any input could not be made.
    pub(crate) fn finish(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    pub(crate) fn keep<T: Element>(&mut self, array: Array<T>) -> Array<T> {
        self.engine.eval(&array).inspect_err(|error| self.failure = Some(error.clone())).unwrap_or(array)
    }

    fn random<T: Element>(&mut self, make: impl FnOnce(u64) -> Array<T>) -> Array<T> {
        self.seed += 1;
        self.keep(make(self.seed))
    }

    pub(crate) fn floats(&mut self, shape: &[usize]) -> Array<f32> {
        self.random(|seed| Array::random_uniform(shape, seed))
    }

    pub(crate) fn halves(&mut self, shape: &[usize]) -> Array<f16> {
        self.random(|seed| Array::<f32>::random_uniform(shape, seed).cast())
    }

    pub(crate) fn doubles(&mut self, shape: &[usize]) -> Array<f64> {
        self.random(|seed| Array::<f32>::random_uniform(shape, seed).cast())
    }

    pub(crate) fn below(&mut self, shape: &[usize], end: u32) -> Array<u32> {
        self.random(|seed| Array::random_integers(shape, 0..end, seed))
    }

    pub(crate) fn bytes(&mut self, shape: &[usize]) -> Array<u8> {
        self.random(|seed| Array::<u32>::random_integers(shape, 0..256, seed).cast())
    }

    pub(crate) fn ints(&mut self, shape: &[usize]) -> Array<i32> {
        self.random(|seed| Array::random_integers(shape, 1..1_000_000, seed))
    }

    pub(crate) fn longs(&mut self, shape: &[usize]) -> Array<i64> {
        self.random(|seed| Array::random_integers(shape, 0..i64::MAX, seed))
    }
}

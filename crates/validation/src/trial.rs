use wavefold::{Array, Engine};

use crate::suite::{edge_sizes, poison};
use crate::{Failure, Generator, Sample, Tensor, Tolerance, compare};

/// Tests a computation of your own, such as a kernel in WGSL, against a Rust closure.
///
/// It tries seeded random input at lengths on both sides of the usual workgroup and tile sizes, with
/// garbage in the engine's spare memory. A failure names the length, the index, both values and the seed.
///
/// ```
/// use wavefold::{Array, Engine, Wgsl};
/// use wavefold_validation::{Tolerance, Trial};
///
/// let wgsl = Wgsl::new("fn cube(x: f32) -> f32 { return x * x * x; }")?;
/// Trial::new(&Engine::gpu()?).tolerance(Tolerance::Ulps(2.0)).run(
///     |x: &Array<f32>| wgsl.call::<Array<f32>>("cube", x),
///     |x| x.iter().map(|x| x.powi(3)).collect(),
/// )?;
/// # Ok::<(), wavefold_validation::Failure>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct Trial {
    engine: Engine,
    seed: u64,
    sizes: Vec<usize>,
    tolerance: Tolerance,
}

impl Trial {
    /// A trial with the seed 1, lengths from 0 to 65,537, and exact comparison.
    pub fn new(engine: &Engine) -> Self {
        Self { engine: engine.clone(), seed: 1, sizes: edge_sizes(), tolerance: Tolerance::Exact }
    }

    /// Draws the input from another seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Tries these lengths instead.
    pub fn sizes(self, sizes: impl IntoIterator<Item = usize>) -> Self {
        Self { sizes: sizes.into_iter().collect(), ..self }
    }

    /// Lets floats differ by this much.
    pub fn tolerance(self, tolerance: Tolerance) -> Self {
        Self { tolerance, ..self }
    }

    /// Checks that `compute` gives the elements that `reference` does, on [`Generator::ordinary`] input.
    pub fn run<T: Sample, U: Sample>(
        &self,
        compute: impl Fn(&Array<T>) -> Array<U>,
        reference: impl Fn(&[T]) -> Vec<U>,
    ) -> Result<(), Failure> {
        let mut random = Generator::new(self.seed);
        let mut attempt = |size: usize| {
            let input = random.ordinary(T::DTYPE, &[size]);
            let values: Vec<T> = input.to_vec();
            let want = Tensor::from_slice(&reference(&values));
            poison(&self.engine, [size_of_val(&values[..]), want.values.len() * size_of::<U>()])?;
            let got = self.engine.read(&compute(&self.engine.upload(&values)?))?;
            compare(&Tensor::from_slice(&got), &want, self.tolerance, &[&input])
        };
        self.sizes.iter().try_for_each(|&size| {
            attempt(size)
                .map_err(|failure| failure.during(format_args!("with {size} elements")).seeded(self.seed))
        })
    }
}

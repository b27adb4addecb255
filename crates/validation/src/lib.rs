//! Tools to test GPU computations against plain Rust, and wavefold's conformance suite built from them.
//!
//! ```
//! use wavefold::{DType, Engine};
//! use wavefold_validation::{Generator, Tensor, Tolerance, Value, compare};
//!
//! let (engine, seed) = (Engine::gpu()?, 7);
//! let input = Generator::new(seed).ordinary(DType::F32, &[1000]);
//! let x = input.to_array().cast::<f32>();
//!
//! let got = Tensor::read(&engine, &(&x * &x).exp().into())?;
//! let want = input.map(DType::F32, |x| Value::Float(f64::from(x.float() as f32 * x.float() as f32).exp()));
//! compare(&got, &want, Tolerance::Ulps(4.0), &[&input]).map_err(|failure| failure.seeded(seed))?;
//! # Ok::<(), wavefold_validation::Failure>(())
//! ```

pub mod accuracy;
mod compare;
mod generate;
mod operation;
pub mod reference;
// These three serve the `wavefold` program, and may change.
#[doc(hidden)]
pub mod repeat;
#[doc(hidden)]
pub mod soak;
#[doc(hidden)]
pub mod spectra;
pub mod suite;
mod tensor;
mod trial;
mod under_test;

pub use compare::{Failure, compare, compare_each, ulps};
pub use generate::Generator;
pub use operation::Rearrangement;
pub use tensor::{DTYPES, Tensor};
pub use trial::Trial;
#[doc(inline)]
pub use wavefold::dynamic::{Function, Sample, Statistic, Tolerance, Value};
#[doc(inline)]
pub use wavefold::with_type;

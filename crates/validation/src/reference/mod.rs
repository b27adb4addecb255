//! The plainest sequential code for each operation, in `f64` and `i128`. It shares nothing with the
//! engine, and expects arguments that the engine would accept.

mod exact_sum;
mod fft;
mod histogram;
mod interpolate;
mod map;
mod matmul;
mod random;
mod rearrange;
mod reduce;
mod scan;
mod solve;
mod sort;
mod stencil;
mod tally;

pub use exact_sum::exact_quotient;
pub use fft::dft;
pub use histogram::{bin, even_bin};
pub use interpolate::{resample, sample};
pub use map::{bitcast, float, map};
pub use matmul::matmul;
pub(crate) use random::{random_bits, random_integer, random_normal};
pub use rearrange::{broadcast_shapes, concatenate, rearrange, scatter};
pub use reduce::{reduce, softmax};
pub use scan::{identity, scan};
pub use solve::solve;
pub use sort::{argsort, quantile, sort_order};
pub use stencil::{correlate, element, filter, gaussian_filter, rank_filter, region};
pub use tally::{groups, total};

//! The plainest sequential code for each operation, in `f64` and `i128`. It shares nothing with the
//! engine, and expects arguments that the engine would accept.

mod exact_sum;
mod map;
mod random;
mod rearrange;
mod reduce;

pub use exact_sum::exact_quotient;
pub use map::{bitcast, float, map};
pub use random::{random_bits, random_integer, random_normal, threefry};
pub use rearrange::{broadcast_shapes, concatenate, rearrange, scatter};
pub use reduce::{reduce, softmax};

//! Operations and elements as values, for arrays whose type is known only at run time.

mod dispatch;
mod function;
mod statistic;
mod value;

pub use function::{Function, Tolerance};
pub use statistic::Statistic;
pub use value::{Sample, Value};

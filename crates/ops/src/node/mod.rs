//! The steps that arrays are made of. Each holds its inputs, its data, and what is known of its values.

mod flatten;
mod mark;
mod range;
mod shared;

pub(crate) use flatten::{flatten, flatten_up_to};
pub(crate) use mark::{Caller, Charge, Fault, Mark};
pub(crate) use range::Range;
pub(crate) use shared::{HostData, Measured, Node, Payload, Variable};

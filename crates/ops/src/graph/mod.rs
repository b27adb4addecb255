//! What is to be computed. Here an array is a flat run of elements: shapes belong to `expr`.

mod code;
mod flatten;
mod function;
mod layout;
mod mark;
mod node;
mod operation;
mod range;

pub(crate) use code::{Code, Launch, Slot};
pub(crate) use flatten::{Graph, Id, Vertex};
pub(crate) use function::{Function, Reducer};
pub(crate) use layout::{Dim, Layout, row_major};
pub(crate) use mark::{Caller, Charge, Fault, Mark};
pub(crate) use node::{HostData, Node, Payload, Variable, resized};
pub(crate) use operation::{Digit, Factor, Op, Order, Placement, Product, Search, Split};
pub(crate) use range::Range;

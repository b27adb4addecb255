//! What is to be computed. Here an array is a flat run of elements: shapes belong to `expr`.

mod flatten;
mod layout;
mod node;
mod operation;

pub(crate) use flatten::{Graph, Id};
pub(crate) use layout::{Dim, Layout, row_major};
pub(crate) use node::{HostData, Node, Payload};
pub(crate) use operation::{Function, Op, Reducer, Split};

//! Index expressions over a nest's axes, simplified by their ranges as they are made.
//!
//! An index is a sum of atoms times numbers. Equal ones are one [`Index`], so loads can be shared by comparing them.

mod arena;
mod bounds;
mod simplify;
#[cfg(test)]
mod tests;

pub use arena::{Atom, AtomId, AxisSet, Index, Indices, Sum};

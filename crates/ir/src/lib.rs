//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: the graph, the scheduler and
//! loop nests. It is pure, and knows no device.
//!
//! Each module uses only those before it: `dtype`, `graph`, `rewrite`, `index`, `nest`, `schedule`.

#![allow(missing_docs, reason = "it is internal")]

mod dtype;
mod graph;
mod index;
mod nest;
mod rewrite;
mod schedule;

pub use dtype::DType;
pub use graph::*;
pub use index::{Atom, AtomId, AxisSet, Index, Indices, Sum};
pub use nest::{Builder, Instr, Program, Role, SHORT, Value};
pub use rewrite::Rewriter;
pub use schedule::{Axis, Budget, Kind, Point, Reduction, Stage, Store, Survey, TooLarge, schedule};

/// The most elements that an array may have in memory. Indices are `u32`, and kernels need room past the end.
///
/// An array that is made by broadcasting and then reduced is never stored, and may have more.
pub const MAX_ELEMENTS: usize = 0xff00_0000;

//! Cuts a graph into stages, each of which becomes one kernel.
//!
//! A *root* is a vertex that some stage computes in full: an output, or one whose [`Role`](crate::Role) is to be
//! loaded. Everything else is recomputed, in registers, by each stage that needs it.

mod budget;
mod cuts;
mod group;
mod reuse;
mod stage;
mod survey;

pub use budget::Budget;
pub use group::{TooLarge, schedule};
pub use stage::{Kind, Point, Reduction, Stage, Store};
pub use survey::{Axis, Survey};

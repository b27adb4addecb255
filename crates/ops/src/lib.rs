//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: arrays, and the way
//! from an array to the commands that compute it.
//!
//! Each module uses only those before it: `element`, `graph`, `expr`, `array`, `schedule`, `lower`, `engine`.

mod array;
mod dtype;
mod element;
mod engine;
mod expr;
mod graph;
mod lower;
mod schedule;

pub use array::{AnyArray, Array, Bins, Count, Operand, Order, Scan};
pub use dtype::DType;
pub use element::{Bitwise, Element, Float, Integer, Number, Signed};
pub use engine::{Engine, EngineBuilder, KernelReport, Outputs, Readable, adapters, adapters_async, testing};
pub use expr::{Axes, MAX_DIMENSIONS, MAX_ELEMENTS};
pub use half::f16;

//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: arrays, and the way
//! from an array to the commands that compute it.
//!
//! Each module uses only those before it: `graph`, `host`, `element`, `expr`, `wgsl`, `array`, `schedule`,
//! `tuning`, `lower`, `watch`, `cpu`, `place`, `engine`, `measure`.

mod array;
mod cpu;
mod dtype;
mod element;
mod engine;
mod expr;
mod graph;
mod host;
mod lower;
mod measure;
mod place;
mod schedule;
mod tuning;
mod watch;
mod wgsl;

pub use array::{
    AnyArray, Arguments, Array, Bins, Count, Field, Kernel, Operand, Order, Param, Results, Scan, Structs,
    Wgsl,
};
pub use dtype::DType;
pub use element::{Bitwise, Element, Float, Integer, Number, Signed};
pub use engine::{
    Engine, EngineBuilder, KernelReport, Later, Outputs, Plan, PlanBuilder, Readable, adapters,
    adapters_async, testing,
};
pub use expr::{Axes, MAX_DIMENSIONS, MAX_ELEMENTS};
pub use half::f16;
pub use measure::{CpuProbe, GpuProbe, KernelRate, Probe, TuneReport, TunedKernel};
pub use place::{Estimate, Side};
pub use tuning::{Speeds, Tuning};
pub use watch::Progress;

/// Calls a macro with the type names and the indices of each tuple of one to twelve.
macro_rules! for_each_tuple {
    ($each:ident) => {
        $crate::for_each_tuple!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
    };
    ($each:ident [$($done:tt)*]) => {};
    ($each:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $each!($($done)* $name $index);
        $crate::for_each_tuple!($each [$($done)* $name $index] $($rest)*);
    };
}

pub(crate) use for_each_tuple;

//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: arrays, and the way
//! from an array to the commands that compute it.
//!
//! Each module uses only those before it: `node`, `element`, `format`, `expr`, `wgsl`, `array`, `dynamic`, `tuning`, `lower`,
//! `estimate`, `engine`, `measure`.

mod array;
pub mod dynamic;
mod element;
mod engine;
mod estimate;
mod expr;
mod format;
mod lower;
mod measure;
mod node;
mod tuning;
mod wgsl;

pub use array::{
    AnyArray, Arguments, Array, Bins, Count, Csr, Edge, Field, Kernel, Operand, Order, Param, Results, Scan,
    State, Structs, Wgsl, iterate, iterate_while, lexsort,
};
pub use element::{
    Arithmetic, Bitwise, Element, Float, Inexact, Integer, Item, Negatable, Number, Precision, Signed,
};
pub use engine::{
    Engine, EngineBuilder, KernelReport, Later, Outputs, Plan, PlanBuilder, Readable, adapters,
    adapters_async, testing,
};
pub use estimate::{Estimate, Side};
pub use expr::{Axes, MAX_DIMENSIONS};
pub use half::f16;
pub use measure::{CpuProbe, GpuProbe, KernelRate, Probe, TuneReport, TunedKernel};
pub use num_complex::Complex;
pub use tuning::{Speeds, Tuning};
pub use wavefold_base::Progress;
pub use wavefold_ir::{DType, MAX_ELEMENTS};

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

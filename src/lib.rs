//! Fast array computation on any GPU, with NumPy's vocabulary and NumPy's answers.
//!
//! An [`Array`] describes a computation, and an [`Engine`] runs it on Vulkan, Metal or DX12. Steps are
//! fused, so a chain of elementwise work and the reductions that follow it are one pass over memory.
//!
//! ```
//! use wavefold::{Array, Engine};
//!
//! let engine = Engine::gpu()?;
//! let x: Array<f32> = engine.upload(&[1.0, 2.0, 3.0, 4.0])?; // lives on the device
//! let y: Array<f32> = Array::from_vec(vec![1.0, 2.0, 3.0, 8.0]); // lives on the host
//!
//! let error = (&x - &y).square().mean(); // a description: nothing has run
//! assert_eq!(engine.scalar(&error)?, 4.0); // one pass over the data
//!
//! let kept = engine.eval(&(&x * &y))?; // computed once, stays on the device
//! let rows = kept.reshape([2, 2]).sum_axis(1);
//! assert_eq!(engine.read(&rows)?, [5.0, 41.0]);
//! # Ok::<(), wavefold::Error>(())
//! ```
//!
//! Results mean the same on every device: NaN, ties, overflow and empty arrays all have fixed rules,
//! which each operation states. The library never panics on bad input and never prints; it reports
//! through [`Error`] and the `log` crate.
//!
//! The feature `ndarray` adds conversions to and from that crate's arrays.

pub use wavefold_core::{Adapter, Error, Result, Stats, wgpu};
pub use wavefold_ops::{
    AnyArray, Array, Axes, Bins, Bitwise, Count, DType, Element, Engine, EngineBuilder, Float, Integer,
    KernelReport, MAX_DIMENSIONS, MAX_ELEMENTS, Number, Operand, Order, Outputs, Readable, Scan, Signed,
    adapters, adapters_async, f16,
};

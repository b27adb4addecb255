//! Fast array computation on any GPU, with NumPy's vocabulary and NumPy's answers.
//!
//! An [`Array`] describes a computation, and an [`Engine`] runs it on Vulkan, Metal, DX12 or the CPU. Steps are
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
//! To work inside an application's own device, buffers and frame, start at [`Engine::from_wgpu`] and [`Plan`].
//! [`Structs`] gives arrays of structs, and [`Wgsl`] your own functions, operators and kernels.
//! [`AnyArray`] and [`dynamic`] serve element types that are known only at run time.
//!
//! | Feature | What it does |
//! |---|---|
//! | `wgpu-31` | The default: uses wgpu 31, which [`wgpu`] re-exports |
//! | `wgpu-30` | Uses wgpu 30 instead, as Bevy 0.20, egui 0.38 and Vello 0.12 do |
//! | `ndarray` | Adds conversions to and from that crate's arrays |

pub use wavefold_core::{Adapter, Error, Result, Stats, ask_for_speed, wgpu};
pub use wavefold_ops::{
    AnyArray, Arguments, Arithmetic, Array, Axes, Bins, Bitwise, Complex, Count, CpuProbe, Csr, DType, Edge,
    Element, Engine, EngineBuilder, Estimate, Field, Float, GpuProbe, Inexact, Integer, Item, Kernel,
    KernelRate, KernelReport, Later, MAX_DIMENSIONS, MAX_ELEMENTS, Negatable, Number, Operand, Order,
    Outputs, Param, Plan, PlanBuilder, Precision, Probe, Progress, Readable, Results, Scan, Side, Signed,
    Speeds, State, Structs, TuneReport, TunedKernel, Tuning, Wgsl, adapters, adapters_async, dynamic, f16,
    iterate, iterate_while, lexsort, with_type,
};

#[cfg(doctest)]
#[doc = include_str!("../docs/recipes.md")]
struct Recipes;

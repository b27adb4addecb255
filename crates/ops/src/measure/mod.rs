//! Measuring a device, and searching for the settings that suit it. Nothing here runs unasked.

mod clock;
mod cpu;
mod experiments;
mod probe;
mod rates;
mod search;
mod workloads;

pub use cpu::CpuProbe;
pub use probe::{GpuProbe, KernelRate, Probe};
pub use search::{TuneReport, TunedKernel};

//! `--explain`.

use wavefold::{Engine, KernelReport};

use crate::device::describe;
use crate::terminal::note;

pub(super) fn show(engine: &Engine, kernels: &[KernelReport], wgsl: bool) {
    let plural = if kernels.len() == 1 { "" } else { "s" };
    note(format_args!("{} kernel{plural} on {}", kernels.len(), describe(engine)));
    note(format_args!("{:>14}{:>14}{:>9}{:>12}  kernel", "bytes", "microseconds", "GB/s", "dispatches"));
    for kernel in kernels {
        let microseconds = kernel.time.map(|time| time.as_secs_f64() * 1e6).filter(|&time| time > 0.0);
        let shown = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.1}"));
        let (time, rate) =
            (shown(microseconds), shown(microseconds.map(|time| kernel.bytes as f64 / time / 1e3)));
        note(format_args!("{:14}{time:>14}{rate:>9}{:12}  {}", kernel.bytes, kernel.dispatches, kernel.name));
    }
    for kernel in kernels.iter().filter(|_| wgsl) {
        note(format_args!("\n// ---- {} ----\n{}", kernel.name, kernel.wgsl));
    }
}

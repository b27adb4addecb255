//! `--explain`.

use std::time::Duration;

use wavefold::{Engine, Estimate, KernelReport, Side};

use crate::device::{Choice, describe, describe_cpu, is_software};
use crate::terminal::note;

fn prediction(estimate: &Estimate) -> String {
    let shown = |time: Duration| format!("{:.1} microseconds", time.as_secs_f64() * 1e6);
    let cpu = estimate.cpu.map_or("cannot run".to_owned(), shown);
    let gpu = estimate.gpu.map_or("cannot run".to_owned(), |time| {
        format!("{}, of which {:.0}% is transfer", shown(time), estimate.transfer_share * 100.0)
    });
    let (size, choice) = (estimate.size, if estimate.choice == Side::Cpu { "CPU" } else { "GPU" });
    let flip = estimate.flips_at.map_or("the faster side is the same at any size".to_owned(), |flip| {
        format!("the faster side changes at about {flip} elements, and this has {size}")
    });
    format!("predicted on the CPU: {cpu}\npredicted on the GPU: {gpu}\nchosen: the {choice}; {flip}")
}

pub(super) fn show(
    engine: &Engine,
    device: &Choice,
    estimate: &Estimate,
    kernels: &[KernelReport],
    wgsl: bool,
) {
    for run in kernels.chunk_by(|a, b| a.side == b.side) {
        let plural = if run.len() == 1 { "" } else { "s" };
        let place = if run[0].side == Side::Cpu { describe_cpu() } else { describe(engine) };
        note(format_args!("{} kernel{plural} on {place}", run.len()));
        note(format_args!("{:>14}{:>14}{:>9}{:>12}  kernel", "bytes", "microseconds", "GB/s", "dispatches"));
        for kernel in run {
            let microseconds = kernel.time.map(|time| time.as_secs_f64() * 1e6).filter(|&time| time > 0.0);
            let shown = |value: Option<f64>| value.map_or("-".to_owned(), |value| format!("{value:.1}"));
            let (time, rate) =
                (shown(microseconds), shown(microseconds.map(|time| kernel.bytes as f64 / time / 1e3)));
            note(format_args!(
                "{:14}{time:>14}{rate:>9}{:12}  {}",
                kernel.bytes, kernel.dispatches, kernel.name
            ));
        }
    }
    note(prediction(estimate));
    match engine.device() {
        Some(adapter) if is_software(adapter) => {
            note(
                "This adapter is software. For a GPU, install its driver; `wavefold devices` then lists it.",
            );
        }
        // The error says what to install on this system.
        None if !device.is_cpu() => device.builder().gpu().err().into_iter().for_each(note),
        _ => {}
    }
    for kernel in kernels.iter().filter(|kernel| wgsl && kernel.side == Side::Gpu) {
        note(format_args!("\n// ---- {} ----\n{}", kernel.name, kernel.wgsl));
    }
}

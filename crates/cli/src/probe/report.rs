//! A probe's results, named and labelled once for the text, the JSON and the page.

use std::fmt::Write;

use serde_json::{Value, json};
use wavefold::{GpuProbe, KernelRate, Probe};

use crate::terminal::scaled;

#[derive(Clone, Copy)]
pub(super) enum Basis {
    Measured,
    Estimated,
}

impl Basis {
    pub(super) fn name(self) -> &'static str {
        ["measured", "estimated"][self as usize]
    }
}

pub(super) struct Figure {
    key: &'static str,
    pub(super) title: &'static str,
    unit: &'static str,
    pub(super) basis: Basis,
    /// On the adapter, and on the CPU.
    values: [Option<f64>; 2],
}

impl Figure {
    pub(super) fn cells(&self) -> [String; 2] {
        self.values.map(|value| value.map_or(String::new(), |value| scaled(value, self.unit)))
    }
}

pub(super) struct Curve {
    key: &'static str,
    pub(super) title: &'static str,
    pub(super) meaning: &'static str,
    /// What varies, and the unit of what was found.
    pub(super) axes: [&'static str; 2],
    pub(super) basis: Basis,
    pub(super) points: Vec<(u32, f64)>,
}

pub(super) struct Report {
    pub(super) device: String,
    pub(super) probe: Probe,
    pub(super) figures: Vec<Figure>,
    pub(super) curves: Vec<Curve>,
}

fn curves(gpu: &GpuProbe) -> Vec<Curve> {
    let curve = |key, title, meaning, axes, points: &[(u32, f64)]| Curve {
        key,
        title,
        meaning,
        axes,
        basis: Basis::Measured,
        points: points.to_vec(),
    };
    let by_memory = curve(
        "resident_threads_by_memory",
        "Resident threads against workgroup memory",
        "Workgroups share their processor's memory, so the more each takes, the fewer run at once.",
        ["bytes a workgroup", "threads"],
        &gpu.resident_threads_by_memory,
    );
    vec![
        curve(
            "concurrency",
            "Latency hiding",
            "Each thread waits for one read after another. More threads hide the wait, until the device is full.",
            ["threads", "reads/s"],
            &gpu.concurrency,
        ),
        Curve { basis: Basis::Estimated, ..by_memory },
        curve(
            "strides",
            "Strided against coalesced reads",
            "Memory moves in whole lines, so words that neighbouring threads skip are paid for too.",
            ["stride in words", "B/s"],
            &gpu.strides,
        ),
        curve(
            "divergence",
            "Divergent branches",
            "A subgroup runs each branch that any of its lanes takes, one after another.",
            ["branches taken", "times as long"],
            &gpu.divergence,
        ),
        curve(
            "bank_conflicts",
            "Bank conflicts",
            "Lanes that read one bank of workgroup memory take turns. An odd stride spreads them again.",
            ["stride in words", "times as long"],
            &gpu.bank_conflicts,
        ),
    ]
}

pub(super) fn flops(kernel: &KernelRate) -> f64 {
    kernel.operations / kernel.time.as_secs_f64()
}

impl Report {
    pub(super) fn new(device: String, probe: Probe) -> Self {
        use Basis::*;
        let (cpu, gpu) = (&probe.cpu, |read: fn(&GpuProbe) -> f64| probe.gpu.as_ref().map(read));
        let figures = [
            (
                "bytes_per_second",
                "Memory bandwidth",
                "B/s",
                Measured,
                [gpu(|gpu| gpu.bytes_per_second), Some(cpu.bytes_per_second)],
            ),
            ("flops", "Peak f32 arithmetic", "FLOP/s", Measured, [gpu(|gpu| gpu.flops), Some(cpu.flops)]),
            (
                "upload_bytes_per_second",
                "Upload",
                "B/s",
                Measured,
                [gpu(|gpu| gpu.upload_bytes_per_second), None],
            ),
            (
                "download_bytes_per_second",
                "Download",
                "B/s",
                Measured,
                [gpu(|gpu| gpu.download_bytes_per_second), None],
            ),
            ("dispatch_seconds", "Dispatch", "s", Measured, [gpu(|gpu| gpu.launch.as_secs_f64()), None]),
            (
                "round_trip_seconds",
                "Round trip",
                "s",
                Measured,
                [gpu(|gpu| gpu.round_trip.as_secs_f64()), None],
            ),
            (
                "memory_latency_seconds",
                "Memory latency",
                "s",
                Measured,
                [gpu(|gpu| gpu.memory_latency.as_secs_f64()), None],
            ),
            (
                "core_bytes_per_second",
                "Bandwidth of one core",
                "B/s",
                Measured,
                [None, Some(cpu.core_bytes_per_second)],
            ),
            ("resident_threads", "Resident threads", "", Estimated, [gpu(|gpu| gpu.resident_threads), None]),
            ("core_cycles_per_second", "Clock", "Hz", Estimated, [None, Some(cpu.core_cycles_per_second)]),
        ];
        let figures =
            figures.map(|(key, title, unit, basis, values)| Figure { key, title, unit, basis, values });
        Self {
            device,
            figures: figures.into_iter().filter(|figure| figure.values != [None; 2]).collect(),
            curves: probe.gpu.iter().flat_map(curves).filter(|curve| !curve.points.is_empty()).collect(),
            probe,
        }
    }

    pub(super) fn headings(&self) -> [String; 2] {
        ["Adapter".to_owned(), format!("CPU, {} threads", self.probe.cpu.threads)]
    }

    pub(super) fn text(&self) -> String {
        let [adapter, cpu] = self.headings();
        let mut text = format!("{}\n\n{:24}{adapter:>16}{cpu:>18}", self.device, "");
        for figure in &self.figures {
            let [adapter, cpu] = figure.cells();
            let _ = write!(text, "\n{:24}{adapter:>16}{cpu:>18}  {}", figure.title, figure.basis.name());
        }
        for Curve { title, axes: [varied, unit], basis, points, .. } in &self.curves {
            let _ = write!(text, "\n\n{title}, by {varied} ({})", basis.name());
            text.extend(
                points.iter().map(|&(setting, value)| format!("\n{setting:>12}  {}", scaled(value, unit))),
            );
        }
        if let Some(gpu) = &self.probe.gpu {
            text += "\n\nKernels (times measured; operations and bytes counted)";
            for kernel in &gpu.kernels {
                let (computing, moving) = (
                    scaled(flops(kernel), "FLOP/s"),
                    scaled(kernel.bytes / kernel.time.as_secs_f64(), "B/s"),
                );
                let _ = write!(text, "\n  {:26}{computing:>14}{moving:>12}", kernel.name);
            }
        }
        text
    }

    pub(super) fn json(&self) -> Value {
        let side = |side: usize| {
            Value::from_iter(
                self.figures.iter().filter_map(|figure| Some((figure.key, figure.values[side]?))),
            )
        };
        let (mut gpu, mut cpu) = (self.probe.gpu.as_ref().map_or(Value::Null, |_| side(0)), side(1));
        cpu["threads"] = self.probe.cpu.threads.into();
        self.curves.iter().for_each(|curve| gpu[curve.key] = json!(curve.points));
        if let Some(probe) = &self.probe.gpu {
            let row = |kernel: &KernelRate| json!({ "name": kernel.name, "operations": kernel.operations, "bytes": kernel.bytes, "seconds": kernel.time.as_secs_f64() });
            gpu["kernels"] = probe.kernels.iter().map(row).collect();
        }
        let bases = self
            .figures
            .iter()
            .map(|figure| (figure.key, figure.basis))
            .chain(self.curves.iter().map(|curve| (curve.key, curve.basis)));
        let estimated = Value::from_iter(
            bases.filter(|(_, basis)| matches!(basis, Basis::Estimated)).map(|(key, _)| key),
        );
        json!({ "device": self.device, "gpu": gpu, "cpu": cpu, "estimated": estimated })
    }
}

//! What a device can really do.

use std::sync::Arc;
use std::time::Duration;

use wavefold_core::{Result, Wait, block_on};

use super::clock::seconds;
use super::cpu::CpuProbe;
use super::experiments::Laboratory;
use super::rates::{self, keep, large_count};
use crate::engine::Device;
use crate::{AnyArray, Array, Engine};
use wavefold_base::Meter;

/// The results of [`Engine::probe`]. Each figure is measured, unless it says that it is estimated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The host's processor.
    pub cpu: CpuProbe,
    /// The engine's adapter, if it has one.
    pub gpu: Option<GpuProbe>,
}

/// The speed of an adapter, and what it depends on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GpuProbe {
    /// The bandwidth of a copy, counting bytes read and written.
    pub bytes_per_second: f64,
    /// The peak `f32` operations a second. A multiply-add is two.
    pub flops: f64,
    /// The rate of a large transfer from an ordinary slice.
    pub upload_bytes_per_second: f64,
    /// The rate of one back.
    pub download_bytes_per_second: f64,
    /// The time that each small job adds.
    pub launch: Duration,
    /// The time to fetch a few bytes from an idle device.
    pub round_trip: Duration,
    /// The time of a read that misses the caches, when one workgroup runs alone.
    pub memory_latency: Duration,
    /// By the words between neighbouring threads' reads: the useful bytes a second.
    pub strides: Vec<(u32, f64)>,
    /// By the branches that neighbouring threads take: the time, against that when all take one.
    pub divergence: Vec<(u32, f64)>,
    /// By the words between neighbouring threads' reads of workgroup memory: the time, against that for 1.
    pub bank_conflicts: Vec<(u32, f64)>,
    /// By the threads dispatched: how many reads they make in a second, each waiting for the one before.
    pub concurrency: Vec<(u32, f64)>,
    /// Estimated by Little's law, as the most such reads a second times their latency: the threads that
    /// the device holds at once.
    pub resident_threads: f64,
    /// The same estimate, by the bytes of workgroup memory that each workgroup takes.
    pub resident_threads_by_memory: Vec<(u32, f64)>,
    /// Some of wavefold's own kernels, for a roofline.
    pub kernels: Vec<KernelRate>,
}

/// One kernel's place under a roofline.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelRate {
    /// What it computes, for people to read.
    pub name: String,
    /// Counted: the operations that its formula has.
    pub operations: f64,
    /// Counted: the least that it must move.
    pub bytes: f64,
    /// Its time.
    pub time: Duration,
}

fn resident(rates: &[(u32, f64)]) -> f64 {
    let latency = f64::from(rates[0].0) / rates[0].1;
    (rates.iter().fold(0.0, |most, rate| rate.1.max(most)) * latency).round()
}

async fn kernels(engine: &Engine, wait: Wait, count: usize, flops: f64) -> Result<Vec<KernelRate>> {
    let (x, y) = (
        keep(engine, wait, Array::random_uniform([count], 1)).await?,
        keep(engine, wait, Array::random_uniform([count], 2)).await?,
    );
    let (n, width) = (count as f64, 1 << (count.ilog2() / 2));
    let polynomial = (0..16).fold(x.clone(), |total, _| total * &x + &y);
    let mut cases = vec![
        ("a + b".to_owned(), &x + &y, n, 12.0 * n),
        ("sum(a)".to_owned(), x.sum(), n, 4.0 * n),
        (
            "matrix @ vector".to_owned(),
            x.reshape([count / width, width]).matmul(&y.head(width)),
            2.0 * n,
            4.0 * n,
        ),
        ("polynomial of degree 17".to_owned(), polynomial, 32.0 * n, 12.0 * n),
    ];
    // None is longer than a tenth of a second at the peak rate.
    for side in [256_usize, 1024, 4096]
        .into_iter()
        .filter(|&side| side <= width && (side as f64).powi(3) < flops / 20.0)
    {
        let [a, b] = [&x, &y].map(|factor| factor.head(side * side).reshape([side, side]));
        cases.push((
            format!("matmul {side}"),
            a.matmul(&b),
            2.0 * (side as f64).powi(3),
            12.0 * (side as f64).powi(2),
        ));
    }
    let mut rates = Vec::new();
    for (name, array, operations, bytes) in cases {
        let time = Duration::from_secs_f64(seconds(engine, wait, &[AnyArray::from(array)][..]).await?);
        rates.push(KernelRate { name, operations, bytes, time });
    }
    Ok(rates)
}

impl Engine {
    /// Measures the adapter and the CPU, in a few seconds. Other work on either spoils the figures.
    /// It reports to [`with_progress`](Self::with_progress), which can cancel it.
    ///
    /// ```no_run
    /// if let Some(gpu) = wavefold::Engine::new()?.probe()?.gpu {
    ///     println!("{:.0} GB/s, {:.1} TFLOP/s", gpu.bytes_per_second / 1e9, gpu.flops / 1e12);
    /// }
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    pub fn probe(&self) -> Result<Probe> {
        block_on(self.probe_with(Wait::Block))
    }

    /// As [`probe`](Self::probe), without blocking on the adapter.
    pub async fn probe_async(&self) -> Result<Probe> {
        self.probe_with(Wait::Yield).await
    }

    async fn probe_with(&self, wait: Wait) -> Result<Probe> {
        let cpu = super::cpu::measure();
        let Ok(device) = self.0.device_for("a probe") else { return Ok(Probe { cpu, gpu: None }) };
        let gpu = self.probe_gpu(wait, device, &cpu).await;
        device.gpu.trim();
        Ok(Probe { cpu, gpu: Some(gpu?) })
    }

    async fn probe_gpu(&self, wait: Wait, device: &Arc<Device>, cpu: &CpuProbe) -> Result<GpuProbe> {
        let (engine, mut meter) = (&Self::beside(device, self.0.settings()), Meter::new(self.1.as_deref()));
        meter.expect(7);
        let count = large_count(device, 1 << 26, 5)?;
        let laboratory = Laboratory::new(engine, device, wait, 4 * count as u64).await?;
        let speeds = rates::measure(engine, device, wait, &laboratory, cpu).await?;
        meter.advance(1)?;
        let mut step = |rates: Vec<(u32, f64)>| meter.advance(1).map(|()| rates);
        let strides = step(laboratory.strides().await?)?;
        let divergence = step(laboratory.divergence().await?)?;
        let bank_conflicts = step(laboratory.bank_conflicts().await?)?;
        let concurrency = step(laboratory.concurrency(4).await?)?;
        let mut by_memory = Vec::new();
        for bytes in laboratory.ballasts() {
            by_memory.push((bytes, resident(&laboratory.concurrency(bytes).await?)));
        }
        let (resident_threads_by_memory, flops) = (step(by_memory)?, 2.0 * speeds.gpu_operations_per_second);
        let kernels = kernels(engine, wait, count, flops).await?;
        meter.finish()?;
        Ok(GpuProbe {
            bytes_per_second: speeds.gpu_bytes_per_second,
            flops,
            upload_bytes_per_second: speeds.upload_bytes_per_second,
            download_bytes_per_second: speeds.download_bytes_per_second,
            launch: speeds.launch,
            round_trip: speeds.round_trip,
            memory_latency: Duration::from_secs_f64(f64::from(concurrency[0].0) / concurrency[0].1),
            resident_threads: resident(&concurrency),
            strides,
            divergence,
            bank_conflicts,
            concurrency,
            resident_threads_by_memory,
            kernels,
        })
    }
}

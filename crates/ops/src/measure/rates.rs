//! The figures of the cost model, measured through the calls that users make.

use std::time::Duration;

use wavefold_core::wgpu::DeviceType;
use wavefold_core::{Result, Wait};

use super::clock::{Work, seconds, warm_up};
use super::cpu::CpuProbe;
use super::experiments::Laboratory;
use crate::engine::{Destination, Device};
use crate::{AnyArray, Array, Engine, Speeds};

/// The elements of an array that is far larger than the device's caches, and that it has room for `copies` of.
pub(super) fn large_count(device: &Device, most: usize, copies: u64) -> Result<usize> {
    let usual = match device.kind() {
        DeviceType::DiscreteGpu => most,
        DeviceType::Cpu => most.min(1 << 22),
        _ => most.min(1 << 24),
    };
    let room = device.gpu.admit(copies << 16)? / copies;
    Ok(1 << (usual as u64).min(room.min(device.gpu.chunk_bytes()) / 4).ilog2())
}

pub(super) async fn keep(engine: &Engine, wait: Wait, array: Array<f32>) -> Result<Array<f32>> {
    engine.eval_with(wait, &array, Destination::Stream).await
}

struct Upload<'a>(&'a [f32]);

impl Work for Upload<'_> {
    async fn start(&mut self, engine: &Engine, wait: Wait) -> Result<()> {
        engine.upload_with(wait, self.0).await.map(drop)
    }
}

struct Download<'a>(&'a Array<f32>, &'a mut [f32]);

impl Work for Download<'_> {
    async fn start(&mut self, engine: &Engine, wait: Wait) -> Result<()> {
        engine.read_into_with(wait, self.0, self.1).await.map(drop)
    }
}

/// The bytes a second of a copy, counting those read and written.
async fn bandwidth(engine: &Engine, wait: Wait, count: usize) -> Result<f64> {
    let copy: &[AnyArray] =
        &[keep(engine, wait, Array::random_uniform([count], 1)).await?.bitcast::<u32>().into()];
    warm_up(engine, wait, copy).await?;
    Ok(8.0 * count as f64 / seconds(engine, wait, copy).await?)
}

pub(super) async fn measure(
    engine: &Engine,
    device: &Device,
    wait: Wait,
    laboratory: &Laboratory<'_>,
    cpu: &CpuProbe,
) -> Result<Speeds> {
    let count = large_count(device, 1 << 26, 4)?;
    let mut gpu_bytes_per_second = bandwidth(engine, wait, count).await?;
    // On a device as fast as this, the gaps between copies of that size would count.
    if gpu_bytes_per_second > 1e12 {
        gpu_bytes_per_second = bandwidth(engine, wait, large_count(device, 1 << 28, 4)?).await?;
    }
    let (mut values, bytes) = (vec![1.0_f32; count], 4.0 * count as f64);
    let upload = seconds(engine, wait, Upload(&values)).await?;
    let large = engine.upload_with(wait, &values).await?;
    let download = seconds(engine, wait, Download(&large, &mut values)).await?;
    let small = engine.upload_with(wait, &values[..256]).await?;
    let launch = seconds(engine, wait, &[AnyArray::from(&small + &small)][..]).await?;
    let round_trip = seconds(engine, wait, Download(&small, &mut values[..256])).await?;
    Ok(Speeds {
        gpu_bytes_per_second: gpu_bytes_per_second.round(),
        gpu_operations_per_second: (laboratory.flops().await? / 2.0).round(),
        upload_bytes_per_second: (bytes / upload).round(),
        download_bytes_per_second: (bytes / download).round(),
        launch: Duration::from_secs_f64(launch),
        round_trip: Duration::from_secs_f64(round_trip),
        cpu_threads: cpu.threads,
        core_cycles_per_second: cpu.core_cycles_per_second,
        core_bytes_per_second: cpu.core_bytes_per_second,
        cpu_bytes_per_second: cpu.bytes_per_second,
    })
}

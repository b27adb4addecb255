//! Predicts a job's time on the CPU and on the GPU, to choose between them. Pure: it measures nothing.

use std::time::Duration;

use wavefold_core::PARALLEL_COPY_BYTES;

use crate::node::Payload;
use crate::{MAX_ELEMENTS, Speeds};
use wavefold_cpu::{CYCLES_PER_THREAD, Job, Jobs, TASK};
use wavefold_ir::Kind;
use wavefold_ir::{Graph, Op, Primitive, Product, Tally};

// These figures are from `wavefold bench --placement` on 16 Xeon threads beside an H100.

/// Waking other threads and waiting for them takes about this many seconds.
const WAKE: f64 = 60e-6;
/// Threads compute as fast as their number to this power, since they share cores and wait for each other.
const SCALING: f64 = 0.85;
/// Each stage on the CPU takes at least this many.
const STAGE: f64 = 1e-6;
/// A core that moves no more than this finds it in its own caches.
const CACHED_BYTES: f64 = 1e6;
/// A transfer's first piece is copied on the host before the link can start.
const PIECE_BYTES: f64 = 48e6;
/// A matrix product takes this many times as long as its multiplications alone would.
const MATMUL_OVERHEAD: f64 = 1.5;
/// A Fourier transform passes over memory once for about this many operations on each element.
const FFT_PASS: f64 = 33.0;

/// How much more arithmetic a job has if its arrays are `scale` times as large.
fn growth(graph: &Graph, job: &Job, scale: f64) -> f64 {
    if job.stage.matmul(graph).is_some() { scale * scale.sqrt() } else { scale }
}

/// Where a job runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Side {
    /// The host's processor.
    Cpu,
    /// The engine's adapter.
    Gpu,
}

/// Whether the GPU is worth it for a job, from [`Engine::estimate`](crate::Engine::estimate).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimate {
    /// The predicted time on the CPU, with that of fetching inputs from the GPU. Nothing if it cannot run there.
    pub cpu: Option<Duration>,
    /// The predicted time on the GPU, transfers included. Nothing if it cannot run there.
    pub gpu: Option<Duration>,
    /// The share of the GPU's time, from 0 to 1, that goes on moving data.
    pub transfer_share: f64,
    /// Where this engine will run it.
    pub choice: Side,
    /// The elements in the job's largest array.
    pub size: usize,
    /// If all its arrays grew or shrank together, the nearest `size` at which the other side would be faster.
    pub flips_at: Option<usize>,
}

/// Arrays that may have to cross the link.
#[derive(Clone, Copy, Default)]
struct Cargo {
    arrays: f64,
    /// Those of the arrays that grow with the job, and those of the others, such as a sum.
    growing_bytes: f64,
    fixed_bytes: f64,
}

impl Cargo {
    fn bytes(self, scale: f64) -> f64 {
        self.growing_bytes * scale + self.fixed_bytes
    }
}

/// One job, with its inputs where they are now.
pub(crate) struct Demand<'a> {
    graph: &'a Graph,
    /// Each with its graph, and how often it runs.
    jobs: Vec<(&'a Graph, &'a Job, f64)>,
    on_host: Cargo,
    on_device: Cargo,
    results: Cargo,
    /// Where the results are wanted. For `eval` that is with most of the inputs, or else data would go
    /// back and forth from one call to the next.
    home: Side,
    pub(crate) size: usize,
}

impl<'a> Demand<'a> {
    pub(crate) fn new(
        graph: &'a Graph,
        jobs: Option<&'a Jobs>,
        payloads: &[&Payload],
        reading: bool,
    ) -> Self {
        let jobs = jobs.map_or(Vec::new(), Jobs::each);
        let size = graph.vertices.iter().map(|vertex| vertex.count).max().unwrap_or(0);
        let cargo = |ids: &mut dyn Iterator<Item = usize>| {
            ids.fold(Cargo::default(), |mut cargo, id| {
                let vertex = &graph[id];
                let grows = vertex.count > 1 && vertex.op != Tally::COUNT.into();
                *(if grows { &mut cargo.growing_bytes } else { &mut cargo.fixed_bytes }) +=
                    vertex.bytes() as f64;
                Cargo { arrays: cargo.arrays + 1.0, ..cargo }
            })
        };
        let on_host = cargo(&mut (0..payloads.len()).filter(|&id| matches!(payloads[id], Payload::Host(_))));
        let on_device = cargo(&mut (0..payloads.len()).filter(|&id| payloads[id].storage().is_some()));
        let home = if reading || on_host.bytes(1.0) > on_device.bytes(1.0) { Side::Cpu } else { Side::Gpu };
        let results = match !reading && on_host.arrays + on_device.arrays == 0.0 {
            true => Cargo::default(),
            false => cargo(&mut graph.outputs.iter().copied()),
        };
        Self { graph, jobs, on_host, on_device, results, home, size }
    }

    fn crossing(speeds: &Speeds, cargo: Cargo, scale: f64, to: Side) -> f64 {
        let (bytes, up) = (cargo.bytes(scale), to == Side::Gpu);
        if cargo.arrays == 0.0 {
            return 0.0;
        }
        let threads =
            (bytes / cargo.arrays / PARALLEL_COPY_BYTES as f64).clamp(1.0, speeds.cpu_threads as f64);
        let copying = bytes.min(PIECE_BYTES)
            / (threads * speeds.core_bytes_per_second).min(speeds.cpu_bytes_per_second / 2.0);
        let link = if up { speeds.upload_bytes_per_second } else { speeds.download_bytes_per_second };
        let latency = if up {
            2.0 * cargo.arrays * speeds.launch.as_secs_f64()
        } else {
            speeds.round_trip.as_secs_f64()
        };
        latency + copying + bytes / link + if threads > 1.0 { WAKE * cargo.arrays } else { 0.0 }
    }

    /// The total over all the runs of its jobs.
    fn total(&self, each: impl Fn(&Graph, &Job) -> f64) -> f64 {
        self.jobs.iter().map(|&(graph, job, times)| each(graph, job) * times).sum()
    }

    /// The seconds on the CPU if every array were `scale` times as large.
    pub(crate) fn cpu(&self, speeds: &Speeds, scale: f64) -> f64 {
        let stage = |staged: &Graph, job: &Job| {
            let (cycles, bytes) = (job.cycles * growth(staged, job, scale), job.bytes as f64 * scale);
            let task = if job.stage.matmul(staged).is_some() { TASK / 8 } else { TASK };
            let worth = (cycles / CYCLES_PER_THREAD).min(job.count as f64 * scale / task as f64);
            let threads = if worth < 2.0 { 1.0 } else { worth.min(speeds.cpu_threads as f64) };
            let uncached = (bytes - CACHED_BYTES * threads).max(0.0);
            let moving = uncached / (threads * speeds.core_bytes_per_second).min(speeds.cpu_bytes_per_second);
            STAGE
                + (cycles / threads.powf(SCALING) / speeds.core_cycles_per_second).max(moving)
                + if threads > 1.0 { WAKE } else { 0.0 }
        };
        let leaving =
            if self.home == Side::Gpu { Self::crossing(speeds, self.results, scale, Side::Gpu) } else { 0.0 };
        self.total(stage) + Self::crossing(speeds, self.on_device, scale, Side::Cpu) + leaving
    }

    /// The same on the GPU, and how many of those seconds are transfers.
    pub(crate) fn gpu(&self, speeds: &Speeds, scale: f64) -> (f64, f64) {
        let stage = |staged: &Graph, job: &Job| {
            // The dispatches that it takes, and how many times over it moves its bytes.
            let (launches, passes) = match (job.stage.kind, job.stage.kind.primitive(staged)) {
                (Kind::Map { .. } | Kind::Part { .. }, _) | (_, Some(Primitive::Matmul(_))) => (1.0, 1.0),
                (Kind::Reduce(_), _) => (2.0, 1.0),
                (_, Some(Primitive::Sort(order))) => (order.bits as f64, order.bits as f64 / 3.0),
                (_, Some(Primitive::Fft(transform))) => {
                    let passes = (transform.operations() / FFT_PASS).ceil();
                    (passes, passes)
                }
                (Kind::Primitive(_), _) => (2.0, 1.3),
            };
            let moving = passes * job.bytes as f64 / speeds.gpu_bytes_per_second;
            let multiplications = job.stage.matmul(staged).map_or(0.0, Product::multiplications);
            let operations = crate::lower::operations(&job.stage.body) * job.count as f64
                + multiplications * MATMUL_OVERHEAD * growth(staged, job, scale) / scale;
            let computing = operations / speeds.gpu_operations_per_second;
            launches * speeds.launch.as_secs_f64() + scale * moving.max(computing)
        };
        let leaving =
            if self.home == Side::Cpu { Self::crossing(speeds, self.results, scale, Side::Cpu) } else { 0.0 };
        let transfers = Self::crossing(speeds, self.on_host, scale, Side::Gpu) + leaving;
        // Whoever waits for a result also waits for the first kernel to start, and for a filter's length.
        let filters = self.graph.outputs.iter().any(|&id| matches!(self.graph[id].op, Op::ExtraResult(_)));
        let waits = if leaving == 0.0 {
            0.0
        } else if filters {
            1.5
        } else {
            0.5
        };
        (self.total(stage) + transfers + waits * speeds.round_trip.as_secs_f64(), transfers)
    }

    pub(crate) fn faster(&self, speeds: &Speeds, scale: f64) -> Side {
        if self.gpu(speeds, scale).0 < self.cpu(speeds, scale) { Side::Gpu } else { Side::Cpu }
    }

    /// It tries sizes further and further away on both sides, eight to an octave.
    pub(crate) fn flips_at(&self, speeds: &Speeds) -> Option<usize> {
        let (now, size) = (self.faster(speeds, 1.0), self.size as f64);
        let scales = (1..8 * 32).flat_map(|step| [step, -step]).map(|step| (f64::from(step) / 8.0).exp2());
        let mut possible = scales.filter(|scale| (1.0..=MAX_ELEMENTS as f64).contains(&(size * scale)));
        possible.find(|&scale| self.faster(speeds, scale) != now).map(|scale| (size * scale) as usize)
    }
}

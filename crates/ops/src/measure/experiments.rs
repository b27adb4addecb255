//! Small kernels that each show one thing about a device.

use std::sync::Arc;

use wavefold_core::{Command, Gpu, Interface, Pipeline, Result, Storage, Wait};
use wavefold_shaders::probes;

use super::clock::{Work, seconds, warm_up};
use crate::Engine;
use crate::engine::Device;
use crate::lower::Target;

/// A dispatch is lengthened until it takes about this many seconds.
const DURATION: f64 = 1e-3;
/// Some drivers stop a thread after 65,535 turns.
const MOST_TURNS: u32 = 1 << 14;
/// Enough threads to fill any GPU several times over.
const MOST_THREADS: u32 = 1 << 22;
const POWERS: [u32; 6] = [1, 2, 4, 8, 16, 32];

pub(super) struct Laboratory<'a> {
    engine: &'a Engine,
    gpu: &'a Gpu,
    target: &'a Target,
    wait: Wait,
    /// Zeros, more than the caches hold.
    table: Storage,
    results: Storage,
    threads: u32,
    most_groups: u32,
    workgroup_bytes: u32,
}

#[derive(Clone)]
struct Experiment<'a> {
    laboratory: &'a Laboratory<'a>,
    pipeline: Arc<Pipeline>,
    groups: u32,
    turns: u32,
    setting: u32,
    seed: u32,
}

impl Work for Experiment<'_> {
    async fn start(&mut self, _: &Engine, wait: Wait) -> Result<()> {
        let Laboratory { gpu, table, results, .. } = self.laboratory;
        // Another seed reads other places, which no cache holds yet.
        self.seed += 1;
        let (table, results) = (&table.chunks()[0], &results.chunks()[0]);
        let parameters = vec![self.turns, self.setting, (table.bytes() / 4 - 1) as u32, self.seed];
        gpu.record(
            gpu.dispatch(&self.pipeline, &[table, results], parameters, [self.groups, 1, 1])?.into(),
            0,
        )?;
        gpu.pace(wait).await
    }
}

impl Experiment<'_> {
    /// The turns that all its threads take in a second.
    async fn rate(&mut self) -> Result<f64> {
        let Laboratory { engine, wait, threads, .. } = *self.laboratory;
        self.seed += 1 << 14;
        Ok(f64::from(self.groups * threads) * f64::from(self.turns)
            / seconds(engine, wait, self.clone()).await?)
    }

    /// Gives it more workgroups, and then more turns, until it is long enough to time.
    async fn lengthen(mut self) -> Result<Self> {
        let Laboratory { threads, most_groups, .. } = *self.laboratory;
        while f64::from(self.groups * threads) * f64::from(self.turns) / self.rate().await? < DURATION {
            match () {
                () if self.groups * 4 <= most_groups => self.groups *= 4,
                () if self.turns * 2 <= MOST_TURNS => self.turns *= 2,
                () => break,
            }
        }
        Ok(self)
    }

    /// Its rate with each of the `settings`.
    async fn sweep(mut self, settings: &[u32]) -> Result<Vec<(u32, f64)>> {
        let mut rates = Vec::new();
        for &setting in settings {
            self.setting = setting;
            rates.push((setting, self.rate().await?));
        }
        Ok(rates)
    }
}

fn slowdowns(rates: Vec<(u32, f64)>) -> Vec<(u32, f64)> {
    rates.iter().map(|&(setting, rate)| (setting, rates[0].1 / rate)).collect()
}

impl<'a> Laboratory<'a> {
    /// `table_bytes` is a power of two.
    pub(super) async fn new(
        engine: &'a Engine,
        device: &'a Device,
        wait: Wait,
        table_bytes: u64,
    ) -> Result<Self> {
        let (gpu, target) = (&device.gpu, &device.target);
        let (table, results) =
            (gpu.allocate(wait, table_bytes.min(gpu.chunk_bytes())).await?, gpu.allocate(wait, 4).await?);
        gpu.record(Command::clear(&table.chunks()[0]), table_bytes)?;
        let (threads, workgroup_bytes) = (target.threads as u32, target.workgroup_bytes as u32);
        let most_groups = target.groups_per_axis.min(MOST_THREADS / threads);
        Ok(Self { engine, gpu, target, wait, table, results, threads, most_groups, workgroup_bytes })
    }

    fn prepare(&self, file: &str, turns: u32, ballast_bytes: u32) -> Result<Experiment<'_>> {
        let source = self.target.probe(file, ballast_bytes);
        let pipeline = self.gpu.pipeline(
            "probe",
            &source,
            &Interface { reads: 1, writes: 1, ..Interface::default() },
        )?;
        Ok(Experiment {
            laboratory: self,
            pipeline,
            groups: self.most_groups.min(4),
            turns,
            setting: 1,
            seed: 1,
        })
    }

    pub(super) async fn flops(&self) -> Result<f64> {
        let mut experiment = self.prepare(probes::ARITHMETIC, 32, 4)?.lengthen().await?;
        warm_up(self.engine, self.wait, experiment.clone()).await?;
        Ok(experiment.rate().await? * 512.0)
    }

    /// The useful bytes a second at each stride.
    pub(super) async fn strides(&self) -> Result<Vec<(u32, f64)>> {
        let rates = self.prepare(probes::STRIDES, 4, 4)?.lengthen().await?.sweep(&POWERS).await?;
        Ok(rates.into_iter().map(|(stride, rate)| (stride, rate * 16.0)).collect())
    }

    pub(super) async fn divergence(&self) -> Result<Vec<(u32, f64)>> {
        Ok(slowdowns(self.prepare(probes::DIVERGENCE, 512, 4)?.lengthen().await?.sweep(&POWERS).await?))
    }

    /// Nothing if there is too little workgroup memory.
    pub(super) async fn bank_conflicts(&self) -> Result<Vec<(u32, f64)>> {
        if self.workgroup_bytes < 8 << 10 {
            return Ok(Vec::new());
        }
        let strides = [&POWERS[..], &[33]].concat();
        Ok(slowdowns(self.prepare(probes::BANKS, 64, 4)?.lengthen().await?.sweep(&strides).await?))
    }

    /// For each number of threads, the dependent reads that they make in a second. It stops once more
    /// threads have long stopped helping.
    pub(super) async fn concurrency(&self, ballast_bytes: u32) -> Result<Vec<(u32, f64)>> {
        let (mut experiment, mut rates) =
            (self.prepare(probes::CHASE, 256, ballast_bytes)?, Vec::<(u32, f64)>::new());
        for groups in (0..=self.most_groups.ilog2()).map(|power| 1 << power) {
            experiment.groups = groups;
            let rate = experiment.rate().await?;
            rates.push((groups * self.threads, rate));
            if rates.iter().rev().nth(3).is_some_and(|earlier| rate < 1.5 * earlier.1) {
                break;
            }
        }
        Ok(rates)
    }

    /// The amounts of workgroup memory to try.
    pub(super) fn ballasts(&self) -> impl Iterator<Item = u32> + use<> {
        let most = self.workgroup_bytes;
        [8, 16, 32, 48].into_iter().map(|kibibytes| kibibytes << 10).filter(move |&bytes| bytes <= most)
    }
}

//! Tuning: a change of one or two settings is kept if it is right and clearly faster.

use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use wavefold_core::wgpu::DeviceType;
use wavefold_core::{Error, Result, Wait, block_on};
use web_time::Instant;

use super::clock::{Clock, ROUNDS, WARM_UP, seconds, warm_up};
use super::experiments::Laboratory;
use super::rates::{self, large_count};
use super::workloads::{Inputs, agrees};
use crate::engine::{Destination, Device};
use crate::tuning::{Algorithm, Class, LARGE, Settings};
use crate::{AnyArray, Engine, Tuning};
use wavefold_base::Meter;

/// Besides the scatter of their rounds, two times must differ by this share to count as different.
const MARGIN: f64 = 0.015;
/// A challenger whose first round is this much slower gets no more.
const HOPELESS: f64 = 1.15;
/// A search may take this many times its share of the time, since most need less.
const MOST_SHARES: u32 = 3;
const SAMPLES: u64 = 32;

/// The results of [`Engine::tune`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TuneReport {
    /// The profile, which the engine now uses. [`store`](Tuning::store) it for later ones.
    pub tuning: Tuning,
    /// Each kind of kernel and size of array that there was time for.
    pub kernels: Vec<TunedKernel>,
    /// Whether every search ended before its time did.
    pub complete: bool,
}

/// The search for one kind of kernel on one size of array. The times are those of its main job.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TunedKernel {
    /// Such as `scan.large`, which its settings' names start with.
    pub name: String,
    /// With the settings that the engine had.
    pub initial_time: Duration,
    /// With the best that the search found from those.
    pub found_time: Duration,
    /// With the defaults.
    pub default_time: Duration,
    /// Whether what was found replaces the defaults.
    pub adopted: bool,
    /// The candidates that were tried.
    pub candidates: usize,
    /// Those of them that were faster, but gave a wrong result.
    pub wrong: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Faster,
    Same,
    Slower,
}

/// One algorithm's jobs at one size.
struct Contest<'a> {
    device: &'a Arc<Device>,
    wait: Wait,
    jobs: Vec<Vec<AnyArray>>,
    cpu: &'a Engine,
    /// The same jobs, on the CPU's inputs.
    twins: Vec<Vec<AnyArray>>,
    candidates: usize,
    wrong: usize,
    busy_at: Instant,
    /// For tests: what every race gives, in place of the clock.
    rigged: Option<Verdict>,
}

impl Contest<'_> {
    /// Compiles `job`, and wakes the device if that or anything else has left it idle for long.
    async fn prepare(&mut self, job: &[AnyArray], engines: &[&Engine]) -> Result<()> {
        for engine in engines {
            engine.eval_with(self.wait, Vec::from_iter(job), Destination::Stream).await.map(drop)?;
        }
        if self.busy_at.elapsed().as_secs_f64() > WARM_UP && self.device.kind() != DeviceType::Cpu {
            warm_up(engines[0], self.wait, job).await?;
        }
        self.busy_at = Instant::now();
        Ok(())
    }

    /// They take turns, so that a drifting clock favours neither.
    async fn race(&mut self, job: &[AnyArray], [holder, challenger]: [&Engine; 2]) -> Result<Verdict> {
        if let Some(verdict) = self.rigged {
            return Ok(verdict);
        }
        self.prepare(job, &[holder, challenger]).await?;
        let (mut new, mut old) =
            (Clock::new(challenger, self.wait, job).await?, Clock::new(holder, self.wait, job).await?);
        for _ in 0..2 * ROUNDS - 1 {
            old.round().await?;
            new.round().await?;
            self.busy_at = Instant::now();
            if new.quartile(0) > HOPELESS * old.quartile(4) {
                return Ok(Verdict::Slower);
            }
        }
        Ok(match () {
            () if new.quartile(3) < (1.0 - MARGIN) * old.quartile(1) => Verdict::Faster,
            () if old.quartile(3) < (1.0 - MARGIN / 2.0) * new.quartile(1) => Verdict::Slower,
            () => Verdict::Same,
        })
    }

    /// Whether `challenger` wins the main job, loses none of the first `jobs`, and gets those right.
    async fn beats(&mut self, challenger: &Settings, holder: &Settings, jobs: usize) -> Result<bool> {
        let [holder, challenger] =
            [holder, challenger].map(|settings| Engine::beside(self.device, settings.clone()));
        for (number, job) in self.jobs.clone().iter().enumerate().take(jobs) {
            match self.race(job, [&holder, &challenger]).await {
                Ok(Verdict::Faster) => {}
                Ok(Verdict::Same) if number > 0 => {}
                // A driver may refuse a kernel that is within its limits.
                Ok(_) | Err(Error::Backend { .. } | Error::Limit { .. }) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        for (job, twin) in self.jobs.iter().zip(&self.twins).take(jobs) {
            if !agrees(&challenger, self.wait, job, (self.cpu, twin)).await? {
                log::warn!("a candidate gave a wrong result for {job:?}, and was dropped");
                self.wrong += 1;
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Looks at some settings far and wide. Then it improves the best until no change of one setting helps, nor
    /// a step in two, and says whether it got that far.
    /// `has_time` says whether so many shares of the budget are unspent.
    async fn descend(
        &mut self,
        algorithm: Algorithm,
        class: Class,
        best: &mut Settings,
        has_time: impl Fn(u32) -> bool,
    ) -> Result<bool> {
        let (mut tried, far) = (vec![best.clone()], best.samples(algorithm, class, SAMPLES));
        loop {
            let untried = |mut near: Vec<Settings>| {
                // Each setting gets its turn, however often another improves.
                let turn = tried.len() % near.len().max(1);
                near.rotate_left(turn);
                Vec::from_iter(
                    near.into_iter().filter(|near| !tried.contains(near)).take(rayon::current_num_threads()),
                )
            };
            let sampled = if has_time(1) { untried(far.clone()) } else { Vec::new() };
            let (batch, shares) = match (sampled, untried(best.changes_of_one(algorithm, class))) {
                (sampled, _) if !sampled.is_empty() => (sampled, MOST_SHARES),
                (_, singles) if !singles.is_empty() => (singles, MOST_SHARES),
                _ => (untried(best.steps_in_two(algorithm, class)), 2),
            };
            if batch.is_empty() || !has_time(shares) {
                return Ok(batch.is_empty());
            }
            // Compiling takes longer than racing. The race meets any error again.
            batch.par_iter().for_each(|settings| {
                _ = Engine::beside(self.device, settings.clone()).compile(&self.jobs[0])
            });
            for challenger in batch.into_iter().take_while(|_| has_time(MOST_SHARES)) {
                self.candidates += 1;
                if self.beats(&challenger, best, 1).await? {
                    *best = challenger.clone();
                }
                tried.push(challenger);
            }
        }
    }

    async fn time(&mut self, settings: &Settings) -> Result<Duration> {
        let (engine, job) = (Engine::beside(self.device, settings.clone()), self.jobs[0].clone());
        self.prepare(&job, &[&engine]).await?;
        Ok(Duration::from_secs_f64(seconds(&engine, self.wait, &job[..]).await?))
    }

    /// Searches from `settings`, and leaves in them what was found or else the defaults.
    async fn run(
        mut self,
        algorithm: Algorithm,
        class: Class,
        settings: &mut Settings,
        has_time: impl Fn(u32) -> bool,
    ) -> Result<(TunedKernel, bool)> {
        let mut plain = settings.clone();
        algorithm.knobs().iter().for_each(|&knob| plain.set(knob, class, knob.usual(class)));
        let initial_time = self.time(settings).await?;
        let ended = self.descend(algorithm, class, settings, has_time).await?;
        let won = *settings != plain && self.beats(settings, &plain, usize::MAX).await?;
        let (found_time, default_time) = (self.time(settings).await?, self.time(&plain).await?);
        // Of hundreds of races some are won by chance, so these times must bear the last one out.
        let adopted = won && found_time < default_time.mul_f64(1.0 - MARGIN);
        if !adopted {
            *settings = plain;
        }
        let (name, Self { candidates, wrong, .. }) = (format!("{}.{}", algorithm.name(), class.name()), self);
        Ok((TunedKernel { name, initial_time, found_time, default_time, adopted, candidates, wrong }, ended))
    }
}

impl Engine {
    /// Fits the kernels to the adapter, and measures the [`Speeds`](crate::Speeds) that jobs are placed by.
    /// The engine uses the results from then on; plans that are already built keep their kernels.
    ///
    /// It searches from the engine's present settings for about `budget`, after a second or two of measuring.
    /// A candidate counts only if it agrees with the CPU, and replaces the defaults only if it wins by more
    /// than the noise. It reports to [`with_progress`](Self::with_progress), which can cancel it.
    ///
    /// ```no_run
    /// let report = wavefold::Engine::new()?.tune(std::time::Duration::from_secs(60))?;
    /// println!("saved to {}", report.tuning.store()?.display());
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    pub fn tune(&self, budget: Duration) -> Result<TuneReport> {
        block_on(self.tune_with(Wait::Block, budget))
    }

    /// As [`tune`](Self::tune), without blocking on the adapter.
    pub async fn tune_async(&self, budget: Duration) -> Result<TuneReport> {
        self.tune_with(Wait::Yield, budget).await
    }

    async fn tune_with(&self, wait: Wait, budget: Duration) -> Result<TuneReport> {
        let device = self.0.device_for("tuning")?;
        let report = self.search(wait, device, budget).await;
        device.gpu.trim();
        report.and_then(|report| self.0.adopt(report.tuning.clone()).map(|()| report))
    }

    async fn search(&self, wait: Wait, device: &Arc<Device>, budget: Duration) -> Result<TuneReport> {
        let (engine, cpu) = (&Self::beside(device, Settings::default()), &Self::cpu()?);
        let laboratory = Laboratory::new(engine, device, wait, 1 << 16).await?;
        let speeds = rates::measure(engine, device, wait, &laboratory, &super::cpu::measure()).await?;

        let large = large_count(device, 1 << 26, 12)?;
        let sizes = [(Class::Large, large), (Class::Small, (large / 16).clamp(1 << 12, LARGE / 4))];
        let sizes = Vec::from_iter(sizes.into_iter().filter(|&(class, count)| Class::of(count) == class));
        let usable = |algorithm: &Algorithm| {
            *algorithm != Algorithm::Cooperative || device.target.cooperative.is_some()
        };
        let algorithms = Vec::from_iter(Algorithm::ALL.iter().copied().filter(usable));
        let (mut settings, mut kernels, mut complete) = (self.0.settings(), Vec::new(), true);
        let (start, mut left, mut meter) =
            (Instant::now(), sizes.len() * algorithms.len(), Meter::new(self.1.as_deref()));
        meter.expect(left as u64);
        for (class, count) in sizes {
            if start.elapsed() >= budget {
                break;
            }
            let (inputs, twins) =
                (Inputs::new(engine, wait, count).await?, Inputs::new(cpu, wait, count).await?);
            for &algorithm in algorithms.iter().take_while(|_| start.elapsed() < budget) {
                let (begun, rest) = (Instant::now(), budget.saturating_sub(start.elapsed()));
                let has_time =
                    |shares| begun.elapsed() < rest.min((rest / left as u32).saturating_mul(shares));
                let contest = Contest {
                    device,
                    wait,
                    jobs: inputs.jobs(algorithm),
                    cpu,
                    twins: twins.jobs(algorithm),
                    candidates: 0,
                    wrong: 0,
                    busy_at: start,
                    rigged: None,
                };
                let (kernel, ended) = contest.run(algorithm, class, &mut settings, has_time).await?;
                kernels.push(kernel);
                (complete, left) = (complete && ended, left - 1);
                meter.advance(1)?;
            }
        }
        meter.finish()?;
        Ok(TuneReport {
            tuning: Tuning::new(device.key(), speeds, &settings),
            kernels,
            complete: complete && left == 0,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::rewrite_kernels;
    use crate::tuning::Knob;

    #[test]
    fn a_faster_candidate_counts_only_if_it_is_right() -> Result<()> {
        // With two quads a thread the kernel does nothing.
        let plant = |wgsl: &str| match wgsl.contains("const UNROLL = 2u") {
            true => wgsl.replace("!is_seat(start)", "start >= 0u"),
            false => wgsl.to_owned(),
        };
        let (engine, cpu) = (rewrite_kernels(Engine::builder().untuned(), plant).gpu()?, &Engine::cpu()?);
        let jobs = |engine| Ok(block_on(Inputs::new(engine, Wait::Block, 1 << 12))?.jobs(Algorithm::Map));
        let mut contest = Contest {
            device: engine.0.device_for("tuning")?,
            wait: Wait::Block,
            jobs: jobs(&engine)?,
            cpu,
            twins: jobs(cpu)?,
            candidates: 0,
            wrong: 0,
            busy_at: Instant::now(),
            rigged: Some(Verdict::Faster),
        };
        for (quads, wins) in [(2, false), (4, true)] {
            let mut challenger = Settings::default();
            challenger.set(Knob::MapQuads, Class::Small, quads);
            assert_eq!(block_on(contest.beats(&challenger, &Settings::default(), 1))?, wins);
        }
        assert_eq!(contest.wrong, 1);
        Ok(())
    }
}

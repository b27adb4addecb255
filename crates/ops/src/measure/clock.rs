//! Wall-clock times of work on an engine.

use wavefold_core::{Result, Wait};
use web_time::Instant;

use crate::engine::Destination;
use crate::{AnyArray, Engine};

/// A round is about this many seconds, so that the wait which ends it counts for little.
const ROUND: f64 = 3e-3;
const MOST_CALLS: usize = 1000;
pub(super) const WARM_UP: f64 = 0.4;
pub(super) const ROUNDS: usize = 5;

/// Work that can be done again and again.
pub(super) trait Work: Send {
    fn start(&mut self, engine: &Engine, wait: Wait) -> impl Future<Output = Result<()>> + Send;
}

impl Work for &[AnyArray] {
    async fn start(&mut self, engine: &Engine, wait: Wait) -> Result<()> {
        engine.eval_with(wait, Vec::from_iter(*self), Destination::Stream).await.map(drop)
    }
}

/// Work that has run once, and how often it fits in a round.
pub(super) struct Clock<'a, W> {
    engine: &'a Engine,
    wait: Wait,
    work: W,
    calls: usize,
    /// The seconds of one call in each round so far, least first.
    pub(super) times: Vec<f64>,
}

impl<'a, W: Work> Clock<'a, W> {
    pub(super) async fn new(engine: &'a Engine, wait: Wait, work: W) -> Result<Self> {
        let mut clock = Self { engine, wait, work, calls: 1, times: Vec::new() };
        clock.round().await?;
        // The first estimate is mostly the wait.
        for _ in 0..2 {
            let seconds = clock.round().await?;
            clock.calls = ((ROUND / seconds) as usize).clamp(1, MOST_CALLS);
            if seconds > ROUND {
                break;
            }
        }
        clock.times.clear();
        Ok(clock)
    }

    pub(super) async fn round(&mut self) -> Result<f64> {
        let start = Instant::now();
        for _ in 0..self.calls {
            self.work.start(self.engine, self.wait).await?;
        }
        self.engine.wait_with(self.wait).await?;
        // A browser's clock may not have moved.
        let seconds = start.elapsed().as_secs_f64().max(1e-6) / self.calls as f64;
        self.times.insert(self.times.partition_point(|&other| other < seconds), seconds);
        Ok(seconds)
    }

    /// The time that this many quarters of the rounds were within.
    pub(super) fn quartile(&self, quarters: usize) -> f64 {
        self.times[(self.times.len() - 1) * quarters / 4]
    }
}

/// The median seconds of one call.
pub(super) async fn seconds(engine: &Engine, wait: Wait, work: impl Work) -> Result<f64> {
    let mut clock = Clock::new(engine, wait, work).await?;
    for _ in 0..ROUNDS {
        clock.round().await?;
    }
    Ok(clock.quartile(2))
}

/// Keeps the device busy for a moment. An H100 that has been idle for a second runs at a fifth of its speed.
pub(super) async fn warm_up(engine: &Engine, wait: Wait, work: impl Work) -> Result<()> {
    let (mut clock, start) = (Clock::new(engine, wait, work).await?, Instant::now());
    while start.elapsed().as_secs_f64() < WARM_UP {
        clock.round().await?;
    }
    Ok(())
}

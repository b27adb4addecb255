//! How a case is timed: as the peers are.

use std::time::{Duration, Instant};

use anyhow::Result;
use wavefold::Engine;

use super::data::Data;

const ROUNDS: usize = 7;
/// A GPU lowers its clocks while the previous case's result is checked, and is slow to raise them.
const WARM_UP: Duration = Duration::from_millis(400);

pub(super) struct Measured {
    pub(super) microseconds: f64,
    /// Those of the GPU and of the processors, where they are counted.
    pub(super) joules: [Option<f64>; 2],
    /// The least that one call must move.
    pub(super) bytes: usize,
    /// The most device memory in use beyond the inputs, results included.
    pub(super) extra_bytes: u64,
    pub(super) staging_bytes: u64,
}

/// The median time of one call: a warm-up, then rounds of `calls` that each end in a wait.
pub(super) fn measure<R>(
    data: &Data,
    calls: usize,
    bytes: usize,
    mut call: impl FnMut() -> wavefold::Result<R>,
) -> Result<Measured> {
    measure_rounds(data, &data.engine, calls, bytes, || {
        let start = Instant::now();
        for _ in 0..calls {
            call()?;
        }
        data.engine.wait()?;
        Ok(start.elapsed())
    })
}

/// As [`measure`], for a `round` that makes the `calls` on any engine, and times itself.
pub(super) fn measure_rounds(
    data: &Data,
    engine: &Engine,
    calls: usize,
    bytes: usize,
    mut round: impl FnMut() -> Result<Duration>,
) -> Result<Measured> {
    engine.wait()?;
    engine.trim();
    let before = engine.stats().used_bytes;
    round()?;
    let compiled = Instant::now();
    while compiled.elapsed() < WARM_UP {
        round()?;
    }
    let mut rounds = (0..ROUNDS).map(|_| round()).collect::<Result<Vec<_>>>()?;
    rounds.sort();
    let stats = engine.stats();
    Ok(Measured {
        microseconds: rounds[ROUNDS / 2].as_secs_f64() * 1e6 / calls as f64,
        joules: data.meter.joules(|| round().map(drop))?.map(|joules| Some(joules? / calls as f64)),
        bytes,
        extra_bytes: stats.peak_bytes - before,
        staging_bytes: stats.staging_bytes,
    })
}

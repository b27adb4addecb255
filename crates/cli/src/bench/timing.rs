//! How a case is timed: as the peers are.

use std::time::Instant;

use anyhow::Result;
use wavefold::Engine;

const ROUNDS: usize = 7;

pub(super) struct Measured {
    pub(super) microseconds: f64,
    /// The least that one call must move.
    pub(super) bytes: usize,
    /// The most device memory in use beyond the inputs, results included.
    pub(super) extra_bytes: u64,
    pub(super) staging_bytes: u64,
}

/// The median time of one call: a warm-up, then rounds of `calls` that each end in a wait.
pub(super) fn measure<R>(
    engine: &Engine,
    calls: usize,
    bytes: usize,
    mut call: impl FnMut() -> wavefold::Result<R>,
) -> Result<Measured> {
    engine.wait()?;
    engine.trim();
    let before = engine.stats().used_bytes;
    call()?;
    engine.wait()?;
    let mut rounds = [0.0; ROUNDS];
    for round in &mut rounds {
        let start = Instant::now();
        for _ in 0..calls {
            call()?;
        }
        engine.wait()?;
        *round = start.elapsed().as_secs_f64() * 1e6 / calls as f64;
    }
    rounds.sort_by(f64::total_cmp);
    let stats = engine.stats();
    Ok(Measured {
        microseconds: rounds[ROUNDS / 2],
        bytes,
        extra_bytes: stats.peak_bytes - before,
        staging_bytes: stats.staging_bytes,
    })
}

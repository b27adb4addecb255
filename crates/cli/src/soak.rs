//! `wavefold check --soak`.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use wavefold::Engine;
use wavefold_validation::{Failure, Generator, soak};

use crate::memory::own_memory;
use crate::terminal::mebibytes;

const THREADS: u64 = 8;
const MOST_ELEMENTS: usize = 1 << 18;
const PERIODS: usize = 5;
/// Memory counts as flat if its peak in the last period is within this of that in the middle one.
const GROWTH: f64 = 1.15;

/// Whether it passed, and what was seen.
pub(crate) fn run(engine: &Engine, duration: Duration, seed: u64) -> (bool, String) {
    let (stop, start) = (&AtomicBool::new(false), Instant::now());
    let work = |number: u64| {
        let (mut random, mut done) = (Generator::new(seed.wrapping_mul(THREADS).wrapping_add(number)), 0_u64);
        while !stop.load(Relaxed) {
            soak::step(engine, &mut random, MOST_ELEMENTS).inspect_err(|_| stop.store(true, Relaxed))?;
            done += 1;
        }
        Ok(done)
    };
    let (mut device, mut process) = ([0; PERIODS], [0; PERIODS]);
    let done: Result<u64, Failure> = thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|number| scope.spawn(move || work(number))).collect();
        while start.elapsed() < duration && !stop.load(Relaxed) {
            let (period, stats) = (
                (start.elapsed().div_duration_f64(duration) * PERIODS as f64) as usize % PERIODS,
                engine.stats(),
            );
            device[period] = device[period].max(stats.used_bytes + stats.idle_bytes + stats.staging_bytes);
            process[period] = process[period].max(own_memory().unwrap_or(0));
            thread::sleep(Duration::from_millis(20));
        }
        stop.store(true, Relaxed);
        threads
            .into_iter()
            .map(|thread| {
                thread.join().unwrap_or_else(|_| Err(Failure::Wrong("a thread panicked".to_owned())))
            })
            .sum()
    });
    let flat =
        [device, process].iter().all(|peaks| peaks[PERIODS - 1] as f64 <= GROWTH * peaks[PERIODS / 2] as f64);
    let [device, process] = [device, process].map(|peaks| peaks.map(|bytes| mebibytes(bytes).round() as u64));
    match done {
        Ok(done) => (
            flat,
            format!(
                "{done} right results; peak MiB in each fifth: {device:?} on the device, {process:?} in the process"
            ),
        ),
        Err(failure) => (false, failure.seeded(seed).to_string()),
    }
}

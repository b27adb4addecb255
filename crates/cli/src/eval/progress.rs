//! A progress bar for long jobs, and stopping one cleanly at an interrupt.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use wavefold::Engine;

use crate::terminal::progress_bar;

/// A shorter job shows no bar.
const PATIENCE: Duration = Duration::from_millis(200);
/// The status that shells give a program that an interrupt has stopped.
const INTERRUPTED: i32 = 130;

/// A handle whose jobs show a bar. With `tidy`, the first interrupt cancels the job, so that the caller can
/// clean up, and only a second ends the program at once.
pub(super) fn watched(engine: &Engine, tidy: bool) -> Engine {
    let (interrupted, start, bar) =
        (Arc::new(AtomicBool::new(false)), Instant::now(), progress_bar(0, "{percent}%"));
    let seen = interrupted.clone();
    let handle = move || {
        if seen.swap(true, Relaxed) {
            std::process::exit(INTERRUPTED);
        }
    };
    // Without a handler an interrupt still stops the program, and only leaves the draft behind.
    let _ = tidy.then(|| ctrlc::set_handler(handle));
    engine.with_progress(move |progress| {
        if start.elapsed() > PATIENCE {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        }
        if interrupted.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}

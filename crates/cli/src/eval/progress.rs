//! A progress bar for long jobs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use wavefold::Engine;

use crate::signals::stop_requested;
use crate::terminal::progress_bar;

/// A shorter job shows no bar.
const PATIENCE: Duration = Duration::from_millis(200);

/// A handle whose jobs show a bar, and stop when the program is asked to.
pub(super) fn watched(engine: &Engine) -> Engine {
    let (start, bar) = (Instant::now(), progress_bar(0, "{percent}%"));
    engine.with_progress(move |progress| {
        if start.elapsed() > PATIENCE {
            bar.set_length(progress.total);
            bar.set_position(progress.done);
        }
        if stop_requested() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })
}

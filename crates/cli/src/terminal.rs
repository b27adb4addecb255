//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// Prints a line of results. A reader that has stopped reading, such as `head`, is not an error.
pub(crate) fn say(line: impl Display) -> io::Result<()> {
    match writeln!(io::stdout(), "{line}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Prints a line that is not a result. There is nowhere to report a failure to do so.
pub(crate) fn note(line: impl Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A bar that is drawn only on a terminal. `amount` is how indicatif should show the position.
pub(crate) fn progress_bar(length: u64, amount: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{bar:30}} {amount} {{wide_msg}}"));
    ProgressBar::new(length)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(indicatif::ProgressFinish::AndClear)
}

pub(crate) fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// `engine`, with a bar that shows the steps of its calls.
pub(crate) fn watched(engine: &wavefold::Engine) -> wavefold::Engine {
    let bar = progress_bar(1, "{pos}/{len}");
    engine.with_progress(move |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
        std::ops::ControlFlow::Continue(())
    })
}

/// Three digits and an SI prefix.
pub(crate) fn scaled(value: f64, unit: &str) -> String {
    let prefixes = ["n", "u", "m", "", "k", "M", "G", "T", "P"];
    let step = if value > 0.0 { ((value / 0.9995).log10() / 3.0).floor().clamp(-3.0, 5.0) } else { 0.0 };
    let short = value / 1000_f64.powf(step);
    let decimals = usize::from(short < 99.95) + usize::from(short < 9.995);
    format!("{short:.decimals$} {}{unit}", prefixes[(step + 3.0) as usize]).trim_end().to_owned()
}

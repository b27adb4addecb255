//! `wavefold tune`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use wavefold::{TuneReport, TunedKernel};

use crate::BadCall;
use crate::device::{Choice, describe};
use crate::output::Output;
use crate::terminal::{note, say, watched};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Search for about this long
    #[arg(long, default_value_t = 120)]
    seconds: u64,
    /// Write the profile to this file, instead of where new engines look for it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn microseconds(kernel: &TunedKernel) -> [f64; 3] {
    [kernel.initial_time, kernel.found_time, kernel.default_time].map(|time| time.as_secs_f64() * 1e6)
}

fn changes<'a>(report: &'a TuneReport, kernel: &'a TunedKernel) -> impl Iterator<Item = (&'a str, u32)> {
    report
        .tuning
        .settings()
        .filter_map(|(name, value)| Some((name.strip_prefix(&kernel.name)?.strip_prefix('.')?, value)))
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    ensure!(!device.is_cpu(), BadCall("only an adapter can be tuned; leave out `--device cpu`".to_owned()));
    let file = options.output.as_deref().map(Output::new).transpose()?;
    let engine = device.builder().gpu()?;
    note(format_args!("tuning {} for up to {} s", describe(&engine), options.seconds));
    let report = watched(&engine).tune(Duration::from_secs(options.seconds))?;
    let text = report.tuning.to_json();
    let saved = match options.output.clone().zip(file) {
        Some((path, file)) => {
            file.write(text.len(), |mut room| Ok(room.write(text.as_bytes())?))?.commit().map(|()| path)
        }
        None => report.tuning.store().map_err(Into::into),
    };
    if saved.is_err() {
        note(format_args!("the profile, which could not be saved:\n{text}"));
    }
    let path = saved?.display().to_string();
    if json {
        let row = |kernel: &TunedKernel| {
            let [start, found, default] = microseconds(kernel);
            json!({
                "kernel": kernel.name, "start_microseconds": start, "found_microseconds": found, "default_microseconds": default,
                "adopted": kernel.adopted, "candidates": kernel.candidates, "wrong": kernel.wrong,
                "settings": Value::from_iter(changes(&report, kernel)),
            })
        };
        return Ok(say(
            json!({ "profile": path, "complete": report.complete, "kernels": Value::from_iter(report.kernels.iter().map(row)) }),
        )?);
    }
    say(format_args!(
        "{:26}{:>6}{:>11}{:>11}{:>11}{:>7}  settings",
        "kernel", "tried", "start us", "found us", "default us", "gain"
    ))?;
    for kernel in &report.kernels {
        let [start, found, default] = microseconds(kernel);
        let (gain, settings) = match kernel.adopted {
            true => (
                format!("{:.2}x", default / found),
                Vec::from_iter(changes(&report, kernel).map(|(name, value)| format!("{name}={value}")))
                    .join(" "),
            ),
            false => (String::new(), "defaults".to_owned()),
        };
        say(format_args!(
            "{:26}{:6}{start:11.1}{found:11.1}{default:11.1}{gain:>7}  {settings}",
            kernel.name, kernel.candidates
        ))?;
    }
    if !report.complete {
        note("the time ran out; another run goes on from these settings");
    }
    Ok(say(format_args!("saved to {path}"))?)
}

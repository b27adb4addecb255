//! `wavefold bench`: wall-clock times and energy through the public API, with each result checked.

mod by_hand;
mod cases;
mod data;
mod embedding;
mod energy;
mod matmul;
mod ordering;
mod placement;
mod stream;
mod timing;

use anyhow::{Context, Result, bail};
use data::Data;
use serde_json::{Value, json};

use crate::BadCall;
use crate::device::{Choice, describe, is_software};
use crate::terminal::{mebibytes, note, progress_bar, say};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The cases to run; all but stream_sum_f32, which writes a large file, if none is named
    cases: Vec<String>,
    /// Use 2^N elements [default: 28, or 24 on the CPU, or 20 on a software adapter]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(12..=29))]
    log2n: Option<u32>,
    /// Instead, time jobs of every size on both sides, and see how often the automatic choice is the faster
    #[arg(long, conflicts_with = "cases")]
    placement: bool,
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    let streamed: &[(&str, cases::Case)] = &[(stream::NAME, stream::run)];
    let own = if device.is_cpu() { [by_hand::CASES, &[]] } else { [embedding::CASES, streamed] };
    let all = [cases::CASES, ordering::CASES, matmul::CASES, own[0], own[1]].concat();
    let names: Vec<&str> = all.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = options.cases.iter().find(|case| !names.contains(&case.as_str())) {
        bail!(BadCall(format!("there is no case {unknown:?}; the cases are {}", names.join(", "))));
    }
    let engine = device.one_side(device.builder())?;
    let software = engine.device().is_some_and(is_software);
    let log2n = options.log2n.unwrap_or(if software {
        20
    } else if device.is_cpu() {
        24
    } else {
        28
    });
    note(format_args!("timing 2^{log2n} elements on {}", describe(&engine)));
    let data = Data::new(engine, device.builder(), 1 << log2n);
    if options.placement {
        return placement::run(&data, json);
    }

    let sides =
        ["this adapter", "the CPU (on Linux, only root may read it)"].into_iter().zip(data.meter.sides());
    for (side, _) in sides.skip(usize::from(device.is_cpu())).filter(|(_, counted)| !counted) {
        note(format_args!("there is no energy counter for {side}"));
    }

    // The copy always runs, since it is the ceiling that the others are held against.
    let wanted = |name: &str| {
        (options.cases.is_empty() && name != stream::NAME) || options.cases.iter().any(|case| case == name)
    };
    let cases: Vec<_> = all.iter().filter(|(name, _)| wanted(name) || *name == cases::COPY).collect();
    let bar = progress_bar(cases.len() as u64, "{pos}/{len}");
    let (mut rows, mut ceiling) = (Vec::new(), None);
    if !json {
        bar.suspend(|| {
            say(format_args!(
                "{:28}{:>14}{:>9}{:>9}{:>12}{:>13}{:>10}{:>10}",
                "case", "microseconds", "GB/s", "of copy", "extra MiB", "staging MiB", "GPU J", "CPU J"
            ))
        })?;
    }
    for (name, case) in cases {
        bar.set_message(*name);
        let measured = case(&data).with_context(|| format!("the case {name}"))?;
        let rate = measured.bytes as f64 / measured.microseconds / 1e3;
        if *name == cases::COPY {
            ceiling = Some(rate);
        }
        // The first result must be timed before anything else has run, so it has no share.
        let share = ceiling.map(|ceiling| rate / ceiling);
        let (extra, staging) = (measured.extra_bytes, measured.staging_bytes);
        if wanted(name) && json {
            rows.push(json!({
                "case": name, "microseconds": measured.microseconds, "gigabytes_per_second": rate,
                "share_of_copy": share, "extra_bytes": extra, "staging_bytes": staging,
                "gpu_joules": measured.joules[0], "cpu_joules": measured.joules[1],
            }));
        } else if wanted(name) {
            let (time, extra, staging) = (measured.microseconds, mebibytes(extra), mebibytes(staging));
            let percent = share.map(|share| format!("{:.0}%", share * 100.0)).unwrap_or_default();
            let [gpu, cpu] =
                measured.joules.map(|joules| joules.map_or("-".to_owned(), |joules| format!("{joules:.5}")));
            bar.suspend(|| {
                say(format_args!(
                    "{name:28}{time:14.1}{rate:9.1}{percent:>9}{extra:12.2}{staging:13.1}{gpu:>10}{cpu:>10}"
                ))
            })?;
        }
        bar.inc(1);
    }
    drop(bar);
    if json {
        say(Value::from(rows))?;
    }
    Ok(())
}

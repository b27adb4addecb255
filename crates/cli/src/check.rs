//! `wavefold check`.

use std::cell::LazyCell;
use std::fmt::Debug;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use serde_json::{Value, json};
use wavefold::Error;
use wavefold_validation::accuracy::{self, Worst};
use wavefold_validation::suite::{Profile, checks};
use wavefold_validation::{Failure, Function, Generator, repeat, spectra};

use crate::BadCall;
use crate::device::{Choice, describe};
use crate::terminal::{note, progress_bar, say};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// Run only the checks whose names contain one of these, such as "reduce" or "portable/map"
    names: Vec<String>,
    /// Only list the checks' names
    #[arg(long)]
    list: bool,
    /// Draw the test data from this seed
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Instead, find each function's worst error over every STRIDE-th f32, and an eighth as many f64; 1 tries every f32
    #[arg(long, value_name = "STRIDE")]
    sweep: Option<NonZeroU32>,
    /// Instead, run each kernel whose workgroups cooperate this many times on 2^24 elements, to catch a race
    #[arg(long, value_name = "TIMES", conflicts_with = "sweep")]
    repeat: Option<NonZeroU32>,
    /// Instead, run random operations from 8 threads for this long, and see that memory stops growing
    #[arg(long, value_name = "SECONDS", conflicts_with_all = ["sweep", "repeat"])]
    soak: Option<NonZeroU32>,
    /// Instead, find the error of Fourier transforms of every length up to this, and of some up to 2^24
    #[arg(long, value_name = "LONGEST", conflicts_with_all = ["sweep", "repeat", "soak"], value_parser = clap::value_parser!(u32).range(..=1 << 16))]
    lengths: Option<u32>,
}

/// The kernels for this many lengths are compiled side by side.
const LENGTHS_AT_ONCE: usize = 64;

/// A named piece of work. Unless it is not for this engine, it says whether it passed, and what there is to add.
type Job<'a> = (String, Box<dyn Fn() -> Option<(bool, String)> + 'a>);

fn verdict(outcome: Result<(), Failure>) -> (bool, String) {
    outcome.map_or_else(|failure| (false, failure.to_string()), |()| (true, String::new()))
}

fn swept<T: Debug>(worst: Result<Worst<T>, Failure>, function: Function) -> (bool, String) {
    match worst {
        Ok(Worst { ulps, inputs, allowed, .. }) => {
            (ulps <= allowed, format!("{ulps:.2} ULP at {:?}", &inputs[..function.arity()]))
        }
        Err(failure) => (false, failure.to_string()),
    }
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    // The profiles differ only in what they ask of an adapter.
    let profiles = if device.is_cpu() { &[Profile::Best] } else { Profile::ALL };
    // Opening a device is slow, so only the first is opened before a check needs it.
    let open = |profile: Profile| device.one_side(profile.apply(device.builder()));
    let engines: Vec<_> = profiles.iter().map(|&profile| LazyCell::new(move || open(profile))).collect();
    let best = &(*engines[0]).clone()?;
    let checks = checks();
    let mut jobs: Vec<Job<'_>> = Vec::new();
    if let Some(stride) = options.sweep {
        for function in accuracy::functions() {
            let name = format!("{function:?}").to_lowercase();
            let singles = move || Some(swept(accuracy::sweep(best, function, stride), function));
            let doubles = move || match accuracy::sweep_doubles(best, function, stride) {
                Err(Failure::Engine(Error::Unsupported { .. })) => None,
                worst => Some(swept(worst, function)),
            };
            jobs.push((format!("{name}/f32"), Box::new(singles)));
            jobs.push((format!("{name}/f64"), Box::new(doubles)));
        }
    } else if let Some(seconds) = options.soak {
        let job = move || crate::soak::run(best, Duration::from_secs(seconds.get().into()), options.seed);
        jobs.push(("soak".to_owned(), Box::new(move || Some(job()))));
    } else if let Some(longest) = options.lengths.map(|longest| longest as usize) {
        let runs = (1..=longest)
            .step_by(LENGTHS_AT_ONCE)
            .map(|first| first..=longest.min(first + LENGTHS_AT_ONCE - 1));
        for run in runs.chain(spectra::LONG.map(|length| length..=length)) {
            let (name, cases) = (format!("lengths/{}-{}", run.start(), run.end()), spectra::cases(run));
            let job = move || match spectra::run::<f32>(best, &mut Generator::new(options.seed), &cases) {
                Ok([smooth, rough]) => {
                    (true, format!("{smooth:.1e} for smooth lengths, {rough:.1e} for others"))
                }
                Err(failure) => verdict(Err(failure)),
            };
            jobs.push((name, Box::new(move || Some(job()))));
        }
    } else if let Some(times) = options.repeat {
        for kind in repeat::Kind::ALL {
            let job = move || verdict(repeat::run(best, *kind, 1 << 24, times.get(), options.seed));
            jobs.push((format!("{kind:?}").to_lowercase(), Box::new(move || Some(job()))));
        }
    } else {
        for ((profile, engine), check) in profiles.iter().zip(&engines).flat_map(|pair| {
            checks.iter().filter(move |check| pair.0.affects(check)).map(move |check| (pair, check))
        }) {
            let job = || match &**engine {
                Ok(engine) => check.suits(engine).then(|| verdict(check.run(engine, options.seed))),
                Err(error) => Some(verdict(Err(error.clone().into()))),
            };
            jobs.push((format!("{profile:?}/{check}").to_lowercase(), Box::new(job)));
        }
    }
    if let Some(unknown) =
        options.names.iter().find(|part| !jobs.iter().any(|(name, _)| name.contains(*part)))
    {
        bail!(BadCall(format!("no check's name contains {unknown:?}; they are like {:?}", jobs[0].0)));
    }
    jobs.retain(|(name, _)| options.names.is_empty() || options.names.iter().any(|part| name.contains(part)));

    if options.list {
        let names = Vec::from_iter(jobs.iter().map(|(name, _)| &name[..]));
        return Ok(say(if json { Value::from(names).to_string() } else { names.join("\n") })?);
    }
    note(format_args!("checking {}", describe(best)));
    let bar = progress_bar(jobs.len() as u64, "{pos}/{len}");
    let (mut rows, mut failed) = (Vec::new(), 0);
    for (name, job) in &jobs {
        bar.set_message(name.clone());
        let start = Instant::now();
        bar.inc(1);
        let Some((passed, detail)) = job() else { continue };
        let seconds = start.elapsed().as_secs_f64();
        failed += usize::from(!passed);
        if !json {
            let line =
                format!("{:6} {name:36} {seconds:5.1} s  {detail}", if passed { "ok" } else { "FAILED" });
            bar.suspend(|| say(line.trim_end()))?;
        }
        rows.push(json!({ "check": name, "passed": passed, "seconds": seconds, "detail": detail }));
    }
    drop(bar);
    let (count, unsuited) = (rows.len(), jobs.len() - rows.len());
    if unsuited > 0 {
        note(format_args!("{unsuited} checks were left out, being of what this device lacks"));
    }
    say(if json {
        Value::from(rows).to_string()
    } else {
        format!("{} of {count} checks passed", count - failed)
    })?;
    ensure!(failed == 0, "{failed} of {count} checks failed");
    Ok(())
}

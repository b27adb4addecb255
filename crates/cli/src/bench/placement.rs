//! `wavefold bench --placement`: how often `Engine::new` picks the faster side.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};
use wavefold::{Array, Bins, Engine, Side};

use super::data::Data;
use crate::terminal::say;

type Operation = fn(&Array<f32>) -> Array<f32>;

const OPERATIONS: &[(&str, Operation)] = &[
    ("sum", Array::sum),
    ("add", |x| x + 1.0),
    ("chain", |x| (x * x + x).tanh() * 0.5),
    ("heavy", |x| (x.sin() * x.exp() + x.cos()).log().sigmoid().mean()),
    ("scan", Array::cumsum),
    ("filter", |x| x.filter(&x.gt(0.5))),
    ("histogram", |x| x.histogram(&Bins::even(256, 0.0, 1.0)).cast()),
    ("sort", Array::sort),
];
/// A choice is good if it takes at most this many times as long as the faster side.
const GOOD: f64 = 1.25;
const ROUNDS: usize = 3;
/// Quick jobs are repeated for this long.
const LEAST: Duration = Duration::from_millis(15);

/// The median microseconds of `call`, after one to warm up.
fn time(mut call: impl FnMut() -> wavefold::Result<usize>) -> Result<f64> {
    call()?;
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < ROUNDS || start.elapsed() < LEAST {
        let start = Instant::now();
        call()?;
        times.push(start.elapsed().as_secs_f64() * 1e6);
    }
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

/// Each job ends with its result on the host. On the CPU, an input that is on the GPU is fetched first.
pub(super) fn run(data: &Data, json: bool) -> Result<()> {
    let (gpu, cpu, auto) = (&data.engine, Engine::cpu()?, data.builder.clone().auto()?);
    let (mut rows, mut losses) = (Vec::new(), Vec::new());
    if !json {
        say(format_args!(
            "{:10}{:>11}{:>8}{:>12}{:>12}{:>8}{:>12}",
            "operation", "elements", "input", "CPU us", "GPU us", "choice", "of faster"
        ))?;
    }
    for size in (8..=data.count.ilog2()).step_by(2).map(|log2n| 1 << log2n) {
        let (values, mut out) = (&data.input(0)?.host[..size], vec![0.0; size.max(256)]);
        let (host, resident, autos) =
            (Array::from_vec(values.to_vec()), gpu.upload(values)?, auto.upload(values)?);
        let fetching = time(|| gpu.read_into(&resident, &mut out[..size]))?;
        for (name, operation) in OPERATIONS {
            let out = &mut out[..operation(&host).size()?];
            let on_cpu = time(|| cpu.read_into(&operation(&host), out))?;
            for (input, x, own, fetching) in
                [("host", &host, &host, 0.0), ("gpu", &resident, &autos, fetching)]
            {
                let (on_cpu, on_gpu) = (on_cpu + fetching, time(|| gpu.read_into(&operation(x), out))?);
                let estimate = auto.estimate(&operation(own))?;
                let (choice, chosen) =
                    if estimate.choice == Side::Cpu { ("cpu", on_cpu) } else { ("gpu", on_gpu) };
                let loss = chosen / on_cpu.min(on_gpu);
                if !json {
                    say(format_args!(
                        "{name:10}{size:11}{input:>8}{on_cpu:12.1}{on_gpu:12.1}{choice:>8}{loss:12.2}"
                    ))?;
                }
                let predicted = [estimate.cpu, estimate.gpu].map(|time| Some(time?.as_secs_f64() * 1e6));
                rows.push(json!({
                    "case": name, "elements": size, "input": input, "choice": choice, "microseconds": chosen,
                    "cpu_and_gpu": [on_cpu, on_gpu], "predicted": predicted,
                }));
                losses.push(loss);
            }
        }
    }
    let (good, worst) =
        (losses.iter().filter(|&&loss| loss <= GOOD).count(), losses.iter().copied().fold(1.0, f64::max));
    let summary = format!(
        "{good} of {} choices are within {GOOD}x of the faster side; the worst is {worst:.2}x",
        losses.len()
    );
    Ok(say(if json { Value::from(rows).to_string() } else { summary })?)
}

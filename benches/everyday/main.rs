//! Times everyday expressions at ordinary shapes, through the public API.
//!
//! `cargo bench --bench everyday -- [--cpu | --plain] [--check] [--explain] [CASE...]`
//!
//! Each line has a case, its microseconds, the milliseconds of its first call, its kernels and its extra MiB.
//! `--plain` takes WebGPU's default limits and no features. `--check` fails unless the CPU gives the same results.

mod cases;
mod data;

use std::process::ExitCode;
use std::time::{Duration, Instant};

use cases::{Case, Job};
use data::Data;
use wavefold::{AnyArray, DType, Engine, wgpu};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// A GPU lowers its clocks while a kernel is compiled.
const WARM_UP: Duration = Duration::from_millis(600);
const ROUNDS: usize = 5;

/// The microseconds that each of `calls` takes.
fn time(engine: &Engine, job: &Job, calls: usize) -> Outcome<f64> {
    let start = Instant::now();
    for _ in 0..calls {
        engine.eval(Vec::from_iter(&job()))?;
    }
    engine.wait()?;
    Ok(start.elapsed().as_secs_f64() * 1e6 / calls as f64)
}

fn values(engine: &Engine, array: &AnyArray) -> Outcome<Vec<f64>> {
    // Not every device has `f64`.
    Ok(match array.dtype() {
        DType::F64 => engine.read(&array.cast::<f64>())?,
        _ => engine.read(&array.cast::<f32>())?.into_iter().map(f64::from).collect(),
    })
}

fn check(engine: &Engine, case: &Case, job: &Job) -> Outcome<()> {
    let cpu = Engine::cpu()?;
    let expected = cpu.eval(Vec::from_iter(&(case.prepare)(&mut Data::new(&cpu))?()))?;
    for (got, want) in engine.eval(Vec::from_iter(&job()))?.iter().zip(&expected) {
        let (got, want) = (values(engine, got)?, values(&cpu, want)?);
        let close = got
            .iter()
            .zip(&want)
            .filter(|(got, want)| (*got - *want).abs() <= 2e-3 + 1e-4 * want.abs())
            .count();
        if close != got.len().max(want.len()) {
            Err(format!("only {close} of {} values agree with the CPU's {}", got.len(), want.len()))?;
        }
    }
    Ok(())
}

fn measure(engine: &Engine, case: &Case, flag: impl Fn(&str) -> bool) -> Outcome<String> {
    let job = (case.prepare)(&mut Data::new(engine))?;
    engine.wait()?;
    engine.trim();
    let (before, first) = (engine.stats().used_bytes, time(engine, &job, 1)?);
    let extra = engine.stats().peak_bytes.saturating_sub(before) >> 20;
    let (calls, start) = ((10_000.0 / time(engine, &job, 1)?).clamp(1.0, 10.0) as usize, Instant::now());
    while start.elapsed() < WARM_UP {
        time(engine, &job, calls)?;
    }
    let mut rounds = (0..ROUNDS).map(|_| time(engine, &job, calls)).collect::<Outcome<Vec<_>>>()?;
    rounds.sort_by(f64::total_cmp);
    let (_, kernels) = engine.explain(Vec::from_iter(&job()))?;
    for kernel in kernels.iter().filter(|_| flag("--explain")) {
        eprintln!("    {} took {:?}", kernel.name, kernel.time.unwrap_or_default());
    }
    if flag("--check") {
        check(engine, case, &job)?;
    }
    Ok(format!("{:.1}\t{:.0}\t{}\t{extra}", rounds[ROUNDS / 2], first / 1e3, kernels.len()))
}

fn main() -> Outcome<ExitCode> {
    env_logger::init();
    let (flags, names): (Vec<String>, Vec<String>) =
        std::env::args().skip(1).partition(|word| word.starts_with("--"));
    let (flag, cases) = (|name: &str| flags.iter().any(|flag| flag == name), cases::all());
    if let Some(name) = names.iter().find(|name| cases.iter().all(|case| case.name != *name)) {
        Err(format!("there is no case {name}"))?;
    }
    let builder = Engine::builder().untuned();
    let engine = match () {
        () if flag("--cpu") => builder.cpu()?,
        () if flag("--plain") => {
            builder.disable_features(wgpu::Features::all()).limits(wgpu::Limits::default()).gpu()?
        }
        () => builder.gpu()?,
    };
    let mut code = ExitCode::SUCCESS;
    for case in cases.iter().filter(|case| names.is_empty() || names.iter().any(|name| name == case.name)) {
        let line = measure(&engine, case, flag).inspect_err(|_| code = ExitCode::FAILURE);
        println!("{}\t{}", case.name, line.unwrap_or_else(|error| format!("ERROR {error}")));
    }
    Ok(code)
}

//! The `wavefold` program. Results go to standard output; progress and errors go to standard error.

mod bad_call;
mod bench;
mod check;
mod device;
mod devices;
mod eval;
mod formula;
mod memory;
mod npy;
mod output;
mod probe;
mod signals;
mod soak;
mod terminal;
mod tune;

use std::process::ExitCode;

use bad_call::BadCall;
use clap::{Parser, Subcommand};

/// Fast array computation on any GPU, with NumPy's answers.
#[derive(Parser)]
#[command(name = "wavefold", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    device: device::Choice,
    /// Print JSON instead of text
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// List the adapters and what they can do
    Devices,
    /// Run the conformance suite on this machine's adapter, or on its CPU
    Check(check::Options),
    /// Time the benchmark's cases, and check their results
    Bench(bench::Options),
    /// Measure what the adapter and the CPU can do
    Probe(probe::Options),
    /// Fit the kernels to the adapter, and store the result for later runs
    Tune(tune::Options),
    /// Evaluate a NumPy expression on .npy files
    Eval(eval::Options),
}

fn main() -> ExitCode {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Mesa prints errors when it is unset, as it is in containers.
        // SAFETY: no other thread has started yet.
        unsafe { std::env::set_var("XDG_RUNTIME_DIR", std::env::temp_dir()) };
    }
    env_logger::Builder::from_env(env_logger::Env::default().default_filter_or("wavefold=warn")).init();
    let Arguments { command, device, json } = Arguments::parse();
    signals::watch();
    let outcome = match command {
        Command::Devices => devices::run(&device, json),
        Command::Check(options) => check::run(&options, &device, json),
        Command::Bench(options) => bench::run(&options, &device, json),
        Command::Probe(options) => probe::run(&options, &device, json),
        Command::Tune(options) => tune::run(&options, &device, json),
        Command::Eval(options) => eval::run(&options, &device, json),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(format_args!("error: {error:#}"));
            ExitCode::from(if error.is::<BadCall>() { 2 } else { 1 })
        }
    }
}

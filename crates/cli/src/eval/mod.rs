//! `wavefold eval`.

mod explain;
mod progress;
mod runner;
mod summary;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use runner::Runner;
use serde_json::Value;
use wavefold::with_type;
use wavefold::{DType, Engine};

use crate::device::Choice;
use crate::formula::{Formula, is_name};
use crate::npy::Contents;
use crate::output::{Draft, Output};
use crate::terminal::say;
use crate::{BadCall, npy};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// A NumPy expression, such as "mean((a - b)**2)". Several, with commas between, share their passes
    #[arg(allow_hyphen_values = true)]
    formula: String,
    /// The arrays that it names
    #[arg(value_name = "NAME=FILE.npy")]
    inputs: Vec<String>,
    /// Write the result to this file, instead of printing a summary
    #[arg(short, long, value_name = "OUT.npy")]
    output: Option<PathBuf>,
    /// Show each kernel with its bytes, time and bandwidth, on standard error
    #[arg(long)]
    explain: bool,
    /// As --explain, and show each kernel's WGSL too
    #[arg(long)]
    wgsl: bool,
}

/// Every mistake in the call is found before any file is opened.
fn load_inputs(options: &Options) -> Result<(HashMap<&str, Contents>, Vec<npy::Source>)> {
    if let Some(format) = options.output.as_deref().and_then(npy::other_format) {
        bail!(BadCall(format!(
            "-o writes a .npy file, not .{format}; name it so, and convert it with NumPy"
        )));
    }
    let mut paths = BTreeMap::new();
    for input in &options.inputs {
        let named = input.split_once('=').filter(|(name, path)| is_name(name) && !path.is_empty());
        let (name, path) = named.with_context(|| {
            // A formula may start with a minus, so a misspelt option before it is taken for it.
            let advice = match options.formula.starts_with('-') {
                true => format!("; {:?} is not an option, so it was read as the formula", options.formula),
                false => String::new(),
            };
            BadCall(format!("{input:?} is not NAME=FILE.npy, with a name such as x or weights_2{advice}"))
        })?;
        ensure!(paths.insert(name, path).is_none(), BadCall(format!("the name {name} is given twice")));
    }
    let load = |(name, path)| npy::read(Path::new(path)).map(|(array, source)| ((name, array), source));
    paths.into_iter().map(load).collect()
}

/// Computes a result straight into a file.
fn save(engine: &Engine, result @ Contents { array, .. }: &Contents, file: Output) -> Result<Draft> {
    // A file's bytes need not be valid as `bool`, so those are written as numbers.
    let stored = if array.dtype() == DType::Bool { DType::U8 } else { array.dtype() };
    npy::write(file, result.dtype(), result.shape()?, |bytes| {
        let count = with_type!(Number T = stored => engine.read_into(&array.cast::<T>(), bytemuck::cast_slice_mut(bytes))?);
        Ok(count.unwrap_or(0))
    })
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    let (summaries, draft) = evaluate(options, device, json)?;
    // The inputs have been closed by now, and it may replace one of them.
    draft.map_or(Ok(()), Draft::commit)?;
    if json {
        return Ok(say(Value::from(summaries))?);
    }
    Ok(summaries.iter().filter_map(Value::as_str).try_for_each(say)?)
}

/// What to print of each result, and the file if there is one.
fn evaluate(options: &Options, device: &Choice, json: bool) -> Result<(Vec<Value>, Option<Draft>)> {
    let formula = Formula::parse(&options.formula)?;
    let (inputs, sources) = load_inputs(options)?;
    let runner = Runner::new(device, options.explain || options.wgsl);
    let mut outputs = formula.evaluate(&inputs, &runner)?;
    if options.output.is_some() && outputs.len() != 1 {
        bail!(BadCall(format!(
            "a .npy file holds one array, and the formula gives {}; choose one, as in histogram(x)[0], \
             or join them with stack",
            outputs.len()
        )));
    }
    let file = options.output.as_deref().map(Output::new).transpose()?;

    let engine = &progress::watched(runner.engine()?);
    let arrays = Vec::from_iter(outputs.iter().map(|result| &result.array));
    let estimate = runner.kernels.as_ref().map(|_| engine.estimate(arrays.clone())).transpose()?;
    // A lone result is read without being kept on the device, so it may be larger than that.
    if outputs.len() > 1 || estimate.is_some() || (json && file.is_some()) {
        let kept = runner.eval(engine, arrays)?;
        outputs.iter_mut().zip(kept).for_each(|(result, kept)| result.array = kept);
    }
    let mut summaries = Vec::new();
    for result in &outputs {
        if json || file.is_none() {
            with_type!(Element T = result.array.dtype() => {
                let (values, dtype) = (engine.read(&result.array.cast::<T>())?, result.dtype());
                let shape = if result.array.has_fixed_length() { result.shape()? } else { &[values.len() / dtype.parts()] };
                summaries.push(match json {
                    true => summary::json(dtype, shape, &values),
                    false => summary::text(dtype, shape, &values).into(),
                });
            });
        }
    }
    let draft = file.map(|file| save(engine, &outputs[0], file)).transpose()?;
    sources.iter().try_for_each(npy::Source::check)?;
    if let Some((kernels, estimate)) = runner.kernels.as_ref().zip(estimate) {
        explain::show(engine, device, &estimate, &kernels.borrow(), options.wgsl);
    }
    Ok((summaries, draft))
}

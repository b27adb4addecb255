//! `wavefold eval`.

mod explain;
mod summary;

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;
use wavefold::{AnyArray, Engine, KernelReport};
use wavefold_validation::with_type;

use crate::device::Choice;
use crate::formula::{Formula, is_name};
use crate::terminal::{progress_bar, say};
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
fn load_inputs(options: &Options) -> Result<HashMap<&str, AnyArray>> {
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
    paths.into_iter().map(|(name, path)| Ok((name, npy::read(Path::new(path))?))).collect()
}

/// The library's advice names Rust's type, which a formula does not know.
fn in_formula_terms(error: anyhow::Error) -> anyhow::Error {
    match error.to_string().strip_suffix("cast to f32 first") {
        Some(cause) => anyhow!("{}convert with float32(...) first", cause.replace("f64", "float64")),
        None => error,
    }
}

/// Runs `work`, and if it is slow, shows how much of `bytes` the engine has moved.
fn with_progress<R>(engine: &Engine, bytes: usize, work: impl FnOnce() -> R) -> R {
    let (running, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = progress_bar(bytes as u64, "{bytes}/{total_bytes}");
            while finished.recv_timeout(Duration::from_millis(200)) == Err(mpsc::RecvTimeoutError::Timeout) {
                let stats = engine.stats();
                bar.set_position(stats.uploaded_bytes + stats.downloaded_bytes);
            }
        });
        let _running = running;
        work()
    })
}

fn bytes_of<'a>(arrays: impl IntoIterator<Item = &'a AnyArray>) -> usize {
    let bytes = |array: &AnyArray| {
        array.shape().map_or(0, |shape| shape.iter().product::<usize>() * array.dtype().bytes())
    };
    arrays.into_iter().map(bytes).sum()
}

/// The engine, opened when first needed so that a bad formula fails at once, and what has run on it.
struct Runner<'a> {
    device: &'a Choice,
    engine: OnceCell<Engine>,
    /// Nothing unless they are to be explained.
    kernels: Option<RefCell<Vec<KernelReport>>>,
}

impl Runner<'_> {
    fn engine(&self) -> Result<&Engine> {
        match self.engine.get() {
            Some(engine) => Ok(engine),
            None => self
                .device
                .builder()
                .gpu()
                .map(|engine| self.engine.get_or_init(|| engine))
                .map_err(Into::into),
        }
    }

    fn eval(&self, outputs: Vec<&AnyArray>) -> Result<Vec<AnyArray>> {
        let engine = self.engine()?;
        let results = match &self.kernels {
            None => engine.eval(outputs),
            Some(kernels) => engine.explain(outputs).map(|(results, reports)| {
                kernels.borrow_mut().extend(reports);
                results
            }),
        };
        results.map_err(|error| in_formula_terms(error.into()))
    }

    fn settle(&self, array: &AnyArray) -> Result<AnyArray> {
        let result = self.eval(vec![array])?.remove(0);
        let settled = with_type!(Element T = result.dtype() => {
            let result = result.cast::<T>();
            result.resize(self.engine()?.scalar(&result.length())? as usize).into()
        });
        Ok(settled.unwrap_or(result))
    }
}

pub(crate) fn run(options: &Options, device: &Choice, json: bool) -> Result<()> {
    let formula = Formula::parse(&options.formula)?;
    let inputs = load_inputs(options)?;
    let kernels = (options.explain || options.wgsl).then(RefCell::default);
    let runner = Runner { device, engine: OnceCell::new(), kernels };
    let outputs = formula.evaluate(&inputs, &|array| runner.settle(array))?;
    if options.output.is_some() && outputs.len() != 1 {
        bail!(BadCall(format!(
            "a .npy file holds one array, and the formula gives {}; join them with stack",
            outputs.len()
        )));
    }
    let mut file = options.output.as_deref().map(npy::Output::new).transpose()?;

    let engine = runner.engine()?;
    let summaries = with_progress(engine, bytes_of(inputs.values().chain(&outputs)), || -> Result<_> {
        let mut summaries = Vec::new();
        for result in &runner.eval(outputs.iter().collect())? {
            let shape = result.shape()?;
            with_type!(Element T = result.dtype() => {
                let values = engine.read(&result.cast::<T>())?;
                if json {
                    summaries.push(summary::json(shape, &values));
                } else if file.is_none() {
                    summaries.push(summary::text(shape, &values).into());
                }
                if let Some(file) = file.take() {
                    file.write(result.dtype(), shape, bytemuck::cast_slice(&values))?;
                }
            });
        }
        Ok(summaries)
    })?;

    if let Some(kernels) = &runner.kernels {
        explain::show(engine, &kernels.borrow(), options.wgsl);
    }
    if json {
        return Ok(say(Value::from(summaries))?);
    }
    Ok(summaries.iter().filter_map(Value::as_str).try_for_each(say)?)
}

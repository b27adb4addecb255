//! NumPy's functions that make or convert arrays.

use anyhow::{Result, ensure};
use wavefold::dynamic::{Function, Sample, Value as Number};
use wavefold::{AnyArray, Array, DType};

use super::operators::apply;
use super::value::typed;
use super::{Arguments, Value, promote};
use crate::BadCall;

fn dtype_or(dtype: &Value, default: DType) -> Result<DType> {
    Ok(dtype.optional(Value::dtype)?.unwrap_or(default))
}

fn full(shape: &[usize], value: &Value, dtype: DType) -> Result<AnyArray> {
    let value = value.array_of(dtype)?;
    typed!(Element T = dtype, "full" => value.cast::<T>().broadcast_to(shape))
}

fn arange(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [start, stop, step, dtype] = arguments.bind(["start?", "stop?", "step?", "dtype?"])?;
    let (start, stop) = if matches!(stop, Value::None) { (Value::Int(0), start) } else { (start, stop) };
    ensure!(!matches!(stop, Value::None), BadCall("arange needs a number to stop at".to_owned()));
    let (start, step) = (start.or(Value::Int(0)), step.or(Value::Int(1)));
    let own = promote::common(&[&start, &stop, &step])?;
    let dtype = dtype_or(&dtype, own)?;
    ensure!(step.float()? != 0.0, "the step cannot be 0");
    let span = super::operators::binary("-", &stop, &start)?.float()?;
    let count = (span / step.float()?).ceil();
    ensure!(count.is_finite(), "the range has no finite length");
    let count = Array::<u32>::arange(count as usize).into();
    // As NumPy does, this steps in the result's own type.
    let working = if dtype.is_float() { dtype } else { own };
    let stepped =
        apply(Function::Add, working, &[&apply(Function::Mul, working, &[&count, &step])?, &start])?;
    stepped.array_of(dtype)
}

fn linspace(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [start, stop, count, endpoint, dtype] =
        arguments.bind(["start", "stop", "num?", "endpoint?", "dtype?"])?;
    let (start, stop, dtype) = (start.float()?, stop.float()?, dtype_or(&dtype, DType::F64)?);
    let count = count.optional(Value::size)?.unwrap_or(50);
    let endpoint = endpoint.optional(Value::flag)? != Some(false);
    // NumPy's steps, in float64 whatever the type.
    let step = (stop - start) / count.saturating_sub(endpoint.into()).max(1) as f64;
    let index = Array::<u32>::arange(count);
    let mut line = index.cast::<f64>() * step + start;
    if endpoint && count > 1 {
        line = index.eq((count - 1) as u32).select(stop, line);
    }
    let line = AnyArray::from(if dtype.is_float() || dtype == DType::Bool { line } else { line.floor() })
        .cast_to(dtype);
    line.shape()?;
    arguments.compute.without_doubles(line)
}

fn random(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let seed_of = |seed: &Value| {
        Ok::<_, anyhow::Error>(
            seed.optional(|seed| seed.fit(DType::U64))?.map_or(0, |seed| seed.int() as u64),
        )
    };
    let name = arguments.function;
    if name == "random_integers" {
        let [low, high, shape, seed, dtype] = arguments.bind(["low", "high", "shape", "seed?", "dtype?"])?;
        let (shape, seed, dtype) = (shape.each(Value::size)?, seed_of(&seed)?, dtype_or(&dtype, DType::I64)?);
        let last = Value::Int(high.integer()?.saturating_sub(1));
        let (low, last) = (low.fit(dtype)?, last.fit(dtype)?);
        return typed!(Integer T = dtype, name => Array::random_integers(shape, T::from_value(low)..=T::from_value(last), seed));
    }
    let [shape, seed, dtype] = arguments.bind(["shape", "seed?", "dtype?"])?;
    let (shape, seed) = (shape.each(Value::size)?, seed_of(&seed)?);
    typed!(Float T = dtype_or(&dtype, DType::F32)?, name => match name {
        "random_uniform" => Array::<T>::random_uniform(shape, seed),
        _ => Array::<T>::random_normal(shape, seed),
    })
}

/// A type called as a function. Python's own `float` and `int` give a Python scalar.
fn convert(arguments: &Arguments<'_>, dtype: DType) -> Result<Value> {
    let [x] = arguments.bind(["x"])?;
    let number = match (arguments.function, x.known()) {
        (name @ ("float" | "int"), None) => {
            ensure!(x.shape()?.is_empty(), "{name} takes one number; for an array use {name}64");
            Some(arguments.compute.number(x.array()?)?)
        }
        (_, known) => known,
    };
    match (arguments.function, number) {
        ("float", Some(number)) => Ok(Value::Float(number.float())),
        ("int", Some(Number::Int(value))) => Ok(Value::Int(value)),
        ("int", Some(Number::Float(value))) => {
            ensure!(value.abs() < i128::MAX as f64, "{value:?} cannot be converted to an integer");
            Ok(Value::Int(value as i128))
        }
        _ => x.converted(dtype),
    }
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    let filler = Value::Int(name.starts_with("ones").into());
    Ok(Some(Value::Array(match name {
        "zeros" | "ones" => {
            let [shape, dtype] = arguments.bind(["shape", "dtype?"])?;
            full(&shape.each(Value::size)?, &filler, dtype_or(&dtype, DType::F64)?)?
        }
        "full" => {
            let [shape, value, dtype] = arguments.bind(["shape", "fill_value", "dtype?"])?;
            full(&shape.each(Value::size)?, &value, dtype_or(&dtype, promote::common(&[&value])?)?)?
        }
        "zeros_like" | "ones_like" | "full_like" => {
            let [model, value, dtype] = match name {
                "full_like" => arguments.bind(["a", "fill_value", "dtype?"])?,
                _ => arguments.bind(["a", "dtype?"]).map(|[model, dtype]| [model, filler, dtype])?,
            };
            let model = model.array()?;
            full(model.shape()?, &value, dtype_or(&dtype, model.dtype())?)?
        }
        "arange" => arange(arguments)?,
        "linspace" => linspace(arguments)?,
        "random_uniform" | "random_normal" | "random_integers" => random(arguments)?,
        "array" | "asarray" | "astype" | "copy" => {
            let [x, dtype] = arguments.bind(["a", if name == "astype" { "dtype" } else { "dtype?" }])?;
            x.array_of(dtype_or(&dtype, promote::common(&[&x])?)?)?
        }
        _ => match Value::named(name) {
            Some(Value::Type(dtype)) => return convert(arguments, dtype).map(Some),
            _ => return Ok(None),
        },
    })))
}

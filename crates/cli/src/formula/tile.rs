//! NumPy's functions that lay arrays, or copies of one, side by side.

use anyhow::{Context, Result, ensure};
use wavefold::MAX_ELEMENTS;

use super::rearrange::axis_of;
use super::value::typed;
use super::{Arguments, Value, expand};

/// With axes of length 1 in front, until it has `rank` of them.
fn at_least(rank: usize, x: &Value) -> Result<Value> {
    let shape = x.shape()?;
    let shape = [vec![1; rank.saturating_sub(shape.len())], shape].concat();
    expand("reshape(x, shape)", [("x", x.clone()), ("shape", Value::sizes(&shape))])
}

/// Repeats each block made of the axes from `block` on, which makes `axis` longer.
fn repeated(x: Value, block: usize, axis: usize, times: usize) -> Result<Value> {
    let mut shape = x.shape()?;
    let counts = [shape[..block].iter().product(), times, shape[block..].iter().product()];
    shape[axis] = shape[axis].saturating_mul(times);
    expand(
        "broadcast_to(reshape(x, (n[0], 1, n[2])), n).reshape(shape)",
        [("x", x), ("n", Value::sizes(&counts)), ("shape", Value::sizes(&shape))],
    )
}

fn tile(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, times] = arguments.bind(["A", "reps"])?;
    let times = times.each(Value::size)?;
    let x = at_least(times.len(), &x)?;
    let axes = (0..x.shape()?.len()).rev();
    axes.zip(times.into_iter().rev()).try_fold(x, |x, (axis, times)| repeated(x, axis, axis, times))
}

fn repeat(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, times, axis] = arguments.bind(["a", "repeats", "axis?"])?;
    let x = if matches!(axis, Value::None) { expand("ravel(x)", [("x", x)])? } else { x };
    let axis = axis_of(&axis.or(Value::Int(0)), x.shape()?.len())?;
    if times.known().is_some() {
        return repeated(x, axis + 1, axis, times.size()?);
    }
    let (counts, compute) = (times.array()?, arguments.compute);
    ensure!(!counts.dtype().is_float(), "the counts of repeat must be integers");
    ensure!(counts.shape()?.len() <= 1, "the counts of repeat must have one dimension");
    // Whatever is negative or too large is then more than an array holds.
    let counts =
        counts.cast::<u64>().minimum(u64::from(u32::MAX)).cast::<u32>().broadcast_to([x.shape()?[axis]]);
    let total = compute.number(counts.sum().into())?.int();
    ensure!(
        total <= MAX_ELEMENTS as i128,
        "the counts of repeat must not be negative, or add up to more than {MAX_ELEMENTS}"
    );
    let (x, owners) = (x.array()?, compute.settle(&counts.expand(total as usize).0.into())?.cast());
    typed!(Element T = x.dtype(), "repeat" => x.cast::<T>().gather_axis(axis as isize, &owners))
        .map(Value::Array)
}

fn stack(arguments: &Arguments<'_>) -> Result<Value> {
    let [parts] = arguments.bind(["tup"])?;
    parts.items().context("the arrays to join go in one list or tuple")?;
    let parts = parts.each(|part| match arguments.function {
        "hstack" => at_least(1, part),
        "column_stack" if part.shape()?.len() < 2 => expand("ravel(x)[:, None]", [("x", part.clone())]),
        _ => at_least(2, part),
    })?;
    let rank = parts.first().map_or(Ok(0), |first| first.shape().map(|shape| shape.len()))?;
    let axis = Value::Int((arguments.function != "vstack" && rank > 1).into());
    expand("concatenate(parts, axis)", [("parts", Value::List(parts)), ("axis", axis)])
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(Some(match arguments.function {
        "atleast_1d" => at_least(1, &arguments.bind(["a"])?[0])?,
        "atleast_2d" => at_least(2, &arguments.bind(["a"])?[0])?,
        "hstack" | "vstack" | "column_stack" => stack(arguments)?,
        "tile" => tile(arguments)?,
        "repeat" => repeat(arguments)?,
        "append" => {
            let [a, b, axis] = arguments.bind(["arr", "values", "axis?"])?;
            expand("concatenate((a, b), axis)", [("a", a), ("b", b), ("axis", axis)])?
        }
        _ => return Ok(None),
    }))
}

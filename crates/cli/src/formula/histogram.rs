//! NumPy's `histogram` and `bincount`.

use anyhow::{Result, bail, ensure};
use wavefold::dynamic::Value as Number;
use wavefold::{AnyArray, Array, Bins, DType};

use super::value::{shape_of, typed};
use super::{Arguments, Compute, Value, promote};

const MAX_BINS: usize = 1 << 24;

fn count_between(x: &AnyArray, edges: &AnyArray) -> Result<Array<i64>> {
    let dtype = edges.dtype();
    let counts =
        typed!(Number T = dtype, "histogram" => x.cast::<T>().histogram(&Bins::between(&edges.cast::<T>())))?;
    shape_of(&counts)?;
    Ok(counts.cast())
}

/// The ends of the bins, and the type in which NumPy spaces their edges.
fn ends(x: &AnyArray, range: &Value, compute: &dyn Compute) -> Result<([f64; 2], DType)> {
    Ok(match range.optional(|range| range.each(Value::float))?.as_deref() {
        Some(&[low, high]) => ([low, high], DType::F64),
        Some(_) => bail!("a range is two numbers"),
        None if shape_of(x)?.contains(&0) => ([0.0, 1.0], DType::F64),
        None => {
            let both = typed!(Element T = x.dtype(), "histogram" => Array::stack([x.cast::<T>().min(), x.cast::<T>().max()], 0))?;
            let both = compute.read(&both)?;
            ([0, 1].map(|end| both[end].float()), if x.dtype().is_float() { x.dtype() } else { DType::F64 })
        }
    })
}

fn even_edges(
    x: &AnyArray,
    count: usize,
    range: &Value,
    compute: &dyn Compute,
) -> Result<(DType, Vec<Number>)> {
    ensure!((1..=MAX_BINS).contains(&count), "a histogram has from 1 to {MAX_BINS} bins, not {count}");
    let ([mut low, mut high], working) = ends(x, range, compute)?;
    ensure!(
        low.is_finite() && high.is_finite() && low <= high,
        "the range ({low}, {high}) must be finite, and must not be reversed"
    );
    let round = |value: f64| Number::Float(value).cast(working).float();
    if low == high {
        (low, high) = (round(low - 0.5), round(high + 0.5));
    }
    let step = round(round(high - low) / round(count as f64));
    let edge =
        |index: usize| if index == count { high } else { round(round(round(index as f64) * step) + low) };
    let dtype = if x.dtype().is_float() { x.dtype() } else { DType::F64 };
    let edges = Vec::from_iter((0..=count).map(|index| Number::Float(edge(index)).cast(dtype)));
    ensure!(
        edges.is_sorted_by(|a, b| a.float() < b.float()),
        "the range ({low}, {high}) cannot be cut into {count} bins of its type"
    );
    Ok((dtype, edges))
}

/// The counts, and the edges.
fn histogram(arguments: &Arguments<'_>) -> Result<[AnyArray; 2]> {
    let ([x, bins, range], compute) = (arguments.bind(["a", "bins?", "range?"])?, arguments.compute);
    let (x, bins) = (x.array()?, bins.or(Value::Int(10)));
    if bins.number().is_none() {
        let given = bins.array()?;
        let (values, dtype) =
            (compute.read(&given)?, promote::pair(promote::pair(x.dtype(), given.dtype()), DType::U8));
        let edges = |dtype| {
            Ok::<_, anyhow::Error>(AnyArray::from_values(dtype, shape_of(&given)?, values.iter().copied()))
        };
        return Ok([count_between(&x, &edges(dtype)?)?.into(), edges(given.dtype())?]);
    }
    let count = bins.size()?;
    let (dtype, values) = even_edges(&x, count, &range, compute)?;
    let (edges, edge) =
        (AnyArray::from_values(dtype, [count + 1], values.iter().copied()), |index: usize| {
            values[index].float()
        });
    let exact = edge(0).abs().max(edge(count).abs()) < 2_f64.powi(f64::MANTISSA_DIGITS as i32);
    if x.dtype().is_float() || x.dtype() == DType::U64 || !exact {
        return Ok([count_between(&x, &edges)?.into(), edges]);
    }
    // Integers fall into the same bins between whole edges, so they need no float64.
    let whole = |index: usize| if index >= count { edge(count).floor() + 1.0 } else { edge(index).ceil() };
    let wholes = AnyArray::from_values(
        DType::I64,
        [count + 2],
        (0..count + 2).map(|index| Number::Float(whole(index))),
    );
    Ok([count_between(&x, &wholes)?.slice(0, ..count).into(), edges])
}

/// Its length is one more than the largest value, which is fetched first.
fn bincount(arguments: &Arguments<'_>) -> Result<Array<i64>> {
    let [x, minlength] = arguments.bind(["x", "minlength?"])?;
    let (x, least) = (x.array()?, minlength.optional(Value::size)?.unwrap_or(0));
    ensure!(
        !x.dtype().is_float() && shape_of(&x)?.len() == 1,
        "bincount needs a one-dimensional array of integers"
    );
    let x = x.cast::<i64>();
    // A negative value counts as too large.
    let needed = (x.cast::<u64>().minimum(MAX_BINS as u64).cast::<u32>() + 1).pad([(0, 1)], 0).max();
    let bins = arguments.compute.number(needed.into())?.int() as usize;
    ensure!(bins <= MAX_BINS, "bincount needs values from 0 to {}", MAX_BINS - 1);
    Ok(x.bincount(bins.max(least).max(1)).slice(0, ..bins.max(least)).cast())
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(match arguments.function {
        "histogram" => Some(Value::Tuple(histogram(arguments)?.map(Value::Array).into())),
        "bincount" => Some(bincount(arguments)?.into()),
        _ => None,
    })
}

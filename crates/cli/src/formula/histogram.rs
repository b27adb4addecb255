//! NumPy's `histogram` and `bincount`.

use anyhow::{Result, bail, ensure};
use wavefold::dynamic::Value as Number;
use wavefold::{AnyArray, Array, Bins, DType};

use super::value::typed;
use super::{Arguments, Compute, Value, promote};

const MAX_BINS: usize = 1 << 24;

/// What the first `count` bins hold: counts, or else sums of the `weights` in their own type.
fn totals(x: &AnyArray, edges: &AnyArray, weights: Option<&AnyArray>, count: usize) -> Result<AnyArray> {
    let totals = match weights {
        None => typed!(Number T = edges.dtype(), "histogram" =>
            x.cast::<T>().histogram(&Bins::between(&edges.cast::<T>())).cast::<i64>().head(count)),
        Some(weights) => {
            ensure!(weights.dtype() != DType::Bool, "weights must be numbers");
            typed!(Number T = edges.dtype(), "histogram" => {
                let (x, bins) = (x.cast::<T>(), Bins::between(&edges.cast::<T>()));
                let sums: AnyArray = match weights.dtype() {
                    DType::F64 => x.histogram_weighted(&bins, &weights.cast::<f64>()).head(count).into(),
                    DType::F32 | DType::F16 => x.histogram_weighted(&bins, &weights.cast::<f32>()).head(count).into(),
                    _ => x.histogram_weighted(&bins, &weights.cast::<i64>()).head(count).into(),
                };
                sums.cast_to(weights.dtype())
            })
        }
    }?;
    totals.shape()?;
    Ok(totals)
}

/// The ends of the bins, and the type in which NumPy spaces their edges.
fn ends(x: &AnyArray, range: &Value, compute: &dyn Compute) -> Result<([f64; 2], DType)> {
    Ok(match range.optional(|range| range.each(Value::float))?.as_deref() {
        Some(&[low, high]) => ([low, high], DType::F64),
        Some(_) => bail!("a range is two numbers"),
        None if x.shape()?.contains(&0) => ([0.0, 1.0], DType::F64),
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
    let [x, bins, range, density, weights] =
        arguments.bind(["a", "bins?", "range?", "density?", "weights?"])?;
    ensure!(
        !density.flag()?,
        "histogram gives no density; divide its counts by their sum and by diff of its edges"
    );
    let (x, bins, compute) = (x.array()?, bins.or(Value::Int(10)), arguments.compute);
    let weights = weights.optional(Value::array)?;
    let totals = |edges: &AnyArray, count: usize| totals(&x, edges, weights.as_ref(), count);
    if bins.number().is_none() {
        let given = bins.array()?;
        let (values, dtype) =
            (compute.read(&given)?, promote::pair(promote::pair(x.dtype(), given.dtype()), DType::U8));
        let edges = |dtype| {
            Ok::<_, anyhow::Error>(AnyArray::from_values(dtype, given.shape()?, values.iter().copied()))
        };
        return Ok([totals(&edges(dtype)?, usize::MAX)?, edges(given.dtype())?]);
    }
    let count = bins.size()?;
    let (dtype, values) = even_edges(&x, count, &range, compute)?;
    let (edges, edge) =
        (AnyArray::from_values(dtype, [count + 1], values.iter().copied()), |index: usize| {
            values[index].float()
        });
    let exact = edge(0).abs().max(edge(count).abs()) < 2_f64.powi(f64::MANTISSA_DIGITS as i32);
    if x.dtype().is_float() || x.dtype() == DType::U64 || !exact {
        return Ok([totals(&edges, count)?, edges]);
    }
    // Integers fall into the same bins between whole edges, so they need no float64.
    let whole = |index: usize| if index >= count { edge(count).floor() + 1.0 } else { edge(index).ceil() };
    let wholes = AnyArray::from_values(
        DType::I64,
        [count + 2],
        (0..count + 2).map(|index| Number::Float(whole(index))),
    );
    Ok([totals(&wholes, count)?, edges])
}

/// Its length is one more than the largest value, which is fetched first.
fn bincount(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, weights, minlength] = arguments.bind(["x", "weights?", "minlength?"])?;
    let (x, least) = (x.array()?, minlength.optional(Value::size)?.unwrap_or(0));
    ensure!(
        !x.dtype().is_float() && x.shape()?.len() == 1,
        "bincount needs a one-dimensional array of integers"
    );
    let x = x.cast::<i64>();
    // A negative value counts as too large.
    let needed = (x.cast::<u64>().minimum(MAX_BINS as u64).cast::<u32>() + 1).pad([(0, 1)], 0).max();
    let bins = arguments.compute.number(needed.into())?.int() as usize;
    ensure!(bins <= MAX_BINS, "bincount needs values from 0 to {}", MAX_BINS - 1);
    let bins = bins.max(least);
    Ok(match weights.optional(Value::array)? {
        Some(weights) => x.bincount_weighted(bins.max(1), &weights.cast::<f64>()).head(bins).into(),
        None => x.bincount(bins.max(1)).head(bins).cast::<i64>().into(),
    })
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(match arguments.function {
        "histogram" => Some(Value::Tuple(histogram(arguments)?.map(Value::Array).into())),
        "bincount" => Some(Value::Array(bincount(arguments)?)),
        _ => None,
    })
}

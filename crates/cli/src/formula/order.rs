//! NumPy's running totals, sorts, order statistics, histograms and masks.

use anyhow::{Context, Result, bail, ensure};
use wavefold::{AnyArray, Array, Axes, Bins, DType, Order, Scan};
use wavefold_validation::{Tensor, Value as Number, with_type};

use super::value::{cast, shape_of, typed};
use super::{Arguments, Settle, Value, index, promote};
use crate::npy::shape_text;

const MAX_BINS: usize = 1 << 24;

/// `value`, with each array whose length depends on the data settled.
pub(super) fn settled(value: Value, settle: Settle<'_>) -> Result<Value> {
    let varies = |value: &Value| matches!(value, Value::Array(array) if !array.has_fixed_length());
    Ok(match value {
        Value::Array(array) if !array.has_fixed_length() => Value::Array(settle(&array)?),
        Value::Tuple(items) if items.iter().any(varies) => {
            Value::Tuple(items.into_iter().map(|item| settled(item, settle)).collect::<Result<_>>()?)
        }
        other => other,
    })
}

/// The index along each axis of the elements that are not zero.
fn nonzero(x: &AnyArray, settle: Settle<'_>) -> Result<Vec<Value>> {
    let (shape, flat) = (shape_of(x)?, settle(&x.cast::<bool>().nonzero().into())?.cast::<u32>());
    let along = |axis: usize| &flat / shape[axis + 1..].iter().product::<usize>() as u32 % shape[axis] as u32;
    Ok((0..shape.len()).map(|axis| along(axis).into()).collect())
}

/// Indexing, in which a mask stands for the indices of its true elements.
pub(super) fn index(value: Value, subscript: Value, settle: Settle<'_>) -> Result<Value> {
    let mask_of = |item: &Value| {
        matches!(item, Value::Array(_) | Value::List(_))
            .then(|| item.array().ok())?
            .filter(|mask| mask.dtype() == DType::Bool)
    };
    let items =
        if let Value::Tuple(items) = &subscript { &items[..] } else { std::slice::from_ref(&subscript) };
    if !items.iter().any(|item| mask_of(item).is_some()) {
        return index::apply(value, subscript);
    }
    let x = value.array()?;
    let shape = shape_of(&x)?;
    if let Some(mask) = mask_of(&subscript).filter(|mask| mask.shape().is_ok_and(|own| own == shape)) {
        return Ok(Value::Array(
            typed!(Element T = x.dtype(), "a mask" => x.cast::<T>().filter(&mask.cast()))?,
        ));
    }
    let axes_of = |item: &Value| match item {
        Value::None | Value::Ellipsis => 0,
        _ => mask_of(item).map_or(1, |mask| mask.shape().map_or(0, <[usize]>::len)),
    };
    let spare = shape.len().saturating_sub(items.iter().map(axes_of).sum());
    let (mut axis, mut plain) = (0, Vec::new());
    for item in items {
        match mask_of(item) {
            Some(mask) => {
                let own = shape_of(&mask)?;
                let fits = !own.is_empty() && shape.get(axis..axis + own.len()) == Some(own);
                ensure!(
                    fits,
                    "a mask of shape {} does not match the shape {} from axis {axis}",
                    shape_text(own),
                    shape_text(shape)
                );
                plain.extend(nonzero(&mask, settle)?);
            }
            None => plain.push(item.clone()),
        }
        axis += if matches!(item, Value::Ellipsis) { spare } else { axes_of(item) };
    }
    index::apply(value, Value::Tuple(plain))
}

fn scan(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, axis, dtype] = arguments.bind(["a", "axis?", "dtype?"])?;
    let (x, name) = (x.array()?, arguments.function);
    let how = axis.optional(Value::signed)?.into_iter().fold(Scan::inclusive(), Scan::axis);
    let own = match x.dtype() {
        own if own.is_float() || matches!(name, "cummin" | "cummax") => own,
        own if own.is_signed() || own == DType::Bool => DType::I64,
        _ => DType::U64,
    };
    typed!(Element T = dtype.optional(Value::dtype)?.unwrap_or(own), name => match name {
        "cumsum" => x.cast::<T>().cumsum_with(how).cast::<T>(),
        "cumprod" => x.cast::<T>().cumprod_with(how).cast::<T>(),
        "cummin" => x.cast::<T>().cummin_with(how),
        _ => x.cast::<T>().cummax_with(how),
    })
}

fn sort(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, axis, _, _, descending] = arguments.bind(["a", "axis?", "kind?", "stable?", "descending?"])?;
    let (x, flat) = (x.array()?, arguments.gives(1, "axis") && matches!(axis, Value::None));
    let order = if descending.flag()? { Order::descending() } else { Order::ascending() };
    let order = axis.optional(Value::signed)?.into_iter().fold(order, Order::axis);
    typed!(Element T = x.dtype(), arguments.function => {
        let x = if flat { x.cast::<T>().flatten() } else { x.cast::<T>() };
        if arguments.function == "sort" { AnyArray::from(x.sort_with(order)) } else { x.argsort_with(order).into() }
    })
}

/// `scale` is what the quantiles are out of.
fn quantile(x: &Value, q: &Value, scale: f64, axis: &Value, keepdims: &Value) -> Result<AnyArray> {
    let (x, qs, axis) = (x.array()?, q.each(|q| Ok(q.float()? / scale))?, axis.optional(Value::signed)?);
    let own = if x.dtype().is_float() && (q.items().is_none() || x.dtype() == DType::F64) {
        x.dtype()
    } else {
        DType::F64
    };
    let axes = axis.map_or_else(Axes::all, Axes::from);
    let left = x.cast::<bool>().any_axis(if keepdims.flag()? { Axes::keep(axes) } else { axes }).into();
    let shape = [q.items().map(<[Value]>::len).as_slice(), shape_of(&left)?].concat();
    typed!(Float T = own, "quantile" => {
        let x = x.cast::<T>();
        axis.map_or_else(|| x.quantiles(&qs), |axis| x.quantiles_axis(&qs, axis)).cast::<T>().reshape(shape)
    })
}

/// NumPy makes the edges of a given range in `float64`, and compares in the array's type if that is a float.
fn histogram(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, bins, range] = arguments.bind(["a", "bins?", "range?"])?;
    let (x, bins) = (x.array()?, bins.or(Value::Int(10)));
    if bins.number().is_none() {
        let edges = bins.array()?;
        let dtype = promote::pair(promote::pair(x.dtype(), edges.dtype()), DType::U8);
        let edges = bins.array_of(dtype)?;
        return typed!(Number T = dtype, "histogram" => x.cast::<T>().histogram(&Bins::between(&edges.cast::<T>())));
    }
    let count = bins.size()?;
    ensure!((1..=MAX_BINS).contains(&count), "a histogram has from 1 to {MAX_BINS} bins, not {count}");
    let (mut low, mut high) = match range.optional(|range| range.each(Value::float))?.as_deref() {
        Some(&[low, high]) => (low, high),
        Some(_) => bail!("a range is two numbers"),
        None if shape_of(&x)?.contains(&0) => (0.0, 1.0),
        None => {
            let dtype = promote::pair(x.dtype(), DType::U8);
            return typed!(Number T = dtype, "histogram" => {
                let x = x.cast::<T>();
                x.histogram(&Bins::even(count, x.min(), x.max()))
            });
        }
    };
    ensure!(
        low.is_finite() && high.is_finite() && low <= high,
        "the range ({low}, {high}) must be finite, and must not be reversed"
    );
    if low == high {
        (low, high) = (low - 0.5, high + 0.5);
    }
    let edge =
        |index: usize| if index == count { high } else { index as f64 * ((high - low) / count as f64) + low };
    // Integers fall into the same bins between whole edges, so they need no float64.
    let dtype = if x.dtype().is_float() {
        x.dtype()
    } else if x.dtype() == DType::U64 {
        DType::F64
    } else {
        DType::I64
    };
    let whole = |index: usize| if index == count { high.floor() + 1.0 } else { edge(index).ceil() };
    let edges = match dtype {
        DType::I64 => {
            Tensor::from_fn(dtype, &[count + 2], |index| Number::Float(whole(index.min(count))).cast(dtype))
        }
        _ => Tensor::from_fn(dtype, &[count + 1], |index| Number::Float(edge(index)).cast(dtype)),
    };
    typed!(Number T = dtype, "histogram" => x.cast::<T>().histogram(&Bins::between(&edges.to_array().cast::<T>())).slice(0, ..count))
}

/// Its length is one more than the largest value, which is fetched first.
fn bincount(arguments: &Arguments<'_>, settle: Settle<'_>) -> Result<AnyArray> {
    let [x, minlength] = arguments.bind(["x", "minlength?"])?;
    let (x, least) = (x.array()?, minlength.optional(Value::size)?.unwrap_or(0));
    ensure!(
        !x.dtype().is_float() && shape_of(&x)?.len() == 1,
        "bincount needs a one-dimensional array of integers"
    );
    let x = x.cast::<i64>();
    // A negative value counts as too large.
    let needed = (x.cast::<u64>().minimum(MAX_BINS as u64).cast::<u32>() + 1).pad([(0, 1)], 0).max();
    let bins = shape_of(&settle(&Array::<bool>::zeros([MAX_BINS + 1]).head(needed).into())?)?[0];
    ensure!(bins <= MAX_BINS, "bincount needs values from 0 to {}", MAX_BINS - 1);
    Ok(x.bincount(bins.max(least).max(1)).slice(0, ..bins.max(least)).into())
}

/// The functions that must know a length before they can describe their result.
pub(super) fn call_settling(arguments: &Arguments<'_>, settle: Settle<'_>) -> Result<Option<Value>> {
    Ok(match arguments.function {
        "bincount" => Some(Value::Array(bincount(arguments, settle)?)),
        "nonzero" => Some(Value::Tuple(nonzero(&arguments.bind(["a"])?[0].array()?, settle)?)),
        _ => None,
    })
}

fn pair((first, second): (impl Into<AnyArray>, Array<u32>)) -> Value {
    Value::Tuple(vec![Value::Array(first.into()), second.into()])
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    Ok(Some(Value::Array(match name {
        "cumsum" | "cumprod" | "cummin" | "cummax" => scan(arguments)?,
        "sort" | "argsort" => sort(arguments)?,
        "histogram" => histogram(arguments)?,
        "flatnonzero" => arguments.bind(["a"])?[0].array()?.cast::<bool>().nonzero().into(),
        "median" => {
            let [x, axis, keepdims] = arguments.bind(["a", "axis?", "keepdims?"])?;
            quantile(&x, &Value::Float(0.5), 1.0, &axis, &keepdims)?
        }
        "quantile" | "percentile" => {
            let [x, q, axis, keepdims] = arguments.bind(["a", "q", "axis?", "keepdims?"])?;
            quantile(&x, &q, if name == "quantile" { 1.0 } else { 100.0 }, &axis, &keepdims)?
        }
        "searchsorted" => {
            let [table, values, side] = arguments.bind(["a", "v", "side?"])?;
            let right = matches!(&side, Value::Text(side) if side == "right");
            ensure!(
                right || matches!(&side, Value::None) || matches!(&side, Value::Text(side) if side == "left"),
                "the side is 'left' or 'right'"
            );
            let (table, values) = (table.array()?, values.array()?);
            let dtype = promote::pair(table.dtype(), values.dtype());
            let (table, values) = (cast(&table, dtype), cast(&values, dtype));
            typed!(Element T = dtype, name => match right {
                true => table.cast::<T>().searchsorted_right(values.cast::<T>()),
                false => table.cast::<T>().searchsorted(values.cast::<T>()),
            })?
        }
        "unique" | "unique_counts" => {
            let [x, counts] = arguments.bind(["ar", "return_counts?"])?;
            let x = x.array()?;
            if counts.flag()? || name == "unique_counts" {
                return Ok(with_type!(Element T = x.dtype() => pair(x.cast::<T>().unique_counts())));
            }
            typed!(Element T = x.dtype(), name => x.cast::<T>().unique())?
        }
        "top_k" => {
            let [x, k] = arguments.bind(["a", "k"])?;
            let (x, k) = (x.array()?, k.size()?);
            let both = with_type!(Element T = x.dtype() => pair(x.cast::<T>().top_k(k)))
                .context("top_k needs an array")?;
            both.each(|part| part.clone().checked())?;
            return Ok(Some(both));
        }
        _ => return Ok(None),
    })))
}

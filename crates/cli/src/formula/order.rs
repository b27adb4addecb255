//! NumPy's running totals, sorts, order statistics and masks.

use anyhow::{Context, Result, ensure};
use wavefold::with_type;
use wavefold::{AnyArray, Array, Axes, DType, Element, Order, Scan};

use super::value::typed;
use super::{Arguments, Compute, Value, index, promote};
use crate::npy::shape_text;

/// `value`, with each array whose length depends on the data settled.
pub(super) fn settled(value: Value, compute: &dyn Compute) -> Result<Value> {
    let varies =
        |value: &Value| matches!(value.part(0), Ok(Value::Array(array)) if !array.has_fixed_length());
    Ok(match value {
        Value::Array(array) if !array.has_fixed_length() => Value::Array(compute.settle(&array)?),
        Value::Tuple(items) if items.iter().any(varies) => {
            Value::Tuple(items.into_iter().map(|item| settled(item, compute)).collect::<Result<_>>()?)
        }
        complex @ Value::Complex(_) => complex.each_part(|part| settled(part, compute))?,
        other => other,
    })
}

/// The index along each axis of the elements that are not zero.
fn nonzero(x: &AnyArray, compute: &dyn Compute) -> Result<Vec<Value>> {
    let (shape, flat) = (x.shape()?, compute.settle(&x.cast::<bool>().nonzero().into())?.cast::<u32>());
    let along = |axis: usize| &flat / shape[axis + 1..].iter().product::<usize>() as u32 % shape[axis] as u32;
    Ok((0..shape.len()).map(|axis| along(axis).cast::<i64>().into()).collect())
}

/// Indexing, in which a mask stands for the indices of its true elements.
pub(super) fn index(value: Value, subscript: Value, compute: &dyn Compute) -> Result<Value> {
    let mask_of = |item: &Value| {
        matches!(item, Value::Array(_) | Value::List(_))
            .then(|| item.array().ok())?
            .filter(|mask| mask.dtype() == DType::Bool)
    };
    let items =
        if let Value::Tuple(items) = &subscript { &items[..] } else { std::slice::from_ref(&subscript) };
    if !items.iter().any(|item| mask_of(item).is_some()) {
        return index::apply(value, subscript, compute);
    }
    let x = value.array()?;
    let shape = x.shape()?;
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
                let own = mask.shape()?;
                let fits = !own.is_empty() && shape.get(axis..axis + own.len()) == Some(own);
                ensure!(
                    fits,
                    "a mask of shape {} does not match the shape {} from axis {axis}",
                    shape_text(own),
                    shape_text(shape)
                );
                plain.extend(nonzero(&mask, compute)?);
            }
            None => plain.push(item.clone()),
        }
        axis += if matches!(item, Value::Ellipsis) { spare } else { axes_of(item) };
    }
    index::apply(value, Value::Tuple(plain), compute)
}

fn scan(arguments: &Arguments<'_>) -> Result<AnyArray> {
    let [x, axis, dtype] = arguments.bind(["a", "axis?", "dtype?"])?;
    let (x, name) = (x.array()?, arguments.function);
    let how = axis.optional(Value::signed)?.into_iter().fold(Scan::inclusive().wrapping(), Scan::axis);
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
        if arguments.function == "sort" { AnyArray::from(x.sort_with(order)) } else { x.argsort_with(order).cast::<i64>().into() }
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
    let left = x.cast::<bool>().any_axis(if keepdims.flag()? { Axes::keep(axes) } else { axes });
    let shape = [q.items().map(<[Value]>::len).as_slice(), left.shape()?].concat();
    typed!(Float T = own, "quantile" => {
        let x = x.cast::<T>();
        axis.map_or_else(|| x.quantiles(&qs), |axis| x.quantiles_axis(&qs, axis)).cast::<T>().reshape(shape)
    })
}

/// Indices and counts are `int64`.
fn pair((first, second): (impl Into<AnyArray>, Array<u32>)) -> Value {
    Value::Tuple(vec![Value::Array(first.into()), second.cast::<i64>().into()])
}

/// Unlike `unique`, this keeps each NaN apart. So runs are of an index that changes at each of those too.
fn unique_counts<T: Element>(x: &Array<T>) -> Result<Value> {
    let (sorted, count) = (x.flatten().sort(), x.size()?);
    let runs = sorted.ne(sorted.roll(0, 1)).cumsum();
    let values = Array::<u32>::arange(count).min_by_key(&runs).1;
    Ok(pair((sorted.gather(&values), runs.run_lengths().1)))
}

/// The distinct values, and those that are `wanted` of: where each is first, the inverse, and the counts.
fn unique_with<T: Element>(x: &Array<T>, wanted: [bool; 3]) -> Result<Value> {
    let (values, counts) = x.unique_counts();
    let (inverse, places) = (values.searchsorted(x), Array::<u32>::arange(x.size()?));
    let firsts =
        Array::full([x.size()?], u32::MAX).scatter_min(&inverse.flatten(), &places).head(values.length());
    let others = [firsts, inverse, counts].into_iter().zip(wanted).filter(|part| part.1);
    let parts = [values.into()].into_iter().chain(others.map(|part| AnyArray::from(part.0.cast::<i64>())));
    Ok(Value::Tuple(parts.map(Value::Array).collect()))
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    Ok(Some(Value::Array(match name {
        "cumsum" | "cumprod" | "cummin" | "cummax" => scan(arguments)?,
        "sort" | "argsort" => sort(arguments)?,
        "nonzero" => {
            return Ok(Some(Value::Tuple(nonzero(&arguments.bind(["a"])?[0].array()?, arguments.compute)?)));
        }
        "flatnonzero" => arguments.bind(["a"])?[0].array()?.cast::<bool>().nonzero().cast::<i64>().into(),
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
            let (table, values) = (table.cast_to(dtype), values.cast_to(dtype));
            typed!(Element T = dtype, name => match right {
                true => table.cast::<T>().searchsorted_right(values.cast::<T>()),
                false => table.cast::<T>().searchsorted(values.cast::<T>()),
            }.cast::<i64>())?
        }
        "unique_counts" => {
            let x = arguments.bind(["x"])?[0].array()?;
            return Ok(with_type!(Element T = x.dtype() => unique_counts(&x.cast::<T>())?));
        }
        "unique" => {
            let [x, index, inverse, counts] =
                arguments.bind(["ar", "return_index?", "return_inverse?", "return_counts?"])?;
            let (x, wanted) = (x.array()?, [index.flag()?, inverse.flag()?, counts.flag()?]);
            if wanted.contains(&true) {
                return Ok(with_type!(Element T = x.dtype() => unique_with(&x.cast::<T>(), wanted)?));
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

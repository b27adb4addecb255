//! NumPy's indexing: numbers, slices, `None`, `...` and arrays of integers.

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use wavefold::{AnyArray, Array, DType, Element};

use super::value::typed;
use super::{Compute, Value};
use crate::npy::type_name;

/// Indices into an axis of `length`, with negative ones counted from the end. They are computed now, to see
/// that none is out of range.
pub(super) fn positions(indices: &AnyArray, length: usize, compute: &dyn Compute) -> Result<Array<u32>> {
    let dtype = indices.dtype();
    ensure!(dtype != DType::Bool, "indices must be integers, not bool");
    if indices.shape()?.contains(&0) {
        return Ok(indices.cast());
    }
    ensure!(!dtype.is_float(), "indices must be integers, not {}", type_name(dtype));
    let signed = indices.cast::<i64>();
    let counted =
        if dtype.is_signed() { signed.lt(0).select::<i64>(&signed + length as i64, &signed) } else { signed };
    let positions =
        compute.settle(&counted.cast::<u64>().minimum(length as u64).cast::<u32>().into())?.cast::<u32>();
    let worst = positions.argmax();
    if compute.number(positions.gather(&worst).into())?.int() as usize == length {
        let index = typed!(Integer T = dtype, "indexing" => indices.cast::<T>().gather(&worst))?;
        position(compute.number(index)?.int(), length)?;
    }
    Ok(positions)
}

fn position(index: i128, length: usize) -> Result<usize> {
    let count = length as i128;
    ensure!((-count..count).contains(&index), "index {index} is out of range for an axis of length {length}");
    Ok(index.rem_euclid(count) as usize)
}

/// The range that Python's slice covers, and its step. Its bounds may be negative or past the ends.
fn covered(length: usize, [start, stop, step]: [Option<i128>; 3]) -> Result<(Range<usize>, isize)> {
    let (step, length) = (step.unwrap_or(1).clamp(-(isize::MAX as i128), isize::MAX as i128), length as i128);
    ensure!(step != 0, "a slice's step cannot be 0");
    // Going backwards, a bound names the element after the edge.
    let edge = |bound: i128| {
        (if bound < 0 { bound + length } else { bound }).saturating_add((step < 0).into()).clamp(0, length)
    };
    let (low, high) = if step < 0 { (stop, start) } else { (start, stop) };
    let (low, high) = (low.map_or(0, edge) as usize, high.map_or(length, edge) as usize);
    Ok((low..high.max(low), step as isize))
}

/// Gathers along several axes at once. Their common shape takes the place of the first if they were
/// `adjacent` in the formula, and otherwise comes first.
fn gather<T: Element>(x: &Array<T>, picks: &[(usize, Array<u32>)], adjacent: bool) -> Result<Array<T>> {
    let shape = x.shape()?;
    let place = if adjacent { picks[0].0 } else { 0 };
    let mut order: Vec<usize> =
        (0..shape.len()).filter(|axis| picks.iter().all(|pick| pick.0 != *axis)).collect();
    let mut merged: Vec<usize> = order.iter().map(|&axis| shape[axis]).collect();
    merged.insert(place, picks.iter().map(|pick| shape[pick.0]).product());
    order.splice(place..place, picks.iter().map(|pick| pick.0));

    let flat = picks
        .iter()
        .fold(Array::<u32>::scalar(0), |flat, (axis, indices)| flat * shape[*axis] as u32 + indices);
    Ok(x.permute(order).reshape(merged).gather_axis(place as isize, &flat))
}

fn index<T: Element>(mut x: Array<T>, items: &[Value], compute: &dyn Compute) -> Result<Array<T>> {
    let rank = x.shape()?.len();
    let used = items.iter().filter(|item| !matches!(item, Value::None | Value::Ellipsis)).count();
    ensure!(used <= rank, "{used} indices are too many for an array of {rank} dimensions");
    ensure!(
        items.iter().filter(|item| matches!(item, Value::Ellipsis)).count() <= 1,
        "an index can have only one ..."
    );
    // Beside an array, a plain number counts as an array too.
    let picking = |item: &Value| !matches!(item, Value::None | Value::Ellipsis | Value::Slice(_));
    let advanced = items.iter().any(|item| picking(item) && item.number().is_none());

    let (mut axis, mut picks) = (0, Vec::new());
    for item in items {
        let length = x.shape()?.get(axis).copied().unwrap_or(0);
        match item {
            Value::None => x = x.insert_axis(axis as isize),
            Value::Ellipsis => {
                axis += rank - used;
                continue;
            }
            Value::Slice(bounds) => {
                let (range, step) = covered(length, *bounds)?;
                x = x.slice(axis as isize, range).step_by(axis as isize, step);
            }
            Value::Int(index) if advanced => {
                picks.push((axis, Array::scalar(position(*index, length)? as u32)))
            }
            Value::Int(index) => {
                x = x.index_axis(axis as isize, position(*index, length)?);
                continue;
            }
            Value::Array(_) | Value::List(_) | Value::Tuple(_) => {
                picks.push((axis, positions(&item.array()?, length, compute)?))
            }
            _ => bail!("{} cannot be an index", item.describe()),
        }
        axis += 1;
    }
    x.shape()?;
    let adjacent =
        items.chunk_by(|a, b| picking(a) == picking(b)).filter(|run| picking(&run[0])).count() == 1;
    if picks.is_empty() { Ok(x) } else { gather(&x, &picks, adjacent) }
}

pub(super) fn apply(mut value: Value, subscript: Value, compute: &dyn Compute) -> Result<Value> {
    if let Value::Tuple(items) | Value::List(items) = &mut value {
        match subscript {
            Value::Int(index) => return Ok(items.swap_remove(position(index, items.len())?)),
            Value::Slice(bounds) => {
                let (range, step) = covered(items.len(), bounds)?;
                items.truncate(range.end);
                items.drain(..range.start);
                if step < 0 {
                    items.reverse();
                }
                let mut turns = (0..step.unsigned_abs()).cycle();
                if step.abs() > 1 {
                    items.retain(|_| turns.next() == Some(0));
                }
                return Ok(value);
            }
            _ => {}
        }
    }
    let items = if let Value::Tuple(items) = subscript { items } else { vec![subscript] };
    let x = value.array()?;
    Ok(Value::Array(typed!(Element T = x.dtype(), "indexing" => index(x.cast::<T>(), &items, compute)?)?))
}

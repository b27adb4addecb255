//! NumPy's functions that move elements.

use anyhow::{Context, Result, bail, ensure};
use wavefold::dynamic::Sample;
use wavefold::with_type;
use wavefold::{AnyArray, Array, DType, Edge};

use super::{Arguments, Value, index, promote};
use crate::npy::shape_text;

/// An axis of an array with `rank` of them, counted from the first.
pub(super) fn axis_of(value: &Value, rank: usize) -> Result<usize> {
    let (axis, count) = (value.integer()?, rank as i128);
    ensure!((-count..count).contains(&axis), "axis {axis} is out of range for an array of {rank} dimensions");
    Ok(axis.rem_euclid(count) as usize)
}

/// One axis or several, each at most once.
pub(super) fn distinct_axes(value: &Value, rank: usize) -> Result<Vec<usize>> {
    let mut seen = vec![false; rank];
    let axes = value.each(|axis| axis_of(axis, rank))?;
    for &axis in &axes {
        ensure!(!std::mem::replace(&mut seen[axis], true), "axis {axis} is given twice");
    }
    Ok(axes)
}

/// A shape in which one length may be -1, for whatever is left of `count`.
fn resolve_shape(shape: &Value, count: usize) -> Result<Vec<usize>> {
    let sizes = shape.each(|size| if size.integer()? == -1 { Ok(None) } else { size.size().map(Some) })?;
    let known = sizes.iter().flatten().fold(1_usize, |product, &size| product.saturating_mul(size));
    match sizes.iter().filter(|size| size.is_none()).count() {
        1 if known == 0 || !count.is_multiple_of(known) => {
            bail!("{count} elements cannot be split into groups of {known}")
        }
        0 | 1 => Ok(sizes.iter().map(|size| size.unwrap_or_else(|| count / known)).collect()),
        _ => bail!("only one length in a shape can be -1"),
    }
}

fn pad_widths(widths: &Value, rank: usize) -> Result<Vec<(usize, usize)>> {
    let pair = |value: &Value| match value.each(Value::size)?[..] {
        [both] => Ok((both, both)),
        [before, after] => Ok((before, after)),
        _ => bail!("a width is one number, or two for before and after"),
    };
    match widths.items() {
        Some([only]) if only.items().is_some() => Ok(vec![pair(only)?; rank]),
        Some([first, ..]) if first.items().is_some() => widths.each(pair),
        _ => Ok(vec![pair(widths)?; rank]),
    }
}

/// The functions of one array, whose first parameter is `a`.
fn of_one<T: Sample>(arguments: &Arguments<'_>, x: &Array<T>, shape: &[usize]) -> Result<Array<T>> {
    let rank = shape.len();
    let axes = |value: &Value| distinct_axes(value, rank);
    let all_or =
        |value: &Value| Ok::<_, anyhow::Error>(value.optional(axes)?.unwrap_or_else(|| (0..rank).collect()));
    Ok(match arguments.function {
        "reshape" => x.reshape(resolve_shape(&arguments.bind(["a", "shape"])?[1], shape.iter().product())?),
        "ravel" | "flatten" => arguments.bind(["a"]).map(|_| x.flatten())?,
        "transpose" | "permute_dims" => {
            arguments.bind(["a", "axes?"])?[1].optional(axes)?.map_or(x.transpose(), |order| x.permute(order))
        }
        "swapaxes" => {
            let [_, first, second] = arguments.bind(["a", "axis1", "axis2"])?;
            x.swap_axes(first.signed()?, second.signed()?)
        }
        "moveaxis" => {
            let [_, from, to] = arguments.bind(["a", "source", "destination"])?;
            let (from, to) = (axes(&from)?, axes(&to)?);
            ensure!(from.len() == to.len(), "{} axes cannot move to {} places", from.len(), to.len());
            let mut order: Vec<usize> = (0..rank).filter(|axis| !from.contains(axis)).collect();
            let mut moves: Vec<(usize, usize)> = to.into_iter().zip(from).collect();
            moves.sort_unstable();
            moves.into_iter().for_each(|(to, from)| order.insert(to, from));
            x.permute(order)
        }
        "expand_dims" => {
            let [_, added] = arguments.bind(["a", "axis"])?;
            let mut added = distinct_axes(&added, rank + added.items().map_or(1, <[Value]>::len))?;
            added.sort_unstable();
            added.into_iter().fold(x.clone(), |x, axis| x.insert_axis(axis as isize))
        }
        "squeeze" => {
            let chosen = arguments.bind(["a", "axis?"])?[1].optional(axes)?;
            ensure!(
                chosen.iter().flatten().all(|&axis| shape[axis] == 1),
                "only axes of length 1 can be squeezed from {}",
                shape_text(shape)
            );
            let stays =
                |axis: &usize| chosen.as_ref().map_or(shape[*axis] != 1, |chosen| !chosen.contains(axis));
            x.reshape((0..rank).filter(stays).map(|axis| shape[axis]).collect::<Vec<_>>())
        }
        "broadcast_to" => x.broadcast_to(arguments.bind(["a", "shape"])?[1].each(Value::size)?),
        "flip" => all_or(&arguments.bind(["a", "axis?"])?[1])?
            .into_iter()
            .fold(x.clone(), |x, axis| x.flip(axis as isize)),
        "roll" => {
            let [_, shifts, axis] = arguments.bind(["a", "shift", "axis?"])?;
            let (shifts, axes) =
                (shifts.each(Value::signed)?, axis.optional(|axis| axis.each(|axis| axis_of(axis, rank)))?);
            let (start, axes) = axes.map_or((x.flatten(), vec![0]), |axes| (x.clone(), axes));
            let (given, wanted) = (shifts.len(), axes.len());
            ensure!(
                given.min(wanted) > 0 && (given == wanted || given.min(wanted) == 1),
                "{given} shifts do not match {wanted} axes"
            );
            (0..given.max(wanted))
                .fold(start, |x, turn| x.roll(axes[turn % wanted] as isize, shifts[turn % given]))
                .reshape(shape)
        }
        "diff" => {
            let [_, times, axis] = arguments.bind(["a", "n?", "axis?"])?;
            let axis = axis_of(if arguments.gives(2, "axis") { &axis } else { &Value::Int(-1) }, rank)?;
            let times = times.optional(Value::size)?.unwrap_or(1).min(shape[axis]);
            ensure!(times <= 1000, "diff can be repeated at most 1000 times, not {times}");
            (0..times).fold(x.clone(), |x, _| x.diff(axis as isize))
        }
        _ => {
            let [_, widths, mode, value] = arguments.bind(["a", "pad_width", "mode?", "constant_values?"])?;
            let value = value.optional(|value| value.fit(T::DTYPE))?.map(T::from_value);
            let edge = match (mode.optional(Value::text)?.as_deref().unwrap_or("constant"), value) {
                ("constant", _) => Edge::Value(value.unwrap_or_default()),
                ("edge", None) => Edge::Clamp,
                ("wrap", None) => Edge::Wrap,
                ("symmetric", None) => Edge::Reflect,
                ("reflect", None) => Edge::Mirror,
                (_, None) => bail!("pad has the modes constant, edge, wrap, reflect and symmetric"),
                (_, Some(_)) => bail!("constant_values goes only with the mode 'constant'"),
            };
            x.pad(pad_widths(&widths, rank)?, edge)
        }
    })
}

fn join(arguments: &Arguments<'_>) -> Result<Option<AnyArray>> {
    let [parts, axis] = arguments.bind(["arrays", "axis?"])?;
    let flat = arguments.gives(1, "axis") && matches!(axis, Value::None);
    ensure!(!flat || arguments.function != "stack", "the axis of stack cannot be None");
    parts.items().context("the arrays to join go in one list or tuple")?;
    let (parts, axis) = (parts.each(Value::array)?, axis.optional(Value::signed)?.unwrap_or(0));
    let dtype = parts.iter().map(AnyArray::dtype).fold(DType::Bool, promote::pair);
    Ok(with_type!(Element T = dtype => {
        let parts = parts.iter().map(|part| if flat { part.cast::<T>().flatten() } else { part.cast::<T>() });
        if arguments.function == "stack" { Array::stack(parts, axis) } else { Array::concatenate(parts, axis) }.into()
    }))
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let array = match arguments.function {
        "reshape" | "ravel" | "flatten" | "transpose" | "permute_dims" | "swapaxes" | "moveaxis"
        | "expand_dims" | "squeeze" | "broadcast_to" | "flip" | "roll" | "diff" | "pad" => {
            let x = arguments.first("a")?.array()?;
            with_type!(Element T = x.dtype() => of_one(arguments, &x.cast::<T>(), x.shape()?)?.into())
        }
        "concatenate" | "concat" | "stack" => join(arguments)?,
        "take" => {
            let [x, indices, axis] = arguments.bind(["a", "indices", "axis?"])?;
            let x = x.array()?;
            let (shape, indices) = (x.shape()?, indices.array()?);
            let axis = axis.optional(|axis| axis_of(axis, shape.len()))?;
            let indices = index::positions(
                &indices,
                axis.map_or(shape.iter().product(), |axis| shape[axis]),
                arguments.compute,
            )?;
            with_type!(Element T = x.dtype() => {
                axis.map_or(x.cast::<T>().gather(&indices), |axis| x.cast::<T>().gather_axis(axis as isize, &indices)).into()
            })
        }
        "put" => {
            let [x, indices, values] = arguments.bind(["a", "ind", "v"])?;
            let x = x.array()?;
            let indices =
                index::positions(&indices.array()?, x.shape()?.iter().product(), arguments.compute)?
                    .flatten();
            with_type!(Element T = x.dtype() => x.cast::<T>().scatter(&indices, values.array_of(x.dtype())?.cast::<T>().flatten()).into())
        }
        "len" => {
            let x = arguments.bind(["a"])?[0].array()?;
            return Ok(Some(Value::Int(*x.shape()?.first().context("a scalar has no length")? as i128)));
        }
        _ => None,
    };
    Ok(array.map(Value::Array))
}

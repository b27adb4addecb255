//! NumPy's functions of values along a line: convolutions, slopes and interpolation.

use anyhow::{Result, bail, ensure};
use wavefold::dynamic::Sample;
use wavefold::{AnyArray, Array, DType, Number};

use super::rearrange::distinct_axes;
use super::value::typed;
use super::{Arguments, Value, expand, promote};

/// The slope at each element of `f` but the ends of its last axis, where the gaps before and after are `a` and `b`.
const UNEVEN_SLOPE: &str =
    "-b / (a * (a + b)) * f[..., :-2] + (b - a) / (a * b) * f[..., 1:-1] + a / (b * (a + b)) * f[..., 2:]";
const EVEN_SLOPE: &str = "(f[..., 2:] - f[..., :-2]) / (2 * gap)";
/// The slope at the start of the last axis, of orders 1 and 2.
const FIRST_SLOPES: [&str; 2] = [
    "(f[..., 1:2] - f[..., :1]) / a",
    "-(2 * a + b) / (a * (a + b)) * f[..., :1] + (a + b) / (a * b) * f[..., 1:2] - a / (b * (a + b)) * f[..., 2:3]",
];

/// From this many the library may take Fourier transforms, but not of results that taper to nothing. So those go apart.
const MANY_TAPS: usize = 2048;

/// The library leaves out a tap of zero, and multiplies what lies beyond the ends. NumPy does neither, which shows
/// beside a NaN. So unless the taps are `ordinary`, each product is spelled out.
fn full_convolution<T: Sample + Number>(
    long: &Array<T>,
    taps: &Array<T>,
    ordinary: bool,
) -> Result<Array<T>> {
    let (count, zero) = (taps.size()?, T::default());
    let (length, before, after) = (long.size()?, count / 2, (count - 1) / 2);
    let full = |part: &Array<T>| part.pad([(before, after)], zero).convolve(taps, zero);
    if ordinary && count >= MANY_TAPS && length > 4 * count {
        let ends = [
            full(&long.slice(0, ..before)).slice(0, ..before),
            full(&long.slice(0, length - after..)).slice(0, count - 1..),
        ];
        return Ok(Array::concatenate([&ends[0], &long.convolve(taps, zero), &ends[1]], 0));
    }
    if ordinary {
        return Ok(full(long));
    }
    let margins = [(count - 1, count - 1)];
    let real = Array::full([length], true).pad(margins, false).windows([count]);
    Ok(real.select(long.pad(margins, zero).windows([count]) * taps.flip(0), zero).sum_axis(1).cast())
}

fn convolve(arguments: &Arguments<'_>) -> Result<Value> {
    let ([a, v, mode], name) = (arguments.bind(["a", "v", "mode?"])?, arguments.function);
    let (mut a, mut v) = (a.array()?, v.array()?);
    let (dtype, correlates) = (promote::pair(a.dtype(), v.dtype()), name == "correlate");
    let length = |array: &AnyArray| match *array.shape()? {
        [] if !correlates => Ok(1),
        [length] if length > 0 => Ok(length),
        _ => bail!("{name} takes two arrays of one dimension, which are not empty"),
    };
    let (long, short, swapped) =
        (length(&a)?.max(length(&v)?), length(&a)?.min(length(&v)?), length(&a)? < length(&v)?);
    if swapped {
        std::mem::swap(&mut a, &mut v);
    }
    let kept =
        match mode.optional(Value::text)?.as_deref().unwrap_or(if correlates { "valid" } else { "full" }) {
            "full" => 0..long + short - 1,
            "same" => (short - 1) / 2..(short - 1) / 2 + long,
            "valid" => short - 1..long,
            other => bail!("unknown mode {other:?}; the modes are full, same and valid"),
        };
    let ordinary = !dtype.is_float() || {
        let check = expand("all(isfinite(v) & (v != 0))", [("v", Value::Array(v.clone()))])?;
        arguments.compute.number(check.array()?)?.int() != 0
    };
    let working = match dtype {
        DType::Bool => DType::U32,
        DType::F16 => DType::F32,
        _ => dtype,
    };
    let result = typed!(Number T = working, name => {
        let reversed = |x: Array<T>, reverses: bool| if reverses { x.flip(0) } else { x };
        let full = full_convolution(&a.cast().flatten(), &reversed(v.cast().flatten(), correlates), ordinary)?;
        reversed(full.slice(0, kept), correlates && swapped)
    })?;
    Ok(Value::Array(result.cast_to(dtype)))
}

/// Along the last axis of `f`, whose elements are `spacing` apart or lie at those coordinates.
fn slope(f: Value, spacing: &Value, order: usize) -> Result<Value> {
    let (dtype, length) = (f.array()?.dtype(), f.shape()?.pop().unwrap_or(0));
    ensure!(
        length > order,
        "a gradient of edge_order {order} needs at least {} elements along each axis",
        order + 1
    );
    let (middle, gaps) = match spacing.shape()?[..] {
        [] => (
            expand(EVEN_SLOPE, [("f", f.clone()), ("gap", spacing.operand()?)])?,
            [(); 4].map(|()| spacing.operand()),
        ),
        [count] if count == length => {
            let coordinates = if spacing.array()?.dtype().is_float() {
                spacing.operand()?
            } else {
                spacing.converted(DType::F64)?
            };
            let of = |part: &str| expand(&format!("diff(x)[{part}]"), [("x", coordinates.clone())]);
            (
                expand(UNEVEN_SLOPE, [("f", f.clone()), ("a", of(":-1")?), ("b", of("1:")?)])?,
                [":1", "1:2", "-1:", "-2:-1"].map(of),
            )
        }
        _ => bail!("a spacing is one number, or a coordinate for each of the {length} elements of its axis"),
    };
    let [first, second, last, last_but_one] = gaps;
    let start = expand(FIRST_SLOPES[order - 1], [("f", f.clone()), ("a", first?), ("b", second?)])?;
    let back = |gap: Result<Value>| expand("-1.0 * gap", [("gap", gap?)]);
    let reversed = expand("f[..., ::-1]", [("f", f)])?;
    let end =
        expand(FIRST_SLOPES[order - 1], [("f", reversed), ("a", back(last)?), ("b", back(last_but_one)?)])?;
    expand("concatenate(parts, -1)", [("parts", Value::List(vec![start, middle, end]))])?.converted(dtype)
}

fn gradient(arguments: &Arguments<'_>) -> Result<Value> {
    let (spacings, arguments) = arguments.without_rest(1);
    let [f, axis, order] = arguments.bind(["f", "axis?", "edge_order?"])?;
    let (dtype, rank, order) =
        (f.array()?.dtype(), f.shape()?.len(), order.optional(Value::size)?.unwrap_or(1));
    ensure!(dtype != DType::Bool, "gradient is not defined for bool");
    ensure!(order == 1 || order == 2, "the edge_order is 1 or 2, not {order}");
    let f = Value::Array(f.array_of(if dtype.is_float() { dtype } else { DType::F64 })?);
    let axes = axis.optional(|axis| distinct_axes(axis, rank))?.unwrap_or_else(|| (0..rank).collect());
    let spacings = match &spacings[..] {
        [] => vec![Value::Float(1.0); axes.len()],
        [only] if only.shape()?.is_empty() => vec![only.clone(); axes.len()],
        each if each.len() == axes.len() => spacings,
        each => bail!("{} spacings do not match {} axes", each.len(), axes.len()),
    };
    let along = |(&axis, spacing): (&usize, &Value)| {
        let moved = |text: &str, f: Value| expand(text, [("f", f), ("axis", Value::Int(axis as i128))]);
        moved("moveaxis(f, -1, axis)", slope(moved("moveaxis(f, axis, -1)", f.clone())?, spacing, order)?)
    };
    let mut slopes = axes.iter().zip(&spacings).map(along).collect::<Result<Vec<_>>>()?;
    Ok(if slopes.len() == 1 { slopes.remove(0) } else { Value::Tuple(slopes) })
}

fn interp(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, xp, fp, left, right] = arguments.bind(["x", "xp", "fp", "left?", "right?"])?;
    let doubles = |value: &Value| Ok::<_, anyhow::Error>(value.array_of(DType::F64)?.cast::<f64>());
    let count = match (&xp.shape()?[..], &fp.shape()?[..]) {
        (&[count], &[other]) if count == other && count > 0 => count,
        _ => bail!("xp and fp must have one dimension and the same length, and must not be empty"),
    };
    let (x, xp, fp) = (doubles(&x)?, doubles(&xp)?, doubles(&fp)?);
    let beyond = |given: &Value, end: usize| {
        given.optional(doubles).map(|given| given.unwrap_or_else(|| fp.index_axis(0, end)))
    };
    let low = xp.searchsorted_right(&x).maximum(1) - 1;
    let [(x0, y0), (x1, y1)] = [low.clone(), low + 1]
        .map(|at| at.minimum(count as u32 - 1))
        .map(|at| (xp.gather_or(&at, 0.0), fp.gather_or(&at, 0.0)));
    // An infinite value gives NaN from its own side, so NumPy tries the other.
    let slope = (&y1 - &y0) / (&x1 - &x0);
    let (forward, back) = (&slope * (&x - &x0) + &y0, &slope * (&x - &x1) + &y1);
    let between = forward.is_nan().select((back.is_nan() & y0.eq(&y1)).select(&y0, back), forward);
    let within = (x.eq(&x0) | (count == 1)).select(&y0, x.is_nan().select(&x, between));
    let result = x.gt(xp.index_axis(0, count - 1)).select(beyond(&right, count - 1)?, within);
    Ok(x.lt(xp.index_axis(0, 0)).select(beyond(&left, 0)?, result).into())
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    Ok(Some(match arguments.function {
        "convolve" | "correlate" => convolve(arguments)?,
        "gradient" => gradient(arguments)?,
        "interp" => interp(arguments)?,
        _ => return Ok(None),
    }))
}

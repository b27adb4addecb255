//! NumPy's functions that are short formulas of the others.

use anyhow::{Result, ensure};
use wavefold::{DType, f16};

use super::rearrange::axis_of;
use super::{Arguments, Value, expand, promote};
use crate::npy::shape_text;

const IS_CLOSE: &str = "(abs(a - b * 1.0) <= atol + rtol * abs(b * 1.0)) & isfinite(b) | (a == b) \
                        | equal_nan & isnan(a) & isnan(b)";

fn is_close(arguments: &Arguments<'_>) -> Result<Value> {
    let [a, b, rtol, atol, equal_nan] = arguments.bind(["a", "b", "rtol?", "atol?", "equal_nan?"])?;
    let names = [
        ("a", a.operand()?),
        ("b", b.operand()?),
        ("rtol", rtol.or(Value::Float(1e-5))),
        ("atol", atol.or(Value::Float(1e-8))),
        ("equal_nan", Value::Bool(equal_nan.flag()?)),
    ];
    expand(IS_CLOSE, names)
}

fn nan_to_num(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, _, nan, high, low] = arguments.bind(["x", "copy?", "nan?", "posinf?", "neginf?"])?;
    let dtype = promote::common(&[&x])?;
    let largest = match dtype {
        DType::F16 => f16::MAX.into(),
        DType::F32 => f32::MAX.into(),
        DType::F64 => f64::MAX,
        _ => return x.converted(dtype),
    };
    let filler = |value: Value, default| value.or(Value::Float(default)).converted(dtype);
    let (nan, high, low) = (filler(nan, 0.0)?, filler(high, largest)?, filler(low, -largest)?);
    expand(
        "where(isnan(x), gap, where(x == inf, high, where(x == -inf, low, x)))",
        [("x", x.converted(dtype)?), ("gap", nan), ("high", high), ("low", low)],
    )
}

fn average(arguments: &Arguments<'_>) -> Result<Value> {
    let [a, axis, weights, keepdims] = arguments.bind(["a", "axis?", "weights?", "keepdims?"])?;
    let keepdims = keepdims.or(Value::Bool(false));
    if matches!(weights, Value::None) {
        return expand("mean(a, axis, keepdims=keep)", [("a", a), ("axis", axis), ("keep", keepdims)]);
    }
    let (shape, mut spread, own) = (a.shape()?, weights.shape()?, a.array()?.dtype());
    if spread != shape {
        let along = axis.optional(|axis| axis_of(axis, shape.len()))?;
        ensure!(
            along.is_some_and(|along| spread == [shape[along]]),
            "weights of the shape {} fit neither the shape {} nor its axis",
            shape_text(&spread),
            shape_text(&shape)
        );
        spread = (0..shape.len()).map(|axis| if along == Some(axis) { shape[axis] } else { 1 }).collect();
    }
    let dtype = if own.is_float() { promote::pair(own, weights.array()?.dtype()) } else { DType::F64 };
    let weights =
        expand("reshape(w, shape)", [("w", weights.converted(dtype)?), ("shape", Value::sizes(&spread))])?;
    expand(
        "sum(a * w, axis, keepdims=keep) / sum(w, axis, keepdims=keep)",
        [("a", a.converted(dtype)?), ("w", weights), ("axis", axis), ("keep", keepdims)],
    )
}

/// `eye`, `tril` and `triu` compare each element's diagonal with `k`.
fn diagonals(rows: usize, columns: usize, comparison: &str, k: Value) -> Result<Value> {
    let k = k.optional(Value::integer)?.unwrap_or(0);
    // 32 bits are enough for most, and every adapter has them.
    let dtype = if rows.max(columns) < 1 << 31 { DType::I32 } else { DType::I64 };
    expand(
        &format!(
            "arange(n[1], dtype=uint32).astype(t) - arange(n[0], dtype=uint32).astype(t)[:, None] {comparison} k"
        ),
        [("n", Value::sizes(&[rows, columns])), ("t", Value::Type(dtype)), ("k", Value::Int(k))],
    )
}

fn eye(arguments: &Arguments<'_>) -> Result<Value> {
    let [rows, columns, k, dtype] = match arguments.function {
        "eye" => arguments.bind(["N", "M?", "k?", "dtype?"])?,
        _ => arguments.bind(["n", "dtype?"]).map(|[rows, dtype]| [rows, Value::None, Value::None, dtype])?,
    };
    let ones = diagonals(rows.size()?, columns.or(rows).size()?, "==", k)?;
    ones.converted(dtype.optional(Value::dtype)?.unwrap_or(DType::F64))
}

fn triangle(arguments: &Arguments<'_>, comparison: &str) -> Result<Value> {
    let [m, k] = arguments.bind(["m", "k?"])?;
    let shape = m.shape()?;
    ensure!(!shape.is_empty(), "a scalar has no triangle");
    let kept = diagonals(shape[shape.len().saturating_sub(2)], shape[shape.len() - 1], comparison, k)?;
    expand("where(kept, m, False)", [("kept", kept), ("m", m)])
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let of_one = |formula| expand(formula, [("x", arguments.bind(["x"])?[0].operand()?)]);
    let of_two = |formula, choose: fn(&[&Value]) -> Result<DType>| {
        let [a, b] = arguments.bind(["x1", "x2"])?;
        let dtype = choose(&[&a, &b])?;
        expand(formula, [("a", a.converted(dtype)?), ("b", b.converted(dtype)?)])
    };
    Ok(Some(match arguments.function {
        "signbit" => of_one("copysign(1, x) < 0")?,
        "isposinf" => of_one("isinf(x) & (x > 0)")?,
        "isneginf" => of_one("isinf(x) & (x < 0)")?,
        "fliplr" => of_one("flip(x, 1)")?,
        "flipud" => of_one("flip(x, 0)")?,
        "fmin" => of_two("where(isnan(b) | (a <= b), a, b)", promote::common)?,
        "fmax" => of_two("where(isnan(b) | (a >= b), a, b)", promote::common)?,
        "logaddexp" => {
            of_two("maximum(a, b) + log1p(exp(where(a == b, 0, -abs(a - b))))", promote::common_float)?
        }
        "outer" => {
            let [a, b] = arguments.bind(["a", "b"])?;
            expand("ravel(a)[:, None] * ravel(b)", [("a", a), ("b", b)])?
        }
        "array_equal" => {
            let [a, b, equal_nan] = arguments.bind(["a1", "a2", "equal_nan?"])?;
            if a.shape()? != b.shape()? {
                return Ok(Some(Value::Bool(false)));
            }
            let names = [("a", a.operand()?), ("b", b.operand()?), ("nans", Value::Bool(equal_nan.flag()?))];
            expand("all((a == b) | nans & isnan(a) & isnan(b))", names)?
        }
        "isclose" => is_close(arguments)?,
        "allclose" => expand("all(close)", [("close", is_close(arguments)?)])?,
        "nan_to_num" => nan_to_num(arguments)?,
        "average" => average(arguments)?,
        "eye" | "identity" => eye(arguments)?,
        "tril" => triangle(arguments, "<=")?,
        "triu" => triangle(arguments, ">=")?,
        _ => return Ok(None),
    }))
}

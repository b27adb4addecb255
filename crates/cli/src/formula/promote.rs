//! NumPy 2's rules for the type of a result.

use anyhow::{Result, bail};
use wavefold::DType::{self, *};

use super::Value;

/// The smallest float that holds every value of `dtype`, which is what NumPy's float functions give.
pub(super) fn float_for(dtype: DType) -> DType {
    match dtype {
        _ if dtype.is_float() => dtype,
        Bool | U8 | I8 => F16,
        U16 | I16 => F32,
        _ => F64,
    }
}

/// The type that NumPy does arithmetic in where it has none for `bool`.
pub(super) fn counting(dtype: DType) -> DType {
    if dtype == Bool { I8 } else { dtype }
}

/// The type that two arrays' types meet in.
pub(super) fn pair(a: DType, b: DType) -> DType {
    let wider = |a: DType, b: DType| if a.bytes() >= b.bytes() { a } else { b };
    match (a, b) {
        (Bool, other) | (other, Bool) => other,
        _ if a.is_float() || b.is_float() => wider(float_for(a), float_for(b)),
        _ if a.is_signed() == b.is_signed() => wider(a, b),
        (U64, _) | (_, U64) => F64,
        (U32, _) | (_, U32) => I64,
        (U16, signed) | (signed, U16) => wider(signed, I32),
        (U8, signed) | (signed, _) => wider(signed, I16),
    }
}

/// The type that a value has on its own.
fn own(value: &Value) -> Result<DType> {
    Ok(match value {
        Value::Bool(_) => Bool,
        Value::Int(large) if *large > i64::MAX.into() => U64,
        Value::Int(_) => I64,
        Value::Float(_) | Value::Double(_) => F64,
        Value::Array(array) => array.dtype(),
        Value::Tuple(_) | Value::List(_) => value.each(own)?.into_iter().reduce(pair).unwrap_or(F64),
        _ => bail!("expected an array or a number, not {}", value.describe()),
    })
}

/// The type that operands meet in. A Python scalar counts only if it is of a higher kind than the arrays.
pub(super) fn common(values: &[&Value]) -> Result<DType> {
    let kind = |dtype: DType| u8::from(dtype != Bool) + u8::from(dtype.is_float());
    let of = |scalars: bool| -> Result<DType> {
        values
            .iter()
            .filter(|value| value.number().is_some() == scalars)
            .try_fold(Bool, |dtype, value| Ok(pair(dtype, own(value)?)))
    };
    let (arrays, scalars) = (of(false)?, of(true)?);
    Ok(if kind(scalars) > kind(arrays) { scalars } else { arrays })
}

/// The type that a float function works in. Each array becomes a float before they meet, so `int8` and
/// `uint8` give `float16`.
pub(super) fn common_float(values: &[&Value]) -> Result<DType> {
    let dtype = common(values)?;
    if dtype.is_float() || values.iter().any(|value| value.number().is_some()) {
        return Ok(float_for(dtype));
    }
    values.iter().try_fold(F16, |dtype, value| Ok(pair(dtype, float_for(own(value)?))))
}

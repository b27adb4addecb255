use wavefold::DType;

use super::map::element;
use crate::{Function, Value};

/// The value that `Add`, `Mul`, `Minimum` or `Maximum` leaves any other unchanged by.
pub fn identity(function: Function, dtype: DType) -> Value {
    match function {
        Function::Mul => Value::Int(1),
        Function::Maximum if dtype == DType::Bool => Value::Int(0),
        Function::Minimum => Value::Float(f64::INFINITY),
        Function::Maximum => Value::Float(f64::NEG_INFINITY),
        _ => Value::Int(0),
    }
    .cast(dtype)
}

/// Running totals of values of `dtype`, which start again at each index where `restarts`.
pub fn scan(
    function: Function,
    dtype: DType,
    values: &[Value],
    exclusive: bool,
    restarts: impl Fn(usize) -> bool,
) -> Vec<Value> {
    let (mut total, mut totals) = (identity(function, dtype), Vec::new());
    for (index, &value) in values.iter().enumerate() {
        let before = if restarts(index) { identity(function, dtype) } else { total };
        total = element(function, dtype, before, value, value);
        totals.push(if exclusive { before } else { total });
    }
    totals
}

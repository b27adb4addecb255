//! NumPy's elementwise functions.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use wavefold::DType;
use wavefold_validation::Function::{self, *};
use wavefold_validation::reference;

use super::operators::{apply, binary, unary};
use super::value::typed;
use super::{Arguments, Value, promote};

/// The function that takes floats and gives them, with any integer converted first.
fn of_floats(name: &str) -> Option<Function> {
    let own = [
        Sqrt, Exp, Exp2, Expm1, Log, Log2, Log10, Log1p, Sigmoid, Erf, Sin, Cos, Tan, Asin, Acos, Atan, Sinh,
        Cosh, Tanh, Asinh, Acosh, Atanh, Atan2, Hypot, Copysign,
    ];
    match name {
        "fabs" => Some(Abs),
        "rint" => Some(Round),
        _ => own
            .into_iter()
            .find(|function| format!("{function:?}").to_lowercase() == name.replacen("arc", "a", 1)),
    }
}

fn operator_of(name: &str) -> Option<&'static str> {
    let table = [
        ("add", "+"),
        ("subtract", "-"),
        ("multiply", "*"),
        ("divide", "/"),
        ("true_divide", "/"),
        ("floor_divide", "//"),
        ("mod", "%"),
        ("remainder", "%"),
        ("power", "**"),
        ("pow", "**"),
        ("bitwise_and", "&"),
        ("bitwise_or", "|"),
        ("bitwise_xor", "^"),
        ("left_shift", "<<"),
        ("right_shift", ">>"),
        ("equal", "=="),
        ("not_equal", "!="),
        ("less", "<"),
        ("less_equal", "<="),
        ("greater", ">"),
        ("greater_equal", ">="),
    ];
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn operands(arguments: &Arguments<'_>, arity: usize) -> Result<Vec<Value>> {
    Ok(if arity == 1 { arguments.bind(["x"])?.to_vec() } else { arguments.bind(["x1", "x2"])?.to_vec() })
}

/// `function` of its operands in their common type, as `convert` changes it.
fn promoted(arguments: &Arguments<'_>, function: Function, convert: fn(DType) -> DType) -> Result<Value> {
    let operands = operands(arguments, function.arity())?;
    let operands: Vec<&Value> = operands.iter().collect();
    let dtype = convert(promote::common(&operands)?);
    // GPUs lack these in float64, and a plain number needs no GPU.
    if let Some(numbers) = operands.iter().map(|operand| operand.number()).collect::<Option<Vec<_>>>()
        && function.is_transcendental()
    {
        let result = reference::float(function, numbers[0].float(), numbers[numbers.len() - 1].float());
        return Ok(Value::Array(Value::Float(result).array_of(dtype)?));
    }
    apply(function, dtype, &operands)
}

fn round(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, decimals] = arguments.bind(["a", "decimals?"])?;
    let (dtype, decimals) = (promote::common(&[&x])?, decimals.optional(Value::signed)?.unwrap_or(0));
    let float = if dtype.is_float() { dtype } else { DType::F64 };
    let scale = Value::Float(10_f64.powf(decimals.unsigned_abs() as f64));
    let scaled = |there, back| {
        apply(back, float, &[&apply(Round, float, &[&apply(there, float, &[&x, &scale])?])?, &scale])
    };
    let rounded = match decimals {
        0.. if !dtype.is_float() => x.clone(),
        0 => apply(Round, dtype, &[&x])?,
        1.. => scaled(Mul, Div)?,
        _ => scaled(Div, Mul)?,
    };
    Ok(Value::Array(rounded.array_of(dtype)?))
}

fn clip(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, low, high, min, max] = arguments.bind(["a", "a_min?", "a_max?", "min?", "max?"])?;
    let bounds = [(Maximum, low), (Maximum, min), (Minimum, high), (Minimum, max)];
    bounds.iter().filter(|(_, bound)| !matches!(bound, Value::None)).try_fold(x, |x, (function, bound)| {
        let dtype = promote::common(&[&x, bound])?;
        // A bound past the type's range, on its own side, holds nothing back.
        let slack = bound
            .number()
            .is_some_and(|number| bound.fit(dtype).is_err() && (number.int() < 0) == (*function == Maximum));
        if slack { Ok(x) } else { apply(*function, dtype, &[&x, bound]) }
    })
}

pub(super) fn call(arguments: &Arguments<'_>) -> Result<Option<Value>> {
    let name = arguments.function;
    if let Some(function) = of_floats(name) {
        return promoted(arguments, function, promote::float_for).map(Some);
    }
    let only = || arguments.bind(["x"]).and_then(|[x]| Ok(Value::Array(x.array()?)));
    if let Some(operator) = operator_of(name) {
        let [a, b] = arguments.bind(["x1", "x2"])?;
        return Ok(Some(Value::Array(binary(operator, &a, &b)?.array()?)));
    }
    let same = |function| promoted(arguments, function, |dtype| dtype);
    let numeric = |function| {
        promoted(arguments, function, |dtype| if dtype == DType::Bool { DType::I8 } else { dtype })
    };
    let logical = |function| promoted(arguments, function, |_| DType::Bool);
    let test =
        |function| promoted(arguments, function, |dtype| if dtype.is_float() { dtype } else { DType::F32 });
    let only_type = || promote::common(&[&only()?]);
    Ok(Some(match name {
        "floor" | "ceil" | "trunc" | "fix" if !only_type()?.is_float() => only()?,
        "abs" | "absolute" if only_type()? == DType::Bool => only()?,
        "floor" => same(Floor)?,
        "ceil" => same(Ceil)?,
        "trunc" | "fix" => same(Trunc)?,
        "abs" | "absolute" => same(Abs)?,
        "sign" => same(Sign)?,
        "square" => numeric(Square)?,
        "fmod" => numeric(Rem)?,
        "minimum" => same(Minimum)?,
        "maximum" => same(Maximum)?,
        "isnan" => test(IsNan)?,
        "isinf" => test(IsInfinite)?,
        "isfinite" => test(IsFinite)?,
        "logical_and" => logical(And)?,
        "logical_or" => logical(Or)?,
        "logical_xor" => logical(Xor)?,
        "logical_not" => logical(Not)?,
        "negative" => unary("-", &only()?)?,
        "invert" | "bitwise_not" => unary("~", &only()?)?,
        "reciprocal" => apply(Div, only_type()?, &[&Value::Int(1), &only()?])?,
        "radians" | "deg2rad" => {
            apply(Mul, promote::float_for(only_type()?), &[&only()?, &Value::Float(PI / 180.0)])?
        }
        "degrees" | "rad2deg" => {
            apply(Mul, promote::float_for(only_type()?), &[&only()?, &Value::Float(180.0 / PI)])?
        }
        "round" | "around" => round(arguments)?,
        "clip" => clip(arguments)?,
        "where" => {
            let [condition, yes, no] = arguments.bind(["condition", "x", "y"])?;
            let (condition, dtype) = (condition.array()?.cast::<bool>(), promote::common(&[&yes, &no])?);
            let (yes, no) = (yes.array_of(dtype)?, no.array_of(dtype)?);
            Value::Array(
                typed!(Element T = dtype, name => condition.select::<T>(yes.cast::<T>(), no.cast::<T>()))?,
            )
        }
        "view" => {
            let [x, dtype] = arguments.bind(["a", "dtype"])?;
            let (x, dtype) = (x.array()?, dtype.dtype()?);
            ensure!(dtype != DType::Bool, "nothing can be viewed as bool; use astype");
            Value::Array(
                typed!(Number T = x.dtype(), name => typed!(Number U = dtype, name => x.cast::<T>().bitcast::<U>())?)?,
            )
        }
        _ => return Ok(None),
    }))
}

//! NumPy's elementwise functions.

use std::f64::consts::PI;

use anyhow::{Result, ensure};
use wavefold::DType;
use wavefold::dynamic::Function::{self, *};

use super::operators::{apply, binary, checked_power, unary};
use super::promote::counting;
use super::value::typed;
use super::{Arguments, Value, promote};
use crate::npy::type_name;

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

/// `function` of its operands, in the type that `choose` finds for them.
fn promoted(
    arguments: &Arguments<'_>,
    function: Function,
    choose: impl Fn(&[&Value]) -> Result<DType>,
) -> Result<Value> {
    let operands = operands(arguments, function.arity())?;
    let operands: Vec<&Value> = operands.iter().collect();
    apply(function, choose(&operands)?, &operands)
}

/// An operator called by its name follows NumPy's rules even on two of Python's scalars.
fn named_operator(arguments: &Arguments<'_>, operator: &str) -> Result<Value> {
    let [a, b] = arguments.bind(["x1", "x2"])?;
    if a.number().and(b.number()).is_none() {
        if operator == "**" {
            return checked_power(&a, &b, arguments.compute);
        }
        return binary(operator, &a, &b);
    }
    let dtype = if operator == "/" { DType::F64 } else { promote::common(&[&a, &b])? };
    binary(operator, &a.converted(dtype)?, &b)
}

fn view(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, dtype] = arguments.bind(["a", "dtype"])?;
    let (x, dtype) = (x.array()?, dtype.dtype()?);
    let (from, to) = (type_name(x.dtype()), type_name(dtype));
    ensure!(x.dtype().bytes() == dtype.bytes(), "{from} cannot be viewed as {to}, which has another size");
    Ok(Value::Array(if x.dtype() == DType::Bool || dtype == DType::Bool {
        x.cast_to(dtype)
    } else {
        typed!(Number T = x.dtype(), "view" => typed!(Number U = dtype, "view" => x.cast::<T>().bitcast::<U>())?)?
    }))
}

fn round(arguments: &Arguments<'_>) -> Result<Value> {
    let [x, decimals] = arguments.bind(["a", "decimals?"])?;
    let (dtype, decimals) = (promote::common(&[&x])?, decimals.optional(Value::signed)?.unwrap_or(0));
    let dtype = if dtype == DType::Bool { DType::F16 } else { dtype };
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
        return promoted(arguments, function, promote::common_float).map(Some);
    }
    if let Some(operator) = operator_of(name) {
        return named_operator(arguments, operator).map(Some);
    }
    let only = || arguments.bind(["x"]).and_then(|[x]| x.converted(promote::common(&[&x])?));
    let changed = |function, change: fn(DType) -> DType| {
        promoted(arguments, function, |operands| promote::common(operands).map(change))
    };
    let same = |function| changed(function, |dtype| dtype);
    let numeric = |function| changed(function, counting);
    let logical = |function| changed(function, |_| DType::Bool);
    let test = |function| changed(function, |dtype| if dtype.is_float() { dtype } else { DType::F32 });
    let scaled = |factor: f64| {
        let [x] = arguments.bind(["x"])?;
        apply(Mul, promote::common_float(&[&x])?, &[&x, &Value::Float(factor)])
    };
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
        "positive" => only()?,
        "negative" => unary("-", &only()?)?,
        "invert" | "bitwise_not" => unary("~", &only()?)?,
        "reciprocal" => apply(Div, counting(only_type()?), &[&Value::Int(1), &only()?])?,
        "radians" | "deg2rad" => scaled(PI / 180.0)?,
        "degrees" | "rad2deg" => scaled(180.0 / PI)?,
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
        "view" => view(arguments)?,
        _ => return Ok(None),
    }))
}

//! Python's operators.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use wavefold::dynamic::{Function, Value as Number};
use wavefold::{AnyArray, Array, DType, Engine};

use super::value::typed;
use super::{Compute, Value, complex, promote};
use crate::npy::type_name;

const NEGATIVE_POWER: &str = "integers cannot be raised to a negative power; convert to a float first";

/// Besides the transcendental ones, the functions that keep a known `float64` known.
const FOLDED: &[Function] = {
    use Function::*;
    &[Add, Sub, Mul, Div, Rem, DivFloor, ModFloor, Square, Abs, Neg, Floor, Ceil, Trunc, Round, Recip, Sqrt]
};

/// `function` of one or two `float64` numbers, on the CPU.
fn of_known(function: Function, a: f64, b: f64) -> Result<f64> {
    static CPU: LazyLock<wavefold::Result<Engine>> = LazyLock::new(Engine::cpu);
    let [a, b] = [a, b].map(|number| AnyArray::from(Array::scalar(number)));
    let result =
        function.apply(&[&a, &b][..function.arity().min(2)]).context("it is not defined for floats")?;
    Ok(CPU.as_ref().map_err(Clone::clone)?.scalar(&result.cast::<f64>())?)
}

/// `function` of operands that are first converted to `dtype`.
pub(super) fn apply(function: Function, dtype: DType, operands: &[&Value]) -> Result<Value> {
    // Many GPUs lack float64, and a known number needs no GPU.
    if dtype == DType::F64
        && (function.is_transcendental() || FOLDED.contains(&function))
        && let Some(numbers) = operands.iter().map(|operand| operand.known()).collect::<Option<Vec<_>>>()
    {
        let (first, last) = (numbers[0].float(), numbers[numbers.len() - 1].float());
        return Ok(Value::Double(of_known(function, first, last)?));
    }
    let arrays = operands.iter().map(|operand| operand.array_of(dtype)).collect::<Result<Vec<AnyArray>>>()?;
    let result = function.apply(&arrays.iter().collect::<Vec<_>>());
    let undefined =
        || format!("{} is not defined for {}", format!("{function:?}").to_lowercase(), type_name(dtype));
    Ok(Value::Array(result.with_context(undefined)?))
}

pub(super) fn unary(operator: &str, operand: &Value) -> Result<Value> {
    if let Value::Complex(_) = operand {
        return operand.clone().each_part(|part| unary(operator, &part));
    }
    let dtype = promote::common(&[operand])?;
    match (operator, operand.number()) {
        ("+", Some(Number::Int(value))) => Ok(Value::Int(value)),
        ("+", _) => Ok(operand.clone()),
        ("-", Some(Number::Float(value))) => Ok(Value::Float(-value)),
        ("-", Some(_)) => binary("-", &Value::Int(0), operand),
        ("~", Some(Number::Int(value))) => Ok(Value::Int(!value)),
        ("-", None) if dtype == DType::Bool => bail!("bool cannot be negated; use ~"),
        ("-", None) if !dtype.is_signed() => apply(Function::Sub, dtype, &[&Value::Int(0), operand]),
        ("-", None) => apply(Function::Neg, dtype, &[operand]),
        _ => apply(Function::Not, dtype, &[operand]),
    }
}

fn function_of(operator: &str) -> Result<Function> {
    use Function::*;
    let table = [
        ("+", Add),
        ("-", Sub),
        ("*", Mul),
        ("/", Div),
        ("//", DivFloor),
        ("%", ModFloor),
        ("**", Pow),
        ("&", And),
        ("|", Or),
        ("^", Xor),
        ("<<", Shl),
        (">>", Shr),
        ("==", Eq),
        ("!=", Ne),
        ("<", Lt),
        ("<=", Le),
        (">", Gt),
        (">=", Ge),
    ];
    let entry = table.iter().find(|entry| entry.0 == operator);
    Ok(entry.with_context(|| format!("unknown operator {operator}"))?.1)
}

fn compare(function: Function, a: Number, b: Number) -> bool {
    let order = if let (Number::Int(a), Number::Int(b)) = (a, b) {
        Some(a.cmp(&b))
    } else {
        a.float().partial_cmp(&b.float())
    };
    order.map_or(function == Function::Ne, |order| match function {
        Function::Eq => order.is_eq(),
        Function::Ne => order.is_ne(),
        Function::Lt => order.is_lt(),
        Function::Le => order.is_le(),
        Function::Gt => order.is_gt(),
        _ => order.is_ge(),
    })
}

fn is_comparison(function: Function) -> bool {
    function.result(DType::F32) == DType::Bool
}

/// Two Python scalars give another, which still takes the type of any array that it meets.
fn fold(function: Function, a: Number, b: Number) -> Result<Value> {
    use Function::*;
    ensure!(b.float() != 0.0 || !matches!(function, Div | DivFloor | ModFloor), "division by zero");
    ensure!(function != Pow || a.float() != 0.0 || !(..0.0).contains(&b.float()), "0 has no negative power");
    ensure!(
        function != Pow
            || !(f64::MIN..0.0).contains(&a.float())
            || !b.float().is_finite()
            || b.float().fract() == 0.0,
        "in Python this power of a negative number is complex; write the base as one, such as (-1 + 0j)"
    );
    ensure!(!matches!(function, Shl | Shr) || b.float() >= 0.0, "a shift count cannot be negative");
    match (a, b) {
        _ if is_comparison(function) => Ok(Value::Bool(compare(function, a, b))),
        (Number::Int(a), Number::Int(b)) if function != Div && (function != Pow || b >= 0) => {
            let floored = || a.checked_mul(b.signum())?.checked_div_euclid(b.checked_abs()?);
            let power = |base: i128| base.checked_pow(b.try_into().ok()?);
            let result = match function {
                Add => a.checked_add(b),
                Sub => a.checked_sub(b),
                Mul => a.checked_mul(b),
                DivFloor => floored(),
                ModFloor => floored().and_then(|quotient| a.checked_sub(quotient.checked_mul(b)?)),
                Pow => power(a),
                Shl => power(2).and_then(|scale| a.checked_mul(scale)),
                Shr => Some(a >> b.min(127)),
                And => Some(a & b),
                Or => Some(a | b),
                _ => Some(a ^ b),
            };
            Ok(Value::Int(result.context("the result does not fit in 128 bits")?))
        }
        _ if matches!(function, And | Or | Xor | Shl | Shr) => {
            bail!("bit operations are not defined for floats")
        }
        _ => Ok(Value::Float(of_known(function, a.float(), b.float())?)),
    }
}

/// Integers compare by value, even where no integer type holds both sides.
fn compare_arrays(function: Function, dtype: DType, a: &Value, b: &Value) -> Result<Value> {
    let [left, right] = [promote::common(&[a])?, promote::common(&[b])?];
    let unfit = |value: &Value| value.number().filter(|_| value.fit(dtype).is_err());
    if let Some(number) = unfit(a).or(unfit(b)) {
        // Every element is on the same side of such a number as zero is.
        let (zero, array) = (Number::Int(0), if unfit(a).is_some() { b } else { a });
        let holds = if unfit(a).is_some() {
            compare(function, number, zero)
        } else {
            compare(function, zero, number)
        };
        return apply(if holds { Function::Eq } else { Function::Ne }, dtype, &[array, array]);
    }
    if dtype.is_float() && !left.is_float() && !right.is_float() {
        let negative = binary("<", if left.is_signed() { a } else { b }, &Value::Int(0))?;
        let [below, above] = [-1, 0].map(Number::Int);
        let if_negative = Value::Bool(if left.is_signed() {
            compare(function, below, above)
        } else {
            compare(function, above, below)
        });
        return apply(
            Function::Select,
            DType::Bool,
            &[&negative, &if_negative, &apply(function, DType::U64, &[a, b])?],
        );
    }
    apply(function, dtype, &[a, b])
}

fn power(dtype: DType, base: &Value, exponent: &Value) -> Result<Value> {
    match exponent.number().map(Number::float) {
        Some(..0.0) if !dtype.is_float() => bail!(NEGATIVE_POWER),
        _ if base.known().and(exponent.known()).is_some() => apply(Function::Pow, dtype, &[base, exponent]),
        Some(2.0) => apply(Function::Square, dtype, &[base]),
        Some(0.5) => apply(Function::Sqrt, dtype, &[base]),
        Some(-1.0) => apply(Function::Recip, dtype, &[base]),
        _ => apply(Function::Pow, dtype, &[base, exponent]),
    }
}

/// `**`, which first looks for a negative exponent among an array's.
pub(super) fn checked_power(base: &Value, exponent: &Value, compute: &dyn Compute) -> Result<Value> {
    let result = binary("**", base, exponent)?;
    if let (Value::Array(powers), None) = (&result, exponent.known())
        && !powers.dtype().is_float()
        && exponent.array()?.dtype().is_signed()
        && !powers.shape()?.contains(&0)
    {
        ensure!(
            compute.number(exponent.array()?.cast::<i64>().lt(0).any().into())?.int() == 0,
            NEGATIVE_POWER
        );
    }
    Ok(result)
}

/// The library's counts wrap at the width. Past it, or below zero, NumPy's shift out every bit.
fn shift(function: Function, dtype: DType, x: &Value, count: &Value) -> Result<Value> {
    let shifted = apply(function, dtype, &[x, count])?;
    let last = dtype.bytes() as u64 * 8 - 1;
    if count.number().is_some_and(|count| (0..=last.into()).contains(&count.int())) {
        return Ok(shifted);
    }
    let beyond = match function {
        Function::Shr if dtype.is_signed() => apply(function, dtype, &[x, &Value::Int(last.into())])?,
        _ => Value::Int(0),
    };
    let within = count.array_of(dtype)?.cast::<u64>().le(last);
    apply(Function::Select, dtype, &[&within.into(), &shifted, &beyond])
}

/// The type of a matrix product, and that to multiply in. Flags are counted, and then tested.
pub(super) fn product_types(a: &AnyArray, b: &AnyArray) -> (DType, DType) {
    let dtype = promote::pair(a.dtype(), b.dtype());
    (dtype, if dtype == DType::Bool { DType::U32 } else { dtype })
}

/// The operator `@`.
pub(super) fn product(a: &AnyArray, b: &AnyArray) -> Result<AnyArray> {
    let (dtype, working) = product_types(a, b);
    Ok(typed!(Number T = working, "@" => a.cast::<T>().matmul(&b.cast()))?.cast_to(dtype))
}

pub(super) fn binary(operator: &str, a: &Value, b: &Value) -> Result<Value> {
    use Function::*;
    if a.is_complex() || b.is_complex() {
        return complex::operate(operator, a, b);
    }
    if operator == "@" {
        return product(&a.array()?, &b.array()?).map(Value::Array);
    }
    let (function, dtype) = (function_of(operator)?, promote::common(&[a, b])?);
    if let (Some(a), Some(b)) = (a.number(), b.number()) {
        let folded = fold(function, a, b)?;
        return Ok(if dtype == DType::Bool && matches!(function, And | Or | Xor) {
            Value::Bool(folded.flag()?)
        } else {
            folded
        });
    }
    let numeric = promote::counting(dtype);
    match function {
        _ if is_comparison(function) => compare_arrays(function, dtype, a, b),
        Add if dtype == DType::Bool => apply(Or, dtype, &[a, b]),
        Mul if dtype == DType::Bool => apply(And, dtype, &[a, b]),
        Sub if dtype == DType::Bool => bail!("bool cannot be subtracted; use ^"),
        Div if !dtype.is_float() => apply(Div, DType::F64, &[a, b]),
        // NumPy turns this into `square`.
        Pow if matches!(b, Value::Int(2)) && promote::common(&[a])? == DType::Bool => a.converted(DType::I8),
        Pow => power(numeric, a, b),
        Shl | Shr => shift(function, numeric, a, b),
        And | Or | Xor => apply(function, dtype, &[a, b]),
        _ => apply(function, numeric, &[a, b]),
    }
}

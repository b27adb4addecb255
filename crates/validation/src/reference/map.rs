use std::cmp::Ordering;

use wavefold::{DType, f16};

use super::{broadcast_shapes, rearrange};
use crate::Function::{self, *};
use crate::{Rearrangement, Sample, Tensor, Value};

/// `function` of the inputs' elements, after broadcasting. Nothing if their shapes do not broadcast.
pub fn map(function: Function, inputs: &[&Tensor]) -> Option<Tensor> {
    let shape = inputs.iter().try_fold(Vec::new(), |shape, input| broadcast_shapes(&shape, &input.shape))?;
    let inputs: Vec<Tensor> =
        inputs.iter().map(|input| rearrange(&Rearrangement::BroadcastTo(shape.clone()), input)).collect();
    let dtype = inputs.first()?.dtype;
    Some(Tensor::from_fn(function.result(dtype), &shape, |index| {
        let [a, b, c] = [0, 1, 2].map(|number| inputs[number % inputs.len()].values[index]);
        element(function, dtype, a, b, c)
    }))
}

/// The one of two values that lies further towards `side`. NaN wins, and -0 is below 0.
pub(super) fn extreme(side: Ordering, a: Value, b: Value) -> Value {
    let order = b.partial_cmp(&a).map(|order| order.then(b.float().total_cmp(&a.float())));
    if b.is_nan() || order == Some(side) { b } else { a }
}

pub(super) fn element(function: Function, dtype: DType, a: Value, b: Value, c: Value) -> Value {
    match function {
        Eq => (a == b).into(),
        Ne => (a != b).into(),
        Lt => (a < b).into(),
        Le => (a <= b).into(),
        Gt => (a > b).into(),
        Ge => (a >= b).into(),
        IsNan => a.is_nan().into(),
        IsInfinite => a.float().is_infinite().into(),
        IsFinite => a.float().is_finite().into(),
        Minimum => extreme(Ordering::Less, a, b),
        Maximum => extreme(Ordering::Greater, a, b),
        Clamp => extreme(Ordering::Less, extreme(Ordering::Greater, a, b), c),
        Select if a.float() != 0.0 => b,
        Select => c,
        Not if dtype == DType::Bool => (a.int() == 0).into(),
        DivFloor if matches!(dtype, DType::F16 | DType::F32) => {
            Value::Float(floor_quotient(DType::F32, a.float(), b.float()))
        }
        _ if dtype.is_float() => Value::Float(float(function, a.float(), b.float())),
        _ => Value::Int(integer(function, dtype.bytes() as i128 * 8, a.int(), b.int())).cast(dtype),
    }
}

fn integer(function: Function, width: i128, a: i128, b: i128) -> i128 {
    match function {
        Add => a + b,
        Sub => a - b,
        Mul => a.wrapping_mul(b),
        Square => a.wrapping_mul(a),
        Div | Rem | DivFloor | ModFloor if b == 0 => 0,
        Div => a / b,
        Rem => a % b,
        DivFloor => (a * b.signum()).div_euclid(b.abs()),
        ModFloor => a - b * integer(DivFloor, width, a, b),
        Pow if b < 0 && a.abs() != 1 => 0,
        Pow => {
            let (high, low) = ((b.abs() >> 32) as u32, b.unsigned_abs() as u32);
            a.wrapping_pow(high).wrapping_pow(1 << 16).wrapping_pow(1 << 16).wrapping_mul(a.wrapping_pow(low))
        }
        Abs => a.abs(),
        Sign => a.signum(),
        Neg => -a,
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        Shl => a << b.rem_euclid(width),
        Shr => a >> b.rem_euclid(width),
        _ => 0,
    }
}

/// NumPy's `a // b`. Each step rounds to `working`, so a quotient that fills its digits may miss the true floor.
fn floor_quotient(working: DType, a: f64, b: f64) -> f64 {
    if b == 0.0 {
        return a / b;
    }
    let rounded = |x: f64| Value::Float(x).cast(working).float();
    let wraps = a % b != 0.0 && (a < 0.0) != (b < 0.0);
    let near = rounded(rounded(rounded(a - a % b) / b) - f64::from(u8::from(wraps)));
    (if near - near.floor() > 0.5 { near.ceil() } else { near.floor() }).copysign(a / b)
}

/// `function` of one or two floats, in `f64`. NaN if it is not a function from floats to a float.
pub fn float(function: Function, a: f64, b: f64) -> f64 {
    match function {
        Add => a + b,
        Sub => a - b,
        Mul => a * b,
        Div => a / b,
        Rem => a % b,
        ModFloor if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        ModFloor => (a % b).copysign(b),
        DivFloor => floor_quotient(DType::F64, a, b),
        // The C library makes an exception of a signalling NaN, and `libm` loses digits where `b` passes 2^31.
        Pow if a == 1.0 || b == 0.0 => 1.0,
        Pow => a.powf(b),
        Square => a * a,
        Abs => a.abs(),
        Sign if a == 0.0 => 0.0,
        Sign => a.signum(),
        Neg => -a,
        Floor => a.floor(),
        Ceil => a.ceil(),
        Trunc => a.trunc(),
        Round => a.round_ties_even(),
        Copysign => a.copysign(b),
        Recip => 1.0 / a,
        Sqrt => a.sqrt(),
        Exp => a.exp(),
        Exp2 => a.exp2(),
        Expm1 => a.exp_m1(),
        Log => a.ln(),
        Log2 => a.log2(),
        Log10 => a.log10(),
        Log1p => a.ln_1p(),
        Sigmoid if a < 0.0 => a.exp() / (1.0 + a.exp()),
        Sigmoid => 1.0 / (1.0 + (-a).exp()),
        Erf => libm::erf(a),
        // MinGW's library loses the digits of a large angle.
        Sin => libm::sin(a),
        Cos => libm::cos(a),
        Tan => libm::tan(a),
        Asin => a.asin(),
        Acos => a.acos(),
        Atan => a.atan(),
        Sinh => a.sinh(),
        Cosh => a.cosh(),
        Tanh => a.tanh(),
        Asinh => libm::asinh(a),
        Acosh if a >= 1.0 => libm::acosh(a),
        Atanh => libm::atanh(a),
        Atan2 => a.atan2(b),
        Hypot => a.hypot(b),
        _ => f64::NAN,
    }
}

/// Each element's bits as `dtype`, which has the same size.
pub fn bitcast(input: &Tensor, dtype: DType) -> Tensor {
    input.map(dtype, |value| {
        let bits = match input.dtype {
            DType::F16 => f16::from_value(value).to_bits().into(),
            DType::F32 => f32::from_value(value).to_bits().into(),
            DType::F64 => value.float().to_bits(),
            _ => value.int() as u64,
        };
        match dtype {
            DType::F16 => f16::from_bits(bits as u16).value(),
            DType::F32 => f32::from_bits(bits as u32).value(),
            DType::F64 => f64::from_bits(bits).value(),
            _ => bits.value().cast(dtype),
        }
    })
}

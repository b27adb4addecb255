//! The loop for each elementwise function and type, and what it costs.

use bytemuck::{cast_slice, cast_slice_mut};

use super::lane::{Lane, from_half, lane_type, to_half, with_bits, with_lane};
use super::maths::{self, LARGEST_ANGLE};
use super::simd::{self, Loop, each};
use wavefold_ir::DType;
use wavefold_ir::Function::{self, *};

/// A loop, and about how many of a core's cycles it takes for each lane.
pub(super) type Priced = (Loop, f64);

/// The cost of one instruction on 32-bit lanes that are in the cache.
pub(super) const SIMPLE: f64 = 0.1;
const DIVISION: f64 = 8.0;
/// That of a call to the maths library.
const CALL: f64 = 50.0;

/// From a narrow type's bits to its lanes.
pub(super) fn decode(dtype: DType) -> Option<Priced> {
    Some(match dtype {
        DType::U8 => (each!(|x: u8| u32::from(x)), SIMPLE),
        DType::I8 => (each!(|x: i8| i32::from(x)), SIMPLE),
        DType::U16 => (each!(|x: u16| u32::from(x)), SIMPLE),
        DType::I16 => (each!(|x: i16| i32::from(x)), SIMPLE),
        DType::F16 => (each!(|x: u16| from_half(x)), 2.0),
        _ => return None,
    })
}

/// From a narrow type's lanes to its bits, which wraps or rounds.
pub(super) fn encode(dtype: DType) -> Option<Priced> {
    Some(match dtype {
        DType::U8 | DType::I8 => (each!(|x: u32| x as u8), SIMPLE),
        DType::U16 | DType::I16 => (each!(|x: u32| x as u16), SIMPLE),
        DType::F16 => (each!(|x: f32| to_half(x)), 2.0),
        _ => return None,
    })
}

/// Nothing if the lanes stay as they are.
pub(super) fn cast(from: DType, to: DType) -> Option<Priced> {
    let saturates = from.is_float() && !to.is_float();
    #[allow(clippy::unnecessary_cast, reason = "some of the pairs are one type")]
    let run = match (from, to) {
        _ if lane_type(from) == lane_type(to) => return None,
        (_, DType::Bool) => with_lane!(A = from => each!(|x: A| u8::from(x != 0 as A))),
        (DType::F16 | DType::F32, DType::I32) => return Some((each!(|x: f32| saturated(x)), 3.0 * SIMPLE)),
        (DType::F64, DType::F16) => each!(|x: f64| to_odd(x)),
        _ => with_lane!(A = from => with_lane!(R = to => each!(|x: A| x as R))),
    };
    Some((run, if saturates { 2.0 } else { 2.0 * SIMPLE }))
}

/// As `x as i32`, in a form that is vectorised.
#[inline(always)]
fn saturated(x: f32) -> i32 {
    const END: f32 = 2_147_483_648.0;
    let inside = if (-END..END).contains(&x) { x } else { 0.0 };
    // SAFETY: it is finite, and its whole part fits.
    let whole = unsafe { inside.to_int_unchecked() };
    if x >= END {
        i32::MAX
    } else if x < -END {
        i32::MIN
    } else {
        whole
    }
}

/// The last addition of a sum, which starts from a positive zero.
pub(super) fn last_addition(dtype: DType) -> Priced {
    (with_lane!(T = dtype => each!(|a, b: T| a.plus(b).plus(bytemuck::Zeroable::zeroed()))), SIMPLE)
}

/// Keeps 24 bits and sets the last if any was lost, so that rounding on to `f16` rounds only once.
fn to_odd(x: f64) -> f32 {
    let lost = x.to_bits() & 0x1fff_ffff;
    f64::from_bits((x.to_bits() - lost) | u64::from(lost != 0) << 29) as f32
}

fn any_type<T: Lane>(function: Function) -> Option<Loop> {
    Some(match function {
        Add => each!(|a, b: T| a.plus(b)),
        Mul => each!(|a, b: T| a.times(b)),
        Eq => each!(|a, b: T| u8::from(a == b)),
        Lt => each!(|a, b: T| u8::from(a < b)),
        Le => each!(|a, b: T| u8::from(a <= b)),
        IsNan => each!(|x: T| u8::from(x.partial_cmp(&x).is_none())),
        Minimum => each!(|a, b: T| a.minimum(b)),
        Maximum => each!(|a, b: T| a.maximum(b)),
        Mirror => each!(|x: T| x.mirror()),
        SortKey => each!(|x: T| x.rank()),
        _ => return None,
    })
}

macro_rules! integers {
    ($($name:ident $type:ty;)*) => {$(
        #[allow(unused_comparisons, clippy::absurd_extreme_comparisons, reason = "some of the types are unsigned")]
        fn $name(function: Function) -> Option<Priced> {
            type T = $type;
            fn divide(a: T, b: T) -> (T, T) {
                if b == 0 { (0, 0) } else { (a.wrapping_div(b), a.wrapping_rem(b)) }
            }
            fn divide_down(a: T, b: T) -> (T, T) {
                let (quotient, rest) = divide(a, b);
                if rest != 0 && (a < 0) != (b < 0) { (quotient - 1, rest + b) } else { (quotient, rest) }
            }
            fn power(mut base: T, exponent: T) -> T {
                let (mut bits, mut result) = (exponent.abs_diff(0), T::from(exponent >= 0 || base.abs_diff(0) == 1));
                while bits != 0 {
                    result = if bits & 1 == 1 { result.wrapping_mul(base) } else { result };
                    (base, bits) = (base.wrapping_mul(base), bits >> 1);
                }
                result
            }
            Some(match function {
                Div => (each!(|a, b: T| divide(a, b).0), DIVISION),
                Rem => (each!(|a, b: T| divide(a, b).1), DIVISION),
                DivFloor => (each!(|a, b: T| divide_down(a, b).0), DIVISION),
                ModFloor => (each!(|a, b: T| divide_down(a, b).1), DIVISION),
                Pow => (each!(|a, b: T| power(a, b)), 2.0 * DIVISION),
                Sub => (each!(|a, b: T| a.wrapping_sub(b)), SIMPLE),
                Neg => (each!(|x: T| x.wrapping_neg()), SIMPLE),
                Abs => (each!(|x: T| x.abs_diff(0)), SIMPLE),
                Sign => (each!(|x: T| T::from(x > 0).wrapping_sub(T::from(x < 0))), SIMPLE),
                And => (each!(|a, b: T| a & b), SIMPLE),
                Or => (each!(|a, b: T| a | b), SIMPLE),
                Xor => (each!(|a, b: T| a ^ b), SIMPLE),
                Not => (each!(|x: T| x.mirror()), SIMPLE),
                Shl => (each!(|a, b: T| a.wrapping_shl(b as u32)), SIMPLE),
                Shr => (each!(|a, b: T| a.wrapping_shr(b as u32)), SIMPLE),
                IsInfinite => (each!(|_x: T| 0_u8), SIMPLE),
                _ => return None,
            })
        }
    )*};
}

integers! { for_bool u8; for_u32 u32; for_i32 i32; for_u64 u64; for_i64 i64; }

macro_rules! floats {
    ($($name:ident $type:ty;)*) => {$(
        fn $name(function: Function) -> Option<Priced> {
            type T = $type;
            /// As Python does it: from the exact remainder, so that the two agree.
            fn divide_down(a: T, b: T) -> (T, T) {
                let rest = a % b;
                let wraps = rest != 0.0 && (rest < 0.0) != (b < 0.0);
                let near = (a - rest) / b - T::from(u8::from(wraps));
                let whole = near.floor() + T::from(u8::from(near - near.floor() > 0.5));
                let quotient = if b == 0.0 { a / b } else if near == 0.0 { whole.copysign(a / b) } else { whole };
                (quotient, (if wraps { rest + b } else { rest }).copysign(b))
            }
            Some(match function {
                Sub => (each!(|a, b: T| a - b), SIMPLE),
                Div => (each!(|a, b: T| a / b), 0.7),
                Sqrt => (each!(|x: T| x.sqrt()), 0.9),
                Rem => (each!(|a, b: T| a % b), CALL),
                DivFloor => (each!(|a, b: T| divide_down(a, b).0), CALL),
                ModFloor => (each!(|a, b: T| divide_down(a, b).1), CALL),
                Neg => (each!(|x: T| -x), SIMPLE),
                Abs => (each!(|x: T| x.abs()), SIMPLE),
                Sign => (each!(|x: T| if x == 0.0 { 0.0 } else { x.signum() }), SIMPLE),
                Copysign => (each!(|a, b: T| a.copysign(b)), SIMPLE),
                IsInfinite => (each!(|x: T| u8::from(x.is_infinite())), SIMPLE),
                Floor => (each!(|x: T| x.floor()), SIMPLE),
                Ceil => (each!(|x: T| x.ceil()), SIMPLE),
                Trunc => (each!(|x: T| x.trunc()), SIMPLE),
                Round => (each!(|x: T| x.round_ties_even()), SIMPLE),
                _ => return None,
            })
        }
    )*};
}

floats! { for_f32 f32; for_f64 f64; }

/// The functions that are a call to the maths library at double precision.
fn by_library<T: Lane<Total = f64>>(function: Function) -> Option<Loop> {
    macro_rules! calls {
        ($($unary:ident $one:path),*; $($binary:ident $two:path),*) => {
            Some(match function {
                $($unary => |out, [a, ..]| call::<T>(out, a, a, |x, _| $one(x)),)*
                $($binary => |out, [a, b, _]| call::<T>(out, a, b, $two),)*
                _ => return None,
            })
        };
    }
    fn call<T: Lane<Total = f64>>(out: &mut [u8], a: &[u8], b: &[u8], function: fn(f64, f64) -> f64) {
        for ((out, a), b) in
            cast_slice_mut(out).iter_mut().zip(cast_slice::<u8, T>(a)).zip(cast_slice::<u8, T>(b))
        {
            *out = T::narrow(function(a.widen(), b.widen()));
        }
    }
    fn sigmoid(x: f64) -> f64 {
        let decay = libm::exp(-x.abs());
        (if x < 0.0 { decay } else { 1.0 }) / (1.0 + decay)
    }
    /// The C library makes an exception of a signalling NaN.
    fn power(x: f64, y: f64) -> f64 {
        if x == 1.0 || y == 0.0 { 1.0 } else { x.powf(y) }
    }
    fn acosh(x: f64) -> f64 {
        if x >= 1.0 { libm::acosh(x) } else { f64::NAN }
    }
    use libm::*;
    calls!(
        Exp exp, Exp2 exp2, Expm1 expm1, Sigmoid sigmoid, Erf erf, Log log, Log2 log2, Log10 log10, Log1p log1p,
        Sin sin, Cos cos, Tan tan, Asin asin, Acos acos, Atan atan, Sinh sinh, Cosh cosh, Tanh tanh,
        Asinh asinh, Acosh acosh, Atanh atanh;
        Pow power, Hypot hypot, Atan2 atan2
    )
}

/// Does again, by `exact`, the lanes whose angles were too large.
fn mend_angles(out: &mut [u8], angles: &[u8], exact: fn(f64) -> f64) {
    let angles: &[f32] = cast_slice(&angles[..out.len()]);
    if simd::fold_exactly(angles, 0, |angle| angle.abs().to_bits(), u32::max) > LARGEST_ANGLE.to_bits() {
        for (out, &angle) in
            cast_slice_mut(out).iter_mut().zip(angles).filter(|(_, angle)| angle.abs() > LARGEST_ANGLE)
        {
            *out = exact(angle.into()) as f32;
        }
    }
}

fn vectorised_f32(function: Function) -> Option<Priced> {
    macro_rules! periodic {
        ($name:ident) => {
            |out, angles| {
                each!(|x: f32| maths::$name(x))(out, angles);
                mend_angles(out, angles[0], libm::$name);
            }
        };
    }
    Some(match function {
        Exp => (each!(|x: f32| maths::exp(x)), 1.2),
        Exp2 => (each!(|x: f32| maths::exp2(x)), 1.2),
        Sigmoid => (each!(|x: f32| maths::sigmoid(x)), 1.5),
        Tanh => (each!(|x: f32| maths::tanh(x)), 1.3),
        Log => (each!(|x: f32| maths::log(x) as f32), 2.5),
        Log2 => (each!(|x: f32| (maths::log(x) * std::f64::consts::LOG2_E) as f32), 2.5),
        Log10 => (each!(|x: f32| (maths::log(x) * std::f64::consts::LOG10_E) as f32), 2.5),
        Sin => (periodic!(sin), 1.8),
        Cos => (periodic!(cos), 1.8),
        _ => return None,
    })
}

/// The loop for `function` on lanes of `dtype`, if it is defined for that type. Casts are apart.
pub(super) fn find(function: Function, dtype: DType) -> Option<Priced> {
    let lanes = lane_type(dtype);
    let own = match lanes {
        _ if function == Select => Some((
            with_bits!(B = lanes.bytes() => (|out, [a, b, c]| simd::select::<B>(out, a, b, c)) as Loop),
            SIMPLE,
        )),
        _ if function == Threefry => Some((each!(|a, b: u64| maths::threefry(a, b)), 1.5)),
        DType::Bool => for_bool(function),
        DType::U32 => for_u32(function),
        DType::I32 => for_i32(function),
        DType::U64 => for_u64(function),
        DType::I64 => for_i64(function),
        DType::F32 => vectorised_f32(function)
            .or(for_f32(function))
            .or(by_library::<f32>(function).map(|run| (run, CALL))),
        _ => for_f64(function).or(by_library::<f64>(function).map(|run| (run, CALL))),
    };
    let (run, cycles) = own.or(with_lane!(T = lanes => any_type::<T>(function)).map(|run| (run, SIMPLE)))?;
    Some((run, if cycles < DIVISION { cycles * lanes.bytes() as f64 / 4.0 } else { cycles }))
}

//! Random numbers. Element `i` is a pure function of the seed and `i`.

use std::f64::consts::TAU;

use super::Expr;
use crate::DType::{self, F32, F64, U32, U64};
use wavefold_ir::Function::{Add, Cos, Log, Lt, Mul, Shr, Sqrt, Threefry};

/// 64 random bits for each element. Each `draw` is an independent stream.
fn bits(shape: &[usize], seed: &Expr, draw: u32) -> Expr {
    let counter = Expr::iota(shape).cast(U64);
    let counter = counter.binary(Add, &counter.literal(u64::from(draw) << 32));
    Expr::attempt(U64, || match seed.shape()? {
        [] => Ok(counter.binary(Threefry, seed)),
        shape => Err(format!("a seed must be a scalar, not an array of shape {shape:?}"))?,
    })
}

fn high_half(x: &Expr) -> Expr {
    x.binary(Shr, &x.literal(32))
}

fn low_half(x: &Expr) -> Expr {
    x.cast(U32).cast(U64)
}

/// The top 64 bits of a 128-bit product.
fn high_product(a: &Expr, b: &Expr) -> Expr {
    let low = low_half(a).binary(Mul, &low_half(b));
    let first = high_half(a).binary(Mul, &low_half(b)).binary(Add, &high_half(&low));
    let second = low_half(a).binary(Mul, &high_half(b)).binary(Add, &low_half(&first));
    high_half(a).binary(Mul, &high_half(b)).binary(Add, &high_half(&first)).binary(Add, &high_half(&second))
}

/// The top `width` of 64 bits, as a fraction of one.
fn fraction(bits: &Expr, width: i32, dtype: DType) -> Expr {
    let top = bits.binary(Shr, &bits.literal(64 - width as u64));
    let whole = if width <= 32 { top.cast(U32) } else { top }.cast(dtype);
    whole.binary(Mul, &whole.like(2_f64.powi(-width)))
}

impl Expr {
    pub(crate) fn random_uniform(dtype: DType, shape: &[usize], seed: &Self) -> Self {
        let width = match dtype {
            F64 => 53,
            F32 => 24,
            _ => 11,
        };
        fraction(&bits(shape, seed, 0), width, dtype.real()).cast(dtype)
    }

    /// By Box and Muller's transform, at single precision.
    pub(crate) fn random_normal(dtype: DType, shape: &[usize], seed: &Self) -> Self {
        let bits = bits(shape, seed, 0);
        let positive = fraction(&bits, 32, F32).binary(Add, &Self::constant(F32, 2_f64.powi(-33)));
        let radius = positive.unary(Log).binary(Mul, &positive.like(-2.0)).unary(Sqrt);
        let angle = bits.cast(U32).cast(F32).binary(Mul, &radius.like(TAU / 2_f64.powi(32)));
        radius.binary(Mul, &angle.unary(Cos)).cast(dtype)
    }

    /// Scales a fraction with at least 32 more bits than the range has, so the bias is under 2^-32.
    pub(crate) fn random_integers(dtype: DType, shape: &[usize], low: i128, high: i128, seed: &Self) -> Self {
        Self::attempt(dtype, || {
            if low > high {
                Err(format!("no integer lies in {low}..={high}; the range must hold at least one"))?;
            }
            let (first, span) = (bits(shape, seed, 0), (high - low + 1) as u64);
            let scale = Self::full(U64, &[], span);
            let mut offset = high_product(&first, &scale);
            if span == 0 {
                offset = first;
            } else if dtype.bytes() == 8 {
                let rest = first.binary(Mul, &scale);
                let carry = rest.binary(Add, &high_product(&bits(shape, seed, 1), &scale)).binary(Lt, &rest);
                offset = offset.binary(Add, &carry.cast(U64));
            }
            Ok(offset.binary(Add, &Self::full(U64, &[], low as u64)).cast(dtype))
        })
    }
}

//! Floats as integers, scaled by the largest of those that they are added to, and back. Only integers ever hold a
//! subnormal here, so every device gives the same bits.

use wavefold_ir::Function::{Add, And, Eq, Le, Lt, Maximum, Minimum, Mul, Neg, Not, Or, Shl, Shr, Sub};

use super::Expr;
use crate::DType::{self, Bool, F32, I32, I64, U32, U64};

/// The bits of a term. The largest value fills them; an `f64` has a second term for the bits after those.
const TERM_BITS: u64 = 62;
/// A top may be raised by this many, which leaves a term 60 bits.
const SPARE_BITS: u64 = 2;
/// Those of a total, which has room for more terms than an array can hold.
pub(super) const WORDS: usize = 3;

pub(super) fn joined(low: &Expr, high: &Expr) -> Expr {
    high.cast(U64).with(Shl, 32).binary(Or, &low.cast(U64))
}

/// A signed integer of 96 bits.
pub(super) struct Total {
    low: Expr,
    high: Expr,
}

impl Total {
    pub(super) fn new(words: &[Expr]) -> Self {
        Self { low: words[0].clone(), high: joined(&words[1], &words[2]).cast(I64) }
    }

    pub(super) fn plus(&self, term: &Expr) -> Self {
        let low = self.low.binary(Add, &term.cast(U32));
        let carry = low.binary(Lt, &self.low).cast(I64);
        Self { high: self.high.binary(Add, &term.with(Shr, 32)).binary(Add, &carry), low }
    }

    /// Rounded once for an `f32`, and at most twice for an `f64`.
    fn to_float(&self, dtype: DType) -> Expr {
        let word = Expr::constant(dtype, 2_f64.powi(32));
        if dtype != F32 {
            return self.high.cast(dtype).binary(Mul, &word).binary(Add, &self.low.cast(dtype));
        }
        // If the high part alone has digits to spare, all that matters of the low part is whether it is zero.
        let long = self.high.binary(Or, &self.low.cast(Bool).cast(I64)).cast(dtype).binary(Mul, &word);
        let short = joined(&self.low, &self.high).cast(I64).cast(dtype);
        self.high.cast(I32).cast(I64).binary(Eq, &self.high).select(&short, &long)
    }
}

/// The parts of an `f32` or an `f64`.
pub(super) struct Float {
    dtype: DType,
    negative: Expr,
    /// Its bits without the sign.
    magnitude: Expr,
    /// Its exponent field, as a `u32`, but 1 for a subnormal or zero.
    exponent: Expr,
    fraction_bits: u64,
    /// The exponent field of an infinity.
    infinite: u64,
}

impl Float {
    pub(super) fn new(values: &Expr) -> Self {
        let (dtype, bits) = (values.dtype, values.bitcast(values.dtype.sort_key()));
        let (fraction_bits, infinite) = if dtype == F32 { (23, 255) } else { (52, 2047) };
        let largest = dtype.sign_and_ones().0 - 1;
        let (magnitude, negative) = (bits.with(And, largest), bits.literal(largest).binary(Lt, &bits));
        let exponent = magnitude.with(Shr, fraction_bits).cast(U32).with(Maximum, 1);
        Self { dtype, negative, magnitude, exponent, fraction_bits, infinite }
    }

    pub(super) fn limbs(&self) -> u64 {
        self.dtype.bytes() as u64 / 4
    }

    /// Its exponent, or one more for NaN. The largest of these among some values is the `top` that scales them.
    pub(super) fn level(&self) -> Expr {
        let infinity = self.magnitude.literal(self.infinite << self.fraction_bits);
        self.exponent.binary(Add, &infinity.binary(Lt, &self.magnitude).cast(U32))
    }

    /// Whether `peak` will do as the top of values whose own is `level`, which is no higher.
    pub(super) fn may_share(&self, level: &Expr, peak: &Expr) -> Expr {
        peak.binary(Le, &level.with(Add, SPARE_BITS)).binary(And, &peak.with(Lt, self.infinite))
    }

    /// With its leading one, if it has that.
    fn mantissa(&self) -> Expr {
        let above = self.exponent.with(Sub, 1).cast(self.magnitude.dtype).with(Shl, self.fraction_bits);
        self.magnitude.binary(Sub, &above)
    }

    /// One of its terms, as an `i64`. If the top is not finite, the first instead counts positive infinities in its
    /// low word, and negative ones in its high word.
    pub(super) fn term(&self, top: &Expr, limb: u64) -> Expr {
        let full = self.mantissa().cast(U64).with(Shl, TERM_BITS - 1 - self.fraction_bits);
        let below = top.binary(Sub, &self.exponent);
        let down = |by: &Expr| full.binary(Shr, &by.with(Minimum, 63).cast(U64));
        let signed = |size: Expr| self.negative.select(&size.cast(I64).unary(Neg), &size.cast(I64));
        if limb > 0 {
            let up = full.binary(Shl, &below.literal(TERM_BITS).binary(Sub, &below).cast(U64));
            let up = up.with(And, (1 << TERM_BITS) - 1);
            return signed(below.with(Lt, TERM_BITS).select(&up, &down(&below.with(Sub, TERM_BITS))));
        }
        let finite = signed(down(&below));
        let mark = self.negative.select(&finite.literal(1 << 32), &finite.literal(1));
        let mark = self.exponent.with(Eq, self.infinite).select(&mark, &finite.literal(0));
        top.with(Lt, self.infinite).select(&finite, &mark)
    }

    /// The float of this type that the `totals` of each limb's terms stand for.
    pub(super) fn rounded(&self, totals: &[Total], top: &Expr) -> Expr {
        let (dtype, unsigned, fraction_bits) = (self.dtype, self.magnitude.dtype, self.fraction_bits);
        let whole = totals[1..].iter().fold(totals[0].to_float(dtype), |sum, lower| {
            sum.binary(Add, &lower.to_float(dtype).binary(Mul, &sum.like(0.5_f64.powi(TERM_BITS as i32))))
        });
        let sum = Self::new(&whole);
        let field = sum.exponent.binary(Add, top).with(Sub, self.infinite / 2 + TERM_BITS - 1).cast(I32);
        let under = field.literal(1).binary(Sub, &field).with(Maximum, 0).with(Minimum, fraction_bits + 1);
        let above = field.with(Maximum, 1).with(Minimum, self.infinite).with(Sub, 1).cast(unsigned);
        let size =
            above.with(Shl, fraction_bits).binary(Add, &sum.mantissa().binary(Shr, &under.cast(unsigned)));
        let infinity = size.literal(self.infinite << fraction_bits);
        let size = sum.magnitude.cast(Bool).select(&size.binary(Minimum, &infinity), &size.literal(0));

        let (finite, [rises, falls]) =
            (top.with(Lt, self.infinite), [&totals[0].low, &totals[0].high].map(|count| count.cast(Bool)));
        let sign =
            finite.select(&sum.negative, &falls).cast(unsigned).with(Shl, 8 * dtype.bytes() as u64 - 1);
        let is_number = top.with(Le, self.infinite).binary(And, &rises.binary(And, &falls).unary(Not));
        let nan = size.literal(dtype.encode(f64::NAN));
        let bits = finite.select(&size, &infinity).binary(Or, &sign);
        finite.binary(Or, &is_number).select(&bits, &nan).bitcast(dtype)
    }
}

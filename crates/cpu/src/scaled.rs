//! Products of floats, as a mantissa and an exponent, so that nothing overflows on the way.

const FRACTION: u32 = f64::MANTISSA_DIGITS - 1;
const BIAS: i64 = f64::MAX_EXP as i64 - 1;
const EXPONENT_MASK: u64 = f64::INFINITY.to_bits();

#[derive(Clone, Copy)]
pub(super) struct Scaled {
    /// From 1 up to 2 in size, unless it is zero, infinite or NaN.
    mantissa: f64,
    exponent: i64,
}

#[inline(always)]
fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + BIAS) as u64) << FRACTION)
}

impl Scaled {
    /// `value` times two to the `exponent`, where it is not subnormal.
    #[inline(always)]
    fn rescale(value: f64, exponent: i64) -> Self {
        let (bits, scalable) = (value.to_bits(), value.is_normal());
        Self {
            mantissa: if scalable { f64::from_bits(bits & !EXPONENT_MASK | 1_f64.to_bits()) } else { value },
            exponent: exponent + ((bits & EXPONENT_MASK) >> FRACTION) as i64 - BIAS,
        }
    }

    #[inline(always)]
    pub(super) fn new(value: f64) -> Self {
        let raised = if value.abs() < f64::MIN_POSITIVE { FRACTION.into() } else { 0 };
        Self::rescale(value * power_of_two(raised), -raised)
    }

    #[inline(always)]
    pub(super) fn times(self, other: Self) -> Self {
        Self::rescale(self.mantissa * other.mantissa, self.exponent + other.exponent)
    }

    /// In two steps, each by a power that is a normal number. Only the second can round.
    #[inline(always)]
    pub(super) fn value(self) -> f64 {
        let exponent = self.exponent.clamp(2 - 2 * BIAS, 2 * BIAS);
        self.mantissa * power_of_two(exponent >> 1) * power_of_two(exponent - (exponent >> 1))
    }
}

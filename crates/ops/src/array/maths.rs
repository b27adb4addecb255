//! Functions of floats.

use super::elementwise::{binary, unary};
use super::{Array, Operand};
use crate::Float;
use crate::graph::Function;

/// Rounding and classification, which are exact.
impl<T: Float> Array<T> {
    unary! {
        /// Rounds down.
        floor Floor -> T;
        /// Rounds up.
        ceil Ceil -> T;
        /// Rounds towards zero.
        trunc Trunc -> T;
        /// Rounds to the nearest whole number, and halves to the even one, as NumPy does.
        round Round -> T;
        /// Where the element is NaN.
        is_nan IsNan -> bool;
        /// Where the element is infinite.
        is_infinite IsInf -> bool;
        /// The square root, correctly rounded for `f32` and `f16`.
        sqrt Sqrt -> T;
    }

    binary! {
        /// Each magnitude, with the sign of `sign`.
        copysign(sign) Copysign -> T;
    }

    /// Where the element is neither NaN nor infinite.
    pub fn is_finite(&self) -> Array<bool> {
        Array::new(self.expr.is_finite())
    }

    /// One over each element.
    pub fn recip(&self) -> Self {
        Self::new(self.expr.like(1.0).binary(Function::Div, &self.expr))
    }
}

/// Transcendental functions: within 4 units in the last place on every device, and right at zero,
/// infinity and NaN. GPUs have none for `f64`, so there the engine returns an error.
impl<T: Float> Array<T> {
    unary! {
        /// e to the power of each element.
        exp Exp -> T;
        /// 2 to the power of each element.
        exp2 Exp2 -> T;
        /// `exp(x) - 1`, accurate near zero.
        expm1 Expm1 -> T;
        /// The natural logarithm.
        log Log -> T;
        /// The logarithm to base 2.
        log2 Log2 -> T;
        /// The logarithm to base 10.
        log10 Log10 -> T;
        /// `log(1 + x)`, accurate near zero.
        log1p Log1p -> T;
        /// The logistic function, `1 / (1 + exp(-x))`.
        sigmoid Sigmoid -> T;
        /// The error function.
        erf Erf -> T;
        /// The sine, of radians however many.
        sin Sin -> T;
        /// The cosine, of radians however many.
        cos Cos -> T;
        /// The tangent, of radians however many.
        tan Tan -> T;
        /// The inverse sine, from -π/2 to π/2.
        asin Asin -> T;
        /// The inverse cosine, from 0 to π.
        acos Acos -> T;
        /// The inverse tangent, from -π/2 to π/2.
        atan Atan -> T;
        /// The hyperbolic sine.
        sinh Sinh -> T;
        /// The hyperbolic cosine.
        cosh Cosh -> T;
        /// The hyperbolic tangent.
        tanh Tanh -> T;
        /// The inverse hyperbolic sine.
        asinh Asinh -> T;
        /// The inverse hyperbolic cosine.
        acosh Acosh -> T;
        /// The inverse hyperbolic tangent.
        atanh Atanh -> T;
    }

    binary! {
        /// The angle of the point (`x`, this), from -π to π.
        atan2(x) Atan2 -> T;
        /// `sqrt(self² + other²)`, without overflow on the way.
        hypot(other) Hypot -> T;
    }
}

//! Functions of floats.

use super::elementwise::{binary, unary};
use super::{Array, Operand};
use crate::{Float, Inexact};
use wavefold_ir::Function;

/// Rounding and classification, which are exact.
impl<T: Float> Array<T> {
    unary! {
        /// Rounds down.
        #[doc = example!(x = [-1.5_f32, 2.5]; x.floor() => [-2.0, 2.0])]
        floor Floor -> T;
        /// Rounds up.
        #[doc = example!(x = [-1.5_f32, 2.5]; x.ceil() => [-1.0, 3.0])]
        ceil Ceil -> T;
        /// Rounds towards zero.
        #[doc = example!(x = [-1.5_f32, 2.5]; x.trunc() => [-1.0, 2.0])]
        trunc Trunc -> T;
        /// Rounds to the nearest whole number, and halves to the even one, as NumPy does.
        #[doc = example!(x = [1.5_f32, 2.5, 2.6]; x.round() => [2.0, 2.0, 3.0])]
        round Round -> T;
        /// Where the element is NaN.
        #[doc = example!(x = [1.0, f32::NAN]; x.is_nan() => [false, true])]
        is_nan IsNan -> bool;
        /// Where the element is infinite.
        #[doc = example!(x = [f32::NAN, f32::INFINITY]; x.is_infinite() => [false, true])]
        is_infinite IsInfinite -> bool;
        /// The square root, correctly rounded for `f32` and `f16`.
        #[doc = example!(x = [4.0_f32, 9.0]; x.sqrt() => [2.0, 3.0])]
        sqrt Sqrt -> T;
    }

    binary! {
        /// Each magnitude, with the sign of `sign`.
        #[doc = example!(x = [1.0_f32, -2.0]; x.copysign(-0.0) => [-1.0, -2.0])]
        copysign(sign) Copysign -> T;
    }

    /// Where the element is neither NaN nor infinite.
    #[doc = example!(x = [1.0, f32::NAN]; x.is_finite() => [true, false])]
    pub fn is_finite(&self) -> Array<bool> {
        Array::new(self.expr.is_finite())
    }

    /// One over each element.
    #[doc = example!(x = [2.0_f32, -4.0]; x.recip() => [0.5, -0.25])]
    pub fn recip(&self) -> Self {
        Self::new(self.expr.like(1.0).binary(Function::Div, &self.expr))
    }
}

impl<T: Inexact> Array<T> {
    /// e to the power of each element, as accurately as the functions below.
    #[doc = example!(x = [0.5_f32, 1.0]; x.exp() => ~[1.649, 2.718])]
    pub fn exp(&self) -> Self {
        Self::new(if T::PARTS == 2 { self.expr.complex_exp() } else { self.expr.unary(Function::Exp) })
    }
}

/// Transcendental functions: within 4 units in the last place on every device, and right at zero,
/// infinity and NaN.
impl<T: Float> Array<T> {
    unary! {
        /// 2 to the power of each element.
        #[doc = example!(x = [0.5_f32, 1.0]; x.exp2() => ~[1.414, 2.0])]
        exp2 Exp2 -> T;
        /// `exp(x) - 1`, accurate near zero.
        #[doc = example!(x = [0.5_f32, 1.0]; x.expm1() => ~[0.649, 1.718])]
        expm1 Expm1 -> T;
        /// The natural logarithm.
        #[doc = example!(x = [0.5_f32, 1.0]; x.log() => ~[-0.693, 0.0])]
        log Log -> T;
        /// The logarithm to base 2.
        #[doc = example!(x = [0.5_f32, 1.0]; x.log2() => ~[-1.0, 0.0])]
        log2 Log2 -> T;
        /// The logarithm to base 10.
        #[doc = example!(x = [0.5_f32, 1.0]; x.log10() => ~[-0.301, 0.0])]
        log10 Log10 -> T;
        /// `log(1 + x)`, accurate near zero.
        #[doc = example!(x = [0.5_f32, 1.0]; x.log1p() => ~[0.405, 0.693])]
        log1p Log1p -> T;
        /// The logistic function, `1 / (1 + exp(-x))`.
        #[doc = example!(x = [0.5_f32, 1.0]; x.sigmoid() => ~[0.622, 0.731])]
        sigmoid Sigmoid -> T;
        /// The error function.
        #[doc = example!(x = [0.5_f32, 1.0]; x.erf() => ~[0.52, 0.843])]
        erf Erf -> T;
        /// The sine, of radians however many.
        #[doc = example!(x = [0.5_f32, 1.0]; x.sin() => ~[0.479, 0.841])]
        sin Sin -> T;
        /// The cosine, of radians however many.
        #[doc = example!(x = [0.5_f32, 1.0]; x.cos() => ~[0.878, 0.54])]
        cos Cos -> T;
        /// The tangent, of radians however many.
        #[doc = example!(x = [0.5_f32, 1.0]; x.tan() => ~[0.546, 1.557])]
        tan Tan -> T;
        /// The inverse sine, from -π/2 to π/2.
        #[doc = example!(x = [0.5_f32, 1.0]; x.asin() => ~[0.524, 1.571])]
        asin Asin -> T;
        /// The inverse cosine, from 0 to π.
        #[doc = example!(x = [0.5_f32, 1.0]; x.acos() => ~[1.047, 0.0])]
        acos Acos -> T;
        /// The inverse tangent, from -π/2 to π/2.
        #[doc = example!(x = [0.5_f32, 1.0]; x.atan() => ~[0.464, 0.785])]
        atan Atan -> T;
        /// The hyperbolic sine.
        #[doc = example!(x = [0.5_f32, 1.0]; x.sinh() => ~[0.521, 1.175])]
        sinh Sinh -> T;
        /// The hyperbolic cosine.
        #[doc = example!(x = [0.5_f32, 1.0]; x.cosh() => ~[1.128, 1.543])]
        cosh Cosh -> T;
        /// The hyperbolic tangent.
        #[doc = example!(x = [0.5_f32, 1.0]; x.tanh() => ~[0.462, 0.762])]
        tanh Tanh -> T;
        /// The inverse hyperbolic sine.
        #[doc = example!(x = [0.5_f32, 1.0]; x.asinh() => ~[0.481, 0.881])]
        asinh Asinh -> T;
        /// The inverse hyperbolic cosine.
        #[doc = example!(x = [1.0_f32, 2.0]; x.acosh() => ~[0.0, 1.317])]
        acosh Acosh -> T;
        /// The inverse hyperbolic tangent.
        #[doc = example!(x = [0.0_f32, 0.5]; x.atanh() => ~[0.0, 0.549])]
        atanh Atanh -> T;
    }

    binary! {
        /// The angle of the point (`x`, this), from -π to π.
        #[doc = example!(y = [1.0_f32, 1.0], x = [1.0, -1.0]; y.atan2(&x) => ~[0.785, 2.356])]
        atan2(x) Atan2 -> T;
        /// `sqrt(self² + other²)`, without overflow on the way.
        #[doc = example!(x = [3.0_f32, 0.0]; x.hypot(4.0) => ~[5.0, 4.0])]
        hypot(other) Hypot -> T;
    }
}

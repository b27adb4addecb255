//! Making complex arrays, and taking them apart.

use num_complex::Complex;
use wavefold_ir::Function;

use super::{Array, Operand};
use crate::Precision;
use crate::expr::Expr;

impl<P: Precision> Array<P> {
    /// These as the real parts of complex numbers.
    #[doc = example!(x = [2.0_f32]; x.to_complex() => [Complex::new(2.0, 0.0)])]
    #[track_caller]
    pub fn to_complex(&self) -> Array<Complex<P>> {
        Array::new(Expr::from_parts([self.expr.clone(), self.expr.like(0.0)]))
    }
}

/// A complex array has up to 7 dimensions. It has the arithmetic, sums, means, views, joins, gathers, filters and matrix
/// products of any other. Real factors go through [`scale`](Self::scale), and other real operands through
/// [`to_complex`](Array::to_complex).
///
/// ```
/// # use wavefold::{Array, Complex, Engine};
/// let z = Array::from_vec(vec![Complex::new(3.0_f32, 4.0), Complex::I]);
/// assert_eq!(Engine::gpu()?.read(&(&z * z.conj()).re())?, [25.0, 1.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
///
/// Complex numbers have no order:
///
/// ```compile_fail,E0599
/// wavefold::Array::<wavefold::Complex<f32>>::zeros([2]).sort();
/// ```
impl<P: Precision> Array<Complex<P>> {
    /// From real and imaginary parts, which broadcast.
    #[doc = example!(x = [1.0_f32]; Array::from_parts(&x, 2.0) => [Complex::new(1.0, 2.0)])]
    #[track_caller]
    pub fn from_parts(re: impl Operand<P>, im: impl Operand<P>) -> Self {
        Self::new(Expr::from_parts([re.into_expr(), im.into_expr()]))
    }

    /// From absolute values and angles in radians, which broadcast.
    #[doc = example!(angle = [1.0_f32]; Array::from_polar(2.0, &angle).im() => ~[1.683])]
    #[track_caller]
    pub fn from_polar(modulus: impl Operand<P>, angle: impl Operand<P>) -> Self {
        Self::new(Expr::from_polar(&modulus.into_expr(), &angle.into_expr()))
    }

    /// From a real array whose last axis holds each number's two parts, without copying.
    #[doc = example!(x = [1.0_f32, 2.0]; Array::from_pairs(&x) => [Complex::new(1.0, 2.0)])]
    #[track_caller]
    pub fn from_pairs(pairs: &Array<P>) -> Self {
        Self::new(pairs.expr.in_pairs())
    }

    /// Undoes [`from_pairs`](Self::from_pairs). Such an array stands for a `vec2` in WGSL, or two channels of a texture.
    #[doc = example!(z = [Complex::new(1.0_f32, 2.0)]; z.to_pairs() => [1.0, 2.0])]
    pub fn to_pairs(&self) -> Array<P> {
        Array::new(self.expr.clone())
    }

    /// The real parts.
    #[doc = example!(z = [Complex::new(1.0_f32, 2.0)]; z.re() => [1.0])]
    pub fn re(&self) -> Array<P> {
        Array::new(self.expr.part(0))
    }

    /// The imaginary parts.
    #[doc = example!(z = [Complex::new(1.0_f32, 2.0)]; z.im() => [2.0])]
    pub fn im(&self) -> Array<P> {
        Array::new(self.expr.part(1))
    }

    /// With the imaginary parts negated.
    #[doc = example!(z = [Complex::new(1.0_f32, 2.0)]; z.conj() => [Complex::new(1.0, -2.0)])]
    pub fn conj(&self) -> Self {
        Self::new(self.expr.conjugate())
    }

    /// Times real numbers, which broadcast.
    #[doc = example!(z = [Complex::new(1.0_f32, 2.0)]; z.scale(3.0) => [Complex::new(3.0, 6.0)])]
    #[track_caller]
    pub fn scale(&self, by: impl Operand<P>) -> Self {
        let by = by.into_expr();
        self.each_part(|part| part.binary(Function::Mul, &by))
    }

    /// The angle, from -π to π: NumPy's `angle`.
    #[doc = example!(z = [Complex::new(-1.0_f32, 1.0)]; z.arg() => ~[2.356])]
    pub fn arg(&self) -> Array<P> {
        Array::new(self.expr.argument())
    }

    /// The square of [`abs`](Self::abs), which takes no root.
    #[doc = example!(z = [Complex::new(3.0_f32, 4.0)]; z.norm_sqr() => [25.0])]
    pub fn norm_sqr(&self) -> Array<P> {
        self.re().square() + self.im().square()
    }
}

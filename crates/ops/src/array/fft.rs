//! Fourier transforms.

use num_complex::Complex;
use wavefold_ir::Form;

use super::Array;
use crate::{Axes, Precision};

/// Fourier transforms take any length from 1, along any [`Axes`], and fuse with the work before and after them. As in
/// NumPy, the inverse is the one that divides by the number of points.
impl<P: Precision> Array<Complex<P>> {
    /// The discrete Fourier transform along each of `axes`: NumPy's `fft`, `fft2` and `fftn`.
    #[doc = example!(x = [1.0_f32, 2.0, 3.0, 4.0]; x.to_complex().fft(0).im() => [0.0, 2.0, 0.0, -2.0])]
    #[track_caller]
    pub fn fft(&self, axes: impl Into<Axes>) -> Self {
        Self::new(self.expr.fourier(Form::Forward, &axes.into(), None))
    }

    /// Undoes [`fft`](Self::fft).
    #[doc = example!(x = [4.0_f32, 2.0]; x.to_complex().ifft(0).re() => [3.0, 1.0])]
    #[track_caller]
    pub fn ifft(&self, axes: impl Into<Axes>) -> Self {
        Self::new(self.expr.fourier(Form::Inverse, &axes.into(), None))
    }

    /// Undoes [`rfft`](Array::rfft). `length` is that of the result along the last of `axes`, where the spectrum is cut
    /// short or filled out with zeros to suit it. Imaginary parts that no real signal has are ignored.
    #[doc = example!(x = [1.0_f32, 5.0, 2.0]; x.rfft(0).irfft(0, 3) => ~[1.0, 5.0, 2.0])]
    #[track_caller]
    pub fn irfft(&self, axes: impl Into<Axes>, length: usize) -> Array<P> {
        Array::new(self.expr.fourier(Form::ToReal, &axes.into(), Some(length)))
    }
}

impl<P: Precision> Array<P> {
    /// As [`fft`](Array::fft), of real values. Along the last of `axes` it keeps the first `n / 2 + 1` terms, since the
    /// others are their conjugates.
    #[doc = example!(x = [1.0_f32, 2.0, 3.0, 4.0]; x.rfft(0).re() => [10.0, -2.0, -2.0])]
    #[track_caller]
    pub fn rfft(&self, axes: impl Into<Axes>) -> Array<Complex<P>> {
        Array::new(self.expr.fourier(Form::FromReal, &axes.into(), None))
    }
}

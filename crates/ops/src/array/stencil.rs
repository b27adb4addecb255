//! Filters, with the results of `scipy.ndimage`.

use super::edge::beyond;
use super::{Array, Edge};
use crate::{Element, Number};

impl<T: Number> Array<T> {
    /// At each element, the sum of its neighbours times `taps`, whose element at half their length lies on it.
    ///
    /// The taps have as many axes as the array, and may be computed on the device. A tap of zero is left out, so a
    /// NaN under it does not spread. Sums are in the array's type, as in [`matmul`](Self::matmul). From 2,048 float
    /// taps they may go by Fourier transforms, which are as accurate, but round even a sum of whole numbers.
    #[doc = example!(x = [0, 0, 1, 0, 0], taps = [1, 2]; x.correlate(&taps, Edge::Clamp) => [0, 0, 2, 1, 0])]
    #[track_caller]
    pub fn correlate(&self, taps: &Self, edge: impl Into<Edge<T>>) -> Self {
        Self::new(self.expr.correlate(&taps.expr, false, &beyond(edge)))
    }

    /// As [`correlate`](Self::correlate), with the taps reversed along every axis.
    #[doc = example!(x = [0, 0, 1, 0, 0], taps = [1, 2]; x.convolve(&taps, Edge::Clamp) => [0, 1, 2, 0, 0])]
    #[track_caller]
    pub fn convolve(&self, taps: &Self, edge: impl Into<Edge<T>>) -> Self {
        Self::new(self.expr.correlate(&taps.expr, true, &beyond(edge)))
    }
}

/// Each takes a size for every axis; 1 leaves an axis alone. A window's element at half its size lies on the result.
/// A NaN spreads to every result whose window holds it.
impl<T: Element> Array<T> {
    /// A Gaussian blur with these standard deviations, cut off at four of them. A sigma of 0 leaves an axis alone.
    ///
    /// All sigmas from 1 up share about a dozen kernels, so one may change each frame.
    #[doc = example!(x = [0_u8, 100, 0]; x.gaussian_filter([0.5], Edge::Reflect) => ~[10.671, 78.657, 10.671])]
    #[track_caller]
    pub fn gaussian_filter<S: Copy + Into<f64>>(
        &self,
        sigmas: impl AsRef<[S]>,
        edge: impl Into<Edge<T>>,
    ) -> Array<T::Real> {
        let sigmas = Vec::from_iter(sigmas.as_ref().iter().map(|&sigma| sigma.into()));
        Array::new(self.expr.gaussian_filter(&sigmas, &beyond(edge)))
    }

    /// The mean of each window.
    #[doc = example!(x = [3_u8, 6, 0]; x.uniform_filter([3], Edge::Clamp) => [4.0, 3.0, 2.0])]
    #[track_caller]
    pub fn uniform_filter(&self, sizes: impl AsRef<[usize]>, edge: impl Into<Edge<T>>) -> Array<T::Real> {
        Array::new(self.expr.uniform_filter(sizes.as_ref(), &beyond(edge)))
    }

    /// The smallest element of each window: an erosion.
    #[doc = example!(x = [3, 6, 9, 1]; x.minimum_filter([3], Edge::Clamp) => [3, 3, 1, 1])]
    #[track_caller]
    pub fn minimum_filter(&self, sizes: impl AsRef<[usize]>, edge: impl Into<Edge<T>>) -> Self {
        Self::new(self.expr.extreme_filter(sizes.as_ref(), true, &beyond(edge)))
    }

    /// The largest element of each window: a dilation.
    #[doc = example!(x = [3, 6, 9, 1]; x.maximum_filter([3], Edge::Clamp) => [6, 9, 9, 9])]
    #[track_caller]
    pub fn maximum_filter(&self, sizes: impl AsRef<[usize]>, edge: impl Into<Edge<T>>) -> Self {
        Self::new(self.expr.extreme_filter(sizes.as_ref(), false, &beyond(edge)))
    }

    /// The middle element of each window's order, or the later of the middle two. A window of over 12 elements takes
    /// a pass for each bit of the type.
    #[doc = example!(x = [3, 99, 4, 5]; x.median_filter([3], Edge::Clamp) => [3, 4, 5, 5])]
    #[track_caller]
    pub fn median_filter(&self, sizes: impl AsRef<[usize]>, edge: impl Into<Edge<T>>) -> Self {
        Self::new(self.expr.median_filter(sizes.as_ref(), &beyond(edge)))
    }
}

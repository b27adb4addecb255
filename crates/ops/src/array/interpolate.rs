//! An array's values between its elements.

use std::borrow::Borrow;

use super::edge::beyond;
use super::shape::exprs;
use super::{Array, Edge};
use crate::Element;

impl<T: Element> Array<T> {
    /// The linear blend of the elements around fractional indices: SciPy's `map_coordinates`, of order 1.
    ///
    /// `at` has the indices along each of the first one to three axes, and they broadcast together. The result has
    /// their shape, and then the other axes, such as channels. An element with no weight is left out, so a NaN there
    /// does not spread. An index that is NaN gives NaN, and so does one beyond 2^31 if the edge repeats.
    #[doc = example!(x = [10_u8, 20, 40], at = [0.5_f32, 1.25, 9.0]; x.sample([&at], Edge::Clamp) => [15.0, 25.0, 40.0])]
    #[track_caller]
    pub fn sample(
        &self,
        at: impl IntoIterator<Item: Borrow<Array<T::Real>>>,
        edge: impl Into<Edge<T>>,
    ) -> Array<T::Real> {
        Array::new(self.expr.sample(&exprs::<T::Real>(at), true, &beyond(edge)))
    }

    /// As [`sample`](Self::sample), for the nearest element, or the later of two. Where that gives NaN for an index,
    /// an integer is 0.
    #[doc = example!(x = [10, 20, 40], at = [0.5_f32, 1.25, 3.0]; x.sample_nearest([&at], Edge::Wrap) => [20, 20, 10])]
    #[track_caller]
    pub fn sample_nearest(
        &self,
        at: impl IntoIterator<Item: Borrow<Array<T::Real>>>,
        edge: impl Into<Edge<T>>,
    ) -> Self {
        Self::new(self.expr.sample(&exprs::<T::Real>(at), false, &beyond(edge)))
    }

    /// Stretched to `shape`, linearly, with each element taken as a cell whose outer edges stay where they are. An
    /// axis that shrinks is averaged, so that it does not alias. This is Pillow's bilinear `resize`, and PyTorch's
    /// `interpolate` with `antialias`.
    #[doc = example!(x = [0_u8, 8]; x.resample([4]) => [0.0, 2.0, 6.0, 8.0])]
    #[track_caller]
    pub fn resample(&self, shape: impl AsRef<[usize]>) -> Array<T::Real> {
        Array::new(self.expr.resample(shape.as_ref()))
    }
}

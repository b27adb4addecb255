//! Histograms.

use std::fmt;
use std::marker::PhantomData;

use super::{Array, Operand};
use crate::expr::Binning;
use crate::{Element, Integer, Number};

/// The bins of a histogram. Each includes its lower edge, and the last its upper edge too.
///
/// ```
/// # use wavefold::{Array, Bins, Engine};
/// let x = Array::from_vec(vec![1.0_f32, 1.5, 2.5, 4.0]);
/// // The range stays on the device.
/// let counts = x.histogram(&Bins::even(3, x.min(), x.max()));
/// assert_eq!(Engine::gpu()?.read(&counts)?, [2, 1, 1]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Bins<T>(Binning, PhantomData<T>);

impl<T: Number> Bins<T> {
    /// `count` bins of equal width from `low` to `high`, which are numbers or scalar arrays.
    ///
    /// No bins is a mistake, and so are numbers that are reversed or not finite, unless they are on
    /// the device and there is nothing to count. A range of one value counts it in the middle bin, as NumPy does.
    #[track_caller]
    pub fn even(count: usize, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        Self::new(Binning::even(count, &low.into_expr(), &high.into_expr()))
    }

    /// The bins between consecutive `edges`, which must not decrease.
    #[track_caller]
    pub fn between(edges: &Array<T>) -> Self {
        Self::new(Binning::between(&edges.expr))
    }

    #[track_caller]
    fn new(mut binning: Binning) -> Self {
        binning.edges = binning.edges.located();
        Self(binning, PhantomData)
    }

    /// The edges, one more than the bins. Those of even bins of integers are rounded up.
    #[track_caller]
    pub fn edges(&self) -> Array<T> {
        Array::new(self.0.vouch_for(self.0.edges.cast(T::DTYPE), None))
    }
}

impl<T: Number> fmt::Debug for Bins<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Bins").field(&self.edges()).finish()
    }
}

impl<T: Number> Array<T> {
    /// How many elements lie in each of the [`Bins`]. Those outside, and NaN, are not counted.
    #[doc = example!(x = [0, 1, 5, 10]; x.histogram(&Bins::even(2, 0, 10)) => [2, 2])]
    #[track_caller]
    pub fn histogram(&self, bins: &Bins<T>) -> Array<u32> {
        Array::new(self.expr.histogram(&bins.0, None))
    }

    /// The sum of the `weights`, which have the same shape, in each bin. It is found as by [`scatter_add`](Self::scatter_add).
    #[doc = example!(x = [0, 1, 9], weights = [0.5_f32, 2.0, 4.0]; x.histogram_weighted(&Bins::even(2, 0, 10), &weights) => [2.5, 4.0])]
    #[track_caller]
    pub fn histogram_weighted<W: Element>(&self, bins: &Bins<T>, weights: &Array<W>) -> Array<W::Sum> {
        Array::new(self.expr.histogram(&bins.0, Some(&weights.expr)))
    }

    /// How many points lie in each cell of a grid. This array's bins are the rows, and `other`'s the columns.
    #[doc = example!(x = [0, 0, 9]; x.histogram2d(&Bins::even(2, 0, 9), &x.flip(0), &Bins::even(2, 0, 9)) => [1, 1, 1, 0])]
    #[track_caller]
    pub fn histogram2d<U: Number>(
        &self,
        bins: &Bins<T>,
        other: &Array<U>,
        other_bins: &Bins<U>,
    ) -> Array<u32> {
        Array::new(self.expr.histogram2d(&bins.0, &other.expr, &other_bins.0, None))
    }

    /// As [`histogram2d`](Self::histogram2d), with the sum of the `weights` in each cell.
    #[doc = example!(x = [0, 9], weights = [2.0_f32, 3.0]; x.histogram2d_weighted(&Bins::even(1, 0, 9), &x, &Bins::even(2, 0, 9), &weights) => [2.0, 3.0])]
    #[track_caller]
    pub fn histogram2d_weighted<U: Number, W: Element>(
        &self,
        bins: &Bins<T>,
        other: &Array<U>,
        other_bins: &Bins<U>,
        weights: &Array<W>,
    ) -> Array<W::Sum> {
        Array::new(self.expr.histogram2d(&bins.0, &other.expr, &other_bins.0, Some(&weights.expr)))
    }
}

impl<T: Integer> Array<T> {
    /// How often each of `0..bins` occurs. Other values are not counted.
    #[doc = example!(x = [0, 2, 2, 9]; x.bincount(3) => [1, 0, 2])]
    #[track_caller]
    pub fn bincount(&self, bins: usize) -> Array<u32> {
        Array::new(self.expr.bincount(bins))
    }

    /// For each of `0..bins`, the sum of the `weights` where it occurs. They have the same shape.
    #[doc = example!(x = [0, 2, 2], weights = [0.5_f32, 2.0, 4.0]; x.bincount_weighted(3, &weights) => [0.5, 0.0, 6.0])]
    #[track_caller]
    pub fn bincount_weighted<W: Element>(&self, bins: usize, weights: &Array<W>) -> Array<W::Sum> {
        Array::new(self.expr.bin_totals(bins, Some(&weights.expr)))
    }
}

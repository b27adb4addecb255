//! Operations whose results have a length that only the device knows.

use super::{Array, Param};
use crate::Element;
use crate::expr::Expr;

mod sealed {
    pub trait Shorten {
        fn shorten(self, array: &crate::expr::Expr) -> crate::expr::Expr;
    }
}

/// How many elements [`Array::head`] keeps: a `usize`, a `Param<u32>`, a scalar `Array<u32>`, or a reference
/// to one of those two.
pub trait Count: sealed::Shorten {}

impl<C: sealed::Shorten> Count for C {}

impl sealed::Shorten for usize {
    fn shorten(self, array: &Expr) -> Expr {
        array.first(self)
    }
}

impl sealed::Shorten for &Array<u32> {
    fn shorten(self, array: &Expr) -> Expr {
        array.head(&self.expr)
    }
}

impl sealed::Shorten for Array<u32> {
    fn shorten(self, array: &Expr) -> Expr {
        (&self).shorten(array)
    }
}

impl sealed::Shorten for &Param<u32> {
    fn shorten(self, array: &Expr) -> Expr {
        array.head(&self.expr)
    }
}

impl sealed::Shorten for Param<u32> {
    fn shorten(self, array: &Expr) -> Expr {
        (&self).shorten(array)
    }
}

/// These give one-dimensional arrays whose length stays on the device. Every one-dimensional operation
/// takes such an array and works only on the elements that it has, so a chain needs no readback.
///
/// Two such arrays combine element by element only if the same mask or count gave both their lengths.
impl<T: Element> Array<T> {
    /// The elements where `mask`, which has the same shape, is true, in order.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let x = Array::from_vec(vec![0.9_f32, 0.2, 0.6]);
    /// assert_eq!(Engine::gpu()?.read(&x.filter(&x.gt(0.5)).sort())?, [0.6, 0.9]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn filter(&self, mask: &Array<bool>) -> Self {
        Self::new(self.expr.filter(&mask.expr))
    }

    /// All the elements: those where `mask` is true and then the others, each in order.
    #[doc = example!(x = [1, 8, 2, 9]; x.partition(&x.gt(5)) => [8, 9, 1, 2])]
    #[track_caller]
    pub fn partition(&self, mask: &Array<bool>) -> Self {
        Self::new(self.expr.partition(&mask.expr))
    }

    /// The flat indices of the elements that are not zero or `false`: NumPy's `flatnonzero`.
    #[doc = example!(x = [0, 8, 0, 9]; x.nonzero() => [1, 3])]
    pub fn nonzero(&self) -> Array<u32> {
        Array::new(self.expr.nonzero())
    }

    /// The first element of each run of equal ones, and each run's length. NaNs count as equal.
    #[doc = example!(x = [7, 7, 2, 7]; x.run_lengths() => ([7, 2, 7], [2, 1, 1]))]
    pub fn run_lengths(&self) -> (Self, Array<u32>) {
        let (values, lengths) = self.expr.run_lengths();
        (Self::new(values), Array::new(lengths))
    }

    /// The distinct elements, sorted. All NaNs count as one.
    #[doc = example!(x = [7, 7, 2, 7]; x.unique() => [2, 7])]
    pub fn unique(&self) -> Self {
        self.unique_counts().0
    }

    /// The distinct elements, sorted, and how often each occurs.
    #[doc = example!(x = [7, 7, 2, 7]; x.unique_counts() => ([2, 7], [1, 3]))]
    pub fn unique_counts(&self) -> (Self, Array<u32>) {
        let (values, counts) = self.expr.unique();
        (Self::new(values), Array::new(counts))
    }

    /// The first `count` elements in row-major order, or all if there are fewer.
    #[doc = example!(x = [5, 6, 7]; x.head(x.gt(5).count_true()) => [5, 6])]
    #[track_caller]
    pub fn head(&self, count: impl Count) -> Self {
        Self::new(count.shorten(&self.expr))
    }

    /// Exactly `count` elements, cut short or followed by zeros, so that the shape is known again.
    #[doc = example!(x = [5, 6, 7]; x.filter(&x.gt(5)).resize(3) => [6, 7, 0])]
    #[track_caller]
    pub fn resize(&self, count: usize) -> Self {
        Self::new(self.expr.resize(count))
    }

    /// The number of elements, as a scalar on the device.
    #[doc = example!(x = [5, 6, 7]; x.filter(&x.gt(5)).length() => [2])]
    pub fn length(&self) -> Array<u32> {
        Array::new(self.expr.size())
    }

    /// Whether its [`shape`](Self::shape) is exact, rather than a bound on a length that is on the device.
    pub fn has_fixed_length(&self) -> bool {
        self.expr.varying(0).is_none()
    }
}

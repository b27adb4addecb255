//! Operations whose results have a length that only the device knows.

use super::{Array, Param, part_of};
use crate::{Element, Item};

pub(super) mod sealed {
    use crate::expr::Expr;

    pub enum Number {
        Fixed(usize),
        Scalar(Expr),
    }

    pub trait Counts: Sized {
        fn number(self) -> Number;
    }

    impl Number {
        pub(in crate::array) fn shorten(&self, array: &Expr) -> Expr {
            match self {
                Self::Fixed(count) => array.first(*count),
                Self::Scalar(count) => array.head(count),
            }
        }
    }
}

use sealed::{Counts, Number};

/// How many rows or threads there are: a `usize`, a `Param<u32>`, a scalar `Array<u32>`, or a reference to one of
/// those two.
pub trait Count: Counts {}

impl<C: Counts> Count for C {}

impl Counts for usize {
    fn number(self) -> Number {
        Number::Fixed(self)
    }
}

macro_rules! scalar_counts {
    ($($count:ty),*) => {$(
        impl Counts for $count {
            fn number(self) -> Number {
                Number::Scalar(self.expr.clone())
            }
        }
    )*};
}

scalar_counts!(Array<u32>, &Array<u32>, Param<u32>, &Param<u32>);

/// These give arrays whose first axis has its length on the device. Other operations take such an array and work
/// only on the rows that it has, so a chain needs no readback.
///
/// Two such arrays combine only if the same mask or count gave both their lengths, or [`head`](Self::head) gave one
/// the other's.
impl<T: Item> Array<T> {
    /// The elements where `mask`, which has the same shape, is true, in order. As in NumPy, a one-dimensional mask
    /// instead chooses rows.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let x = Array::from_vec(vec![0.9_f32, 0.2, 0.6]);
    /// assert_eq!(Engine::gpu()?.read(&x.filter(&x.gt(0.5)).sort())?, [0.6, 0.9]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn filter(&self, mask: &Array<bool>) -> Self {
        self.each_part(|own| own.filter(&mask.expr))
    }

    /// The slices along `axis`, which must be the first, where the one-dimensional `mask` is true.
    #[doc = example!(x = [1, 2, 3, 4], keep = [false, true]; x.reshape([2, 2]).filter_axis(0, &keep) => [3, 4])]
    #[track_caller]
    pub fn filter_axis(&self, axis: isize, mask: &Array<bool>) -> Self {
        self.each_part(|own| own.filter_axis(axis, &mask.expr))
    }

    /// All the elements, or rows as for [`filter`](Self::filter): those where `mask` is true and then the others, each in order.
    #[doc = example!(x = [1, 8, 2, 9]; x.partition(&x.gt(5)) => [8, 9, 1, 2])]
    #[track_caller]
    pub fn partition(&self, mask: &Array<bool>) -> Self {
        self.each_part(|own| own.partition(&mask.expr))
    }

    /// The first `count` rows, or all if there are fewer. `y.head(x.length())` combines with `x`.
    #[doc = example!(x = [5, 6, 7]; x.head(x.gt(5).count_true()) => [5, 6])]
    #[track_caller]
    pub fn head(&self, count: impl Count) -> Self {
        let count = count.number();
        self.each_part(|own| count.shorten(own))
    }

    /// Exactly `count` rows, cut short or followed by zeros, so that the shape is known again.
    #[doc = example!(x = [5, 6, 7]; x.filter(&x.gt(5)).resize(3) => [6, 7, 0])]
    #[track_caller]
    pub fn resize(&self, count: usize) -> Self {
        self.each_part(|own| own.resize(count))
    }

    /// The length of the first axis, as a scalar on the device. A scalar's is 1.
    #[doc = example!(x = [5, 6, 7]; x.filter(&x.gt(5)).length() => [2])]
    pub fn length(&self) -> Array<u32> {
        Array::new(part_of::<T>(&self.expr, 0).rows())
    }

    /// Whether its [`shape`](Self::shape) is exact, rather than a bound on a length that is on the device.
    pub fn has_fixed_length(&self) -> bool {
        self.expr.varying(0).is_none()
    }
}

/// These too give arrays whose length is on the device.
impl<T: Element> Array<T> {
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
}

//! Sorting, searching and order statistics.

use std::fmt;

use super::{Array, Operand};
use crate::Element;
use crate::expr::{Along, Sorting};
use wavefold_ir::Search;

/// How to sort. By default it is ascending, by whole keys, along the last axis.
///
/// Every sort is stable, descending too. The two zeros are equal, every NaN goes last, and bits are kept.
#[must_use]
#[derive(Clone, Default)]
pub struct Order(pub(super) Sorting);

impl Order {
    /// Smallest first.
    pub fn ascending() -> Self {
        Self::default()
    }

    /// Largest first.
    pub fn descending() -> Self {
        Self(Sorting { descending: true, ..Sorting::default() })
    }

    /// By only the low `bits` of integer keys, as an unsigned number. Each 8 fewer saves a pass.
    pub fn bits(self, bits: u32) -> Self {
        Self(Sorting { bits: Some(bits), ..self.0 })
    }

    /// Along another axis than the last.
    pub fn axis(self, axis: isize) -> Self {
        Self(Sorting { along: Along::Axis(axis), ..self.0 })
    }

    /// Within each segment of one-dimensional keys; `offsets` are as for [`Array::sum_segments`]. Elements
    /// before the first offset, and those from the last on, are sorted as segments too.
    pub fn segments(self, offsets: &Array<u32>) -> Self {
        Self(Sorting { along: Along::Segments(offsets.expr.clone()), ..self.0 })
    }
}

impl fmt::Debug for Order {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sorting { descending, bits, .. } = &self.0;
        formatter
            .debug_struct("Order")
            .field("descending", descending)
            .field("bits", bits)
            .finish_non_exhaustive()
    }
}

impl<T: Element> Array<T> {
    /// Sorted along the last axis, in ascending [`Order`].
    #[doc = example!(x = [3, 1, 2]; x.sort() => [1, 2, 3])]
    #[track_caller]
    pub fn sort(&self) -> Self {
        self.sort_with(Order::ascending())
    }

    /// Sorted in an [`Order`].
    #[doc = example!(x = [3, 1, 2]; x.sort_with(Order::descending()) => [3, 2, 1])]
    #[track_caller]
    pub fn sort_with(&self, order: Order) -> Self {
        Self::new(self.expr.sort(None, &order.0))
    }

    /// The indices along the last axis that would [`sort`](Self::sort) it.
    #[doc = example!(x = [3, 1, 2]; x.argsort() => [1, 2, 0])]
    #[track_caller]
    pub fn argsort(&self) -> Array<u32> {
        self.argsort_with(Order::ascending())
    }

    /// The indices that would sort it in an [`Order`]: along the axis, or flat for segments.
    #[doc = example!(x = [1, 5, 5]; x.argsort_with(Order::descending()) => [1, 2, 0])]
    #[track_caller]
    pub fn argsort_with(&self, order: Order) -> Array<u32> {
        Array::new(self.expr.argsort(&order.0))
    }

    /// This array in the order that sorts `keys`, which have the same shape, or else one for each row.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let (ids, depths) = (Array::<u32>::arange(3), Array::from_vec(vec![0.7_f32, 0.1, 0.4]));
    /// assert_eq!(Engine::gpu()?.read(&ids.sort_by_key(&depths))?, [1, 2, 0]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key<K: Element>(&self, keys: &Array<K>) -> Self {
        self.sort_by_key_with(keys, Order::ascending())
    }

    /// As [`sort_by_key`](Self::sort_by_key), in an [`Order`].
    #[doc = example!(x = [7, 8, 9], keys = [2, 3, 1]; x.sort_by_key_with(&keys, Order::descending()) => [8, 7, 9])]
    #[track_caller]
    pub fn sort_by_key_with<K: Element>(&self, keys: &Array<K>, order: Order) -> Self {
        Self::new(keys.expr.sort(Some(&self.expr), &order.0))
    }

    /// For each of `values`, how many elements of this sorted, one-dimensional array are less.
    #[doc = example!(x = [1, 3, 3, 7], values = [3, 4]; x.searchsorted(&values) => [1, 3])]
    #[track_caller]
    pub fn searchsorted(&self, values: impl Operand<T>) -> Array<u32> {
        Array::new(self.expr.search(&values.into_expr(), Search::Left))
    }

    /// For each of `values`, how many elements of this sorted, one-dimensional array are less or equal.
    #[doc = example!(x = [1, 3, 3, 7]; x.searchsorted_right(3) => [3])]
    #[track_caller]
    pub fn searchsorted_right(&self, values: impl Operand<T>) -> Array<u32> {
        Array::new(self.expr.search(&values.into_expr(), Search::Right))
    }

    /// The `k` largest along the last axis, largest first, and their indices: the start of a descending
    /// sort, so NaN comes last. A one-dimensional array is read once and not sorted.
    #[doc = example!(x = [3, 9, 1, 7]; x.top_k(2) => ([9, 7], [1, 3]))]
    #[track_caller]
    pub fn top_k(&self, k: usize) -> (Self, Array<u32>) {
        let (values, indices) = self.expr.top_k(k, true);
        (Self::new(values), Array::new(indices))
    }

    /// As [`top_k`](Self::top_k), for the smallest.
    #[doc = example!(x = [3, 9, 1, 7]; x.bottom_k(2) => ([1, 3], [2, 0]))]
    #[track_caller]
    pub fn bottom_k(&self, k: usize) -> (Self, Array<u32>) {
        let (values, indices) = self.expr.top_k(k, false);
        (Self::new(values), Array::new(indices))
    }

    /// The exact median of all elements, found without sorting. NaN if there is a NaN, or nothing.
    #[doc = example!(x = [3_i32, 9, 1, 6]; x.median() => [4.5])]
    #[track_caller]
    pub fn median(&self) -> Array<T::Real> {
        self.quantile(0.5)
    }

    /// The median along one axis.
    #[doc = example!(x = [3_i32, 9, 1, 6]; x.reshape([2, 2]).median_axis(1) => [6.0, 3.5])]
    #[track_caller]
    pub fn median_axis(&self, axis: isize) -> Array<T::Real> {
        self.quantiles_axis([0.5], axis).index_axis(0, 0)
    }

    /// The value a share `q`, from 0 to 1, of the way through the sorted elements, interpolated as by NumPy.
    #[doc = example!(x = [0_i32, 40, 20]; x.quantile(0.25) => [10.0])]
    #[track_caller]
    pub fn quantile(&self, q: f64) -> Array<T::Real> {
        self.quantiles([q]).index_axis(0, 0)
    }

    /// Several [`quantile`](Self::quantile)s, along one axis.
    #[doc = example!(x = [0_i32, 40, 20]; x.quantiles([0.25, 1.0]) => [10.0, 40.0])]
    #[track_caller]
    pub fn quantiles(&self, qs: impl AsRef<[f64]>) -> Array<T::Real> {
        Array::new(self.expr.quantiles(qs.as_ref(), None))
    }

    /// Quantiles along `axis`, which goes; the result's first axis is for `qs`.
    #[doc = example!(x = [0_i32, 4, 2, 10]; x.reshape([2, 2]).quantiles_axis([0.25], 1) => [1.0, 4.0])]
    #[track_caller]
    pub fn quantiles_axis(&self, qs: impl AsRef<[f64]>, axis: isize) -> Array<T::Real> {
        Array::new(self.expr.quantiles(qs.as_ref(), Some(axis)))
    }
}

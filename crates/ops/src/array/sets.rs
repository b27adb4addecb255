//! Membership, merging, and order by several keys.

use super::{AnyArray, Array};
use crate::Element;
use crate::expr::Expr;

impl<T: Element> Array<T> {
    /// Whether each element equals any of `others`. A NaN never does.
    #[doc = example!(x = [3, 1, 2], others = [2, 9, 3]; x.isin(&others) => [true, false, true])]
    #[track_caller]
    pub fn isin(&self, others: &Self) -> Array<bool> {
        Array::new(self.expr.isin(&others.expr))
    }

    /// The elements of two one-dimensional arrays that are sorted, in order. Where they tie, this one's come first.
    #[doc = example!(x = [1, 4, 9], y = [2, 4]; x.merge(&y) => [1, 2, 4, 4, 9])]
    #[track_caller]
    pub fn merge(&self, other: &Self) -> Self {
        Self::new(self.expr.merge(&other.expr))
    }

    /// As [`unique`](Self::unique), and in this array's shape, the index of each element among those.
    #[doc = example!(x = [7, 7, 2, 7]; x.unique_inverse() => ([2, 7], [1, 1, 0, 1]))]
    pub fn unique_inverse(&self) -> (Self, Array<u32>) {
        let values = self.unique();
        let inverse = values.searchsorted(self);
        (values, inverse)
    }
}

/// The indices that sort by several keys of one shape, stably, along the last axis. As in NumPy, the last key decides
/// first. Keys of different types go in as [`AnyArray`]s.
#[doc = example!(x = [5, 4, 3], y = [1, 0, 1]; lexsort([x, y]) => [1, 2, 0])]
#[track_caller]
pub fn lexsort(keys: impl IntoIterator<Item: Into<AnyArray>>) -> Array<u32> {
    Array::new(Expr::lexsort(&Vec::from_iter(keys.into_iter().map(|key| key.into().0))))
}

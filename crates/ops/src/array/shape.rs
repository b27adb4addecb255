//! Rearranging, joining and indexing.

use std::borrow::Borrow;
use std::ops::RangeBounds;

use super::{Array, Operand, part_of};
use crate::expr::Expr;
use crate::{DType, Element, Item};

pub(super) fn exprs<T: Item>(parts: impl IntoIterator<Item: Borrow<Array<T>>>) -> Vec<Expr> {
    parts.into_iter().map(|part| part.borrow().expr.clone()).collect()
}

/// A view or a join copies nothing: it fuses into the kernel that reads it. A negative axis counts from the last.
impl<T: Item> Array<T> {
    /// The same elements in row-major order, in another shape with as many.
    #[doc = example!(x = [1_i32, 2, 3, 4]; x.reshape([2, 2]).sum_axis(1) => [3, 7])]
    #[track_caller]
    pub fn reshape(&self, shape: impl AsRef<[usize]>) -> Self {
        self.each_part(|own| own.reshape(shape.as_ref()))
    }

    /// The same elements in row-major order, along one axis.
    #[doc = example!(x = [1, 2, 3, 4]; x.reshape([2, 2]).flatten().flip(0) => [4, 3, 2, 1])]
    pub fn flatten(&self) -> Self {
        self.each_part(Expr::flatten)
    }

    /// With a new axis of length 1, which is `axis` of the result: NumPy's `expand_dims`.
    #[doc = example!(x = [1, 2]; (x.insert_axis(1) * 10 + &x) => [11, 12, 21, 22])]
    #[track_caller]
    pub fn insert_axis(&self, axis: isize) -> Self {
        self.each_part(|own| own.insert_axis(axis))
    }

    /// Repeated along new leading axes and along axes of length 1, to fill `shape`.
    #[doc = example!(x = [1, 2]; x.broadcast_to([2, 2]) => [1, 2, 1, 2])]
    #[track_caller]
    pub fn broadcast_to(&self, shape: impl AsRef<[usize]>) -> Self {
        self.each_part(|own| own.broadcast_to(shape.as_ref()))
    }

    /// With the axes in reverse order.
    #[doc = example!(x = [1, 2, 3, 4, 5, 6]; x.reshape([2, 3]).transpose() => [1, 4, 2, 5, 3, 6])]
    #[track_caller]
    pub fn transpose(&self) -> Self {
        self.each_part(Expr::transpose)
    }

    /// With the axes reordered: axis `i` of the result is axis `order[i]` of this.
    #[doc = example!(x = [1, 2, 3, 4]; x.reshape([2, 1, 2]).permute([2, 0, 1]) => [1, 3, 2, 4])]
    #[track_caller]
    pub fn permute(&self, order: impl AsRef<[usize]>) -> Self {
        self.each_part(|own| own.permute(order.as_ref()))
    }

    /// With two axes exchanged.
    #[doc = example!(x = [1, 2, 3, 4]; x.reshape([1, 2, 2]).swap_axes(-1, -2) => [1, 3, 2, 4])]
    #[track_caller]
    pub fn swap_axes(&self, first: isize, second: isize) -> Self {
        self.each_part(|own| own.swap_axes(first, second))
    }

    /// The part of `axis` in `range`, which must lie within it.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let x = Array::<i32>::arange(8);
    /// assert_eq!(Engine::gpu()?.read(&x.slice(0, 1..6).step_by(0, -2))?, [5, 3, 1]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn slice(&self, axis: isize, range: impl RangeBounds<usize>) -> Self {
        self.each_part(|own| own.slice(axis, (range.start_bound().cloned(), range.end_bound().cloned())))
    }

    /// Every `step`th index of `axis`, from the first; or from the last, if `step` is negative.
    #[doc = example!(x = [1, 2, 3, 4, 5]; x.step_by(0, 2) => [1, 3, 5])]
    #[track_caller]
    pub fn step_by(&self, axis: isize, step: isize) -> Self {
        self.each_part(|own| own.step_by(axis, step))
    }

    /// With `axis` reversed.
    #[doc = example!(x = [1, 2, 3]; x.flip(0) => [3, 2, 1])]
    #[track_caller]
    pub fn flip(&self, axis: isize) -> Self {
        self.step_by(axis, -1)
    }

    /// The elements at `index` along `axis`, without that axis.
    #[doc = example!(x = [1, 2, 3, 4]; x.reshape([2, 2]).index_axis(1, 0) => [1, 3])]
    #[track_caller]
    pub fn index_axis(&self, axis: isize, index: usize) -> Self {
        self.each_part(|own| own.index_axis(axis, index))
    }

    #[track_caller]
    fn joined(arrays: &[Expr], axis: isize, join: fn(DType, &[Expr], isize) -> Expr) -> Self {
        let each = |part| Vec::from_iter(arrays.iter().map(|array| part_of::<T>(array, part)));
        Self::by_parts(|part| join(T::Part::DTYPE, &each(part), axis))
    }

    /// The parts end to end along `axis`. Their other axes must agree.
    #[doc = example!(x = [1, 2], y = [3]; Array::concatenate([&x, &y], 0) => [1, 2, 3])]
    #[track_caller]
    pub fn concatenate(parts: impl IntoIterator<Item: Borrow<Self>>, axis: isize) -> Self {
        Self::joined(&exprs::<T>(parts), axis, Expr::concatenate)
    }

    /// The parts, which have one shape, along a new `axis`.
    #[doc = example!(x = [1, 2], y = [3, 4]; Array::stack([&x, &y], 1) => [1, 3, 2, 4])]
    #[track_caller]
    pub fn stack(parts: impl IntoIterator<Item: Borrow<Self>>, axis: isize) -> Self {
        Self::joined(&exprs::<T>(parts), axis, Expr::stack)
    }

    /// The slices along an axis of length `N`, which undoes [`stack`](Self::stack): `let [x, y, z] = points.unstack(1)`.
    #[doc = example!(x = [1, 2, 3, 4]; x.reshape([2, 2]).unstack::<2>(1)[1] => [2, 4])]
    #[track_caller]
    pub fn unstack<const N: usize>(&self, axis: isize) -> [Self; N] {
        let caller = std::panic::Location::caller();
        std::array::from_fn(|number| self.each_part(|own| own.unstacked(axis, number, N).located_at(caller)))
    }

    /// Moved `shift` places towards the end of `axis`; what leaves one end comes in at the other.
    #[doc = example!(x = [1, 2, 3]; x.roll(0, 1) => [3, 1, 2])]
    #[track_caller]
    pub fn roll(&self, axis: isize, shift: isize) -> Self {
        self.each_part(|own| own.roll(axis, shift))
    }

    /// Each element less the one before it along `axis`, which gets one shorter. For `bool`, whether
    /// they differ.
    #[doc = example!(x = [1, 4, 9]; x.diff(0) => [3, 5])]
    #[track_caller]
    pub fn diff(&self, axis: isize) -> Self {
        self.each_part(|own| own.diff(axis))
    }

    /// The same array, which is computed once and stored, rather than computed again by whatever uses it. The
    /// engine weighs that by itself; this is for when you know better.
    #[doc = example!(x = [1, 2, 3]; (&x * &x).materialize().roll(0, 1) => [9, 1, 4])]
    #[track_caller]
    pub fn materialize(&self) -> Self {
        Self::new(self.expr.settled())
    }

    /// The elements at flat `indices`, in the indices' shape. One out of range is an error, which the call
    /// that reads the result, or anything made from it, returns.
    #[doc = example!(x = [5, 6, 7], at = [2, 0, 2]; x.gather(&at) => [7, 5, 7])]
    #[track_caller]
    pub fn gather(&self, indices: &Array<u32>) -> Self {
        self.flatten().gather_axis(0, indices)
    }

    /// As [`gather`](Self::gather), but an index out of range gives `otherwise`, which is one value.
    #[doc = example!(x = [5, 6, 7], at = [2, 0, 9]; x.gather_or(&at, -1) => [7, 5, -1])]
    #[track_caller]
    pub fn gather_or(&self, indices: &Array<u32>, otherwise: impl Operand<T>) -> Self {
        self.flatten().gather_axis_or(0, indices, otherwise)
    }

    /// The slices at `indices` along `axis`, which the indices' axes replace: NumPy's `take`. One out of
    /// range is an error.
    #[doc = example!(x = [1, 2, 3, 4], at = [1, 1]; x.reshape([2, 2]).gather_axis(0, &at) => [3, 4, 3, 4])]
    #[track_caller]
    pub fn gather_axis(&self, axis: isize, indices: &Array<u32>) -> Self {
        self.each_part(|own| own.gather_axis(axis, &indices.expr))
    }

    /// As [`gather_axis`](Self::gather_axis), but an index out of range gives a slice full of `otherwise`.
    #[doc = example!(x = [1, 2, 3, 4], at = [1, 2]; x.reshape([2, 2]).gather_axis_or(0, &at, 0) => [3, 4, 0, 0])]
    #[track_caller]
    pub fn gather_axis_or(&self, axis: isize, indices: &Array<u32>, otherwise: impl Operand<T>) -> Self {
        self.each_part_with(&otherwise.into_expr(), |own, otherwise| {
            own.gather_axis_or(axis, &indices.expr, otherwise)
        })
    }

    /// The element at each of `indices` along `axis`, as from an `argsort` along that. They have as many axes as this
    /// array, and the others broadcast. An index out of range is an error.
    #[doc = example!(x = [1, 2, 3, 4], at = [1, 0]; x.reshape([2, 2]).take_along_axis(1, &at.insert_axis(1)) => [2, 3])]
    #[track_caller]
    pub fn take_along_axis(&self, axis: isize, indices: &Array<u32>) -> Self {
        self.each_part(|own| own.take_along_axis(axis, &indices.expr))
    }

    /// This array with `values`, which broadcast to the indices' shape, at flat `indices`: NumPy's `put`.
    /// Of equal indices the last wins, and one out of range is an error.
    #[doc = example!(x = [0, 0, 0], at = [2, 0, 2], values = [5, 6, 7]; x.scatter(&at, &values) => [6, 0, 7])]
    #[track_caller]
    pub fn scatter(&self, indices: &Array<u32>, values: impl Operand<T>) -> Self {
        self.each_part_with(&values.into_expr(), |own, values| own.scatter(&indices.expr, values))
    }

    /// As [`scatter`](Self::scatter), but a value whose index is out of range is dropped.
    #[doc = example!(x = [0, 0, 0], at = [2, 9], values = [5, 6]; x.scatter_or_drop(&at, &values) => [0, 0, 5])]
    #[track_caller]
    pub fn scatter_or_drop(&self, indices: &Array<u32>, values: impl Operand<T>) -> Self {
        self.each_part_with(&values.into_expr(), |own, values| own.scatter_or_drop(&indices.expr, values))
    }
}

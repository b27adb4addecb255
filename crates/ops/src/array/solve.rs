//! Stacks of small matrices and vectors.

use super::Array;
use crate::expr::Singular;
use crate::{Float, Number};

/// These take square matrices of up to 8 x 8 along the last two axes, as NumPy's `linalg` does. One thread works out
/// each, with partial pivoting. A matrix is singular if a pivot is exactly zero.
impl<T: Float> Array<T> {
    /// The determinant of each matrix.
    #[doc = example!(m = [1.0_f32, 2.0, 4.0, 4.0]; m.reshape([2, 2]).det() => [-4.0])]
    #[track_caller]
    pub fn det(&self) -> Self {
        Self::new(self.expr.det())
    }

    /// The inverse of each matrix. A singular one is an error.
    #[doc = example!(m = [0.0_f32, 2.0, 4.0, 0.0]; m.reshape([2, 2]).inv() => [0.0, 0.25, 0.5, 0.0])]
    #[track_caller]
    pub fn inv(&self) -> Self {
        Self::new(self.expr.inv(Singular::Error))
    }

    /// As [`inv`](Self::inv), but a singular matrix gives NaN, and leaves the others alone.
    #[doc = example!(m = [0.0_f32, 2.0]; m.reshape([2, 1, 1]).inv_or_nan().is_nan() => [true, false])]
    #[track_caller]
    pub fn inv_or_nan(&self) -> Self {
        Self::new(self.expr.inv(Singular::Nan))
    }

    /// The `x` for which `self.matmul(&x)` is `sides`: one vector, or matrices whose other axes broadcast with this
    /// array's. A singular matrix is an error.
    #[doc = example!(m = [1.0_f32, 1.0, 1.0, -1.0], b = [5.0, 1.0]; m.reshape([2, 2]).solve(&b) => [3.0, 2.0])]
    #[track_caller]
    pub fn solve(&self, sides: &Self) -> Self {
        Self::new(self.expr.solve(&sides.expr, Singular::Error))
    }

    /// As [`solve`](Self::solve), but a singular matrix gives NaN, and leaves the others alone.
    #[doc = example!(m = [0.0_f32, 2.0], b = [1.0]; m.reshape([2, 1, 1]).solve_or_nan(&b).is_nan() => [true, false])]
    #[track_caller]
    pub fn solve_or_nan(&self, sides: &Self) -> Self {
        Self::new(self.expr.solve(&sides.expr, Singular::Nan))
    }
}

impl<T: Number> Array<T> {
    /// The cross products of vectors of 3, which lie along the last axis. The other axes broadcast.
    #[doc = example!(x = [1, 0, 0], y = [0, 2, 0]; x.cross(&y) => [0, 0, 2])]
    #[track_caller]
    pub fn cross(&self, other: &Self) -> Self {
        Self::new(self.expr.cross(&other.expr))
    }
}

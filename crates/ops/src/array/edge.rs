//! Views that reach beyond an array's ends, or slide over it.

use wavefold_ir::Border;

use super::{Array, part_of};
use crate::expr::{Beyond, Expr};
use crate::{Element, Item};

/// What lies beyond the ends of an axis, however far. The examples extend `a b c`.
///
/// A plain value converts to [`Value`](Self::Value).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Edge<T> {
    /// `v v | a b c | v v`: NumPy's `constant`, and SciPy's `grid-constant`.
    Value(T),
    /// `a a | a b c | c c`: NumPy's `edge`, and SciPy's `nearest`.
    Clamp,
    /// `b c | a b c | a b`: NumPy's `wrap`, and SciPy's `grid-wrap`.
    Wrap,
    /// `b a | a b c | c b`: NumPy's `symmetric`, and SciPy's `reflect`.
    Reflect,
    /// `c b | a b c | b a`: NumPy's `reflect`, and SciPy's `mirror`.
    Mirror,
}

impl<T> From<T> for Edge<T> {
    fn from(value: T) -> Self {
        Self::Value(value)
    }
}

pub(super) fn beyond<T: Element>(edge: impl Into<Edge<T>>) -> Beyond {
    beyond_part(edge.into(), 0)
}

fn beyond_part<T: Item>(edge: Edge<T>, part: usize) -> Beyond {
    Beyond::Border(match edge {
        Edge::Value(value) => return Beyond::Value(Expr::full(T::Part::DTYPE, &[], value.part_bits(part))),
        Edge::Clamp => Border::Clamp,
        Edge::Wrap => Border::Wrap,
        Edge::Reflect => Border::Reflect,
        Edge::Mirror => Border::Mirror,
    })
}

/// None of these copies anything: each fuses into the kernel that reads it.
impl<T: Item> Array<T> {
    /// Surrounded by an [`Edge`], or by a plain value. `widths` gives how much before and after, for each axis.
    #[doc = example!(x = [1, 2]; x.pad([(1, 2)], 9) => [9, 1, 2, 9, 9])]
    #[doc = example!(x = [1, 2, 3]; x.pad([(2, 1)], Edge::Mirror) => [3, 2, 1, 2, 3, 2])]
    #[track_caller]
    pub fn pad(&self, widths: impl AsRef<[(usize, usize)]>, edge: impl Into<Edge<T>>) -> Self {
        let edge = edge.into();
        Self::by_parts(|part| part_of::<T>(&self.expr, part).pad(widths.as_ref(), &beyond_part(edge, part)))
    }

    /// Moved `by` places towards the end of `axis`, as by [`roll`](Self::roll), with `edge` coming in behind.
    #[doc = example!(x = [1, 2, 3]; x.shift(0, 1, Edge::Clamp) => [1, 1, 2])]
    #[track_caller]
    pub fn shift(&self, axis: isize, by: isize, edge: impl Into<Edge<T>>) -> Self {
        let edge = edge.into();
        Self::by_parts(|part| part_of::<T>(&self.expr, part).shift(axis, by, &beyond_part(edge, part)))
    }

    /// Every window that fits, with `sizes` along the first axes: NumPy's `sliding_window_view`. Those axes get
    /// shorter, and the window's own follow all the others. So `[h, w]` gives `[h - 2, w - 2, 3, 3]` for `[3, 3]`.
    #[doc = example!(x = [1, 5, 2, 3]; x.windows([2]).max_axis(1) => [5, 5, 3])]
    #[track_caller]
    pub fn windows(&self, sizes: impl AsRef<[usize]>) -> Self {
        self.each_part(|own| own.windows(sizes.as_ref()))
    }
}

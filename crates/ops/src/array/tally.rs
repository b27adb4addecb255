//! Scatters that combine the values for one place.

use wavefold_ir::Function;

use super::{Array, Operand};
use crate::Number;
use crate::expr::Expr;

impl<T: Number> Array<T> {
    /// What `scatter` makes of its flat elements, in its own shape.
    #[track_caller]
    fn flat(&self, scatter: impl FnOnce(&Expr) -> Expr) -> Self {
        Self::new(Expr::attempt(T::DTYPE, || Ok(scatter(&self.expr.flatten()).reshape(self.expr.shape()?))))
    }
}

macro_rules! scatters {
    ($($(#[$doc:meta])* $function:ident: $flat:ident $drops:ident $axis:ident, $each:tt $kept:tt $rows:tt;)*) => {$(
        $(#[$doc])*
        ///
        /// The values broadcast to the indices' shape. An index out of range is an error.
        #[doc = example!(x = [5, 5, 5], at = [2, 0, 2], values = [1, 6, 7]; x.$flat(&at, &values) => $each)]
        #[track_caller]
        pub fn $flat(&self, indices: &Array<u32>, values: impl Operand<T>) -> Self {
            self.flat(|flat| flat.scatter_with(Function::$function, 0, &indices.expr, &values.into_expr()))
        }

        #[doc = concat!("As [`", stringify!($flat), "`](Self::", stringify!($flat), "), but a value whose index is out of range is dropped.")]
        #[doc = example!(x = [0, 9], at = [0, 1, 2]; x.$drops(&at, 4) => $kept)]
        #[track_caller]
        pub fn $drops(&self, indices: &Array<u32>, values: impl Operand<T>) -> Self {
            self.flat(|flat| flat.scatter_with_or_drop(Function::$function, 0, &indices.expr, &values.into_expr()))
        }

        #[doc = concat!("As [`", stringify!($flat), "`](Self::", stringify!($flat), "), for the slices at `indices` along `axis`.")]
        /// The values broadcast to the shape that [`gather_axis`](Self::gather_axis) would give.
        #[doc = example!(x = [5, 5], at = [0, 0], rows = [1, 6, 3, 4]; x.reshape([1, 2]).$axis(0, &at, rows.reshape([2, 2])) => $rows)]
        #[track_caller]
        pub fn $axis(&self, axis: isize, indices: &Array<u32>, values: impl Operand<T>) -> Self {
            Self::new(self.expr.scatter_with(Function::$function, axis, &indices.expr, &values.into_expr()))
        }
    )*};
}

impl<T: Number> Array<T> {
    scatters! {
        /// This array with each of `values` added at its flat index: NumPy's `add.at`.
        ///
        /// Integers wrap. Floats are added as integers, scaled by the largest for each place. So a sum has the same bits
        /// on every device and in any order, overflows only if its result does, and is more accurate than `sum`.
        Add: scatter_add scatter_add_or_drop scatter_add_axis, [11, 5, 13] [4, 13] [9, 15];
        /// This array, lowered to each of `values` at its flat index: NumPy's `minimum.at`. NaN wins.
        Minimum: scatter_min scatter_min_or_drop scatter_min_axis, [5, 5, 1] [0, 4] [1, 4];
        /// This array, raised to each of `values` at its flat index: NumPy's `maximum.at`. NaN wins.
        Maximum: scatter_max scatter_max_or_drop scatter_max_axis, [6, 5, 7] [4, 9] [5, 6];
    }
}

//! Running totals, and totals of segments and of runs.

use std::fmt;

use super::Array;
use crate::Element;
use crate::expr::{Along, Expr};
use wavefold_ir::Function;

/// How a running total runs. By default it is inclusive, and runs over all elements in row-major order.
///
/// ```
/// # use wavefold::{Array, Engine, Scan};
/// let x = Array::from_vec(vec![1_u32, 2, 3, 4]);
/// let starts = x.cumsum_with(Scan::exclusive());
/// let columns = x.reshape([2, 2]).cumsum_with(Scan::inclusive().axis(0));
/// assert_eq!(Engine::gpu()?.read((&starts, &columns))?, (vec![0, 1, 3, 6], vec![1, 2, 4, 6]));
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Scan {
    pub(super) exclusive: bool,
    pub(super) along: Along,
    wrapping: bool,
}

impl Scan {
    /// Each total includes its own element.
    pub fn inclusive() -> Self {
        Self { exclusive: false, along: Along::Flat, wrapping: false }
    }

    /// Each total is of the elements before its own, so the first is the operation's identity.
    pub fn exclusive() -> Self {
        Self { exclusive: true, along: Along::Flat, wrapping: false }
    }

    /// Runs along one axis, and keeps the array's shape.
    pub fn axis(self, axis: isize) -> Self {
        Self { along: Along::Axis(axis), ..self }
    }

    /// Runs along the first axis, and starts again at each of the `offsets`, which are as for [`Array::sum_segments`].
    pub fn segments(self, offsets: &Array<u32>) -> Self {
        Self { along: Along::Segments(offsets.expr.clone()), ..self }
    }

    /// Lets a sum or product of integers wrap round, as a hash does.
    ///
    /// Integers of up to 32 bits are totalled in 32, where NumPy would take 64. So without this, a total that
    /// does not fit is an error. Those of 64 bits always wrap, as NumPy's do.
    #[doc = example!(x = [u32::MAX, 3]; x.cumsum_with(Scan::inclusive().wrapping()) => [u32::MAX, 2])]
    pub fn wrapping(self) -> Self {
        Self { wrapping: true, ..self }
    }
}

impl Default for Scan {
    fn default() -> Self {
        Self::inclusive()
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Scan").field("exclusive", &self.exclusive).finish_non_exhaustive()
    }
}

macro_rules! totals {
    ($($what:literal $function:ident: $scan:ident $with:ident -> $running:ty, $segments:ident $by_key:ident -> $total:ty,
        $inclusive:tt $columns:tt $pairs:tt;)*) => {$(
        #[doc = concat!("The running ", $what, " of all elements in row-major order. Floats give the same bits on every run.")]
        #[doc = example!(x = [3, 1, 2, 6]; x.$scan() => $inclusive)]
        #[track_caller]
        pub fn $scan(&self) -> Array<$running> {
            self.$with(Scan::inclusive())
        }

        #[doc = concat!("The running ", $what, ", as a [`Scan`] says.")]
        #[doc = example!(x = [3, 1, 2, 6]; x.reshape([2, 2]).$with(Scan::inclusive().axis(0)) => $columns)]
        #[track_caller]
        pub fn $with(&self, how: Scan) -> Array<$running> {
            let scan = if how.wrapping { Expr::scan } else { Expr::scan_exactly };
            Array::new(scan(&self.expr, Function::$function, how.exclusive, &how.along, <$running>::DTYPE))
        }

        #[doc = concat!("The ", $what, " of each segment, or the identity of an empty one.")]
        ///
        /// Segment `i` is the rows from `offsets[i]` up to `offsets[i + 1]`. Offsets that
        /// decrease or pass the end are an error.
        #[doc = example!(x = [3_i32, 1, 2, 6], offsets = [0, 2, 4]; x.$segments(&offsets) => $pairs)]
        #[track_caller]
        pub fn $segments(&self, offsets: &Array<u32>) -> Array<$total> {
            Array::new(self.expr.reduce_segments(&offsets.expr, Function::$function, <$total>::DTYPE))
        }

        #[doc = concat!("Each run of equal `keys`, and the ", $what, " of this array over it.")]
        /// The keys have this array's shape, or else one for each row.
        /// Sort by key first to get one run for each key. The results' length stays on the device.
        #[doc = example!(x = [3_i32, 1, 2, 6], keys = [7, 7, 9, 9]; x.$by_key(&keys) => ([7, 9], $pairs))]
        #[track_caller]
        pub fn $by_key<K: Element>(&self, keys: &Array<K>) -> (Array<K>, Array<$total>) {
            let (keys, totals) = self.expr.reduce_by_key(&keys.expr, Function::$function, <$total>::DTYPE);
            (Array::new(keys), Array::new(totals))
        }
    )*};
}

impl<T: Element> Array<T> {
    totals! {
        "sum" Add: cumsum cumsum_with -> T::Running, sum_segments sum_by_key -> T::Sum,
            [3, 4, 6, 12] [3, 1, 5, 7] [4, 8];
        "product" Mul: cumprod cumprod_with -> T::Running, product_segments product_by_key -> T::Sum,
            [3, 3, 6, 36] [3, 1, 6, 6] [3, 12];
        "minimum" Minimum: cummin cummin_with -> T, min_segments min_by_key -> T,
            [3, 1, 1, 1] [3, 1, 2, 1] [1, 2];
        "maximum" Maximum: cummax cummax_with -> T, max_segments max_by_key -> T,
            [3, 3, 3, 6] [3, 1, 3, 6] [3, 6];
    }
}

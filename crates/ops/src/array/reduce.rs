//! Reductions. Each has a form over all elements, which gives a scalar array, and one along axes.

use super::Array;
use crate::expr::{Nans, Statistic};
use crate::{Axes, Element, Float, Number};

macro_rules! reductions {
    ($nans:ident: $($(#[$doc:meta])* $whole:ident $along:ident $statistic:expr => $result:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $whole(&self) -> Array<$result> {
            self.$along(Axes::all())
        }

        #[doc = concat!("[`", stringify!($whole), "`](Self::", stringify!($whole), ") along some [`Axes`].")]
        #[track_caller]
        pub fn $along(&self, axes: impl Into<Axes>) -> Array<$result> {
            self.reduce($statistic, axes.into(), Nans::$nans)
        }
    )*};
}

macro_rules! with_freedom {
    ($nans:ident: $($name:ident $plain:ident $statistic:ident;)*) => {$(
        #[doc = concat!("[`", stringify!($plain), "`](Self::", stringify!($plain), ") along some [`Axes`], ")]
        /// dividing by the count less `ddof`. A `ddof` of 1 gives the sample estimate.
        #[track_caller]
        pub fn $name(&self, axes: impl Into<Axes>, ddof: usize) -> Array<T::Real> {
            self.reduce(Statistic::$statistic(ddof), axes.into(), Nans::$nans)
        }
    )*};
}

impl<T: Element> Array<T> {
    #[track_caller]
    fn reduce<U: Element>(&self, statistic: Statistic, axes: Axes, nans: Nans) -> Array<U> {
        Array::new(self.expr.reduce(statistic, &axes, nans, U::DTYPE))
    }

    reductions! { Keep:
        /// The sum, or 0 of nothing. Integers are summed in 64 bits. The error of an `f32` sum is at
        /// worst 1e-5 of the sum of magnitudes, at any length, and usually near 1e-7.
        ///
        /// ```
        /// # use wavefold::{Array, Engine};
        /// let x = Array::<u8>::arange(6).reshape([2, 3]);
        /// let (total, rows) = Engine::gpu()?.read((&x.sum(), &x.sum_axis(1)))?;
        /// assert_eq!((total, rows), (vec![15], vec![3, 12]));
        /// # Ok::<(), wavefold::Error>(())
        /// ```
        sum sum_axis Statistic::Sum => T::Sum;
        /// The product, or 1 of nothing.
        product product_axis Statistic::Product => T::Sum;
        /// The smallest element, or NaN if there is one. That of nothing is a mistake.
        min min_axis Statistic::Min => T;
        /// The largest element, or NaN if there is one. That of nothing is a mistake.
        max max_axis Statistic::Max => T;
        /// The flat index of the first NaN, or else of the first smallest element.
        argmin argmin_axis Statistic::ArgMin => u32;
        /// The flat index of the first NaN, or else of the first largest element.
        argmax argmax_axis Statistic::ArgMax => u32;
        /// The mean, or NaN of nothing.
        mean mean_axis Statistic::Mean => T::Real;
        /// The population variance, in one pass, and accurate even when the mean dwarfs the spread.
        var var_axis Statistic::Var(0) => T::Real;
        /// The population standard deviation.
        std std_axis Statistic::Std(0) => T::Real;
        /// The square root of the sum of squares.
        norm norm_axis Statistic::Norm => T::Real;
    }

    with_freedom! { Keep:
        var_ddof var Var;
        std_ddof std Std;
    }
}

impl<T: Number> Array<T> {
    /// The sum of the products of corresponding elements: NumPy's `vdot`. The shapes must be equal.
    #[track_caller]
    pub fn dot(&self, other: &Self) -> Array<T::Sum> {
        Array::new(self.expr.dot(&other.expr))
    }

    /// The matrix product: NumPy's `@`. Axes before the last two broadcast, and an array of one axis is a
    /// vector. Transposed views are read in place, and elementwise work on the result is fused.
    ///
    /// Integers wrap, and `f16` is summed in `f32`. Floats are never rounded to a shorter type on the way.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let a = Array::<f32>::arange(6).reshape([2, 3]);
    /// assert_eq!(Engine::gpu()?.read(&(a.matmul(&a.transpose()) + 1.0))?, [6.0, 15.0, 15.0, 51.0]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(&self, other: &Self) -> Self {
        Self::new(self.expr.matmul(&other.expr))
    }
}

impl<T: Float> Array<T> {
    reductions! { Skip:
        /// The sum of the elements that are not NaN.
        nansum nansum_axis Statistic::Sum => T::Sum;
        /// The product of the elements that are not NaN.
        nanproduct nanproduct_axis Statistic::Product => T::Sum;
        /// The smallest element that is not NaN, or NaN if all are.
        nanmin nanmin_axis Statistic::Min => T;
        /// The largest element that is not NaN, or NaN if all are.
        nanmax nanmax_axis Statistic::Max => T;
        /// The flat index of the first smallest element that is not NaN, or `u32::MAX` if all are.
        nanargmin nanargmin_axis Statistic::ArgMin => u32;
        /// The flat index of the first largest element that is not NaN, or `u32::MAX` if all are.
        nanargmax nanargmax_axis Statistic::ArgMax => u32;
        /// The mean of the elements that are not NaN.
        nanmean nanmean_axis Statistic::Mean => T::Real;
        /// The population variance of the elements that are not NaN.
        nanvar nanvar_axis Statistic::Var(0) => T::Real;
        /// The population standard deviation of the elements that are not NaN.
        nanstd nanstd_axis Statistic::Std(0) => T::Real;
    }

    with_freedom! { Skip:
        nanvar_ddof nanvar Var;
        nanstd_ddof nanstd Std;
    }

    /// The exponentials, scaled to sum to 1 along `axes`, without overflow.
    #[track_caller]
    pub fn softmax(&self, axes: impl Into<Axes>) -> Self {
        Self::new(self.expr.softmax(&axes.into()))
    }

    /// The logarithm of the sum of exponentials along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Into<Axes>) -> Array<T::Real> {
        Array::new(self.expr.logsumexp(&axes.into()))
    }
}

impl Array<f32> {
    reductions! { Keep:
        /// The true sum, rounded once: the same bits on every device, in any order of the input.
        ///
        /// ```
        /// # use wavefold::{Array, Engine};
        /// let x = Array::from_vec(vec![1e8, 1.0, -1e8]);
        /// assert_eq!(Engine::gpu()?.scalar(&x.exact_sum())?, 1.0);
        /// # Ok::<(), wavefold::Error>(())
        /// ```
        exact_sum exact_sum_axis Statistic::ExactSum => f32;
        /// The true mean, rounded once: the same bits on every device, in any order of the input.
        exact_mean exact_mean_axis Statistic::ExactMean => f32;
    }
}

impl Array<bool> {
    reductions! { Keep:
        /// Whether any element is true; false of nothing.
        any any_axis Statistic::Any => bool;
        /// Whether every element is true; true of nothing.
        all all_axis Statistic::All => bool;
        /// How many elements are true.
        count_true count_true_axis Statistic::CountTrue => u32;
    }
}

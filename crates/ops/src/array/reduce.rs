//! Reductions. Each has a form over all elements, which gives a scalar array, and one along axes.

use super::Array;
use crate::expr::{Expr, Measure, Nans};
use crate::{Arithmetic, Axes, Element, Float, Item};

macro_rules! reductions {
    ($nans:ident: $($(#[$doc:meta])* $whole:ident $along:ident $statistic:expr => $result:ty,
        $values:tt => ($($total:tt)*), ($($columns:tt)*);)*) => {$(
        $(#[$doc])*
        #[doc = example!(x = $values; x.$whole() => $($total)*)]
        #[track_caller]
        pub fn $whole(&self) -> Array<$result> {
            self.$along(Axes::all())
        }

        #[doc = concat!("[`", stringify!($whole), "`](Self::", stringify!($whole), ") along some [`Axes`].")]
        #[doc = example!(x = $values; x.reshape([2, 2]).$along(0) => $($columns)*)]
        #[track_caller]
        pub fn $along(&self, axes: impl Into<Axes>) -> Array<$result> {
            self.reduce($statistic, axes.into(), Nans::$nans)
        }
    )*};
}

macro_rules! with_freedom {
    ($nans:ident: $($name:ident $plain:ident $statistic:ident $want:tt;)*) => {$(
        #[doc = concat!("[`", stringify!($plain), "`](Self::", stringify!($plain), ") along some [`Axes`], ")]
        /// dividing by the count less `ddof`. A `ddof` of 1 gives the sample estimate.
        #[doc = example!(x = [1.0_f32, 3.0, 5.0]; x.$name(0, 1) => $want)]
        #[track_caller]
        pub fn $name(&self, axes: impl Into<Axes>, ddof: usize) -> Array<T::Real> {
            self.reduce(Measure::$statistic(ddof), axes.into(), Nans::$nans)
        }
    )*};
}

impl<T: Item> Array<T> {
    #[track_caller]
    fn reduce<U: Item>(&self, statistic: Measure, axes: Axes, nans: Nans) -> Array<U> {
        self.each_part(|own| own.reduce(statistic, &axes, nans, U::Part::DTYPE))
    }

    reductions! { Keep:
        /// The sum, or 0 of nothing. Integers are summed in 64 bits. The error of an `f32` sum is at
        /// worst 1e-5 of the sum of magnitudes, at any length, and usually near 1e-7.
        sum sum_axis Measure::Sum => T::Total,
            [3.0_f32, 1.0, 2.0, 6.0] => ([12.0]), ([5.0, 7.0]);
        /// The mean, or NaN of nothing.
        mean mean_axis Measure::Mean => T::Average,
            [3.0_f32, 1.0, 2.0, 6.0] => (~[3.0]), (~[2.5, 3.5]);
    }
}

impl<T: Element> Array<T> {
    reductions! { Keep:
        /// The product, or 1 of nothing.
        product product_axis Measure::Product => T::Sum,
            [3.0_f32, 1.0, 2.0, 6.0] => ([36.0]), ([6.0, 6.0]);
        /// The smallest element, or NaN if there is one. That of nothing is a mistake.
        min min_axis Measure::Min => T,
            [3.0_f32, 1.0, 2.0, 6.0] => ([1.0]), ([2.0, 1.0]);
        /// The largest element, or NaN if there is one. That of nothing is a mistake.
        max max_axis Measure::Max => T,
            [3.0_f32, 1.0, 2.0, 6.0] => ([6.0]), ([3.0, 6.0]);
        /// The flat index of the first NaN, or else of the first smallest element.
        argmin argmin_axis Measure::ArgMin => u32,
            [3.0_f32, 1.0, 2.0, 6.0] => ([1]), ([1, 0]);
        /// The flat index of the first NaN, or else of the first largest element.
        argmax argmax_axis Measure::ArgMax => u32,
            [3.0_f32, 1.0, 2.0, 6.0] => ([3]), ([0, 1]);
        /// The population variance, in one pass, and accurate even when the mean dwarfs the spread.
        var var_axis Measure::Var(0) => T::Real,
            [3.0_f32, 1.0, 2.0, 6.0] => (~[3.5]), (~[0.25, 6.25]);
        /// The population standard deviation.
        std std_axis Measure::Std(0) => T::Real,
            [3.0_f32, 1.0, 2.0, 6.0] => (~[1.871]), (~[0.5, 2.5]);
        /// The square root of the sum of squares.
        norm norm_axis Measure::Norm => T::Real,
            [3.0_f32, 1.0, 2.0, 6.0] => (~[7.071]), (~[3.606, 6.083]);
    }

    with_freedom! { Keep:
        var_ddof var Var [4.0];
        std_ddof std Std [2.0];
    }
}

impl<T: Arithmetic> Array<T> {
    #[track_caller]
    fn times<U: Item>(&self, other: &Self, product: fn(&Expr, &Expr) -> Expr) -> Array<U> {
        Array::new(if T::PARTS == 2 {
            self.expr.complex_product(&other.expr, product)
        } else {
            product(&self.expr, &other.expr)
        })
    }

    /// The sum of the products of two vectors' elements, with neither conjugated. For matrices, see [`matmul`](Self::matmul).
    #[doc = example!(x = [1_i32, 2], y = [3, 4]; x.dot(&y) => [11])]
    #[track_caller]
    pub fn dot(&self, other: &Self) -> Array<T::Total> {
        self.times(other, Expr::dot)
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
        self.times(other, Expr::matmul)
    }
}

impl<T: Float> Array<T> {
    reductions! { Skip:
        /// The sum of the elements that are not NaN.
        nansum nansum_axis Measure::Sum => T::Sum,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([11.0]), ([5.0, 6.0]);
        /// The product of the elements that are not NaN.
        nanproduct nanproduct_axis Measure::Product => T::Sum,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([36.0]), ([6.0, 6.0]);
        /// The smallest element that is not NaN, or NaN if all are.
        nanmin nanmin_axis Measure::Min => T,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([2.0]), ([2.0, 6.0]);
        /// The largest element that is not NaN, or NaN if all are.
        nanmax nanmax_axis Measure::Max => T,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([6.0]), ([3.0, 6.0]);
        /// The flat index of the first smallest element that is not NaN, or `u32::MAX` if all are.
        nanargmin nanargmin_axis Measure::ArgMin => u32,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([2]), ([1, 1]);
        /// The flat index of the first largest element that is not NaN, or `u32::MAX` if all are.
        nanargmax nanargmax_axis Measure::ArgMax => u32,
            [3.0_f32, f32::NAN, 2.0, 6.0] => ([3]), ([0, 1]);
        /// The mean of the elements that are not NaN.
        nanmean nanmean_axis Measure::Mean => T::Real,
            [3.0_f32, f32::NAN, 2.0, 6.0] => (~[3.667]), (~[2.5, 6.0]);
        /// The population variance of the elements that are not NaN.
        nanvar nanvar_axis Measure::Var(0) => T::Real,
            [3.0_f32, f32::NAN, 2.0, 6.0] => (~[2.889]), (~[0.25, 0.0]);
        /// The population standard deviation of the elements that are not NaN.
        nanstd nanstd_axis Measure::Std(0) => T::Real,
            [3.0_f32, f32::NAN, 2.0, 6.0] => (~[1.7]), (~[0.5, 0.0]);
    }

    with_freedom! { Skip:
        nanvar_ddof nanvar Var [4.0];
        nanstd_ddof nanstd Std [2.0];
    }

    /// The exponentials, scaled to sum to 1 along `axes`, without overflow.
    #[doc = example!(x = [0.0_f32, 1.0]; x.softmax(0) => ~[0.269, 0.731])]
    #[track_caller]
    pub fn softmax(&self, axes: impl Into<Axes>) -> Self {
        Self::new(self.expr.softmax(&axes.into()))
    }

    /// The logarithm of the sum of exponentials along `axes`, without overflow.
    #[doc = example!(x = [100.0_f32, 100.0]; x.logsumexp(0) => ~[100.693])]
    #[track_caller]
    pub fn logsumexp(&self, axes: impl Into<Axes>) -> Array<T::Real> {
        Array::new(self.expr.logsumexp(&axes.into()))
    }
}

impl Array<f32> {
    reductions! { Keep:
        /// The true sum, rounded once: the same bits on every device, in any order of the input.
        exact_sum exact_sum_axis Measure::ExactSum => f32,
            [1e8, 1.0, -1e8, 3.0] => ([4.0]), ([0.0, 4.0]);
        /// The true mean, rounded once: the same bits on every device, in any order of the input.
        exact_mean exact_mean_axis Measure::ExactMean => f32,
            [1e8, 1.0, -1e8, 3.0] => ([1.0]), ([0.0, 2.0]);
    }
}

impl Array<bool> {
    reductions! { Keep:
        /// Whether any element is true; false of nothing.
        any any_axis Measure::Any => bool,
            [true, false, true, true] => ([true]), ([true, true]);
        /// Whether every element is true; true of nothing.
        all all_axis Measure::All => bool,
            [true, false, true, true] => ([false]), ([true, false]);
        /// How many elements are true.
        count_true count_true_axis Measure::CountTrue => u32,
            [true, false, true, true] => ([3]), ([2, 1]);
    }
}

//! Comparisons, selection, conversions, and the arithmetic that has no operator.

use super::{Array, Operand};
use crate::graph::Function;
use crate::{Element, Number};

/// Methods that apply one function to each element.
macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident $function:ident -> $result:ty;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self) -> Array<$result> {
            Array::new(self.expr.unary(Function::$function))
        }
    )*};
}

/// Methods that apply one function to each pair of elements, after broadcasting.
macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident($other:ident) $function:ident -> $result:ty;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self, $other: impl Operand<T>) -> Array<$result> {
            Array::new(self.expr.binary(Function::$function, &$other.into_expr()))
        }
    )*};
}

pub(super) use {binary, unary};

impl<T: Element> Array<T> {
    binary! {
        /// Where the elements are equal. NaN equals nothing, and the two zeros are equal.
        eq(other) Eq -> bool;
        /// Where this is less than `other`.
        lt(other) Lt -> bool;
        /// Where this is less than or equal to `other`.
        le(other) Le -> bool;
        /// The smaller of each pair, or NaN if either is.
        minimum(other) Minimum -> T;
        /// The larger of each pair, or NaN if either is.
        maximum(other) Maximum -> T;
    }

    /// Where the elements differ. NaN differs from everything.
    #[track_caller]
    pub fn ne(&self, other: impl Operand<T>) -> Array<bool> {
        !self.eq(other)
    }

    /// Where this is greater than `other`.
    #[track_caller]
    pub fn gt(&self, other: impl Operand<T>) -> Array<bool> {
        Array::new(other.into_expr().binary(Function::Lt, &self.expr))
    }

    /// Where this is greater than or equal to `other`.
    #[track_caller]
    pub fn ge(&self, other: impl Operand<T>) -> Array<bool> {
        Array::new(other.into_expr().binary(Function::Le, &self.expr))
    }

    /// Each element limited to `low..=high`: NumPy's `clip`. Where the bounds cross, `high` wins.
    #[track_caller]
    pub fn clamp(&self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        Self::new(self.expr.clamp(&low.into_expr(), &high.into_expr()))
    }

    /// Each element converted as by Rust's `as`: integers wrap, floats truncate and saturate, and NaN
    /// becomes 0. To `bool`, anything but zero is true.
    pub fn cast<U: Element>(&self) -> Array<U> {
        Array::new(self.expr.cast(U::DTYPE))
    }
}

impl<T: Number> Array<T> {
    unary! {
        /// The absolute value. That of the most negative integer wraps to itself.
        abs Abs -> T;
        /// -1, 0 or 1 by the sign, and NaN for NaN.
        sign Sign -> T;
    }

    binary! {
        /// The quotient rounded down: NumPy's `//`. For integers, dividing by zero gives 0.
        div_floor(divisor) DivFloor -> T;
        /// The remainder with the divisor's sign: NumPy's `%`. For integers, dividing by zero gives 0.
        mod_floor(divisor) ModFloor -> T;
        /// Each element raised to a power. Floats have the special cases of C's `pow`. Integers wrap,
        /// and a negative exponent gives 0 unless the base is 1 or -1.
        pow(exponent) Pow -> T;
    }

    /// Each element times itself.
    pub fn square(&self) -> Self {
        Self::new(self.expr.square())
    }

    /// The same bits as another type, which must have the same size.
    #[track_caller]
    pub fn bitcast<U: Number>(&self) -> Array<U> {
        Array::new(self.expr.bitcast(U::DTYPE))
    }
}

impl Array<bool> {
    /// `yes` where this is true and `no` elsewhere: NumPy's `where`.
    ///
    /// ```
    /// # use wavefold::{Array, Engine};
    /// let x = Array::from_vec(vec![-1.0_f32, 2.0]);
    /// assert_eq!(Engine::gpu()?.read(&x.gt(0.0).select(&x, 0.0))?, [0.0, 2.0]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn select<T: Element>(&self, yes: impl Operand<T>, no: impl Operand<T>) -> Array<T> {
        Array::new(self.expr.select(&yes.into_expr(), &no.into_expr()))
    }
}

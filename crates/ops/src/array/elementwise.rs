//! Comparisons, selection, conversions, and the arithmetic that has no operator.

use super::operators::apply;
use super::{Array, Operand, part_of};
use crate::{Arithmetic, Element, Item, Number};
use wavefold_ir::Function;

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

impl<T: Item> Array<T> {
    /// Where the elements are equal. NaN equals nothing, and the two zeros are equal.
    #[doc = example!(x = [1, 2, 3]; x.eq(2) => [false, true, false])]
    #[track_caller]
    pub fn eq(&self, other: impl Operand<T>) -> Array<bool> {
        Array::new(apply::<T>(Function::Eq, &self.expr, &other.into_expr()))
    }

    /// Where the elements differ. NaN differs from everything.
    #[doc = example!(x = [1, 2, 3]; x.ne(2) => [true, false, true])]
    #[track_caller]
    pub fn ne(&self, other: impl Operand<T>) -> Array<bool> {
        !self.eq(other)
    }
}

impl<T: Element> Array<T> {
    binary! {
        /// Where this is less than `other`.
        #[doc = example!(x = [1, 2, 3]; x.lt(2) => [true, false, false])]
        lt(other) Lt -> bool;
        /// Where this is less than or equal to `other`.
        #[doc = example!(x = [1, 2, 3]; x.le(2) => [true, true, false])]
        le(other) Le -> bool;
        /// The smaller of each pair, or NaN if either is.
        #[doc = example!(x = [1, 5], y = [3, 4]; x.minimum(&y) => [1, 4])]
        minimum(other) Minimum -> T;
        /// The larger of each pair, or NaN if either is.
        #[doc = example!(x = [-1, 5]; x.maximum(0) => [0, 5])]
        maximum(other) Maximum -> T;
    }

    /// Where this is greater than `other`.
    #[doc = example!(x = [1, 2, 3]; x.gt(2) => [false, false, true])]
    #[track_caller]
    pub fn gt(&self, other: impl Operand<T>) -> Array<bool> {
        Array::new(other.into_expr().binary(Function::Lt, &self.expr))
    }

    /// Where this is greater than or equal to `other`.
    #[doc = example!(x = [1, 2, 3]; x.ge(2) => [false, true, true])]
    #[track_caller]
    pub fn ge(&self, other: impl Operand<T>) -> Array<bool> {
        Array::new(other.into_expr().binary(Function::Le, &self.expr))
    }

    /// Each element limited to `low..=high`: NumPy's `clip`. Where the bounds cross, `high` wins.
    #[doc = example!(x = [-1, 5, 20]; x.clamp(0, 9) => [0, 5, 9])]
    #[track_caller]
    pub fn clamp(&self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        Self::new(self.expr.clamp(&low.into_expr(), &high.into_expr()))
    }

    /// Each element converted as by Rust's `as`: integers wrap, floats truncate and saturate, and NaN
    /// becomes 0. To `bool`, anything but zero is true.
    #[doc = example!(x = [-1.5_f32, 2.7, 300.0]; x.cast::<u8>() => [0, 2, 255])]
    pub fn cast<U: Element>(&self) -> Array<U> {
        Array::new(self.expr.cast(U::DTYPE))
    }
}

impl<T: Arithmetic> Array<T> {
    /// The absolute value. That of the most negative integer wraps to itself, and that of a complex number overflows
    /// only if the result does.
    #[doc = example!(x = [-2, 3]; x.abs() => [2, 3])]
    pub fn abs(&self) -> Array<T::Part> {
        Array::new(if T::PARTS == 2 { self.expr.modulus() } else { self.expr.unary(Function::Abs) })
    }

    /// Each element times itself.
    #[doc = example!(x = [-2, 3]; x.square() => [4, 9])]
    pub fn square(&self) -> Self {
        self * self
    }
}

impl<T: Number> Array<T> {
    unary! {
        /// -1, 0 or 1 by the sign, and NaN for NaN.
        #[doc = example!(x = [-2, 0, 3]; x.sign() => [-1, 0, 1])]
        sign Sign -> T;
    }

    binary! {
        /// The quotient rounded down: NumPy's `//`. For integers, dividing by zero gives 0.
        #[doc = example!(x = [-7, 7]; x.div_floor(2) => [-4, 3])]
        div_floor(divisor) DivFloor -> T;
        /// The remainder with the divisor's sign: NumPy's `%`. For integers, dividing by zero gives 0.
        #[doc = example!(x = [-7, 7]; x.mod_floor(3) => [2, 1])]
        mod_floor(divisor) ModFloor -> T;
        /// Each element raised to a power. Floats have the special cases of C's `pow`. Integers wrap,
        /// and a negative exponent gives 0 unless the base is 1 or -1.
        #[doc = example!(x = [-2, 3]; x.pow(3) => [-8, 27])]
        pow(exponent) Pow -> T;
    }

    /// The same bits as another type, which must have the same size.
    #[doc = example!(x = [1.0_f32]; x.bitcast::<u32>() => [0x3f80_0000])]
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
    pub fn select<T: Item>(&self, yes: impl Operand<T>, no: impl Operand<T>) -> Array<T> {
        let (yes, no) = (yes.into_expr(), no.into_expr());
        Array::by_parts(|part| self.expr.select(&part_of::<T>(&yes, part), &part_of::<T>(&no, part)))
    }
}

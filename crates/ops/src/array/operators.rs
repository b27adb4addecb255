//! Rust's operators. Each broadcasts as NumPy's does.

use std::ops;

use half::f16;
use num_complex::Complex;

use super::{Array, Param};
use crate::expr::Expr;
use crate::{Arithmetic, Bitwise, Element, Integer, Item, Negatable, Number};
use wavefold_ir::Function;

pub(super) mod sealed {
    pub trait IntoExpr<T> {
        fn into_expr(self) -> crate::expr::Expr;
    }
}

/// What can stand beside an `Array<T>` in an operation: an array, a [`Param`], a reference to
/// either, or a plain `T`.
pub trait Operand<T>: sealed::IntoExpr<T> {}

impl<T, O: sealed::IntoExpr<T>> Operand<T> for O {}

impl<T: Item> sealed::IntoExpr<T> for T {
    fn into_expr(self) -> Expr {
        Array::scalar(self).expr
    }
}

impl<T: Item> sealed::IntoExpr<T> for Array<T> {
    fn into_expr(self) -> Expr {
        self.expr
    }
}

impl<T: Item> sealed::IntoExpr<T> for &Array<T> {
    fn into_expr(self) -> Expr {
        self.expr.clone()
    }
}

impl<T: Element> sealed::IntoExpr<T> for Param<T> {
    fn into_expr(self) -> Expr {
        self.expr
    }
}

impl<T: Element> sealed::IntoExpr<T> for &Param<T> {
    fn into_expr(self) -> Expr {
        self.expr.clone()
    }
}

/// `function` of two operands of type `T`.
pub(super) fn apply<T: Item>(function: Function, left: &Expr, right: &Expr) -> Expr {
    if T::PARTS == 2 { left.complex_binary(function, right) } else { left.binary(function, right) }
}

macro_rules! binary {
    ($class:ident: $($trait:ident $method:ident $function:ident),*; $scalars:tt) => {$(
        binary!(@arrays $class $trait $method $function: Array<T>, &Array<T>, Param<T>, &Param<T>);
        binary!(@scalars $trait $method $function $scalars);
    )*};
    (@arrays $class:ident $trait:ident $method:ident $function:ident: $($left:ty),*) => {$(
        impl<T: $class, O: Operand<T>> ops::$trait<O> for $left {
            type Output = Array<T>;

            #[track_caller]
            fn $method(self, other: O) -> Array<T> {
                Array::new(apply::<T>(Function::$function, &self.expr, &other.into_expr()))
            }
        }
    )*};
    (@scalars $trait:ident $method:ident $function:ident [$($scalar:ty)*]) => {$(
        binary!(@scalar $trait $method $function $scalar: Array<$scalar>, &Array<$scalar>, &Param<$scalar>);
    )*};
    (@scalar $trait:ident $method:ident $function:ident $scalar:ty: $($right:ty),*) => {$(
        #[doc(hidden)]
        impl ops::$trait<$right> for $scalar {
            type Output = Array<$scalar>;

            fn $method(self, other: $right) -> Array<$scalar> {
                Array::new(apply::<$scalar>(Function::$function, &Array::scalar(self).expr, &other.expr))
            }
        }
    )*};
}

binary!(Number: Rem rem Rem; [u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64]);
binary!(Arithmetic: Add add Add, Sub sub Sub, Mul mul Mul, Div div Div; [u8 i8 u16 i16 u32 i32 u64 i64 f16 f32 f64 Complex<f32> Complex<f64>]);
binary!(Bitwise: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor; [bool u8 i8 u16 i16 u32 i32 u64 i64]);
binary!(Integer: Shl shl Shl, Shr shr Shr; [u8 i8 u16 i16 u32 i32 u64 i64]);

macro_rules! unary {
    ($class:ident $trait:ident $method:ident: $($operand:ty),*) => {$(
        impl<T: $class> ops::$trait for $operand {
            type Output = Array<T>;

            fn $method(self) -> Array<T> {
                Array::new(self.expr.unary(Function::$trait))
            }
        }
    )*};
}

unary!(Negatable Neg neg: Array<T>, &Array<T>, &Param<T>);
unary!(Bitwise Not not: Array<T>, &Array<T>, &Param<T>);

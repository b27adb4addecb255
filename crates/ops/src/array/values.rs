//! The Rust side of values in the caller's WGSL: one array for each scalar.

use super::operators::sealed::IntoExpr;
use super::{Array, Param};
use crate::expr::Expr;
use crate::{DType, Element};

pub(super) mod sealed {
    use super::{DType, Expr};

    pub trait Give {
        fn give(self, exprs: &mut Vec<Expr>);
    }

    pub trait Take {
        fn dtypes(dtypes: &mut Vec<DType>);
        /// `next` gives an array of each of the `dtypes` in turn.
        fn take(next: &mut dyn FnMut(DType) -> Expr) -> Self;
    }
}

use sealed::{Give, Take};

/// What goes into the caller's [`Wgsl`](crate::Wgsl): an [`Operand`](crate::Operand), or a tuple or a Rust
/// array of such things. A `vec3<f32>` takes three operands, or one array whose last axis has length 3.
pub trait Arguments: Give {
    /// The same structure, with an [`Array`] for each operand.
    type Arrays: Results;
}

pub(super) fn exprs(arguments: impl Arguments) -> Vec<Expr> {
    let mut exprs = Vec::new();
    arguments.give(&mut exprs);
    exprs
}

/// What comes out of the caller's [`Wgsl`](crate::Wgsl): an [`Array`] for each scalar, vector or matrix, in a tuple or a Rust
/// array if there are several.
pub trait Results: Take {}

impl<R: Take> Results for R {}

macro_rules! operands {
    ($($operand:ty),*) => {$(
        impl<T: Element> Give for $operand {
            fn give(self, exprs: &mut Vec<Expr>) {
                exprs.push(IntoExpr::<T>::into_expr(self));
            }
        }

        impl<T: Element> Arguments for $operand {
            type Arrays = Array<T>;
        }
    )*};
}

operands!(T, Array<T>, &Array<T>, Param<T>, &Param<T>);

impl<T: Element> Take for Array<T> {
    fn dtypes(dtypes: &mut Vec<DType>) {
        dtypes.push(T::DTYPE);
    }

    fn take(next: &mut dyn FnMut(DType) -> Expr) -> Self {
        Self::new(next(T::DTYPE))
    }
}

impl<A: Arguments, const N: usize> Give for [A; N] {
    fn give(self, exprs: &mut Vec<Expr>) {
        self.into_iter().for_each(|argument| argument.give(exprs));
    }
}

impl<A: Arguments, const N: usize> Arguments for [A; N] {
    type Arrays = [A::Arrays; N];
}

impl<R: Results, const N: usize> Take for [R; N] {
    fn dtypes(dtypes: &mut Vec<DType>) {
        (0..N).for_each(|_| R::dtypes(dtypes));
    }

    fn take(next: &mut dyn FnMut(DType) -> Expr) -> Self {
        std::array::from_fn(|_| R::take(next))
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Arguments),*> Give for ($($name,)*) {
            fn give(self, exprs: &mut Vec<Expr>) {
                $(self.$index.give(exprs);)*
            }
        }

        impl<$($name: Arguments),*> Arguments for ($($name,)*) {
            type Arrays = ($($name::Arrays,)*);
        }

        impl<$($name: Results),*> Take for ($($name,)*) {
            fn dtypes(dtypes: &mut Vec<DType>) {
                $($name::dtypes(dtypes);)*
            }

            fn take(next: &mut dyn FnMut(DType) -> Expr) -> Self {
                ($($name::take(next),)*)
            }
        }
    };
}

crate::for_each_tuple!(tuple);

//! What an engine can be asked for: an array, or tuples and `Vec`s of them.

use wavefold_core::{Result, raise};

use crate::expr::Expr;
use crate::{AnyArray, Array, Item};
use wavefold_cpu::Sink;

mod sealed {
    pub trait Sealed {}
}

/// What [`Engine::eval`](crate::Engine::eval) takes: a reference to an [`Array`] or an [`AnyArray`], or
/// a `Vec` or a tuple of up to twelve such things.
pub trait Outputs: sealed::Sealed {
    /// The same structure, of arrays on the device.
    type Arrays;

    #[doc(hidden)]
    fn collect(&self, exprs: &mut Vec<Expr>);

    /// Takes from the front of `results` one for each that `collect` gave.
    #[doc(hidden)]
    fn rebuild(&self, results: &mut &[Expr]) -> Self::Arrays;
}

/// What [`Engine::read`](crate::Engine::read) and [`Engine::scalar`](crate::Engine::scalar) take:
/// [`Outputs`] whose element types are known.
pub trait Readable: Outputs {
    /// The same structure, with a `Vec` of elements for each array.
    type Vecs: Send + Sync + 'static;
    /// The same structure, with one element for each array.
    type Scalars;

    #[doc(hidden)]
    fn allocate(&self, sizes: &mut &[usize]) -> Result<Self::Vecs>;

    #[doc(hidden)]
    fn sinks<'a>(vecs: &'a mut Self::Vecs, sinks: &mut Vec<Sink<'a>>);

    /// Shortens each `Vec` to the next of `sizes`.
    #[doc(hidden)]
    fn cut(vecs: &mut Self::Vecs, sizes: &mut &[usize]);
    /// Adds each array's shape.
    #[doc(hidden)]
    fn shapes(&self, shapes: &mut Vec<Vec<usize>>) -> Result<()>;

    #[doc(hidden)]
    fn scalars(vecs: Self::Vecs) -> Self::Scalars;
}

fn next<T: Clone>(results: &mut &[T]) -> T {
    let first = results[0].clone();
    *results = &results[1..];
    first
}

impl sealed::Sealed for &AnyArray {}

impl Outputs for &AnyArray {
    type Arrays = AnyArray;

    fn collect(&self, exprs: &mut Vec<Expr>) {
        exprs.push(self.0.clone());
    }

    fn rebuild(&self, results: &mut &[Expr]) -> AnyArray {
        AnyArray(next(results))
    }
}

impl<T: Item> sealed::Sealed for &Array<T> {}

impl<T: Item> Outputs for &Array<T> {
    type Arrays = Array<T>;

    fn collect(&self, exprs: &mut Vec<Expr>) {
        exprs.push(self.expr.clone());
    }

    fn rebuild(&self, results: &mut &[Expr]) -> Array<T> {
        Array::new(next(results))
    }
}

impl<T: Item> Readable for &Array<T> {
    type Vecs = Vec<T>;
    type Scalars = T;

    fn allocate(&self, sizes: &mut &[usize]) -> Result<Vec<T>> {
        let size = next(sizes) / T::PARTS;
        let refused = |()| raise::out_of_memory(format!("allocating {size} elements on the host"));
        bytemuck::allocation::try_zeroed_vec(size).map_err(refused)
    }

    fn sinks<'a>(values: &'a mut Vec<T>, sinks: &mut Vec<Sink<'a>>) {
        sinks.push(T::sink(values));
    }

    fn cut(values: &mut Vec<T>, sizes: &mut &[usize]) {
        values.truncate(next(sizes) / T::PARTS);
        values.shrink_to_fit();
    }

    fn shapes(&self, shapes: &mut Vec<Vec<usize>>) -> Result<()> {
        self.shape().map(|shape| shapes.push(shape.to_vec()))
    }

    fn scalars(values: Vec<T>) -> T {
        values[0]
    }
}

impl<O: Outputs> sealed::Sealed for Vec<O> {}

impl<O: Outputs> Outputs for Vec<O> {
    type Arrays = Vec<O::Arrays>;

    fn collect(&self, exprs: &mut Vec<Expr>) {
        self.iter().for_each(|output| output.collect(exprs));
    }

    fn rebuild(&self, results: &mut &[Expr]) -> Self::Arrays {
        self.iter().map(|output| output.rebuild(results)).collect()
    }
}

impl<O: Readable> Readable for Vec<O> {
    type Vecs = Vec<O::Vecs>;
    type Scalars = Vec<O::Scalars>;

    fn allocate(&self, sizes: &mut &[usize]) -> Result<Self::Vecs> {
        self.iter().map(|output| output.allocate(sizes)).collect()
    }

    fn sinks<'a>(vecs: &'a mut Self::Vecs, sinks: &mut Vec<Sink<'a>>) {
        vecs.iter_mut().for_each(|vecs| O::sinks(vecs, sinks));
    }

    fn cut(vecs: &mut Self::Vecs, sizes: &mut &[usize]) {
        vecs.iter_mut().for_each(|vecs| O::cut(vecs, sizes));
    }

    fn shapes(&self, shapes: &mut Vec<Vec<usize>>) -> Result<()> {
        self.iter().try_for_each(|output| output.shapes(shapes))
    }

    fn scalars(vecs: Self::Vecs) -> Self::Scalars {
        vecs.into_iter().map(O::scalars).collect()
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Outputs),*> sealed::Sealed for ($($name,)*) {}

        impl<$($name: Outputs),*> Outputs for ($($name,)*) {
            type Arrays = ($($name::Arrays,)*);

            fn collect(&self, exprs: &mut Vec<Expr>) {
                $(self.$index.collect(exprs);)*
            }

            fn rebuild(&self, results: &mut &[Expr]) -> Self::Arrays {
                ($(self.$index.rebuild(results),)*)
            }
        }

        impl<$($name: Readable),*> Readable for ($($name,)*) {
            type Vecs = ($($name::Vecs,)*);
            type Scalars = ($($name::Scalars,)*);

            fn allocate(&self, sizes: &mut &[usize]) -> Result<Self::Vecs> {
                Ok(($(self.$index.allocate(sizes)?,)*))
            }

            fn sinks<'a>(vecs: &'a mut Self::Vecs, sinks: &mut Vec<Sink<'a>>) {
                $($name::sinks(&mut vecs.$index, sinks);)*
            }

            fn cut(vecs: &mut Self::Vecs, sizes: &mut &[usize]) {
                $($name::cut(&mut vecs.$index, sizes);)*
            }

            fn shapes(&self, shapes: &mut Vec<Vec<usize>>) -> Result<()> {
                $(self.$index.shapes(shapes)?;)*
                Ok(())
            }

            fn scalars(vecs: Self::Vecs) -> Self::Scalars {
                ($($name::scalars(vecs.$index),)*)
            }
        }
    };
}

crate::for_each_tuple!(tuple);

//! The typed face of `expr`.

#[macro_use]
mod example;

mod any;
mod create;
mod edge;
mod elementwise;
mod filter;
mod histogram;
mod interpolate;
mod iterate;
mod kernel;
mod maths;
#[cfg(feature = "ndarray")]
mod ndarray;
mod operators;
mod param;
mod ragged;
mod reduce;
mod scan;
mod sets;
mod shape;
mod solve;
mod sort;
mod stencil;
mod structs;
mod tally;
mod values;
mod wgsl;

use std::fmt;
use std::marker::PhantomData;

pub use any::AnyArray;
pub use edge::Edge;
pub use filter::Count;
pub use histogram::Bins;
pub use iterate::{State, iterate, iterate_while};
pub use kernel::Kernel;
pub use operators::Operand;
pub use param::Param;
pub use ragged::Csr;
pub use scan::Scan;
pub use sets::lexsort;
pub use sort::Order;
pub(crate) use structs::locate;
pub use structs::{Field, Structs};
pub use values::{Arguments, Results};
use wavefold_core::Result;
pub use wgsl::Wgsl;

use crate::Element;
use crate::expr::Expr;

/// An array of up to 8 dimensions, or rather a description of how to compute one.
///
/// Operations build a larger description and run nothing. An [`Engine`](crate::Engine) computes it,
/// fusing the steps into as few passes over memory as it can.
///
/// An array never changes and is cheap to clone. Building one never fails: a mistake, such as shapes
/// that do not broadcast, travels with the array, and the engine returns it as an error that names the
/// line which made it.
///
/// ```
/// use wavefold::{Array, Engine};
///
/// let x = Array::from_vec(vec![1.0_f32, 2.0, 3.0, 6.0]);
/// let centred = &x - x.mean();
/// assert_eq!(Engine::gpu()?.read(&centred)?, [-2.0, -1.0, 0.0, 3.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use = "an array is only a description until an engine evaluates it"]
#[derive(Clone)]
pub struct Array<T> {
    pub(crate) expr: Expr,
    element: PhantomData<T>,
}

impl<T: Element> Array<T> {
    #[track_caller]
    pub(crate) fn new(expr: Expr) -> Self {
        debug_assert_eq!(expr.dtype, T::DTYPE);
        Self { expr: expr.located(), element: PhantomData }
    }

    /// The length of each axis; a scalar has none. An error if the array carries a mistake.
    ///
    /// Where the first axis's [`length`](Self::length) is known only on the device, this gives the most that it can be.
    pub fn shape(&self) -> Result<&[usize]> {
        Ok(&self.expr.resolve()?.shape)
    }

    /// The number of elements in its [`shape`](Self::shape). An error if the array carries a mistake.
    pub fn size(&self) -> Result<usize> {
        Ok(self.expr.resolve()?.node.count)
    }
}

impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.expr, formatter)
    }
}

fn describe(expr: &Expr, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    match expr.resolve() {
        Ok(shaped) => write!(formatter, "Array<{}>{:?}", expr.dtype, shaped.shape),
        Err(error) => write!(formatter, "Array<{}>({error})", expr.dtype),
    }
}

//! The typed face of `expr`.

#[macro_use]
mod example;

mod any;
mod complex;
mod create;
mod edge;
mod elementwise;
mod fft;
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

use crate::expr::Expr;
use crate::{Element, Item};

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

/// One part of the `expr` of an array of `T`: all of it, unless that is complex.
fn part_of<T: Item>(expr: &Expr, part: usize) -> Expr {
    if T::PARTS == 2 { expr.part(part) } else { expr.clone() }
}

impl<T: Item> Array<T> {
    /// For a complex array, `expr` has a last axis of pairs.
    #[track_caller]
    pub(crate) fn new(expr: Expr) -> Self {
        debug_assert_eq!(expr.dtype, T::Part::DTYPE);
        Self { expr: expr.located(), element: PhantomData }
    }

    /// From one-dimensional `elements`, in which the parts of a complex number follow each other.
    #[track_caller]
    pub(crate) fn from_flat(elements: Expr) -> Self {
        let pairs = || Expr::attempt(elements.dtype, || Ok(elements.reshape(&[elements.count()? / 2, 2])));
        Self::new(if T::PARTS == 2 { pairs() } else { elements })
    }

    /// From what `build` gives for each part.
    #[track_caller]
    fn by_parts(build: impl Fn(usize) -> Expr) -> Self {
        Self::new(if T::PARTS == 2 { Expr::from_parts([build(0), build(1)]) } else { build(0) })
    }

    /// What `work`, which treats a complex number's parts alike and apart, makes of this array.
    #[track_caller]
    fn each_part<U: Item>(&self, work: impl Fn(&Expr) -> Expr) -> Array<U> {
        Array::new(if T::PARTS == 2 {
            Expr::from_parts(self.expr.parts().each_ref().map(work))
        } else {
            work(&self.expr)
        })
    }

    /// The same with an `other` array of this type.
    #[track_caller]
    fn each_part_with(&self, other: &Expr, work: impl Fn(&Expr, &Expr) -> Expr) -> Self {
        Self::by_parts(|part| work(&part_of::<T>(&self.expr, part), &part_of::<T>(other, part)))
    }

    /// The length of each axis; a scalar has none. An error if the array carries a mistake.
    ///
    /// Where the first axis's [`length`](Self::length) is known only on the device, this gives the most that it can be.
    pub fn shape(&self) -> Result<&[usize]> {
        let shape = &self.expr.resolve()?.shape;
        Ok(&shape[..shape.len() + 1 - T::PARTS])
    }

    /// The number of elements in its [`shape`](Self::shape). An error if the array carries a mistake.
    pub fn size(&self) -> Result<usize> {
        Ok(self.expr.resolve()?.node.count / T::PARTS)
    }
}

impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        // It has no bound on `T`, but only a complex number is larger than the graph's elements.
        describe(&self.expr, size_of::<T>() > self.expr.dtype.bytes(), formatter)
    }
}

fn describe(expr: &Expr, is_complex: bool, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
    let item = if is_complex { format!("Complex<{}>", expr.dtype) } else { expr.dtype.to_string() };
    match expr.resolve() {
        Ok(shaped) => write!(
            formatter,
            "Array<{item}>{:?}",
            &shaped.shape[..shaped.shape.len() - usize::from(is_complex)]
        ),
        Err(error) => write!(formatter, "Array<{item}>({error})"),
    }
}

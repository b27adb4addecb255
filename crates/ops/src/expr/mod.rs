//! Arrays without their Rust type: a node and a shape, or the mistake that stopped one being built.
//!
//! Everything that NumPy offers and the graph does not is composed here, once for all element types.

mod axes;
mod check;
mod complex;
mod create;
mod edge;
mod elementwise;
mod fft;
mod filter;
mod fixed_point;
mod foreign;
mod histogram;
mod index;
mod interpolate;
mod iterate;
mod join;
mod length;
mod matmul;
mod ragged;
mod random;
mod records;
mod reduce;
mod scan;
mod segments;
mod select;
mod sets;
mod shape;
mod solve;
mod sort;
mod spectral;
mod stencil;
mod tally;
mod texels;
mod varying;
mod view;
mod window;

use std::panic::Location;
use std::sync::Arc;

pub use axes::Axes;
pub(crate) use check::marks_of;
pub(crate) use edge::Beyond;
pub(crate) use histogram::Binning;
pub(crate) use length::Length;
pub(crate) use ragged::Sparse;
pub(crate) use records::Records;
pub(crate) use reduce::{Measure, Nans};
pub(crate) use scan::Along;
pub use shape::MAX_DIMENSIONS;
use shape::Shape;
pub(crate) use shape::count_of;
pub(crate) use solve::Singular;
pub(crate) use sort::Sorting;
use wavefold_core::{Error, raise};

use crate::node::{Node, Payload};
use crate::{DType, MAX_ELEMENTS};
use wavefold_ir::Op;

#[derive(Clone)]
pub(crate) struct Shaped {
    pub(crate) node: Arc<Node>,
    /// With a `length`, its first axis gives the capacity.
    pub(crate) shape: Shape,
    pub(crate) length: Option<Length>,
}

#[derive(Clone)]
pub(crate) struct Mistake {
    reason: Arc<str>,
    /// The public call that made it, once that call returns.
    location: Option<&'static Location<'static>>,
}

impl From<String> for Mistake {
    fn from(reason: String) -> Self {
        Self { reason: reason.into(), location: None }
    }
}

pub(crate) type Built<T = Expr> = Result<T, Mistake>;

/// An array of any element type. A mistake passes through every operation on it.
#[derive(Clone)]
pub struct Expr {
    built: Built<Shaped>,
    pub(crate) dtype: DType,
}

fn too_large(count: usize) -> String {
    format!(
        "an array of {count} elements has too many elements to store, where the most is {MAX_ELEMENTS}; reduce it first"
    )
}

impl Expr {
    /// The result of `build`, or its mistake as an array of `dtype`.
    pub(crate) fn attempt(dtype: DType, build: impl FnOnce() -> Built) -> Self {
        build().unwrap_or_else(|mistake| Self { built: Err(mistake), dtype })
    }

    fn node(op: Op, inputs: &[&Self], dtype: DType, shape: &[usize], payload: Payload) -> Self {
        Self::from_nodes(
            op,
            inputs.iter().map(|input| Ok(input.fixed()?.node.clone())).collect(),
            dtype,
            shape,
            payload,
        )
    }

    fn from_nodes(
        op: Op,
        inputs: Built<Vec<Arc<Node>>>,
        dtype: DType,
        shape: &[usize],
        payload: Payload,
    ) -> Self {
        let build = || {
            let (inputs, unstored) = (
                inputs?,
                op.reduction().is_some()
                    || matches!(op, Op::View(_) | Op::Map(_) | Op::Scalar | Op::Constant(_) | Op::Literal(_)),
            );
            let shape = if unstored { Shape::unstored(shape)? } else { Shape::new(shape)? };
            if let Some(vast) = inputs.iter().find(|input| !unstored && input.count > MAX_ELEMENTS) {
                Err(too_large(vast.count))?;
            }
            let count = shape.iter().product();
            // Nothing need be computed for an empty array, so later stages never meet one's history.
            let node = match count == 0 && op != Op::Input {
                true => Node::new(Op::Constant(0), Vec::new(), dtype, count, Payload::None),
                false => Node::new(op, inputs, dtype, count, payload),
            };
            Ok(Shaped { node: Arc::new(node), shape, length: None })
        };
        Self { built: build(), dtype }
    }

    fn derive(op: Op, inputs: &[&Self], dtype: DType, shape: &[usize]) -> Self {
        Self::node(op, inputs, dtype, shape, Payload::None)
    }

    fn get(&self) -> Built<&Shaped> {
        self.built.as_ref().map_err(Mistake::clone)
    }

    /// As `get`, for an operation that must know the array's size.
    fn fixed(&self) -> Built<&Shaped> {
        match self.get()? {
            Shaped { length: Some(_), shape, .. } => Err(format!(
                "this operation must know the length of the first axis of the shape {shape:?}, but only the device \
                 does; `resize` gives it a fixed one"
            ))?,
            shaped => Ok(shaped),
        }
    }

    pub(crate) fn shape(&self) -> Built<&[usize]> {
        Ok(&self.get()?.shape)
    }

    pub(crate) fn count(&self) -> Built<usize> {
        Ok(self.get()?.node.count)
    }

    /// Blames a new mistake, and any that new checks find, on the caller.
    #[track_caller]
    pub(crate) fn located(self) -> Self {
        self.located_at(Location::caller())
    }

    pub(crate) fn located_at(mut self, location: &'static Location<'static>) -> Self {
        match &mut self.built {
            Ok(shaped) => shaped.nodes().for_each(|node| node.locate(location)),
            Err(mistake) => _ = mistake.location.get_or_insert(location),
        }
        self
    }

    /// As [`resolve`](Self::resolve), for an array that is to be in memory.
    pub(crate) fn resolve_stored(&self) -> Result<&Shaped, Error> {
        match self.resolve()? {
            vast if vast.node.count > MAX_ELEMENTS => {
                Err(raise::invalid(too_large(vast.node.count), vast.node.maker()))
            }
            shaped => Ok(shaped),
        }
    }

    /// The node and shape, or the mistake as an error.
    pub(crate) fn resolve(&self) -> Result<&Shaped, Error> {
        let error = |mistake: &Mistake| {
            raise::invalid(&*mistake.reason, mistake.location.unwrap_or(Location::caller()))
        };
        self.built.as_ref().map_err(error)
    }
}

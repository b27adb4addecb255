//! Arrays that rearrange another without copying it.

use std::ops::Bound;

use super::axes::resolve;
use super::{Built, Expr, Length, Shape, Shaped};
use wavefold_ir::{Dim, Layout, Op, row_major};

pub(super) fn ends(range: (Bound<usize>, Bound<usize>), size: usize) -> (usize, usize) {
    let start = match range.0 {
        Bound::Included(start) => start,
        Bound::Excluded(before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.1 {
        Bound::Included(last) => last.saturating_add(1),
        Bound::Excluded(end) => end,
        Bound::Unbounded => size,
    };
    (start, end)
}

impl Expr {
    pub(super) fn dims(&self) -> Built<Vec<Dim>> {
        Ok(row_major(self.shape()?.iter().copied()))
    }

    pub(super) fn axis(&self, axis: isize) -> Built<usize> {
        let shape = self.shape()?;
        resolve(axis as i128, shape.len(), shape)
    }

    pub(super) fn view(&self, dims: &[Dim], offset: i64) -> Built {
        let shape: Vec<usize> = dims.iter().map(|dim| dim.size as usize).collect();
        let count: usize = Shape::unstored(&shape)?.iter().product();
        let layout = Layout::new(dims.iter().copied(), offset);
        if layout.is_identity() && shape == self.shape()? {
            return Ok(self.clone());
        }
        if self.length()?.is_some() && dims.first() == self.dims()?.first() {
            return self.by_rows(|whole| whole.view(dims, offset));
        }
        if layout.is_identity() && count == self.fixed()?.node.count {
            return Ok(self.reshape(&shape));
        }
        Ok(self
            .refilled(&shape)?
            .unwrap_or_else(|| Self::derive(Op::View(layout), &[self], self.dtype, &shape)))
    }

    /// If it has one value everywhere, that value in another shape.
    fn refilled(&self, shape: &[usize]) -> Built<Option<Self>> {
        let node = &self.fixed()?.node;
        let uniform = matches!(node.op, Op::Scalar | Op::Constant(_) | Op::Literal(_)) && !node.marked;
        Ok(uniform.then(|| Self::node(node.op.clone(), &[], self.dtype, shape, node.payload.clone())))
    }

    /// A view in which `change` has rewritten one axis, and returned the index along it that comes first.
    fn along(&self, axis: isize, change: impl FnOnce(&mut Dim) -> Built<i64>) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, mut dims) = (self.axis(axis)?, self.dims()?);
            let offset = dims[axis].stride * change(&mut dims[axis])?;
            self.view(&dims, offset)
        })
    }

    pub(crate) fn reshape(&self, shape: &[usize]) -> Self {
        Self::attempt(self.dtype, || {
            if self.shape()? == shape {
                return Ok(self.clone());
            }
            let (own @ Shaped { node, shape: old, .. }, new) = (self.get()?, Shape::unstored(shape)?);
            let (have, want) = (node.count, new.iter().product::<usize>());
            if have != want {
                Err(format!(
                    "the shape {old:?} has {have} elements, so it cannot become {shape:?}, which has {want}"
                ))?;
            }
            let mut shaped = Shaped { node: node.clone(), shape: new, length: None };
            let regrouped = |length: &Length| length.regrouped(own.width(), shaped.width());
            shaped.length = own.length.as_ref().filter(|_| !shape.is_empty()).and_then(regrouped);
            if shaped.length.is_none() {
                self.fixed()?;
            }
            Ok(Self { built: Ok(shaped), dtype: self.dtype })
        })
    }

    pub(crate) fn flatten(&self) -> Self {
        Self::attempt(self.dtype, || Ok(self.reshape(&[self.count()?])))
    }

    pub(crate) fn insert_axis(&self, axis: isize) -> Self {
        Self::attempt(self.dtype, || {
            let mut shape = self.shape()?.to_vec();
            shape.insert(resolve(axis as i128, shape.len() + 1, &shape)?, 1);
            Ok(self.reshape(&shape))
        })
    }

    pub(crate) fn broadcast_to(&self, shape: &[usize]) -> Self {
        Self::attempt(self.dtype, || {
            let old = self.shape()?;
            if old == shape {
                return Ok(self.clone());
            }
            let fits = old.iter().rev().zip(shape.iter().rev()).all(|(&from, &to)| from == to || from == 1);
            if !fits || old.len() > shape.len() {
                Err(format!(
                    "the shape {old:?} does not broadcast to {shape:?}: only an axis of length 1 can grow"
                ))?;
            }
            if self.length()?.is_some() && old.len() == shape.len() && old[0] == shape[0] {
                return self.by_rows(|whole| Ok(whole.broadcast_to(shape)));
            }
            if let Some(filled) = self.refilled(shape)? {
                return Ok(filled);
            }
            let mut dims: Vec<Dim> = shape.iter().map(|&size| Dim { size: size as i64, stride: 0 }).collect();
            for (new, old) in dims.iter_mut().rev().zip(self.dims()?.iter().rev()) {
                new.stride = if old.size == 1 { 0 } else { old.stride };
            }
            self.view(&dims, 0)
        })
    }

    pub(crate) fn permute(&self, order: &[usize]) -> Self {
        Self::attempt(self.dtype, || {
            let (shape, dims) = (self.shape()?, self.dims()?);
            let rank = shape.len();
            if order.len() != rank || !(0..rank).all(|axis| order.contains(&axis)) {
                Err(format!(
                    "{order:?} is no order for the shape {shape:?}: it must hold each of 0..{rank} once"
                ))?;
            }
            self.view(&order.iter().map(|&axis| dims[axis]).collect::<Vec<_>>(), 0)
        })
    }

    pub(crate) fn transpose(&self) -> Self {
        Self::attempt(self.dtype, || self.view(&self.dims()?.into_iter().rev().collect::<Vec<_>>(), 0))
    }

    pub(crate) fn swap_axes(&self, first: isize, second: isize) -> Self {
        Self::attempt(self.dtype, || {
            let mut dims = self.dims()?;
            dims.swap(self.axis(first)?, self.axis(second)?);
            self.view(&dims, 0)
        })
    }

    pub(crate) fn slice(&self, axis: isize, range: (Bound<usize>, Bound<usize>)) -> Self {
        if let Some(varying) = self.varying(axis) {
            return varying.slice(range);
        }
        self.along(axis, |dim| {
            let size = dim.size as usize;
            let (start, end) = ends(range, size);
            if start > end || end > size {
                Err(format!("the range {start}..{end} is not within 0..{size}, the length of axis {axis}"))?;
            }
            dim.size = (end - start) as i64;
            Ok(start as i64)
        })
    }

    /// Indices `start..end` of an axis that is known to exist.
    pub(crate) fn range(&self, axis: usize, start: usize, end: usize) -> Self {
        self.slice(axis as isize, (Bound::Included(start), Bound::Excluded(end)))
    }

    pub(crate) fn step_by(&self, axis: isize, step: isize) -> Self {
        if let Some(varying) = self.varying(axis) {
            return varying.step_by(step);
        }
        self.along(axis, |dim| {
            if step == 0 {
                Err("a step cannot be 0; it must be positive, or negative to go backwards".to_owned())?;
            }
            let step = (step as i64).clamp(-dim.size.max(1), dim.size.max(1));
            let first = if step < 0 { dim.size - 1 } else { 0 };
            *dim = Dim { size: (dim.size + step.abs() - 1) / step.abs(), stride: dim.stride * step };
            Ok(first)
        })
    }

    /// The slice with this `number` along an axis that must have `count`.
    pub(crate) fn unstacked(&self, axis: isize, number: usize, count: usize) -> Self {
        Self::attempt(self.dtype, || match self.varying(axis).map_or(self.get(), |_| self.fixed())?.shape {
            shape if shape[self.axis(axis)?] == count => Ok(self.index_axis(axis, number)),
            shape => Err(format!("axis {axis} of the shape {shape:?} does not split into {count} arrays"))?,
        })
    }

    pub(crate) fn index_axis(&self, axis: isize, index: usize) -> Self {
        if self.varying(axis).is_some() {
            return self.gather_axis(0, &Self::index(index.min(u32::MAX as usize)));
        }
        Self::attempt(self.dtype, || {
            let (position, mut dims) = (self.axis(axis)?, self.dims()?);
            let Dim { size, stride } = dims.remove(position);
            if index >= size as usize {
                Err(format!("index {index} is not within 0..{size}, the length of axis {axis}"))?;
            }
            self.view(&dims, index as i64 * stride)
        })
    }
}

//! Reading and writing at indices that are themselves data.

use super::{Built, Expr};
use crate::DType;
use crate::graph::{Function, Op};

impl Expr {
    /// The elements at flat indices `at` where `present`, and `otherwise` elsewhere.
    pub(super) fn take(&self, at: &Self, present: &Self, otherwise: &Self) -> Built {
        if self.count()? == 0 {
            return Ok(present.select(otherwise, otherwise).broadcast_to(at.shape()?));
        }
        Ok(present.select(&self.at(at), otherwise))
    }

    /// The elements at flat `indices`, and anything where one is out of range. This must not be empty.
    pub(super) fn at(&self, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let taken =
                Self::derive(Op::Take, &[&self.whole(), &indices.whole()], self.dtype, indices.shape()?);
            Ok(taken.with_length(indices.length()?))
        })
    }

    /// For each of `places`, one more than the last position at which this array names it, or 0.
    pub(super) fn last_writers(&self, places: &[usize]) -> Built {
        Ok(Self::derive(Op::Scatter, &[&self.whole()], DType::U32, places).bounded(self.length()?))
    }

    pub(crate) fn gather(&self, indices: &Self) -> Self {
        self.flatten().gather_axis(0, indices)
    }

    pub(crate) fn gather_axis(&self, axis: isize, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, shape) = (self.axis(axis)?, self.shape()?);
            if shape.len() == 1 {
                return self.take(indices, &indices.binary(Function::Lt, &self.size()), &self.like(0.0));
            }
            let (before, length, after) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
            let (outer, inner): (usize, usize) = (before.iter().product(), after.iter().product());
            let chosen = indices.reshape(&[1, indices.count()?, 1]);
            let times = |index: &Self, size: usize| index.binary(Function::Mul, &index.like(size as f64));

            let mut at = chosen.clone();
            if outer != 1 {
                at = times(&Self::iota(&[outer, 1, 1]), length).binary(Function::Add, &at);
            }
            if inner != 1 {
                at = times(&at, inner).binary(Function::Add, &Self::iota(&[inner]));
            }
            let present = chosen.binary(Function::Lt, &chosen.like(length as f64));
            Ok(self
                .take(&at, &present, &self.like(0.0))?
                .reshape(&[before, indices.shape()?, after].concat()))
        })
    }

    /// Finds who writes last to each place, and then gathers: so the result does not depend on timing.
    pub(crate) fn scatter(&self, indices: &Self, values: &Self) -> Self {
        Self::attempt(self.dtype, || {
            Self::common_length(&[indices, values])?;
            let (shape, values) = (self.shape()?, values.whole().broadcast_to(indices.shape()?));
            if values.count()? == 0 {
                return Ok(self.clone());
            }
            let writer = indices.last_writers(shape)?.with_length(self.length()?);
            values.take(&writer.binary(Function::Sub, &writer.like(1.0)), &writer.cast(DType::Bool), self)
        })
    }
}

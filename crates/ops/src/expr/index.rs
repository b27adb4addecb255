//! Reading and writing at indices that are themselves data.

use super::{Built, Expr};
use crate::DType;
use crate::graph::{Function, Op};

impl Expr {
    /// The elements at flat indices `at` where `present`, and `otherwise` elsewhere.
    fn take(&self, at: &Self, present: &Self, otherwise: &Self) -> Built {
        if self.count()? == 0 {
            return Ok(otherwise.broadcast_to(at.shape()?));
        }
        Ok(present.select(&Self::derive(Op::Take, &[self, at], self.dtype, at.shape()?), otherwise))
    }

    pub(crate) fn gather(&self, indices: &Self) -> Self {
        self.flatten().gather_axis(0, indices)
    }

    pub(crate) fn gather_axis(&self, axis: isize, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, shape) = (self.axis(axis)?, self.shape()?);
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
            let (shape, values) = (self.shape()?, values.broadcast_to(indices.shape()?));
            if values.count()? == 0 {
                return Ok(self.clone());
            }
            let writer = Self::derive(Op::Scatter, &[indices], DType::U32, shape);
            values.take(&writer.binary(Function::Sub, &writer.like(1.0)), &writer.cast(DType::Bool), self)
        })
    }
}

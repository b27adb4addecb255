//! Reading and writing at indices that are themselves data.

use super::{Built, Expr};
use crate::DType;
use wavefold_ir::Primitive;
use wavefold_ir::{Function, Op, Tally};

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
        self.at_in_rows(1, indices)
    }

    /// The same within each of `rows` rows.
    pub(super) fn at_in_rows(&self, rows: usize, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let taken = Self::derive(
                Op::Take { rows, inner: 1 },
                &[&self.whole(), &indices.whole()],
                self.dtype,
                indices.shape()?,
            );
            Ok(taken.with_length(indices.length()?))
        })
    }

    /// The rows that `indices` number, and anything where one is out of range.
    pub(super) fn rows_at(&self, indices: &Self) -> Built {
        let shape = [indices.shape()?, &self.shape()?[1..]].concat();
        if self.count()? == 0 {
            // The indices may carry marks.
            let zero = self.like(0.0);
            return Ok(self.for_rows(&indices.cast(DType::Bool))?.select(&zero, &zero).broadcast_to(&shape));
        }
        self.runs_at(indices, self.get()?.width(), &shape)
    }

    /// The runs of `inner` elements that `indices` number, in `shape`. Any length of theirs is kept.
    pub(super) fn runs_at(&self, indices: &Self, inner: usize, shape: &[usize]) -> Built {
        if inner == 1 {
            return Ok(self.at(indices).reshape(shape));
        }
        let runs = indices.count()?;
        let each = indices.whole().reshape(&[runs, 1]).broadcast_to(&[runs, inner]);
        let taken = Self::derive(Op::Take { rows: 1, inner }, &[&self.whole(), &each], self.dtype, shape);
        Ok(taken.with_length(indices.length()?))
    }

    /// For each of `places`, one more than the last position at which this array names it, or 0.
    pub(super) fn last_writers(&self, places: &[usize]) -> Built {
        Ok(Self::derive(Tally::LAST.into(), &[&self.whole()], DType::U32, places).bounded(self.live()?))
    }

    /// The slices at `indices` along the middle of this `shape`, and anything where one is out of range.
    pub(super) fn runs_along(&self, [outer, length, inner]: [usize; 3], indices: &Self) -> Built {
        let (count, mut at) = (indices.count()?, indices.flatten());
        if outer != 1 {
            at = Self::iota(&[outer, 1])
                .binary(Function::Mul, &Self::index(length))
                .binary(Function::Add, &at);
        }
        self.runs_at(&at, inner, &[outer, count, inner])
    }

    /// An index out of range is an error.
    pub(crate) fn gather_axis(&self, axis: isize, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            self.gather_axis_or(axis, indices, &self.like(0.0)).if_within(indices, &self.extent(axis)?)
        })
    }

    /// `otherwise` is a scalar.
    pub(crate) fn gather_axis_or(&self, axis: isize, indices: &Self, otherwise: &Self) -> Self {
        Self::attempt(self.dtype, || {
            if otherwise.fixed()?.node.count != 1 {
                let shape = otherwise.shape()?;
                Err(format!(
                    "what stands in for a missing element must be one value, not of shape {shape:?}"
                ))?;
            }
            let (end, axis, shape) = (self.extent(axis)?, self.axis(axis)?, self.shape()?);
            let present = |taken: Self, chosen: &Self| match chosen.lie_below(&end)? {
                true => Built::Ok(taken),
                false => Ok(chosen.binary(Function::Lt, &end).select(&taken, &otherwise.reshape(&[]))),
            };
            if axis == 0 {
                return present(self.rows_at(indices)?, &self.for_rows(indices)?);
            }
            let (before, length, after) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
            let (outer, inner): (usize, usize) = (before.iter().product(), after.iter().product());
            let chosen = indices.reshape(&[1, indices.fixed()?.node.count, 1]);
            self.by_rows(|whole| {
                let taken = match whole.count()? {
                    0 => whole.like(0.0).broadcast_to(&[outer, chosen.count()?, inner]),
                    _ => whole.runs_along([outer, length, inner], &chosen)?,
                };
                Ok(present(taken, &chosen)?.reshape(&[before, indices.shape()?, after].concat()))
            })
        })
    }

    /// `indices` has as many axes, and the others broadcast. An index out of range is an error.
    pub(crate) fn take_along_axis(&self, axis: isize, indices: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, shape, given) = (self.axis(axis)?, self.shape()?, indices.shape()?);
            if given.len() != shape.len() {
                Err(format!("indices of shape {given:?} need as many axes as the shape {shape:?}"))?;
            }
            if shape.len() == 1 {
                return Ok(self.gather_axis(0, indices));
            }
            let length = Self::common_length(&[indices, self][..1 + usize::from(axis > 0)], shape.len())?;
            let (end, whole, mut at) = (self.extent(axis as isize)?, indices.whole(), Self::index(0));
            for (other, &size) in shape.iter().enumerate() {
                let along = if other == axis { whole.clone() } else { Self::coordinate(shape, other) };
                at = at.binary(Function::Mul, &Self::index(size)).binary(Function::Add, &along);
            }
            let taken = self.take(&at, &whole.binary(Function::Lt, &end), &self.like(0.0))?;
            taken.with_length(length).if_within(indices, &end)
        })
    }

    /// An index out of range is an error.
    pub(crate) fn scatter(&self, indices: &Self, values: &Self) -> Self {
        Self::attempt(self.dtype, || self.scatter_or_drop(indices, values).if_within(indices, &self.size()))
    }

    pub(crate) fn scatter_or_drop(&self, indices: &Self, values: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (shape, values) = (self.shape()?, values.fitted(indices.shape()?, indices)?);
            if values.count()? == 0 {
                return Ok(self.clone());
            }
            let put = Self::derive(
                Primitive::Put.into(),
                &[&self.whole(), &indices.whole(), &values],
                self.dtype,
                shape,
            );
            let put = put.bounded(indices.live()?).with_length(self.length()?);
            // Only elementwise work stops at a length.
            Ok(if self.length()?.is_some() { put.stored() } else { put })
        })
    }
}

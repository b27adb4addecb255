//! Running totals.

use super::{Built, Expr};
use crate::DType;
use crate::graph::{Function, Op};

/// The stretches that a scan or a sort works on, each apart from the others.
#[derive(Clone)]
pub(crate) enum Along {
    /// All the elements, in row-major order.
    Flat,
    Axis(isize),
    /// Those of the flat elements between consecutive offsets.
    Segments(Expr),
}

impl Expr {
    /// The same array, which is computed once and kept in memory.
    pub(super) fn stored(&self) -> Self {
        Self::attempt(self.dtype, || {
            Ok(Self::derive(Op::Stored, &[&self.whole()], self.dtype, self.shape()?)
                .with_length(self.length()?))
        })
    }

    /// With `axis` swapped into last place. A transposed array is stored, so that it is read in order.
    pub(super) fn axis_last(&self, axis: isize) -> Built {
        let (axis, rank) = (self.axis(axis)?, self.shape()?.len());
        Ok(if axis + 1 == rank { self.clone() } else { self.swap_axes(axis as isize, -1).stored() })
    }

    /// Scans the flat elements, starting again wherever `heads` is true.
    pub(super) fn scan_from(&self, function: Function, exclusive: bool, heads: Option<&Self>) -> Built {
        let (values, heads) = (self.whole(), heads.map(Self::whole));
        let inputs: Vec<&Self> = [&values].into_iter().chain(&heads).collect();
        let totals = Self::derive(Op::Scan { function, exclusive }, &inputs, self.dtype, self.shape()?);
        Ok(totals.bounded(self.length()?).with_length(self.length()?))
    }

    /// `dtype` is the type to total in.
    pub(crate) fn scan(&self, function: Function, exclusive: bool, along: &Along, dtype: DType) -> Self {
        Self::attempt(dtype, || match *along {
            Along::Flat => self.cast(dtype).flatten().scan_from(function, exclusive, None),
            Along::Segments(ref offsets) => {
                let heads = self.segment_starts(offsets)?.cast(DType::Bool);
                self.cast(dtype).flatten().scan_from(function, exclusive, Some(&heads))
            }
            Along::Axis(axis) => {
                let rows = self.axis_last(axis)?.cast(dtype);
                let shape = rows.shape()?;
                let heads = Self::coordinate(shape, shape.len() - 1)
                    .binary(Function::Eq, &Self::index(0))
                    .broadcast_to(shape);
                let totals = rows.scan_from(function, exclusive, (shape.len() > 1).then_some(&heads))?;
                Ok(totals.swap_axes(axis, -1))
            }
        })
    }
}

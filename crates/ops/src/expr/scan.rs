//! Running totals.

use super::{Built, Expr};
use crate::DType;
use crate::node::{Fault, Range};
use wavefold_ir::{Function, Op, Primitive, Split};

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

    /// The same array, in the engine's own memory by the time that it is used.
    pub(crate) fn settled(&self) -> Self {
        // A backend may make elementwise work of a put.
        let in_memory = |op: &Op| {
            (op.has_kernel() && *op != Primitive::Put.into()) || matches!(op, Op::Input | Op::Stored)
        };
        if self.get().is_ok_and(|shaped| in_memory(&shaped.node.op)) { self.clone() } else { self.stored() }
    }

    /// Sees that as a result it does not change with a host's data.
    pub(crate) fn freeze(&mut self) {
        if self.get().is_ok_and(|shaped| shaped.node.op.is_live()) {
            *self = self.stored();
        }
    }

    /// With `axis` swapped into last place. A transposed array is stored, so that it is read in order.
    pub(super) fn axis_last(&self, axis: isize) -> Built {
        let (axis, rank) = (self.axis(axis)?, self.shape()?.len());
        Ok(if axis + 1 == rank { self.clone() } else { self.swap_axes(axis as isize, -1).stored() })
    }

    fn running(
        &self,
        function: Function,
        exclusive: bool,
        heads: Option<&Self>,
        along: Option<Split>,
    ) -> Built {
        let (values, heads) = (self.whole(), heads.map(Self::whole));
        let inputs: Vec<&Self> = [&values].into_iter().chain(&heads).collect();
        let totals = Self::derive(
            Primitive::Scan { function, exclusive, along }.into(),
            &inputs,
            self.dtype,
            self.shape()?,
        );
        Ok(totals.bounded(self.length()?).with_length(self.length()?))
    }

    /// Scans the flat elements, starting again wherever `heads` is true.
    pub(super) fn scan_from(&self, function: Function, exclusive: bool, heads: Option<&Self>) -> Built {
        self.running(function, exclusive, heads, None)
    }

    /// What a scan goes over: the values, and either where they start again or an axis, unless they are all one stretch.
    fn stretches(&self, along: &Along) -> Built<(Self, Option<Self>, Option<Split>)> {
        let Along::Axis(axis) = *along else {
            return Ok((self.flatten(), along.heads(&self.flatten())?, None));
        };
        let (axis, shape) = (self.axis(axis)?, self.shape()?);
        let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|sizes| sizes.iter().product());
        Ok((
            self.clone(),
            None,
            Some(Split { outer, length: shape[axis], inner }).filter(|split| split.results() > 1),
        ))
    }

    /// `dtype` is the type to total in.
    pub(crate) fn scan(&self, function: Function, exclusive: bool, along: &Along, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let (values, heads, split) = self.cast(dtype).stretches(along)?;
            values.running(function, exclusive, heads.as_ref(), split)
        })
    }

    /// As [`scan`](Self::scan), but a total of narrow integers that outgrows `dtype` is an error.
    pub(crate) fn scan_exactly(
        &self,
        function: Function,
        exclusive: bool,
        along: &Along,
        dtype: DType,
    ) -> Self {
        Self::attempt(dtype, || {
            let (mut rows, heads, split) = self.cast(dtype).stretches(along)?;
            let values = rows.range_of_values()?;
            let terms = Range { low: 0, high: split.map_or(rows.count()?, |split| split.length) as i128 };
            let fits = match function {
                _ if dtype.sum() == dtype || rows.count()? == 0 => true,
                Function::Add => Range::whole(dtype).holds(values.corners(terms, i128::saturating_mul)),
                Function::Mul => Range { low: -1, high: 1 }.holds(values),
                _ => true,
            };
            if fits {
                return rows.running(function, exclusive, heads.as_ref(), split);
            }
            if exclusive {
                // No total has the last element of a stretch.
                let flat = rows.flatten();
                let mut last =
                    flat.size().binary(Function::Eq, &flat.indices()?.binary(Function::Add, &Self::index(1)));
                if let Some(heads) = &heads {
                    last = last.binary(Function::Or, &heads.flatten().neighbours(1)?);
                }
                if let Some(Split { outer, length, inner }) = split {
                    let ends = Self::iota(&[length, 1]).binary(Function::Eq, &Self::index(length - 1));
                    last = ends.broadcast_to(&[outer, length, inner]).flatten();
                }
                let neutral = Self::constant_bits(dtype, function.neutral(dtype));
                rows = last.select(&neutral, &flat).reshape(rows.shape()?);
            }
            let totals = rows.running(function, exclusive, heads.as_ref(), split)?;
            let wrapped = Self::derive(Op::ExtraResult(1), &[&totals.whole()], DType::U32, &[]);
            totals.marked(&wrapped, Fault::Outgrown(function, dtype))
        })
    }
}

impl Along {
    /// `array`, with each stretch's elements together.
    pub(super) fn arrange(&self, array: &Expr) -> Built {
        if let Self::Axis(axis) = *self { array.axis_last(axis) } else { Ok(array.flatten()) }
    }

    /// Where the stretches of an arranged array start, unless it is all one.
    pub(super) fn heads(&self, rows: &Expr) -> Built<Option<Expr>> {
        let shape = rows.shape()?;
        Ok(match self {
            Self::Segments(offsets) => Some(rows.segment_starts(offsets)?.cast(DType::Bool)),
            Self::Axis(_) if shape.len() > 1 => {
                let along = Expr::coordinate(shape, shape.len() - 1);
                Some(along.binary(Function::Eq, &Expr::index(0)).broadcast_to(shape))
            }
            _ => None,
        })
    }

    /// Undoes the arrangement along an axis.
    pub(super) fn restore(&self, rows: Expr) -> Expr {
        if let Self::Axis(axis) = *self { rows.swap_axes(axis, -1) } else { rows }
    }
}

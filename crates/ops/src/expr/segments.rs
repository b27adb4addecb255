//! Segments of an array's rows, given by offsets: segment `i` is from `offsets[i]` up to `offsets[i + 1]`.

use super::{Built, Expr};
use crate::DType;
use crate::node::Fault;
use wavefold_ir::Function::{self, Add, And, Le, Lt, Minimum, Mul, Or};
use wavefold_ir::{Op, Primitive, Search};

/// Checks what the host can see of the offsets, and says whether that is all of them.
fn check(offsets: &Expr, count: usize) -> Built<bool> {
    let shape = offsets.shape()?;
    if !matches!(shape, [count] if *count >= 1) {
        Err(format!(
            "offsets must be one-dimensional, with one more than there are segments, not of shape {shape:?}"
        ))?;
    }
    let (Some(bytes), None) = (offsets.get()?.node.payload.given(), offsets.length()?) else {
        return Ok(false);
    };
    let mut before = 0;
    for (position, offset) in bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned::<u32>).enumerate() {
        if offset < before {
            Err(format!("offsets must not decrease, but offset {position} is {offset}, after {before}"))?;
        }
        if offset as usize > count {
            Err(format!("offset {position} is {offset}, past the end of an array of length {count}"))?;
        }
        before = offset;
    }
    Ok(true)
}

impl Expr {
    /// For each row, whether a segment starts there.
    pub(super) fn segment_starts(&self, offsets: &Self) -> Built {
        let starts = offsets.last_writers(&self.shape()?[..1])?.with_length(self.length()?);
        starts.cast(DType::Bool).if_segments(self, offsets)
    }

    /// All the memory of these offsets, with `end` past any length.
    fn rising(&self, end: &Self) -> Built {
        Ok(match self.length()? {
            Some(_) => Self::iota(self.shape()?).binary(Lt, &self.size()).select(&self.whole(), end),
            None => self.clone(),
        })
    }

    /// The offsets between 0 and this flat array's length, so that every element is in a segment.
    pub(super) fn segment_bounds(&self, offsets: &Self) -> Built {
        check(offsets, self.count()?)?;
        let [start, end] = [Self::index(0), self.size()].map(|bound| bound.reshape(&[1]));
        Ok(Self::concatenate(DType::U32, &[start, offsets.rising(&end)?, end], 0))
    }

    /// The same array, which is in error unless `offsets` cut `values` into segments.
    pub(super) fn if_segments(self, values: &Self, offsets: &Self) -> Built {
        let rows = values.shape()?[0];
        if check(offsets, rows)? && values.length()?.is_none() {
            return Ok(self);
        }
        let falls =
            offsets.binary(Lt, &offsets.neighbours(-1)?).binary(And, &offsets.indices()?.cast(DType::Bool));
        let fault = Fault::Offsets { count: Some(rows).filter(|_| values.varying(0).is_none()) };
        self.checked(&falls.binary(Or, &values.extent(0)?.binary(Lt, offsets)).positions_found()?, fault)
    }

    /// Each segment's total.
    pub(crate) fn reduce_segments(&self, offsets: &Self, function: Function, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let values = self.listed()?.cast(dtype);
            values.segment_totals(offsets, function)?.if_segments(&values, offsets)
        })
    }

    /// Each column's segments follow those of the one before, with one more for what lies between.
    fn column_totals(&self, offsets: &Self, function: Function) -> Built {
        let (rows, width, each) = (self.shape()?[0], self.get()?.width(), offsets.count()?);
        check(offsets, rows)?;
        let (columns, ends) = (self.columns()?, offsets.range(0, 1, each));
        let firsts = Self::iota(&[width + 1, 1]).binary(Mul, &Self::index(rows));
        let all = firsts.binary(Add, &offsets.rising(&Self::index(rows))?).binary(Minimum, &columns.size());
        let totals = columns.segment_totals(&all.flatten().first(width * each + 1), function)?;
        let totals = totals.reshape(&[width, each]).range(1, 0, each - 1).transpose();
        Ok(totals.reshape(&[&[each - 1], &self.shape()?[1..]].concat()).with_length(ends.length()?))
    }

    /// The same, with anything where the device's offsets are bad.
    pub(super) fn segment_totals(&self, offsets: &Self, function: Function) -> Built {
        if self.shape()?.len() > 1 {
            return self.column_totals(offsets, function);
        }
        let (dtype, neutral) = (self.dtype, Self::constant_bits(self.dtype, function.neutral(self.dtype)));
        check(offsets, self.count()?)?;
        let ends = offsets.range(0, 1, offsets.count()?);
        let starts = offsets.whole().range(0, 0, ends.count()?).with_length(ends.length()?);
        let filled = starts.binary(Lt, &ends).binary(And, &ends.binary(Le, &self.size()));
        let mut totals = neutral.clone();
        if self.count()? > 0 {
            let inputs = [&self.whole(), &offsets.rising(&Self::index(u32::MAX as usize))?];
            totals = Self::derive(Primitive::Segments(function).into(), &inputs, dtype, ends.shape()?)
                .bounded(self.live()?)
                .with_length(ends.length()?);
        }
        Ok(filled.select(&totals, &neutral))
    }

    /// Where each of `values` falls in this sorted array.
    pub(crate) fn search(&self, values: &Self, how: Search) -> Self {
        Self::attempt(DType::U32, || {
            let (table, shape) = (self.shape()?, values.shape()?);
            let found = match table {
                [0] => Self::index(0).broadcast_to(shape),
                [_] => Self::derive(
                    Op::Search(how),
                    &[&values.whole(), &self.size().broadcast_to(shape), &self.whole()],
                    DType::U32,
                    shape,
                ),
                _ => Err(format!("the sorted array must be one-dimensional, not of shape {table:?}"))?,
            };
            Ok(found.with_length(values.length()?))
        })
    }
}

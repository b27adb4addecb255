//! Segments of a flat array, given by offsets: segment `i` is from `offsets[i]` up to `offsets[i + 1]`.
//!
//! Everything here works element by element, so how the lengths are spread does not matter.

use super::{Along, Built, Expr};
use crate::DType;
use crate::node::Fault;
use wavefold_ir::Function::{self, And, Le, Lt, Or, Sub};
use wavefold_ir::{Op, Search};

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
            Err(format!("offset {position} is {offset}, past the end of an array of {count} elements"))?;
        }
        before = offset;
    }
    Ok(true)
}

impl Expr {
    /// For each flat element: one more than the number of the segment that starts there, or else 0.
    pub(super) fn segment_starts(&self, offsets: &Self) -> Built {
        let starts = offsets.last_writers(&[self.count()?])?.with_length(self.length()?);
        starts.if_segments(self, offsets)
    }

    /// The same array, which is in error unless `offsets` cut `values` into segments.
    fn if_segments(self, values: &Self, offsets: &Self) -> Built {
        if check(offsets, values.count()?)? && values.length()?.is_none() {
            return Ok(self);
        }
        let falls =
            offsets.binary(Lt, &offsets.neighbours(-1)?).binary(And, &offsets.indices()?.cast(DType::Bool));
        let fault = Fault::Offsets { count: Some(values.count()?).filter(|_| values.varying(0).is_none()) };
        self.checked(&falls.binary(Or, &values.size().binary(Lt, offsets)).positions_found()?, fault)
    }

    /// Each segment's total, which is the last of its running totals.
    pub(crate) fn reduce_segments(&self, offsets: &Self, function: Function, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let running = self.scan(function, false, &Along::Segments(offsets.clone()), dtype);
            running.get()?;
            let ends = offsets.range(0, 1, offsets.count()?);
            let starts = offsets.whole().range(0, 0, ends.count()?).with_length(ends.length()?);
            let filled = starts.binary(Lt, &ends).binary(And, &ends.binary(Le, &running.size()));
            let neutral = Self::constant_bits(dtype, function.neutral(dtype));
            let totals = running.take(&ends.binary(Sub, &Self::index(1)), &filled, &neutral)?;
            // An empty array has no history to carry the mark.
            if running.count()? == 0 { totals.if_segments(&running, offsets) } else { Ok(totals) }
        })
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

//! Views and joins along a first axis whose length is on the device.

use std::hash::Hash;
use std::ops::Bound;

use wavefold_ir::Function::{Add, Div, Lt, Maximum, ModFloor, Sub};

use super::view::ends;
use super::{Built, Expr, Length};
use crate::DType;

impl Expr {
    /// This array, if `axis` has its length on the device.
    pub(crate) fn varying(&self, axis: isize) -> Option<Varying<'_>> {
        let length = self.length().ok()??;
        matches!(self.axis(axis), Ok(0)).then_some(Varying { array: self, length })
    }
}

pub(crate) struct Varying<'a> {
    array: &'a Expr,
    length: &'a Length,
}

impl Varying<'_> {
    fn resized(&self, whole: Expr, count: &Expr, how: impl Hash) -> Built {
        Ok(whole.with_length(Some(&Length::new(count, (self.length.key(), how))?)))
    }

    /// The range is cut short where the array is.
    pub(super) fn slice(&self, range: (Bound<usize>, Bound<usize>)) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (start, end) = ends(range, self.array.shape()?[0]);
            let (first, last) = (Expr::index(start), Expr::index(end));
            let count = self.length.count().clamp(&first, &last).binary(Sub, &first);
            self.resized(self.array.whole().range(0, start, end), &count, ("slice", start, end))
        })
    }

    pub(super) fn step_by(&self, step: isize) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (count, one) = (self.length.count(), Expr::index(1));
            let mut forwards = self.array.clone();
            if step < 0 && forwards.count()? > 0 {
                forwards =
                    forwards.rows_at(&count.binary(Sub, &one).binary(Sub, &forwards.row_numbers()?))?;
            }
            if step.unsigned_abs() == 1 {
                return Ok(forwards);
            }
            let stride = Expr::index(step.unsigned_abs().min(u32::MAX as usize));
            let count = count
                .cast(DType::Bool)
                .select(&count.binary(Sub, &one).binary(Div, &stride).binary(Add, &one), &count);
            self.resized(
                forwards.whole().step_by(0, step.saturating_abs()),
                &count,
                ("step", step.unsigned_abs()),
            )
        })
    }

    pub(super) fn roll(&self, shift: isize) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (count, index) = (self.length.count(), self.array.row_numbers()?);
            let modulus = count.binary(Maximum, &Expr::index(1)).cast(DType::I64);
            let shift = Expr::full(DType::I64, &[], shift as u64)
                .binary(ModFloor, &modulus)
                .cast(DType::U32)
                .stored();
            let back = index.binary(Sub, &shift);
            self.array.rows_at(&index.binary(Lt, &shift).select(&back.binary(Add, &count), &back))
        })
    }
}

/// The rows of `front` and then those of `back`, at each of `index`.
pub(super) fn end_to_end(front: &Expr, back: &Expr, index: &Expr) -> Built {
    let seam = front.extent(0)?;
    let is_front = front.for_rows(&index.binary(Lt, &seam))?;
    Ok(is_front.select(&front.rows_at(index)?, &back.rows_at(&index.binary(Sub, &seam))?))
}

/// Joins parts, none without capacity, of which some have their length on the device.
pub(super) fn join(parts: &[Expr]) -> Built {
    if let [only] = parts {
        return Ok(only.clone());
    }
    let (front, back) = parts.split_at(parts.len() / 2);
    let (front, back) = (join(front)?, join(back)?);
    let capacities = [front.shape()?[0], back.shape()?[0]];
    let joined = end_to_end(&front, &back, &Expr::iota(&[capacities[0] + capacities[1]]))?;
    let origin = ("join", capacities, front.identity()?.1, back.identity()?.1);
    Ok(joined.with_length(Some(&Length::new(&front.extent(0)?.binary(Add, &back.extent(0)?), origin)?)))
}

//! Windows that slide over an array, and reductions of them in which neighbouring results share their loads.

use std::sync::Arc;

use wavefold_ir::Function::Mul;
use wavefold_ir::{Dim, Layout, Op, Reducer, Split};

use super::{Built, Expr};
use crate::DType;

/// An axis of a window is written out up to this length, and so are this many terms in all. The rest are loops.
pub(super) const LONGEST_WRITTEN: usize = 9;
pub(super) const MOST_WRITTEN: usize = 49;
/// One thread takes at most this many terms of a result.
const MOST_TERMS: usize = 4096;
/// A longer chain would pass the bound on a sum's rounding.
const LONGEST_SUM: usize = 256;
/// The most elements in a window.
const LARGEST: usize = 1 << 24;

/// The number of elements in a window of `sizes`, if there may be one.
pub(super) fn terms_of(sizes: &[usize]) -> Built<usize> {
    match sizes.iter().fold(1, |terms: usize, &size| terms.saturating_mul(size)) {
        terms @ 1..=LARGEST => Ok(terms),
        _ => Err(format!("a window must have from 1 to {LARGEST} elements, but its shape is {sizes:?}"))?,
    }
}

impl Expr {
    /// Each window that fits, with its elements `apart`. The first axis numbers the windows and the second their
    /// elements. This also gives the shape of their places.
    pub(super) fn flat_windows(&self, sizes: &[usize], apart: usize) -> Built<(Self, Vec<usize>)> {
        let (mut places, terms) = (self.dims()?, terms_of(sizes)?);
        let mut within = Vec::new();
        for (axis, (dim, &size)) in places.iter_mut().zip(sizes).enumerate() {
            within.push(Dim { size: size as i64, stride: dim.stride * apart as i64 });
            dim.size -= ((size - 1) * apart) as i64;
            if dim.size < 1 {
                let shape = self.shape()?;
                Err(format!(
                    "a window of {size} does not fit axis {axis} of the shape {shape:?}; `pad` it first"
                ))?;
            }
        }
        let shape = Vec::from_iter(places.iter().map(|dim| dim.size as usize));
        let op = Op::View(Layout::new(places.into_iter().chain(within), 0));
        Ok((Self::derive(op, &[self], self.dtype, &[shape.iter().product(), terms]), shape))
    }

    pub(crate) fn windows(&self, sizes: &[usize]) -> Self {
        Self::attempt(self.dtype, || {
            if sizes.len() > self.shape()?.len() {
                self.one_for_each_axis(sizes.len(), "sizes")?;
            }
            let (windows, places) = self.flat_windows(sizes, 1)?;
            Ok(windows.reshape(&[&places, sizes].concat()).changed(|shaped| {
                let mut node = shaped.node.copy();
                node.overlaps = true;
                shaped.node = Arc::new(node);
            }))
        })
    }

    /// Reduces each run of as many elements as a window of `sizes` has, an axis at a time. The result is flat.
    /// [`Reducer::Weighted`] takes `weights`, in the same shape as this.
    pub(super) fn slide(&self, mut reducer: Reducer, mut weights: Option<&Self>, sizes: &[usize]) -> Built {
        let (mut values, mut left) = (self.clone(), sizes.iter().product::<usize>());
        let (results, mut written, mut taken) = (self.count()? / left, 1, 1);
        let later = if reducer == Reducer::Max { reducer } else { Reducer::Sum };
        for &length in sizes.iter().rev().filter(|&&length| length > 1) {
            taken = length.saturating_mul(taken);
            if taken > MOST_TERMS || (length > LONGEST_SUM && weights.is_none()) {
                break;
            }
            let each = [length, 4]
                .into_iter()
                .find(|&each| each <= LONGEST_WRITTEN && written * each <= MOST_WRITTEN);
            (left, written) = (left / length, written * each.unwrap_or(1));
            let op = Op::Slide(reducer, Split { outer: results * left, length, inner: 1 }, each.unwrap_or(1));
            let inputs = Vec::from_iter([&values].into_iter().chain(weights.take()));
            (values, reducer) =
                (Self::derive(op, &inputs, reducer.result(values.dtype), &[results, left]), later);
        }
        if let Some(weights) = weights {
            let products = weights.binary(Mul, &values);
            (values, reducer) = (weights.cast(DType::Bool).select(&products, &values.like(0.0)), later);
        }
        let (rest, dtype) = (Split { outer: results, length: left, inner: 1 }, reducer.result(values.dtype));
        Ok(match left {
            1 => values.cast(dtype).flatten(),
            _ => Self::derive(Op::Reduce(reducer, rest), &[&values], dtype, &[results]),
        })
    }
}

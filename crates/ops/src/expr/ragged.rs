//! Lists of uneven length: counts that are expanded, and sparse matrices.

use wavefold_ir::Function::{Add, Lt, Maximum, Minimum, Mul, Sub};

use super::matmul::accumulator;
use super::{Along, Built, Expr, Length, Measure, count_of};
use crate::DType::{self, U32, U64};
use crate::node::Fault;

impl Expr {
    /// For each item of these counts: which count it belongs to, and its place among that one's items.
    pub(crate) fn expand(&self, capacity: usize) -> Built<[Self; 2]> {
        let shape = self.shape()?;
        if shape.len() != 1 {
            Err(format!("counts must be one-dimensional, not of shape {shape:?}"))?;
        }
        let (most, nowhere) = (Self::index(count_of(&[capacity])?), Self::index(u32::MAX as usize));
        let total = self.total(Measure::Sum, U64).binary(Minimum, &nowhere.cast(U64)).cast(U32);
        let length = Length::new(&total.binary(Minimum, &most), ("expand", self.identity()?, capacity))?;
        let items = Self::iota(&[capacity]).with_length(Some(&length));
        let mut both = [items.clone(), items.clone()];
        if self.count()? > 0 && capacity > 0 {
            // Each count that has items notes its number at the first, and a running maximum passes that on.
            let starts = self.scan(Add, true, &Along::Flat, U32);
            let noted = self.cast(DType::Bool).select(&starts, &nowhere).last_writers(&[capacity])?;
            let noted = noted.with_length(Some(&length)).scan_from(Maximum, false, None)?;
            let owners = noted.binary(Sub, &Self::index(1)).binary(Minimum, &Self::index(self.count()? - 1));
            both = [owners.clone(), items.binary(Sub, &starts.at(&owners))];
        }
        let excess = most.binary(Lt, &total).select(&total, &Self::index(0));
        let [owners, ranks] = both.map(|each| each.marked(&excess, Fault::Capacity(capacity)));
        Ok([owners?, ranks?])
    }

    pub(crate) fn repeat(&self, counts: &Self, capacity: usize) -> Self {
        Self::attempt(self.dtype, || {
            self.paired(counts, "counts")?;
            let [owners, _] = counts.flatten().expand(capacity)?;
            Ok(if self.count()? == 0 { owners.cast(self.dtype) } else { self.at(&owners) })
        })
    }
}

/// A matrix in compressed sparse rows.
#[derive(Clone)]
pub(crate) struct Sparse {
    pub(crate) shape: [usize; 2],
    pub(crate) offsets: Expr,
    pub(crate) indices: Expr,
    pub(crate) values: Expr,
}

impl Sparse {
    /// Its values, which carry any mistake in how it is made.
    pub(crate) fn checked_values(&self) -> Expr {
        let Self { shape: [rows, _], offsets, indices, values } = self;
        Expr::attempt(values.dtype, || {
            let (given, own) = (&offsets.fixed()?.shape[..], values.shape()?);
            if given != [rows.saturating_add(1)] {
                Err(format!("{rows} rows need one offset more than that, not the shape {given:?}"))?;
            }
            if own.len() != 1 {
                Err(format!("the values of a sparse matrix must be one-dimensional, not of shape {own:?}"))?;
            }
            values.paired(indices, "indices")?;
            Ok(values.clone())
        })
    }

    pub(crate) fn matmul(&self, dense: &Expr) -> Expr {
        let Self { shape: [rows, columns], offsets, indices, values } = self;
        Expr::attempt(values.dtype, || {
            let (given, count, dtype) =
                (&dense.fixed()?.shape[..], values.count()?, accumulator(values.dtype));
            let width = match *given {
                [terms] if terms == *columns => 1,
                [terms, width] if terms == *columns => width,
                _ => Err(format!(
                    "a sparse matrix of {rows} x {columns} multiplies a vector or a matrix with {columns} rows, not \
                     the shape {given:?}"
                ))?,
            };
            let sums = if width == 1 {
                let near = dense.flatten().gather_axis(0, indices);
                values.cast(dtype).binary(Mul, &near.cast(dtype)).segment_totals(offsets, Add)?
            } else {
                // Each column's products follow those of the one before, with a segment for what lies between.
                let near = dense.gather_axis_or(0, &indices.whole(), &dense.like(0.0));
                let near = near.if_within(indices, &Expr::index(*columns))?.transpose();
                let products = values.whole().cast(dtype).binary(Mul, &near.cast(dtype)).flatten();
                let firsts = Expr::iota(&[width + 1, 1]).binary(Mul, &Expr::index(count));
                let offsets = firsts.binary(Add, offsets).binary(Minimum, &Expr::index(products.count()?));
                let sums = products.segment_totals(&offsets.first(width * (rows + 1) + 1), Add)?;
                sums.reshape(&[width, rows + 1]).range(1, 0, *rows).transpose()
            };
            sums.cast(values.dtype).reshape(&[&[*rows], &given[1..]].concat()).if_segments(values, offsets)
        })
    }
}

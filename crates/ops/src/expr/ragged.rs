//! Lists of uneven length: counts that are expanded, and sparse matrices.

use wavefold_ir::Function::{Add, Lt, Minimum, Mul, Sub};
use wavefold_ir::Search;

use super::matmul::accumulator;
use super::{Along, Built, Expr, Length, Measure, count_of};
use crate::DType::{U32, U64};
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
            let starts = self.scan(Add, true, &Along::Flat, U32);
            let passed = starts.search(&items, Search::Right);
            let owners = passed.binary(Sub, &Self::index(1)).binary(Minimum, &Self::index(self.count()? - 1));
            both = [owners.clone(), items.binary(Sub, &starts.at(&owners))];
        }
        let excess = most.binary(Lt, &total).select(&total, &Self::index(0));
        let [owners, ranks] = both.map(|each| each.marked(&excess, Fault::Capacity(capacity)));
        Ok([owners?, ranks?])
    }

    pub(crate) fn repeat(&self, counts: &Self, capacity: usize) -> Self {
        Self::attempt(self.dtype, || {
            let by_rows = self.goes_by_rows(counts, "counts")?;
            if !by_rows {
                self.paired(counts, "counts")?;
            }
            let [owners, _] = counts.flatten().expand(capacity)?;
            if by_rows { self.rows_at(&owners) } else { self.flatten().rows_at(&owners) }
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
            let (given, dtype) = (&dense.fixed()?.shape[..], accumulator(values.dtype));
            if !matches!(*given, [terms] | [terms, _] if terms == *columns) {
                Err(format!(
                    "a sparse matrix of {rows} x {columns} multiplies a vector or a matrix with {columns} rows, not \
                     the shape {given:?}"
                ))?;
            }
            let products =
                dense.for_rows(&values.cast(dtype))?.binary(Mul, &dense.gather_axis(0, indices).cast(dtype));
            Ok(products.reduce_segments(offsets, Add, dtype).cast(values.dtype))
        })
    }
}

//! Lists of uneven length. The work is spread evenly over their items, however long any one list is.

use std::fmt;
use std::marker::PhantomData;

use super::Array;
use crate::expr::{Expr, Sparse};
use crate::{DType, Item, Number};

impl Array<u32> {
    /// Gives each of these counts that many items. For each item, this says which count it belongs to, and its place
    /// among that one's items. The [`length`](Self::length) stays on the device; one over `capacity` is an error.
    #[doc = example!(counts = [2_u32, 0, 1]; counts.expand(8) => ([0, 0, 2], [0, 1, 0]))]
    #[track_caller]
    pub fn expand(&self, capacity: usize) -> (Self, Self) {
        let both = self.expr.expand(capacity);
        let [owners, ranks] =
            [0, 1].map(|part| Expr::attempt(DType::U32, || Ok(both.clone()?[part].clone())));
        (Self::new(owners), Self::new(ranks))
    }
}

impl<T: Item> Array<T> {
    /// Each element as often as `counts`, which has the same shape, says; or each row, if it has one for each. The
    /// `capacity` is as for [`expand`](Array::expand).
    #[doc = example!(x = [7, 8, 9], counts = [2, 0, 1]; x.repeat(&counts, 8) => [7, 7, 9])]
    #[track_caller]
    pub fn repeat(&self, counts: &Array<u32>, capacity: usize) -> Self {
        self.each_part(|own| own.repeat(&counts.expr, capacity))
    }
}

/// A matrix in compressed sparse rows, as SciPy's `csr_array` is.
///
/// ```
/// # use wavefold::{Array, Csr, Engine};
/// // [[1, 0, 2], [0, 0, 3]]
/// let (offsets, indices) = (Array::from_vec(vec![0, 2, 3]), Array::from_vec(vec![0, 2, 2]));
/// let matrix = Csr::new([2, 3], &offsets, &indices, &Array::from_vec(vec![1.0_f32, 2.0, 3.0]));
/// assert_eq!(Engine::gpu()?.read(&matrix.matmul(&Array::from_vec(vec![1.0, 10.0, 100.0])))?, [201.0, 300.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use]
#[derive(Clone)]
pub struct Csr<T>(Sparse, PhantomData<T>);

impl<T: Number> Csr<T> {
    /// Row `i` has the `values` from `offsets[i]` up to `offsets[i + 1]`, in the columns that `indices` gives. Those
    /// may be in any order, and values in one place add up. Bad offsets, or a column out of range, are an error.
    #[track_caller]
    pub fn new(shape: [usize; 2], offsets: &Array<u32>, indices: &Array<u32>, values: &Array<T>) -> Self {
        let [offsets, indices, values] = [&offsets.expr, &indices.expr, &values.expr].map(Expr::clone);
        let sparse = Sparse { shape, offsets, indices, values };
        Self(Sparse { values: sparse.checked_values().located(), ..sparse }, PhantomData)
    }

    /// Its product with a vector, or with a matrix of a few columns. Sums are as in [`Array::matmul`].
    #[track_caller]
    pub fn matmul(&self, dense: &Array<T>) -> Array<T> {
        Array::new(self.0.matmul(&dense.expr))
    }
}

impl<T> fmt::Debug for Csr<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Csr<{}>{:?}", self.0.values.dtype, self.0.shape)
    }
}

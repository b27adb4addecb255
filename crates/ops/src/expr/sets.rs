//! What follows from sorting and searching: membership, merging, and order by several keys.

use wavefold_ir::Function::{Add, And, Eq, Lt, Sub};
use wavefold_ir::Search;

use super::{Along, Expr, Sorting};
use crate::DType::{Bool, U32};

impl Expr {
    pub(crate) fn isin(&self, others: &Self) -> Self {
        Self::attempt(Bool, || {
            let sorted = others.sort(None, &Sorting { along: Along::Flat, ..Sorting::default() });
            let places = sorted.search(self, Search::Left);
            let inside = places.binary(Lt, &sorted.size());
            Ok(inside.binary(And, &sorted.take(&places, &inside, self)?.binary(Eq, self)))
        })
    }

    /// Of two sorted arrays. Where they tie, this one's come first.
    pub(crate) fn merge(&self, other: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (a, b) = (self.shape()?, other.shape()?);
            if a.len() != 1 || b.len() != 1 {
                Err(format!("only one-dimensional arrays can be merged, not the shapes {a:?} and {b:?}"))?;
            }
            let both = Self::concatenate(self.dtype, &[self.clone(), other.clone()], 0);
            if self.count()?.min(other.count()?) == 0 {
                return Ok(both);
            }
            let (own_places, places) =
                (self.indices()?.binary(Add, &other.search(self, Search::Left)), both.indices()?);
            let passed = own_places.search(&places, Search::Left);
            let is_own =
                passed.binary(Lt, &self.size()).binary(And, &own_places.at(&passed).binary(Eq, &places));
            Ok(is_own.select(&self.at(&passed), &other.at(&places.binary(Sub, &passed))))
        })
    }

    /// The last key decides first.
    pub(crate) fn lexsort(keys: &[Self]) -> Self {
        Self::attempt(U32, || {
            let (first, others) =
                keys.split_first().ok_or("there is nothing to sort by; give at least one key".to_owned())?;
            others.iter().try_fold(first.argsort(&Sorting::default()), |order, key| {
                first.paired(key, "keys")?;
                Ok(key.take_along_axis(-1, &order).sort(Some(&order), &Sorting::default()))
            })
        })
    }
}

//! Operations whose results' lengths depend on the data.

use super::{Built, Expr, Length, Measure, Sorting};
use crate::DType;
use wavefold_ir::Function::{Add, Eq, Lt, Minimum, Not, Or, SortKey, Sub};
use wavefold_ir::Primitive;
use wavefold_ir::{Dim, Function, Op};

/// The widest span of integers that `unique` counts. So many counts fit in workgroup memory.
const COUNTED: usize = 4096;

impl Expr {
    /// Fails unless `other` has one element for each of this array's.
    pub(super) fn paired(&self, other: &Self, what: &str) -> Built<()> {
        let (own, others) = (self.shape()?, other.shape()?);
        if own != others || self.length()?.is_some() != other.length()?.is_some() {
            let [own, others] = [(self, own), (other, others)].map(|(array, shape)| match array.varying(0) {
                Some(_) => format!("up to {shape:?} with its length on the device"),
                None => format!("{shape:?}"),
            });
            Err(format!("the {what} must have the array's shape, {own}, not {others}"))?;
        }
        Self::common_length(&[self, other], own.len()).map(drop)
    }

    /// Whether `other` has one element for each of this array's rows, which have more than one axis.
    pub(super) fn goes_by_rows(&self, other: &Self, what: &str) -> Built<bool> {
        let by_rows = self.shape()?.len() > 1 && other.shape()?.len() == 1;
        if by_rows && self.shape()?[0] != other.count()? && self.length()?.or(other.length()?).is_none() {
            let (own, given) = (self.shape()?, other.shape()?);
            Err(format!(
                "the {what} must have the array's shape, {own:?}, or one for each row, not the shape {given:?}"
            ))?;
        }
        if by_rows {
            self.row_numbers()?.paired(other, &format!("{what}, with one for each row,"))?;
        }
        Ok(by_rows)
    }

    pub(crate) fn filter_axis(&self, axis: isize, mask: &Self) -> Self {
        Self::attempt(self.dtype, || {
            if self.axis(axis)? != 0 {
                Err(format!(
                    "only a first axis can have its length on the device, so axis {axis} cannot be filtered; bring it \
                     to the front with `swap_axes`"
                ))?;
            }
            if mask.shape()?.len() != 1 {
                Err(format!(
                    "the mask of an axis must be one-dimensional, not of shape {:?}",
                    mask.shape()?
                ))?;
            }
            Ok(self.filter(mask))
        })
    }

    pub(crate) fn filter(&self, mask: &Self) -> Self {
        Self::attempt(self.dtype, || {
            if self.goes_by_rows(mask, "mask")? {
                return self.rows_at(&mask.nonzero());
            }
            self.paired(mask, "mask")?;
            let kept = Self::derive(
                Primitive::Filter.into(),
                &[&self.whole(), &mask.whole()],
                self.dtype,
                &[self.count()?],
            )
            .bounded(self.live()?);
            let count = if self.count()? == 0 {
                Self::index(0)
            } else {
                Self::derive(Op::ExtraResult(1), &[&kept], DType::U32, &[])
            };
            Ok(kept.with_length(Some(&Length::new(&count, ("filter", mask.identity()?))?)))
        })
    }

    pub(crate) fn nonzero(&self) -> Self {
        Self::attempt(DType::U32, || Ok(self.indices()?.filter(&self.cast(DType::Bool))))
    }

    pub(crate) fn partition(&self, mask: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (front, back) = (self.filter(mask), self.filter(&mask.unary(Not)));
            super::varying::end_to_end(&front, &back, &mask.flatten().indices()?)
        })
    }

    /// Each element's neighbour `by` places on, in a flat array. Past either end it is anything.
    pub(super) fn neighbours(&self, by: i64) -> Built {
        Ok(self
            .whole()
            .view(&[Dim { size: self.count()? as i64, stride: 1 }], by)?
            .with_length(self.length()?))
    }

    /// Where a run of equal elements starts, or else where one ends. NaNs are equal here, as are both zeros.
    fn run_edges(&self, ends: bool) -> Built {
        let keys = self.flatten().unary(SortKey);
        let (neighbour, outermost) =
            if ends { (1, keys.size().binary(Sub, &Self::index(1))) } else { (-1, Self::index(0)) };
        let differs = keys.binary(Eq, &keys.neighbours(neighbour)?).unary(Not);
        Ok(differs.binary(Or, &keys.indices()?.binary(Eq, &outermost)))
    }

    /// The first element of each run, and the run's length.
    pub(crate) fn run_lengths(&self) -> (Self, Self) {
        let flat = self.flatten();
        let heads = Self::attempt(DType::Bool, || flat.run_edges(false));
        let lengths = Self::attempt(DType::U32, || {
            let starts = flat.indices()?.filter(&heads);
            let more = starts.indices()?.binary(Add, &Self::index(1)).binary(Lt, &starts.size());
            Ok(more.select(&starts.neighbours(1)?, &flat.size()).binary(Sub, &starts))
        });
        (flat.filter(&heads), lengths)
    }

    /// The distinct elements in order, and how many there are of each.
    pub(crate) fn unique(&self) -> (Self, Self) {
        let flat = self.flatten();
        if self.dtype.is_float() || flat.count().is_ok_and(|count| count == 0) {
            return flat.sorted_runs();
        }
        let found = flat.unique_integers();
        let part = |number: usize, dtype| Self::attempt(dtype, || Ok(found.clone()?[number].clone()));
        (part(0, self.dtype), part(1, DType::U32))
    }

    fn sorted_runs(&self) -> (Self, Self) {
        self.sort(None, &Sorting::default()).run_lengths()
    }

    /// Integers that lie close together are counted, and others sorted. The way not taken runs over no elements.
    fn unique_integers(&self) -> Built<[Self; 2]> {
        let unsigned = if self.dtype.bytes() == 8 { DType::U64 } else { DType::U32 };
        let [low, high] = [Measure::Min, Measure::Max].map(|end| self.total(end, self.dtype).cast(unsigned));
        let close = high.binary(Sub, &low).binary(Lt, &low.like(COUNTED as f64)).stored();
        let (all, none) = (self.size(), Self::index(0));

        let counts = self.head(&close.select(&all, &none)).cast(unsigned).binary(Sub, &low).bincount(COUNTED);
        let (values, present) =
            (Self::iota(&[COUNTED]).cast(unsigned).binary(Add, &low), counts.cast(DType::Bool));
        let counted = [values.cast(self.dtype), counts].map(|each| each.filter(&present));
        let sorted: [Self; 2] = self.head(&close.select(&none, &all)).sorted_runs().into();

        let size = counted[0].size().binary(Add, &sorted[0].size());
        let length = Length::new(&size, ("unique", self.identity()?))?;
        let index = Self::iota(self.shape()?).binary(Minimum, &Self::index(COUNTED - 1));
        Ok([0, 1].map(|part| {
            close.select(&counted[part].at(&index), &sorted[part].whole()).with_length(Some(&length))
        }))
    }

    /// The last key of each run of equal keys, and the total of this array's values over that run.
    pub(crate) fn reduce_by_key(&self, keys: &Self, function: Function, dtype: DType) -> (Self, Self) {
        let values = Self::attempt(dtype, || match self.goes_by_rows(keys, "keys")? {
            true => Ok(self.cast(dtype)),
            false => self.paired(keys, "keys").map(|()| self.cast(dtype).flatten()),
        });
        let tails = Self::attempt(DType::Bool, || values.get().and_then(|_| keys.run_edges(true)));
        let totals = Self::attempt(dtype, || values.scan_from(function, &keys.run_edges(false)?));
        (keys.flatten().filter(&tails), Self::attempt(dtype, || tails.get().map(|_| totals.filter(&tails))))
    }
}

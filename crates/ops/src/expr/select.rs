//! Order statistics, without sorting everything.

use super::{Along, Axes, Built, Expr, Length, Measure, Nans, Sorting};
use crate::DType::{self, U32, U64};
use crate::MAX_ELEMENTS;
use wavefold_ir::Function::{
    Add, And, Eq, IsNan, Le, Lt, Maximum, Minimum, Mirror, Mul, Not, Shl, Shr, SortKey, Sub,
};
use wavefold_ir::{Dim, Op, Primitive, Reducer, Split};

/// Up to this many values are put in order by a network of minima and maxima, which is elementwise work.
pub(super) const MOST_COMPARED: usize = 12;
/// Shorter rows are sorted as fast as they are selected from.
const FEWEST_SELECTED: usize = 512;
/// Up to this many of the best of a shorter row are picked one by one.
const MOST_PICKED: usize = 8;
/// Each pass of a selection finds this many bits of the answer.
const SELECT_BITS: usize = 11;
/// For more quantiles than this, one sort is cheaper than a selection for each.
const MOST_SELECTED: usize = 4;

/// A place in the sorted order: a rank, and how far it is from there towards the next.
struct Place {
    rank: Expr,
    fraction: Expr,
}

impl Place {
    /// NumPy's `q * (n - 1)`. Where `n` is on the device, `q` is rounded up to a multiple of 2^-32.
    fn of(quantile: f64, size: usize, length: Option<&Length>, real: DType) -> Self {
        let Some(length) = length else {
            let place = quantile * (size.max(1) - 1) as f64;
            return Self {
                rank: Expr::full(U32, &[], place as u64),
                fraction: Expr::full(real, &[], real.encode(place.fract())),
            };
        };
        let gaps = length.count().binary(Maximum, &Expr::index(1)).binary(Sub, &Expr::index(1)).cast(U64);
        let place = gaps.binary(Mul, &Expr::full(U64, &[], (quantile * 2_f64.powi(32)).ceil() as u64));
        let fraction = place.cast(U32).cast(real).binary(Mul, &Expr::constant(real, 2_f64.powi(-32)));
        Self { rank: place.binary(Shr, &place.like(32.0)).cast(U32), fraction }
    }

    /// Between the values at this rank and the next, from the nearer end; NaN if `top` is.
    fn between(&self, below: &Expr, above: &Expr, top: &Expr) -> Expr {
        let (t, real) = (&self.fraction, self.fraction.dtype);
        let (a, b, half) = (below.cast(real), above.cast(real), t.like(0.5));
        let gap = b.binary(Sub, &a);
        let from_above = b.binary(Sub, &gap.binary(Mul, &t.like(1.0).binary(Sub, t)));
        let value = t.binary(Lt, &half).select(&a.binary(Add, &gap.binary(Mul, t)), &from_above);
        let middle = a.binary(Mul, &half).binary(Add, &b.binary(Mul, &half));
        let value = t.binary(Eq, &half).select(&middle, &value);
        // The gap is no guide if it overflows, or an end is infinite.
        let weighted = a.binary(Mul, &t.like(1.0).binary(Sub, t)).binary(Add, &b.binary(Mul, t));
        let value = gap.is_finite().select(&value, &weighted);
        let value = t.cast(DType::Bool).select(&a.binary(Eq, &b).select(&a, &value), &a);
        top.unary(IsNan).select(&t.like(f64::NAN), &value)
    }
}

impl Expr {
    pub(super) fn total(&self, statistic: Measure, dtype: DType) -> Self {
        self.reduce(statistic, &Axes::all(), Nans::Keep, dtype)
    }

    /// The indices of the `k` smallest of these unsigned keys along the last axis, in order.
    ///
    /// They lie in the `k` groups with the smallest minima, so one pass finds those and only they are sorted.
    fn smallest(&self, k: usize) -> Built {
        let (&length, others) = self.shape()?.split_last().unwrap_or((&1, &[]));
        let shaped = |last: &[usize]| [others, last].concat();
        let best = |keys: &Self, of: Option<&Self>| {
            let order = Sorting::default();
            of.map_or_else(|| keys.argsort(&order), |of| keys.sort(Some(of), &order)).whole().range(
                others.len(),
                0,
                k,
            )
        };
        let group = 1 << (length / k).ilog2().div_ceil(2);
        let (groups, rows) = (length.div_ceil(group), self.count()? / length);
        if groups + k * group > length / 2 || rows * groups * group > MAX_ELEMENTS {
            return Ok(best(self, None));
        }
        // Padding has the last key and later indices, so it loses every tie.
        let mut dims = self.whole().dims()?;
        dims[others.len()] = Dim { size: (groups * group) as i64, stride: 1 };
        let mut padded = self.whole().view(&dims, 0)?;
        if groups * group != length || self.length()?.is_some() {
            let real = Self::iota(&[groups * group]).binary(Lt, &self.extent(-1)?);
            padded = real.select(&padded, &Self::constant_bits(self.dtype, self.dtype.extreme(true)));
        }
        let by_group = padded.reshape(&[rows, groups, group]);
        let minima =
            by_group.reduce(Measure::Min, &(-1).into(), Nans::Keep, self.dtype).reshape(&shaped(&[groups]));
        let group_bits = Sorting { bits: Some(groups.ilog2() + 1), ..Sorting::default() };
        let chosen = best(&minima, None).sort(None, &group_bits).reshape(&[rows, k, 1]);
        let candidates = chosen.binary(Mul, &Self::index(group)).binary(Add, &Self::iota(&[group]));
        let candidates = candidates.reshape(&shaped(&[k * group]));
        Ok(best(&padded.along_rows(&candidates)?, Some(&candidates)))
    }

    /// The same for short rows, which stay on chip while the smallest that is left is picked `k` times. No key of a
    /// float is the last, so that can mark the picked ones, which is cheaper than a mask.
    fn picked(&self, k: usize, length: usize, of_floats: bool) -> Built {
        let (mut keys, columns, shape) = (self.unary(Mirror), Self::iota(&[length]), self.shape()?);
        let split = Split { outer: self.count()? / length, length, inner: 1 };
        let (mut picks, mut left, one_each) =
            (Vec::new(), None::<Self>, [&shape[..shape.len() - 1], &[1]].concat());
        for _ in 0..k {
            let inputs = Vec::from_iter([&keys].into_iter().chain(&left));
            let pick = Self::derive(Op::Reduce(Reducer::ArgMax, split), &inputs, U32, &one_each);
            let others = columns.binary(Eq, &pick).unary(Not);
            match of_floats {
                true => keys = others.select(&keys, &keys.like(0.0)),
                false => left = Some(left.map_or(others.clone(), |left| left.binary(And, &others))),
            }
            picks.push(pick);
        }
        Ok(Self::concatenate(U32, &picks, -1))
    }

    /// The elements at `indices` along the last axis, which has the same rows.
    fn along_rows(&self, indices: &Self) -> Built {
        let rows = self.shape()?.iter().rev().skip(1).product::<usize>();
        Ok(self.at_in_rows(rows.max(1), indices))
    }

    /// The first `k` along the last axis of a stable sort, and their indices.
    pub(crate) fn top_k(&self, k: usize, descending: bool) -> (Self, Self) {
        if let (Ok(length @ Some(_)), None) = (self.length(), self.varying(-1)) {
            let (values, indices) = self.whole().top_k(k, descending);
            return (values.with_length(length), indices.with_length(length));
        }
        let indices = Self::attempt(U32, || {
            let (axis, shape) = (self.axis(-1)?, self.shape()?);
            if k > shape[axis] {
                Err(format!(
                    "k is {k}, but the shape {shape:?} has only {} along its last axis",
                    shape[axis]
                ))?;
            }
            if k == 0 || self.count()? == 0 {
                return Ok(self.argsort(&Sorting { descending, ..Sorting::default() }).range(axis, 0, k));
            }
            let keys = if descending { self.unary(Mirror) } else { self.clone() }.unary(SortKey);
            let indices = match axis > 0 && k <= MOST_PICKED && shape[axis] < FEWEST_SELECTED {
                true => keys.picked(k, shape[axis], self.dtype.is_float())?,
                false => keys.smallest(k)?,
            };
            Ok(if shape.len() == 1 { indices.with_length(self.first(k).length()?) } else { indices })
        });
        (Self::attempt(self.dtype, || self.along_rows(&indices)), indices)
    }

    /// The sort key at `rank` in the order of these keys, found a digit at a time by counting.
    fn key_at(&self, rank: &Self) -> Built {
        let (mut found, mut rank) = (self.like(0.0), rank.clone());
        let mut unknown = self.dtype.bytes() * 8;
        while unknown > 0 {
            let width = unknown.min(SELECT_BITS);
            unknown -= width;
            // A key that does not start with what has been found falls outside the bins.
            let shift = self.like(unknown as f64);
            let counts = self.binary(Sub, &found).binary(Shr, &shift).bincount(1 << width);
            let through = counts.scan(Add, false, &Along::Flat, U32);
            let passed = through.binary(Le, &rank);
            found = found
                .binary(Add, &passed.total(Measure::CountTrue, U32).cast(self.dtype).binary(Shl, &shift))
                .stored();
            rank =
                rank.binary(Sub, &passed.select(&through, &Self::index(0)).total(Measure::Max, U32)).stored();
        }
        Ok(found)
    }

    /// The quantile along the last axis, given the sort key at its rank there.
    fn quantile_from(&self, key: &Self, place: &Place) -> Self {
        let reached = self.unary(SortKey).binary(Le, key);
        let along = |values: &Self, measure, dtype| values.reduce(measure, &(-1).into(), Nans::Keep, dtype);
        let [lowest, highest] =
            [false, true].map(|end| Self::constant_bits(self.dtype, self.dtype.extreme(end)));
        let below = along(&reached.select(self, &lowest), Measure::Max, self.dtype);
        // A NaN is past every number, so it shows in this unless it is `below` already.
        let beyond = along(&reached.unary(Not).select(self, &highest), Measure::Min, self.dtype);
        let repeats =
            place.rank.binary(Add, &Self::index(1)).binary(Lt, &along(&reached, Measure::CountTrue, U32));
        place.between(&below, &repeats.select(&below, &beyond), &below.binary(Minimum, &beyond))
    }

    /// The elements at each place along the last axis once that is sorted, by Batcher's merge exchange. What is not
    /// used is never computed. A NaN spreads to them all.
    pub(super) fn ranked_by_network(&self, size: usize) -> Vec<Self> {
        let mut ranked = Vec::from_iter((0..size).map(|index| self.index_axis(-1, index)));
        let halvings =
            |from: usize| std::iter::successors(Some(from), |bit| Some(bit / 2)).take_while(|&bit| bit > 0);
        let top = size.next_power_of_two() / 2;
        for bit in halvings(top) {
            let later = halvings(top).take_while(|&far| far > bit).map(|far| (far - bit, bit));
            for (apart, side) in [(bit, 0)].into_iter().chain(later) {
                for low in (0..size - apart).filter(|low| low & bit == side) {
                    [ranked[low], ranked[low + apart]] =
                        [Minimum, Maximum].map(|function| ranked[low].binary(function, &ranked[low + apart]));
                }
            }
        }
        ranked
    }

    /// Linear quantiles of all elements, or along an axis. The result's first axis is for the quantiles.
    pub(crate) fn quantiles(&self, quantiles: &[f64], axis: Option<isize>) -> Self {
        let real = self.dtype.real();
        Self::attempt(real, || {
            if let Some(wrong) = quantiles.iter().find(|quantile| !(0.0..=1.0).contains(*quantile)) {
                Err(format!("a quantile must be from 0 to 1, not {wrong}"))?;
            }
            let mut rows = self.flatten();
            if let Some(axis) = axis {
                let (axis, rank) = (self.axis(axis)?, self.shape()?.len());
                rows =
                    self.permute(&(0..rank).filter(|&other| other != axis).chain([axis]).collect::<Vec<_>>());
            }
            let (&size, others) = rows.shape()?.split_last().unwrap_or((&1, &[]));
            if !others.is_empty() {
                self.fixed()?;
            }
            let nothing = Self::constant(real, f64::NAN);
            if size == 0 || quantiles.is_empty() {
                return Ok(nothing.broadcast_to(&[&[quantiles.len()], others].concat()));
            }

            let few = quantiles.len() <= MOST_SELECTED;
            let network = (!others.is_empty() && size <= MOST_COMPARED).then(|| rows.ranked_by_network(size));
            let (sorted, settled) = (rows.sort(None, &Sorting::default()), rows.settled());
            let last = rows.extent(-1)?.binary(Sub, &Self::index(1));
            let ranked =
                |rank: &Self| sorted.gather_axis_or(-1, &rank.binary(Minimum, &last), &sorted.like(0.0));
            let each = quantiles.iter().map(|&quantile| {
                let (place, exact) =
                    (Place::of(quantile, size, rows.length()?, real), quantile * (size - 1) as f64);
                let value = match &network {
                    Some(ranked) if exact.fract() == 0.0 => ranked[exact as usize].cast(real),
                    Some(ranked) => place.between(
                        &ranked[exact as usize],
                        &ranked[exact as usize + 1],
                        &ranked[exact as usize],
                    ),
                    None if few && others.is_empty() => {
                        rows.quantile_from(&rows.unary(SortKey).key_at(&place.rank)?, &place)
                    }
                    None if few && size >= FEWEST_SELECTED => {
                        let (keys, select) = (
                            settled.unary(SortKey),
                            Primitive::Select { length: size, rank: exact as usize },
                        );
                        settled.quantile_from(
                            &Self::derive(select.into(), &[&keys], keys.dtype, &[others, &[1]].concat()),
                            &place,
                        )
                    }
                    None => place.between(
                        &ranked(&place.rank),
                        &ranked(&place.rank.binary(Add, &Self::index(1))),
                        &ranked(&last),
                    ),
                };
                Ok(rows.length()?.map_or(value.clone(), |length| {
                    length.count().cast(DType::Bool).select(&value, &nothing)
                }))
            });
            Ok(Self::stack(real, &each.collect::<Built<Vec<_>>>()?, 0))
        })
    }
}

//! Order statistics, without sorting everything.

use super::{Along, Axes, Built, Expr, Length, Measure, Nans, Sorting};
use crate::DType::{self, U32, U64};
use wavefold_ir::Dim;
use wavefold_ir::Function::{
    Add, Div, Eq, IsNan, Le, Lt, Maximum, Minimum, Mirror, Mul, Not, Rem, Shl, Shr, SortKey, Sub,
};

/// Smaller groups would not pay for their extra pass.
const MIN_GROUP: usize = 8;
/// Each pass of a selection finds this many bits of the answer.
const SELECT_BITS: usize = 11;
/// For more quantiles than this, one sort is cheaper than a selection for each.
const MOST_SELECTED: usize = 4;

/// A place in the sorted order: a rank, and how far it is from there towards the next.
struct Memory {
    rank: Expr,
    fraction: Expr,
}

impl Memory {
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
    fn total(&self, statistic: Measure, dtype: DType) -> Self {
        self.reduce(statistic, &Axes::all(), Nans::Keep, dtype)
    }

    /// The indices of the `k` smallest of these flat, unsigned keys, in order.
    ///
    /// They lie in the `k` groups with the smallest minima, so one pass finds those and only they are sorted.
    fn smallest(&self, k: usize) -> Built {
        let count = self.count()?;
        let (group, last) =
            (1 << (count / k).ilog2().div_ceil(2), Self::constant_bits(self.dtype, self.dtype.extreme(true)));
        let order = Sorting::default();
        if group < MIN_GROUP {
            return Ok(self.argsort(&order).whole().first(k));
        }
        // Padding has the last key and later indices, so it loses every tie.
        let groups = count.div_ceil(group);
        let mut padded = self.whole().view(&[Dim { size: (groups * group) as i64, stride: 1 }], 0)?;
        if groups * group != count || self.length()?.is_some() {
            padded = Self::iota(&[groups * group]).binary(Lt, &self.size()).select(&padded, &last);
        }
        let minima = padded.reshape(&[groups, group]).reduce(Measure::Min, &1.into(), Nans::Keep, self.dtype);
        let group_bits = Sorting { bits: Some(groups.ilog2() + 1), ..Sorting::default() };
        let chosen = minima.argsort(&order).first(k).sort(None, &group_bits);
        let (index, width) = (Self::iota(&[k * group]), Self::index(group));
        let candidates =
            chosen.at(&index.binary(Div, &width)).binary(Mul, &width).binary(Add, &index.binary(Rem, &width));
        Ok(padded.at(&candidates).stored().sort(Some(&candidates), &order).first(k))
    }

    /// The first `k` along the last axis of a stable sort, and their indices.
    pub(crate) fn top_k(&self, k: usize, descending: bool) -> (Self, Self) {
        let indices = Self::attempt(U32, || {
            let (axis, shape) = (self.axis(-1)?, self.shape()?);
            if k > shape[axis] {
                Err(format!(
                    "k is {k}, but the shape {shape:?} has only {} along its last axis",
                    shape[axis]
                ))?;
            }
            if shape.len() > 1 || k == 0 {
                return Ok(self.argsort(&Sorting { descending, ..Sorting::default() }).range(axis, 0, k));
            }
            let keys = if descending { self.unary(Mirror) } else { self.clone() }.unary(SortKey);
            Ok(keys.smallest(k)?.with_length(self.first(k).length()?))
        });
        let values = Self::attempt(self.dtype, || {
            let (shape, mut rows) = (self.shape()?, indices.shape()?.to_vec());
            rows[shape.len() - 1] = 1;
            Ok(self.at(&Self::iota(&rows)
                .binary(Mul, &Self::index(shape[shape.len() - 1]))
                .binary(Add, &indices)))
        });
        (values, indices)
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

    fn select_quantile(&self, place: &Memory) -> Built {
        let keys = self.unary(SortKey);
        let reached = keys.binary(Le, &keys.key_at(&place.rank)?);
        let [lowest, highest] =
            [false, true].map(|end| Self::constant_bits(self.dtype, self.dtype.extreme(end)));
        let below = reached.select(self, &lowest).total(Measure::Max, self.dtype);
        // A NaN is past every number, so it shows in this unless it is `below` already.
        let beyond = reached.unary(Not).select(self, &highest).total(Measure::Min, self.dtype);
        let repeats =
            place.rank.binary(Add, &Self::index(1)).binary(Lt, &reached.total(Measure::CountTrue, U32));
        Ok(place.between(&below, &repeats.select(&below, &beyond), &below.binary(Minimum, &beyond)))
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
            let nothing = Self::constant(real, f64::NAN);
            if size == 0 || quantiles.is_empty() {
                return Ok(nothing.broadcast_to(&[&[quantiles.len()], others].concat()));
            }

            let sorted = rows.sort(None, &Sorting::default());
            let last =
                if others.is_empty() { rows.size() } else { Self::index(size) }.binary(Sub, &Self::index(1));
            let ranked =
                |rank: &Self| sorted.gather_axis_or(-1, &rank.binary(Minimum, &last), &sorted.like(0.0));
            let each = quantiles.iter().map(|&quantile| {
                let place = Memory::of(quantile, size, rows.length()?, real);
                let value = match others.is_empty() && quantiles.len() <= MOST_SELECTED {
                    true => rows.select_quantile(&place)?,
                    false => place.between(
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

//! Sums, minima and maxima of the values that name each place. They are found in integers, so that they have the
//! same bits on every device and in any order.

use wavefold_ir::Function::{self, Add, Eq, Lt, Maximum, Minimum, Mirror, Mul, Shr, Sub, Xor};
use wavefold_ir::Tally;

use super::fixed_point::{self, Float};
use super::{Axes, Built, Expr, Length, Measure, Nans};
use crate::DType::{self, I64, U32};

/// A word for each of so many places stays in any cache.
const CACHED: usize = 1 << 14;

/// Where each of some values goes.
struct Places {
    /// One for each value, as `[values, inner]`. One that is not below `count` drops it.
    numbers: Expr,
    count: usize,
    inner: usize,
    /// How many of the values count.
    live: Option<Length>,
}

impl Places {
    /// Each word of the totals of `terms`.
    fn tally(&self, function: Function, terms: &Expr, words: usize) -> Built<Vec<Expr>> {
        let op = Tally { function, words, inner: self.inner }.into();
        let totals = Expr::derive(op, &[&self.numbers, terms], U32, &[words, self.count, self.inner]);
        let totals = totals.bounded(self.live.clone());
        totals.get()?;
        Ok((0..words).map(|word| totals.index_axis(0, word)).collect())
    }

    /// For each value, the element of `table` at its place.
    fn look_up(&self, table: &Expr) -> Built {
        table.runs_at(&self.numbers.index_axis(1, 0), self.inner, self.numbers.shape()?)
    }

    /// The largest of some unsigned keys, or 0. For 64 bits, those that have the largest high word compete again.
    fn largest(&self, keys: &Expr) -> Built {
        if keys.dtype == U32 {
            return Ok(self.tally(Maximum, keys, 1)?.remove(0));
        }
        let high = keys.with(Shr, 32).cast(U32);
        let tops = self.largest(&high)?;
        let low = high.binary(Eq, &self.look_up(&tops)?).select(&keys.cast(U32), &high.literal(0));
        Ok(fixed_point::joined(&self.largest(&low)?, &tops))
    }

    fn maximum(&self, base: &Expr, values: &Expr) -> Built {
        let found = self.largest(&values.ordered())?;
        Ok(base.ordered().binary(Lt, &found).select(&found.unordered(base.dtype), base))
    }

    /// The top of each place, given the least that it can be, and that of each value's place.
    fn scales(&self, least: Expr, values: &Float) -> Built<(Expr, Expr)> {
        if self.count <= CACHED || self.inner > 1 {
            return Ok((least.clone(), self.look_up(&least)?));
        }
        // A lookup at random costs nearly as much as the addition. So places near the peak share it, and a value near
        // it need not ask. The others' table is narrow, so that a cache holds more of it.
        let peak = least.reduce(Measure::Max, &Axes::all(), Nans::Keep, U32);
        let (tops, known) =
            (values.may_share(&least, &peak).select(&peak, &least), values.may_share(&values.level(), &peak));
        let asking = Self { numbers: known.select(&Expr::index(0), &self.numbers), live: None, ..*self };
        let narrow = if values.limbs() == 1 { DType::U8 } else { DType::U16 };
        let answers = asking.look_up(&tops.with(Sub, 1).cast(narrow).stored())?.cast(U32).with(Add, 1);
        Ok((tops, known.select(&peak, &answers)))
    }

    fn sum(&self, base: &Expr, values: &Expr) -> Built {
        if !base.dtype.is_float() {
            let (wide, words) = (if base.dtype.bytes() == 8 { I64 } else { U32 }, base.dtype.bytes() / 4);
            let total = match &self.tally(Add, &values.cast(wide), words)?[..] {
                [low, high] => fixed_point::joined(low, high),
                only => only[0].clone(),
            };
            return Ok(base.binary(Add, &total.cast(base.dtype)));
        }
        let (own, values) = (Float::new(base), Float::new(values));
        let found = self.largest(&values.level())?;
        let (tops, each) = self.scales(found.binary(Maximum, &own.level()), &values)?;
        let totals = (0..own.limbs()).map(|limb| {
            let words = self.tally(Add, &values.term(&each, limb), fixed_point::WORDS)?;
            Ok(fixed_point::Total::new(&words).plus(&own.term(&tops, limb)))
        });
        let sum = own.rounded(&totals.collect::<Built<Vec<_>>>()?, &tops);
        Ok(found.cast(DType::Bool).select(&sum, base))
    }
}

impl Expr {
    /// Unsigned keys in the order of these values of 32 or 64 bits, with every NaN last.
    fn ordered(&self) -> Self {
        let (bits, (sign, ones)) = (self.bitcast(self.dtype.sort_key()), self.dtype.sign_and_ones());
        if !self.dtype.is_float() {
            return bits.with(Xor, if self.dtype.is_signed() { sign } else { 0 });
        }
        let flipped = bits.binary(Xor, &bits.with(Lt, sign).select(&bits.literal(sign), &bits.literal(ones)));
        self.unary(Function::IsNan).select(&bits.literal(ones), &flipped)
    }

    fn unordered(&self, dtype: DType) -> Self {
        let (sign, ones) = dtype.sign_and_ones();
        match dtype.is_float() {
            true => self.binary(Xor, &self.with(Lt, sign).select(&self.literal(ones), &self.literal(sign))),
            false => self.with(Xor, if dtype.is_signed() { sign } else { 0 }),
        }
        .bitcast(dtype)
    }

    /// Combines each slice of `values` with the slice along `axis` that `indices` names, unless that is out of range.
    /// `function` is `Add`, `Minimum` or `Maximum`.
    pub(crate) fn scatter_with_or_drop(
        &self,
        function: Function,
        axis: isize,
        indices: &Self,
        values: &Self,
    ) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, shape, given) = (self.axis(axis)?, self.shape()?, indices.shape()?);
            let (before, size, after) = (&shape[..axis], shape[axis], &shape[axis + 1..]);
            let (outer, inner): (usize, usize) = (before.iter().product(), after.iter().product());
            let rows = indices.reshape(&[given, &vec![1; after.len()]].concat());
            if axis > 0 {
                self.fixed().and(indices.fixed())?;
            }
            let values = values.fitted(&[before, given, after].concat(), &rows)?;
            let (count, work) = (indices.count()?, self.dtype.running());
            if values.count()? == 0 || self.count()? == 0 {
                return Ok(self.clone());
            }
            let mut numbers = indices.whole().reshape(&[count]);
            if axis > 0 {
                let within = Self::iota(&[outer, 1]).binary(Mul, &Self::index(size)).binary(Add, &numbers);
                numbers =
                    numbers.binary(Lt, &Self::index(size)).select(&within, &Self::index(u32::MAX as usize));
            }
            let flat = [outer * count, inner];
            let (numbers, live) = (numbers.reshape(&[flat[0], 1]).broadcast_to(&flat), rows.live()?);
            let places =
                Places { numbers, count: outer * size, inner, live: live.map(|live| live.times(inner)) };
            let base = self.whole().cast(work).reshape(&[places.count, inner]);
            let values = values.cast(work).reshape(&flat);
            let result = match function {
                Add => places.sum(&base, &values)?,
                Minimum => places.maximum(&base.unary(Mirror), &values.unary(Mirror))?.unary(Mirror),
                _ => places.maximum(&base, &values)?,
            };
            Ok(result.cast(self.dtype).reshape(shape).with_length(self.length()?))
        })
    }

    /// The same, but an index out of range is an error.
    pub(crate) fn scatter_with(
        &self,
        function: Function,
        axis: isize,
        indices: &Self,
        values: &Self,
    ) -> Self {
        Self::attempt(self.dtype, || {
            self.scatter_with_or_drop(function, axis, indices, values).if_within(indices, &self.extent(axis)?)
        })
    }
}

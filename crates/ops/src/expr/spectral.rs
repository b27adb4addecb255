//! Correlation with many taps, by Fourier transforms.
//!
//! A transform's error goes by the largest values in a block, and a NaN spreads through it. So the magnitudes are
//! correlated too, and the device does the plain sums after all unless those results are all of about one size.

use wavefold_ir::Function::{Abs, And, Le, Mul};
use wavefold_ir::{Dim, Form, quick_length};

use super::{Axes, Beyond, Built, Expr, Length, MAX_DIMENSIONS, Measure, Nans, count_of};

/// With fewer taps, or fewer multiplications in all, the plain sums are about as fast.
const FEWEST_TAPS: usize = 2048;
const FEWEST_PRODUCTS: usize = 1 << 24;
/// A block is about this many times as long as the taps, whose length it overlaps the next by.
const BLOCK_TAPS: usize = 4;
/// How much smaller than the largest any result's sum of magnitudes may be. Its error is then within that of a sum.
const LEAST_SHARE: f64 = 0.2;
/// Sums of magnitudes this far from 1 might overflow or underflow within a transform.
const RANGE: f64 = 1e12;

/// A padded array, cut along its first filtered axis into overlapping blocks.
struct Blocks<'a> {
    /// The shape of the result, and that of the taps.
    shape: &'a [usize],
    sizes: &'a [usize],
    axis: usize,
    /// The shape of a block, and the results that it gives along that axis.
    lengths: Vec<usize>,
    step: usize,
}

impl<'a> Blocks<'a> {
    fn new(shape: &'a [usize], sizes: &'a [usize]) -> Option<Self> {
        let taps: usize = sizes.iter().product();
        let results: usize = shape.iter().product();
        let pays =
            taps >= FEWEST_TAPS && results >= taps / 8 && taps.saturating_mul(results) >= FEWEST_PRODUCTS;
        let axis =
            sizes.iter().position(|&size| size > 1).filter(|_| pays && shape.len() + 2 <= MAX_DIMENSIONS)?;
        let length = |other: usize| match (sizes[other], shape[other] + sizes[other] - 1) {
            (1, whole) => whole,
            (size, whole) => quick_length(if other == axis { whole.min(BLOCK_TAPS * size) } else { whole }),
        };
        let lengths = Vec::from_iter((0..shape.len()).map(length));
        let blocks = Self { shape, sizes, axis, step: lengths[axis] + 1 - sizes[axis], lengths };
        count_of(&[&blocks.lengths[..], &[2 * blocks.count()]].concat()).is_ok().then_some(blocks)
    }

    fn count(&self) -> usize {
        self.shape[self.axis].div_ceil(self.step)
    }

    /// `array` with zeros after it along each filtered axis, up to `lengths`.
    fn filled_out(&self, array: &Expr, lengths: &[usize]) -> Built {
        let zeros = |((&size, &own), &length): ((&usize, &usize), &usize)| {
            (0, if size > 1 { length - own } else { 0 })
        };
        let widths = Vec::from_iter(self.sizes.iter().zip(array.shape()?).zip(lengths).map(zeros));
        Ok(array.pad(&widths, &Beyond::Value(array.like(0.0))))
    }

    /// Each block's correlation with `taps`, round and round. The blocks' axis comes before the one that they cut.
    fn cyclic(&self, padded: &Expr, taps: &Expr) -> Built {
        let mut all = self.lengths.clone();
        all[self.axis] += (self.count() - 1) * self.step;
        let whole = self.filled_out(padded, &all)?;
        let mut dims = whole.dims()?;
        dims[self.axis].size = self.lengths[self.axis] as i64;
        dims.insert(
            self.axis,
            Dim { size: self.count() as i64, stride: dims[self.axis].stride * self.step as i64 },
        );
        let filtered =
            Vec::from_iter((0..self.sizes.len()).filter(|&axis| self.sizes[axis] > 1).map(|axis| axis + 1));
        let (axes, last) = (Axes::from(&filtered[..]), filtered.last().map(|axis| self.lengths[axis - 1]));
        let taps = self.filled_out(taps, &self.lengths)?.insert_axis(self.axis as isize);
        let [signal, taps] =
            [whole.view(&dims, 0)?, taps].map(|real| real.fourier(Form::FromReal, &axes, None));
        Ok(signal.complex_binary(Mul, &taps.conjugate()).fourier(Form::ToReal, &axes, last))
    }

    /// Those of the `cyclic` results that have not come round.
    fn valid(&self, cyclic: &Expr) -> Expr {
        let mut joined = self.lengths.clone();
        joined[self.axis] = self.count() * self.step;
        let rows = cyclic.range(self.axis + 1, 0, self.step).reshape(&joined);
        self.shape.iter().enumerate().fold(rows, |kept, (axis, &size)| kept.range(axis, 0, size))
    }
}

impl Expr {
    /// The correlation of this array of floats, with margins of `widths`, that `plain` gives by sums.
    pub(super) fn by_spectra(
        &self,
        taps: &Self,
        widths: &[(usize, usize)],
        beyond: &Beyond,
        plain: Self,
    ) -> Built {
        let Some(blocks) = Blocks::new(self.shape()?, taps.shape()?).filter(|_| self.varying(0).is_none())
        else {
            return Ok(plain);
        };
        let (padded, magnitudes) = (self.pad(widths, beyond), taps.unary(Abs));
        let sizes = blocks.cyclic(&padded.unary(Abs), &magnitudes)?;
        let total = |array: &Self, measure| array.reduce(measure, &Axes::all(), Nans::Keep, self.dtype);
        let (least, most) = (total(&blocks.valid(&sizes), Measure::Min), total(&sizes, Measure::Max));
        let suits = [&most, &total(&magnitudes, Measure::Sum)].into_iter().fold(
            most.binary(Mul, &self.like(LEAST_SHARE)).binary(Le, &least),
            |suits, size| {
                suits
                    .binary(And, &self.like(RANGE.recip()).binary(Le, size))
                    .binary(And, &size.binary(Le, &self.like(RANGE)))
            },
        );
        let none_or_all = suits.select(&Self::index(0), &Self::index(u32::MAX as usize));
        let live = Some(Length::new(&none_or_all, none_or_all.identity()?)?);
        let plain = plain.bounded(live.clone()).stored().bounded(live);
        Ok(suits.select(&blocks.valid(&blocks.cyclic(&padded, taps)?), &plain))
    }
}

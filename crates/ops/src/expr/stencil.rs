//! SciPy's filters, from padding and windows.

use wavefold_ir::Function::{Add, Div, Exp, IsNan, Le, Lt, Maximum, Mirror, Mul, Or, SortKey, Sub};
use wavefold_ir::Reducer;

use super::select::MOST_COMPARED;
use super::window::{LONGEST_WRITTEN, MOST_WRITTEN, terms_of};
use super::{Beyond, Built, Expr};
use crate::DType::{self, I32, U32};

/// A Gaussian is cut off this many standard deviations out.
const TRUNCATE: f64 = 4.0;
/// A longer window of equal weights is made of blocks, so that its time grows with the logarithm of its length.
const LONGEST_DIRECT: usize = 64;
const BLOCK: usize = 16;

/// The margins of a window whose element at `size / 2` lies on the result.
fn centred(sizes: &[usize]) -> Vec<(usize, usize)> {
    sizes.iter().map(|&size| (size / 2, (size - 1) / 2)).collect()
}

/// `size` on one of `rank` axes, and 1 on the others.
fn along(rank: usize, axis: usize, size: usize) -> Vec<usize> {
    (0..rank).map(|other| if other == axis { size } else { 1 }).collect()
}

fn loops_along_memory(shape: &[usize], axis: usize, (before, after): (usize, usize)) -> bool {
    shape[axis + 1..].iter().product::<usize>() < 4 && before + after >= LONGEST_WRITTEN
}

/// How many weights of zero, before those of a loop along `axis`, have each of its turns start at a whole quad.
fn lead(shape: &[usize], axis: usize, widths: (usize, usize)) -> usize {
    if loops_along_memory(shape, axis, widths) { widths.0.wrapping_neg() % 4 } else { 0 }
}

impl Expr {
    /// Padded, with margins that lie in memory in whole quads. A loop would otherwise find their elements one by one.
    fn with_stored_margins(&self, axis: usize, (before, after): (usize, usize), beyond: &Beyond) -> Built {
        let (size, [front, back]) =
            (self.shape()?[axis], [before, after].map(|width| width.next_multiple_of(4)));
        let padded = self.pad_axis(axis, (front, back), beyond)?;
        let [first, last] = [(0, front), (front + size, back)]
            .map(|(start, width)| padded.range(axis, start, start + width).stored());
        let joined = Self::concatenate(self.dtype, &[first, self.clone(), last], axis as isize);
        Ok(joined.range(axis, front - before, front + size + after))
    }

    /// What `work` makes of it once it is padded, in its own shape and with its own length.
    fn filtered(
        &self,
        widths: &[(usize, usize)],
        beyond: &Beyond,
        work: impl FnOnce(Self) -> Built,
    ) -> Built {
        let (shape, mut padded) = (self.shape()?, self.clone());
        let borders = matches!(beyond, Beyond::Border(_)) && self.length()?.is_none();
        for (axis, &widths) in widths.iter().enumerate() {
            padded = match borders && loops_along_memory(shape, axis, widths) {
                true => padded.with_stored_margins(axis, widths, beyond)?,
                false => padded.pad_axis(axis, widths, beyond)?,
            };
        }
        Ok(work(padded.whole())?.reshape(shape).with_length(self.length()?))
    }

    fn weighted(&self, taps: &Self, widths: &[(usize, usize)], beyond: &Beyond) -> Built {
        self.filtered(widths, beyond, |padded| {
            let sizes = taps.shape()?;
            let (windows, _) = padded.flat_windows(sizes, 1)?;
            windows.slide(Reducer::Weighted, Some(&taps.flatten().broadcast_to(windows.shape()?)), sizes)
        })
    }

    /// The same, with the taps that [`lead`] asks for.
    fn weighted_in_quads(&self, taps: &Self, widths: &[(usize, usize)], beyond: &Beyond) -> Built {
        let (mut taps, mut widths) = (taps.clone(), widths.to_vec());
        if let Some(axis) = taps.shape()?.iter().rposition(|&size| size > 1)
            && let zeros @ 1.. = lead(self.shape()?, axis, widths[axis])
        {
            taps = taps.pad_axis(axis, (zeros, 0), &Beyond::Value(taps.like(0.0)))?.stored();
            widths[axis].0 += zeros;
        }
        self.weighted(&taps, &widths, beyond)
    }

    /// A convolution, if `reversed`.
    pub(crate) fn correlate(&self, taps: &Self, reversed: bool, beyond: &Beyond) -> Self {
        Self::attempt(self.dtype, || {
            let (shape, sizes) = (self.shape()?, &taps.fixed()?.shape[..]);
            if sizes.len() != shape.len() {
                Err(format!(
                    "taps of shape {sizes:?} do not suit the shape {shape:?}: they need as many axes, with a length \
                     of 1 on any that is to be left alone"
                ))?;
            }
            terms_of(sizes)?;
            if self.count()? == 0 {
                return Ok(self.clone());
            }
            let dtype = if self.dtype.is_float() { self.dtype.real() } else { self.dtype.running() };
            let (mut taps, mut widths) = (taps.cast(dtype), centred(sizes));
            for axis in (0..sizes.len()).filter(|_| reversed) {
                (taps, widths[axis]) = (taps.step_by(axis as isize, -1), (widths[axis].1, widths[axis].0));
            }
            let (values, beyond) = (self.cast(dtype), beyond.cast(dtype));
            let mut sums = values.weighted_in_quads(&taps, &widths, &beyond)?;
            if dtype.is_float() {
                sums = values.by_spectra(&taps, &widths, &beyond, sums)?;
            }
            Ok(sums.cast(self.dtype))
        })
    }

    /// The weights are made on the device from scalars, so a new `sigma` uploads nothing.
    fn gaussian_axis(&self, axis: usize, sigma: f64, beyond: &Beyond) -> Built {
        let (shape, radius) = (self.shape()?, (TRUNCATE * sigma + 0.5) as usize);
        terms_of(&[radius.saturating_mul(2).saturating_add(1)])?;
        if radius == 0 {
            return Ok(self.clone());
        }
        let scalar = |dtype: DType, value: f64| Self::full(dtype, &[], dtype.encode(value));
        let (real, steepness) = (self.dtype, -0.5 / (sigma * sigma));
        let total = 1.0 + 2.0 * (1..=radius).map(|at| (steepness * (at as f64).powi(2)).exp()).sum::<f64>();
        let zeros = lead(shape, axis, (radius, radius));
        let at = Self::iota(&along(shape.len(), axis, zeros + 2 * radius + 1)).cast(I32);
        let distance = at.binary(Sub, &scalar(I32, (zeros + radius) as f64)).cast(real);
        let height = distance.square().binary(Mul, &scalar(real, steepness)).unary(Exp);
        let taps = at
            .binary(Lt, &scalar(I32, zeros as f64))
            .select(&self.like(0.0), &height.binary(Mul, &scalar(real, total.recip())));
        let mut widths = vec![(0, 0); shape.len()];
        widths[axis] = (zeros + radius, radius);
        self.weighted(&taps, &widths, beyond)
    }

    pub(crate) fn gaussian_filter(&self, sigmas: &[f64], beyond: &Beyond) -> Self {
        let real = self.dtype.real();
        Self::attempt(real, || {
            self.one_for_each_axis(sigmas.len(), "sigmas")?;
            if let Some(wrong) = sigmas.iter().find(|sigma| !(0.0..f64::INFINITY).contains(sigma)) {
                Err(format!("a sigma must be finite and not negative, but one is {wrong}"))?;
            }
            let (filled, beyond) = (self.count()? > 0, beyond.cast(real));
            let mut each = sigmas.iter().enumerate().filter(|_| filled);
            each.try_fold(self.cast(real), |blurred, (axis, &sigma)| {
                blurred.gaussian_axis(axis, sigma, &beyond)
            })
        })
    }

    /// The sum or the maximum of each window of `sizes` that fits, with its elements `apart`.
    fn totals(&self, reducer: Reducer, sizes: &[usize], apart: usize) -> Built {
        let Some(axis) = sizes.iter().position(|&size| size > LONGEST_DIRECT) else {
            let (windows, places) = self.flat_windows(sizes, apart)?;
            return Ok(windows.slide(reducer, None, sizes)?.reshape(&places));
        };
        let (size, end, of) = (sizes[axis], self.shape()?[axis], |size| along(sizes.len(), axis, size));
        let blocks = self.totals(reducer, &of(BLOCK), apart)?;
        let (most, rest) = (blocks.totals(reducer, &of(size / BLOCK), apart * BLOCK)?, size % BLOCK);
        if rest == 0 {
            return Ok(most);
        }
        let rest = self.range(axis, (size - rest) * apart, end).totals(reducer, &of(rest), apart)?;
        let most = most.range(axis, 0, rest.shape()?[axis]);
        Ok(most.binary(if reducer == Reducer::Max { Maximum } else { Add }, &rest))
    }

    /// Applies `work`, for a window, to the padded array: once if the window is small, and otherwise axis by axis.
    fn separable(&self, sizes: &[usize], beyond: &Beyond, work: impl Fn(Self, &[usize]) -> Built) -> Built {
        self.one_for_each_axis(sizes.len(), "sizes")?;
        let long = (0..sizes.len()).filter(|&axis| sizes[axis] != 1);
        let mut passes = Vec::from_iter(long.map(|axis| along(sizes.len(), axis, sizes[axis])));
        passes.iter().try_for_each(|pass| terms_of(pass).map(drop))?;
        if passes.len() > 1 && terms_of(sizes).is_ok_and(|terms| terms <= MOST_WRITTEN) {
            passes = vec![sizes.to_vec()];
        }
        let filled = self.count()? > 0;
        passes.iter().filter(|_| filled).try_fold(self.clone(), |array, sizes| {
            array.filtered(&centred(sizes), beyond, |padded| work(padded, sizes))
        })
    }

    pub(crate) fn uniform_filter(&self, sizes: &[usize], beyond: &Beyond) -> Self {
        let real = self.dtype.real();
        Self::attempt(real, || {
            self.cast(real).separable(sizes, &beyond.cast(real), |padded, sizes| {
                Ok(padded.totals(Reducer::Sum, sizes, 1)?.binary(Div, &padded.like(terms_of(sizes)? as f64)))
            })
        })
    }

    /// The smallest is the largest in a mirror.
    pub(crate) fn extreme_filter(&self, sizes: &[usize], smallest: bool, beyond: &Beyond) -> Self {
        let mirrored = |x: Self| if smallest { x.unary(Mirror) } else { x };
        Self::attempt(self.dtype, || {
            self.separable(sizes, beyond, |padded, sizes| {
                mirrored(padded).totals(Reducer::Max, sizes, 1).map(mirrored)
            })
        })
    }

    /// The element at `rank` of each window's order, or a NaN if it has one. Its key is found a bit at a time, by
    /// counting the keys below a guess, which takes no memory for the windows.
    fn ranked_in_windows(&self, sizes: &[usize], rank: usize) -> Built {
        let (keys, bits) = match self.dtype {
            dtype if dtype.is_narrow() && !dtype.is_float() => {
                let lowest = Self::constant(I32, dtype.integer(dtype.extreme(false)) as f64);
                (self.cast(I32).binary(Sub, &lowest).cast(U32), 8 * dtype.bytes())
            }
            dtype => (self.unary(SortKey), 8 * dtype.sort_key().bytes()),
        };
        let ((windows, _), (keys, _)) = (self.flat_windows(sizes, 1)?, keys.flat_windows(sizes, 1)?);
        let mut found = keys.like(0.0).broadcast_to(&[keys.shape()?[0], 1]);
        for bit in (0..bits).rev() {
            let guess = found.binary(Or, &Self::constant_bits(keys.dtype, 1 << bit));
            let below = keys.binary(Lt, &guess).cast(U32).slide(Reducer::Sum, None, sizes)?.insert_axis(1);
            found = below.binary(Le, &Self::index(rank)).select(&guess, &found).stored();
        }
        let counts = keys.binary(Le, &found).binary(Or, &windows.unary(IsNan));
        let lowest = Self::constant_bits(self.dtype, self.dtype.extreme(false));
        counts.select(&windows, &lowest).slide(Reducer::Max, None, sizes)
    }

    pub(crate) fn median_filter(&self, sizes: &[usize], beyond: &Beyond) -> Self {
        Self::attempt(self.dtype, || {
            self.one_for_each_axis(sizes.len(), "sizes")?;
            let terms = terms_of(sizes)?;
            if self.count()? == 0 {
                return Ok(self.clone());
            }
            self.filtered(&centred(sizes), beyond, |padded| match terms {
                ..=MOST_COMPARED => {
                    Ok(padded.flat_windows(sizes, 1)?.0.ranked_by_network(terms).remove(terms / 2))
                }
                _ => padded.ranked_in_windows(sizes, terms / 2),
            })
        })
    }
}

//! Histograms: each value is given a bin number, and the numbers are counted.

use super::{Built, Expr};
use crate::DType::{self, U32, U64};
use crate::node::Fault;
use wavefold_ir::Function::{Add, And, Div, Eq, Le, Lt, Maximum, Minimum, Mul, Not, Rem, Sub};
use wavefold_ir::{Search, Tally};

/// The edges of some bins, and how to find a value's.
#[derive(Clone)]
pub(crate) struct Binning {
    pub(crate) edges: Expr,
    search: Search,
    /// Whether the range might be empty or reversed.
    doubtful: bool,
    /// What a check finds wrong with them, unless the host has seen that nothing is.
    findings: Option<(Expr, Fault)>,
}

/// The value with these bits, near enough to order it and show it.
fn number(dtype: DType, bits: u64) -> (f64, i128) {
    let whole = dtype.integer(bits);
    match dtype {
        DType::F16 => (half::f16::from_bits(bits as u16).into(), 0),
        DType::F32 => (f32::from_bits(bits as u32).into(), 0),
        DType::F64 => (f64::from_bits(bits), 0),
        _ => (whole as f64, whole),
    }
}

/// As NumPy's `linspace` in the ends' own type, which is how it makes a histogram's edges.
fn float_edges(
    index: &Expr,
    bins: usize,
    [low, step, high]: [&Expr; 3],
    bound: impl Fn(Expr) -> Expr,
) -> Expr {
    let edges = index.cast(low.dtype).binary(Mul, step).binary(Add, low);
    index.binary(Lt, &Expr::index(bins)).select(&bound(edges.binary(Minimum, high)), high)
}

/// The same, for ends that the host knows.
fn known_float_edges(index: &Expr, bins: usize, dtype: DType, low: f64, high: f64) -> Built {
    let step = match dtype {
        DType::F32 => ((high as f32 - low as f32) / bins as f32).into(),
        _ => (high - low) / bins as f64,
    };
    let shape = index.shape()?;
    let ends = [low, step, high].map(|value| Expr::full(dtype, shape, dtype.encode(value)));
    Ok(float_edges(index, bins, ends.each_ref(), |edges| edges))
}

/// The same, but worked at half scale if the ends' distance overflows.
fn wide_float_edges(index: &Expr, bins: usize, low: &Expr, high: &Expr) -> Expr {
    let fits = high.binary(Sub, low).is_finite();
    let (down, up) =
        (fits.select(&low.like(1.0), &low.like(0.5)), fits.select(&low.like(1.0), &low.like(2.0)));
    let (low, high) = (low.binary(Mul, &down), high.binary(Mul, &down));
    let step = high.binary(Sub, &low).binary(Div, &low.like(bins as f64));
    float_edges(index, bins, [&low, &step, &high], |edges| edges.binary(Maximum, &low)).binary(Mul, &up)
}

/// The first integer at or past each true edge, which sorts integers into the same bins as that edge does.
fn integer_edges(index: &Expr, bins: usize, low: &Expr, high: &Expr) -> Expr {
    let (start, index) = (low.cast(U64), index.cast(U64));
    let (span, parts) = (high.cast(U64).binary(Sub, &start), start.like(bins as f64));
    let rest = index
        .binary(Mul, &span.binary(Rem, &parts))
        .binary(Add, &start.like(bins as f64 - 1.0))
        .binary(Div, &parts);
    index.binary(Mul, &span.binary(Div, &parts)).binary(Add, &rest).binary(Add, &start).cast(low.dtype)
}

impl Binning {
    pub(crate) fn even(bins: usize, low: &Expr, high: &Expr) -> Self {
        let dtype = if low.dtype.is_float() { low.dtype.real() } else { low.dtype };
        let [from, to] = [low, high].map(|end| Some(number(end.dtype, end.known_bits()?)));
        let known = from.zip(to);
        let doubtful = !known.is_some_and(|(from, to)| from < to && to.0 - from.0 < f32::MAX.into());
        let edges = Expr::attempt(dtype, || {
            if bins == 0 {
                Err("a histogram needs at least 1 bin, not 0".to_owned())?;
            }
            if let Some((from, to)) = known
                && !(from.0.is_finite() && to.0.is_finite() && from <= to)
            {
                Err(format!(
                    "the range from {} to {} must be finite, and must not be reversed",
                    from.0, to.0
                ))?;
            }
            let (index, [low, high]) =
                (Expr::iota(&[bins.saturating_add(1)]), [low, high].map(|end| end.cast(dtype).reshape(&[])));
            // A device may flush a subnormal end, which the long way puts back.
            let plain = |end: f64| end == 0.0 || end.abs() >= f32::MIN_POSITIVE.into();
            match known.filter(|(from, _)| !doubtful && plain(from.0)) {
                _ if !dtype.is_float() => Ok(integer_edges(&index, bins, &low, &high)),
                Some((from, to)) => known_float_edges(&index, bins, dtype, from.0, to.0),
                None => Ok(wide_float_edges(&index, bins, &low, &high)),
            }
        });
        let findings = known.is_none().then(|| {
            let [low, high] = [low, high].map(|end| end.reshape(&[]));
            let good = low.binary(Le, &high).binary(And, &low.is_finite()).binary(And, &high.is_finite());
            (good.unary(Not).cast(U32), Fault::BinRange)
        });
        Self { edges, search: Search::EvenBin, doubtful, findings }
    }

    pub(crate) fn between(edges: &Expr) -> Self {
        let edges = Expr::attempt(edges.dtype, || {
            let shaped = edges.fixed()?;
            if !matches!(shaped.shape[..], [count] if count >= 2) {
                Err(format!(
                    "edges must be one-dimensional, at least 2 for 1 bin, not of shape {:?}",
                    shaped.shape
                ))?;
            }
            if let Some(given) = shaped.node.payload.given() {
                let bits =
                    |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                let numbers: Vec<_> =
                    given.chunks(edges.dtype.bytes()).map(|bytes| number(edges.dtype, bits(bytes))).collect();
                if let Some(pair) = numbers
                    .windows(2)
                    .find(|pair| pair[0].partial_cmp(&pair[1]).is_none_or(|order| order.is_gt()))
                {
                    Err(format!("edges must not decrease, but {} is followed by {}", pair[0].0, pair[1].0))?;
                }
            }
            Ok(edges.clone())
        });
        let unseen = edges.get().is_ok_and(|shaped| shaped.node.payload.given().is_none());
        let findings = unseen.then(|| {
            let found = Expr::attempt(U32, || {
                let rises = edges.neighbours(-1)?.binary(Le, &edges);
                rises.unary(Not).binary(And, &edges.indices()?.cast(DType::Bool)).positions_found()
            });
            (found, Fault::Edges)
        });
        Self { edges, search: Search::Bin, doubtful: false, findings }
    }

    /// `result`, which is in error if these bins are wrong and `values`, if given, has any to put in them.
    pub(crate) fn vouch_for(&self, result: Expr, values: Option<&Expr>) -> Expr {
        Expr::attempt(result.dtype, || match (&self.findings, values) {
            (Some(_), Some(values)) if values.count()? == 0 => Ok(result),
            (Some((findings, fault)), Some(values)) if values.length()?.is_some() => {
                result.checked(&values.size().cast(DType::Bool).select(findings, &Expr::index(0)), *fault)
            }
            (Some((findings, fault)), _) => result.checked(findings, *fault),
            (None, _) => Ok(result),
        })
    }

    fn count(&self) -> Built<usize> {
        Ok(self.edges.count()? - 1)
    }

    /// Each value's bin, or a number past the last.
    fn bin_of(&self, values: &Expr) -> Built {
        let (edges, bins) = (&self.edges, self.count()?);
        let found = edges.search(&values.cast(edges.dtype), self.search);
        if !self.doubtful {
            return Ok(found);
        }
        let (low, high) = (edges.index_axis(0, 0), edges.index_axis(0, bins));
        // NumPy widens a range of one value by a half each way, which puts that value in the middle bin.
        let (last, outside) = (Expr::index(bins - 1), Expr::index(u32::MAX as usize));
        let alone = low.binary(Eq, &high).select(&Expr::index(bins / 2), &outside);
        Ok(low.binary(Lt, &high).select(&found, &found.binary(Eq, &last).select(&alone, &outside)))
    }
}

/// The type of what a bin holds.
fn weighed(weights: Option<&Expr>) -> DType {
    weights.map_or(U32, |weights| weights.dtype.sum())
}

impl Expr {
    /// How often each of `0..bins` occurs among these integers.
    pub(crate) fn bincount(&self, bins: usize) -> Self {
        self.bin_totals(bins, None)
    }

    /// The same, or else the sum of their `weights`.
    pub(crate) fn bin_totals(&self, bins: usize, weights: Option<&Self>) -> Self {
        Self::attempt(weighed(weights), || {
            if bins == 0 {
                Err("a histogram needs at least 1 bin, not 0".to_owned())?;
            }
            let (mut numbers, zeros) =
                (self.clone(), Self::constant(weighed(weights), 0.0).broadcast_to(&[bins]));
            if numbers.dtype.bytes() == 8 {
                numbers = numbers.cast(U64).binary(Minimum, &Self::constant(U64, u32::MAX.into()));
            }
            if let Some(weights) = weights {
                self.paired(weights, "weights")?;
                return Ok(zeros.scatter_with_or_drop(
                    Add,
                    0,
                    &numbers.cast(U32),
                    &weights.cast(zeros.dtype),
                ));
            }
            if self.count()? == 0 {
                return Ok(zeros);
            }
            Ok(Self::derive(Tally::COUNT.into(), &[&numbers.cast(U32).whole()], U32, &[bins])
                .bounded(self.live()?))
        })
    }

    pub(crate) fn histogram(&self, bins: &Binning, weights: Option<&Self>) -> Self {
        Self::attempt(weighed(weights), || {
            Ok(bins.vouch_for(bins.bin_of(self)?.bin_totals(bins.count()?, weights), Some(self)))
        })
    }

    pub(crate) fn histogram2d(
        &self,
        own: &Binning,
        other: &Self,
        others: &Binning,
        weights: Option<&Self>,
    ) -> Self {
        Self::attempt(weighed(weights), || {
            self.paired(other, "second coordinates")?;
            let shape = [own.count()?, others.count()?];
            let ([height, width], row, column) =
                (shape.map(Self::index), own.bin_of(self)?, others.bin_of(other)?);
            let inside = row.binary(Lt, &height).binary(And, &column.binary(Lt, &width));
            let cell =
                inside.select(&row.binary(Mul, &width).binary(Add, &column), &Self::index(u32::MAX as usize));
            let counts = cell.bin_totals(super::count_of(&shape)?, weights).reshape(&shape);
            Ok(others.vouch_for(own.vouch_for(counts, Some(self)), Some(self)))
        })
    }
}

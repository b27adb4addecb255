//! NumPy's reductions, from the few that kernels have.

use super::{Axes, Built, Expr, Length, count_of};
use crate::{DType, MAX_ELEMENTS};
use wavefold_ir::{Function, Op, Reducer, Split};

#[derive(Clone, Copy)]
pub(crate) enum Measure {
    Sum,
    Product,
    Min,
    Max,
    ArgMin,
    ArgMax,
    Mean,
    /// With this many degrees of freedom taken from the count.
    Var(usize),
    Std(usize),
    Norm,
    Any,
    All,
    CountTrue,
    ExactSum,
    ExactMean,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nans {
    Keep,
    Skip,
}

/// An array with its reduced axes brought together.
struct Reduction<'a> {
    values: Expr,
    /// Which values count, if not all.
    mask: Option<Expr>,
    split: Split,
    /// The values along as many of the last reduced axes as an index can number.
    run: usize,
    /// The lengths of the reduced axes.
    sizes: Vec<usize>,
    /// Whether the mask leaves out NaNs.
    skips_nans: bool,
    /// How many values count, if they are all reduced together and the rest need not be read.
    live: Option<Length>,
    /// That of the result's first axis.
    length: Option<&'a Length>,
    /// The shapes of the input and of the result.
    from: &'a [usize],
    to: Vec<usize>,
}

impl<'a> Reduction<'a> {
    fn new(input: &'a Expr, axes: &Axes, nans: Nans) -> Built<Self> {
        let from = input.shape()?;
        let reduced = axes.mask(from)?;
        // Kept axes after the last reduced one stay where they are, so that reads stay contiguous.
        let end = (0..from.len())
            .rfind(|&axis| reduced[axis] && from[axis] != 1)
            .map_or(from.len(), |axis| axis + 1);
        let (along, outer): (Vec<usize>, Vec<usize>) = (0..end).partition(|&axis| reduced[axis]);
        let inner: Vec<usize> = (end..from.len()).collect();
        let size = |axes: &[usize]| axes.iter().map(|&axis| from[axis]).product();
        let split = Split { outer: size(&outer), length: size(&along), inner: size(&inner) };
        let run =
            (0..along.len()).map(|first| size(&along[first..])).find(|&run| run <= MAX_ELEMENTS).unwrap_or(1);

        let length = input.length()?.filter(|_| !reduced[0]);
        let is_all = length.is_none() && split.length == input.count()? && split.length <= MAX_ELEMENTS;
        let (live, skips_nans) = (input.live()?.filter(|_| is_all), nans == Nans::Skip);
        let sizes = along.iter().map(|&axis| from[axis]).collect();
        let order = [outer, along, inner].concat();
        let values = input.whole().permute(&order);
        let mut mask = skips_nans.then(|| values.unary(Function::IsNan).unary(Function::Not));
        if input.length()?.is_some() && length.is_none() && !is_all {
            let counts = input.counts()?.broadcast_to(from).permute(&order);
            mask = Some(mask.map_or(counts.clone(), |mask| mask.binary(Function::And, &counts)));
        }
        let kept =
            |(&size, &reduced): (&usize, &bool)| if reduced { axes.keep.then_some(1) } else { Some(size) };
        Ok(Self {
            values,
            mask,
            split,
            run,
            sizes,
            skips_nans,
            live,
            length,
            from,
            to: from.iter().zip(&reduced).filter_map(kept).collect(),
        })
    }

    /// `empty` is the result where there is nothing to reduce.
    fn apply(&self, reducer: Reducer, values: &Expr, mask: Option<&Expr>, empty: f64) -> Expr {
        let dtype = reducer.result(values.dtype);
        if self.split.length == 0 {
            return Expr::constant(dtype, empty).broadcast_to(&self.to);
        }
        let inputs: Vec<&Expr> = [values].into_iter().chain(mask).collect();
        if self.split.length > MAX_ELEMENTS {
            return Expr::attempt(dtype, || self.in_two_steps(reducer, &inputs));
        }
        let Split { outer, length, inner } = self.split;
        let overlaps = values.get().is_ok_and(|shaped| shaped.node.overlaps) && inner == 1 && outer >= length;
        if overlaps && mask.is_none() && matches!(reducer, Reducer::Sum | Reducer::NarrowSum | Reducer::Max) {
            return Expr::attempt(dtype, || values.slide(reducer, None, &self.sizes)).reshape(&self.to);
        }
        Expr::derive(Op::Reduce(reducer, self.split), &inputs, dtype, &self.to).bounded(self.live.clone())
    }

    /// For more values than an index can number.
    fn in_two_steps(&self, reducer: Reducer, inputs: &[&Expr]) -> Built {
        let (Split { outer, length, inner }, dtype) = (self.split, reducer.result(inputs[0].dtype));
        let second = match reducer {
            // Only counts are summed in 32 bits, and they might not fit.
            Reducer::Sum | Reducer::NarrowSum if dtype != DType::U32 => Reducer::Sum,
            Reducer::Max => reducer,
            _ => Err(format!(
                "only a sum, a mean, a minimum or a maximum can take more than {MAX_ELEMENTS} values, not {length}"
            ))?,
        };
        let (runs, shape) = (length / self.run, [outer, length / self.run, inner]);
        count_of(&shape)?;
        let first = Expr::derive(
            Op::Reduce(reducer, Split { outer: outer * runs, length: self.run, inner }),
            inputs,
            dtype,
            &shape,
        );
        Ok(Expr::derive(Op::Reduce(second, Split { length: runs, ..self.split }), &[&first], dtype, &self.to))
    }

    fn of(&self, reducer: Reducer, values: &Expr, empty: f64) -> Expr {
        self.apply(reducer, values, self.mask.as_ref(), empty)
    }

    fn sum(&self, values: &Expr) -> Expr {
        match values.dtype {
            DType::Bool => self.sum(&values.cast(DType::U8)),
            dtype if dtype.is_narrow() && !dtype.is_float() => self.of(Reducer::NarrowSum, values, 0.0),
            dtype => self.of(Reducer::Sum, &values.cast(dtype.sum()), 0.0),
        }
    }

    fn count_true(&self, flags: &Expr) -> Expr {
        self.apply(Reducer::Sum, &flags.cast(DType::U32), None, 0.0)
    }

    /// The number of values that count, if only the device knows it.
    fn counted(&self) -> Option<Expr> {
        self.mask.as_ref().map(|mask| self.count_true(mask)).or(self.live.as_ref().map(Length::count))
    }

    /// The number of values that count, less `freedom`, and never negative.
    fn divisor(&self, freedom: usize) -> Expr {
        let real = self.values.dtype.real();
        let Some(count) = self.counted() else {
            return Expr::constant(real, self.split.length.saturating_sub(freedom) as f64);
        };
        let freedom = count.like(freedom.min(self.split.length) as f64);
        let left = count.binary(Function::Sub, &freedom).cast(real);
        freedom.binary(Function::Lt, &count).select(&left, &left.like(f64::NAN))
    }

    fn mean(&self) -> Expr {
        let real = self.values.dtype.real();
        // Only 64-bit integers can overflow their sum.
        let terms = if self.values.dtype.bytes() == 8 { self.values.cast(real) } else { self.values.clone() };
        self.sum(&terms).cast(real).binary(Function::Div, &self.divisor(0))
    }

    fn var(&self, freedom: usize) -> Expr {
        let values =
            if self.values.dtype == DType::Bool { self.values.cast(DType::U8) } else { self.values.clone() };
        self.rescaled(
            self.of(Reducer::Deviation, &values, 0.0).binary(Function::Div, &self.divisor(freedom)),
            2,
        )
    }

    fn norm(&self) -> Expr {
        let values = self.rescaled(self.values.cast(self.values.dtype.real()), -1);
        self.rescaled(self.sum(&values.square()).unary(Function::Sqrt), 1)
    }

    /// Sums of squares of 64-bit integers would overflow, so those are worked in units of 2^20. This
    /// multiplies by that unit to some `power`.
    fn rescaled(&self, value: Expr, power: i32) -> Expr {
        match self.values.dtype {
            DType::I64 | DType::U64 => value.binary(Function::Mul, &value.like(2_f64.powi(20 * power))),
            _ => value,
        }
    }

    /// The smallest is the largest in a mirror.
    fn extreme(&self, name: &str, reducer: Reducer, smallest: bool) -> Built {
        if self.split.length == 0 {
            Err(format!(
                "the {name} of nothing has no value: the shape {:?} is empty along the reduced axes",
                self.from
            ))?;
        }
        let mirrored = |x: &Expr| if smallest { x.unary(Function::Mirror) } else { x.clone() };
        let found = self.of(reducer, &mirrored(&self.values), 0.0);
        let dtype = self.values.dtype;
        let none = if self.skips_nans { dtype.encode(f64::NAN) } else { dtype.extreme(smallest) };
        Ok(match (reducer, self.counted()) {
            (Reducer::ArgMax, _) => found,
            (_, None) => mirrored(&found),
            (_, Some(count)) => {
                count.cast(DType::Bool).select(&mirrored(&found), &Expr::constant_bits(dtype, none))
            }
        })
    }

    fn compute(&self, statistic: Measure) -> Built {
        let (values, dtype) = (&self.values, self.values.dtype);
        Ok(match statistic {
            Measure::Sum => self.sum(values),
            Measure::Product => self.of(Reducer::Product, &values.cast(dtype.sum()), 1.0),
            Measure::Min => self.extreme("min", Reducer::Max, true)?,
            Measure::Max => self.extreme("max", Reducer::Max, false)?,
            Measure::ArgMin => self.extreme("argmin", Reducer::ArgMax, true)?,
            Measure::ArgMax => self.extreme("argmax", Reducer::ArgMax, false)?,
            Measure::Mean => self.mean(),
            Measure::Var(freedom) => self.var(freedom),
            Measure::Std(freedom) => self.var(freedom).unary(Function::Sqrt),
            Measure::Norm => self.norm(),
            Measure::Any => self.of(Reducer::Max, values, 0.0),
            Measure::All => self.of(Reducer::Max, &values.unary(Function::Not), 0.0).unary(Function::Not),
            Measure::CountTrue => self.of(Reducer::Sum, &values.cast(DType::U32), 0.0),
            Measure::ExactSum => self.of(Reducer::ExactSum, values, 0.0),
            Measure::ExactMean => self.of(Reducer::ExactMean, values, f64::NAN),
        })
    }
}

impl Expr {
    /// `dtype` is the type that `statistic` gives, which a mistake needs too.
    pub(crate) fn reduce(&self, statistic: Measure, axes: &Axes, nans: Nans, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let reduction = Reduction::new(self, axes, nans)?;
            Ok(reduction.compute(statistic)?.with_length(reduction.length))
        })
    }

    pub(crate) fn dot(&self, other: &Self) -> Self {
        let dtype = self.dtype.sum();
        Self::attempt(dtype, || {
            let (a, b) = (self.shape()?, other.shape()?);
            if a != b || a.len() != 1 {
                Err(format!(
                    "dot needs two vectors of one length, not {a:?} and {b:?}; matrices have `matmul`"
                ))?;
            }
            let products = self.cast(dtype).binary(Function::Mul, &other.cast(dtype));
            Ok(products.reduce(Measure::Sum, &Axes::all(), Nans::Keep, dtype))
        })
    }

    /// The exponentials, each over that of the largest value along `axes` so that none overflows; and
    /// that largest value, or 0 if it is not finite and `finite` is set.
    fn scaled_exponentials(&self, axes: &Axes, finite: bool) -> (Self, Self) {
        let values = self.cast(self.dtype.real());
        let mut top = values.reduce(Measure::Max, &Axes::keep(axes.clone()), Nans::Keep, values.dtype);
        if finite {
            top = top.is_finite().select(&top, &top.like(0.0));
        }
        (values.binary(Function::Sub, &top).unary(Function::Exp), top)
    }

    pub(crate) fn softmax(&self, axes: &Axes) -> Self {
        Self::attempt(self.dtype, || {
            axes.mask(self.shape()?)?;
            if self.count()? == 0 {
                return Ok(self.clone());
            }
            let (powers, _) = self.scaled_exponentials(axes, false);
            let total = powers.reduce(Measure::Sum, &Axes::keep(axes.clone()), Nans::Keep, powers.dtype);
            let scale = total.like(1.0).binary(Function::Div, &total);
            Ok(powers.binary(Function::Mul, &scale).cast(self.dtype))
        })
    }

    pub(crate) fn logsumexp(&self, axes: &Axes) -> Self {
        let real = self.dtype.real();
        Self::attempt(real, || {
            if self.count()? == 0 {
                return Ok(self.reduce(Measure::Sum, axes, Nans::Keep, real).unary(Function::Log));
            }
            let (powers, top) = self.scaled_exponentials(axes, true);
            let total = powers.reduce(Measure::Sum, axes, Nans::Keep, real);
            Ok(total.unary(Function::Log).binary(Function::Add, &top.reshape(total.shape()?)))
        })
    }
}

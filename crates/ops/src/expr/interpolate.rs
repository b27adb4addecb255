//! An array's values between its elements.

use wavefold_ir::Function::{
    Abs, Add, And, Div, DivFloor, Floor, IsNan, Le, Lt, Maximum, Minimum, Mul, Or, Sub,
};
use wavefold_ir::{Border, Layout, Op, Reducer};

use super::edge::Place;
use super::{Beyond, Built, Expr, Measure, Nans, count_of};
use crate::Axes;
use crate::DType::{self, I32, I64, U32};

/// Each further axis doubles the elements that a sample reads.
const MOST_AXES: usize = 3;

/// How far apart the windows of an axis lie that goes from `old` to `new`, if evenly. They are then a view, in which
/// neighbours share their loads. The others are gathered.
fn step_of(old: usize, new: usize) -> Option<usize> {
    (new > 1 && old.is_multiple_of(new)).then_some(old / new)
}

/// Where samples lie along one axis.
struct Between {
    size: usize,
    /// The element at or before each, and the next.
    places: [Place; 2],
    /// How far each is from the first of those. NaN if it lies nowhere.
    fraction: Expr,
}

impl Place {
    /// Where the slice at this place starts, if the next axis has `size` elements.
    fn opened(self, size: usize) -> Built<Self> {
        Ok(Self { index: self.index.binary(Mul, &self.index.filled(size as f64)?), ..self })
    }

    /// This place within a slice that has been [`opened`](Self::opened).
    fn within(&self, outer: Option<&Self>) -> Self {
        let Some(outer) = outer else { return self.clone() };
        Self {
            index: outer.index.binary(Add, &self.index),
            inside: outer.inside.as_ref().zip(self.inside.as_ref()).map(|(a, b)| a.binary(And, b)),
        }
    }
}

impl Between {
    fn new(grid: &Expr, axis: usize, at: &Expr, beyond: &Beyond) -> Built<Self> {
        let size = grid.shape()?[axis];
        if let (Beyond::Border(Border::Clamp), None) = (beyond, grid.length()?) {
            // The host takes as long to describe the long way as a large GPU takes to run it.
            let at = at.clamp(&at.filled(0.0)?, &at.filled(2.0 * size as f64)?);
            let floor = at.unary(Floor);
            let first = floor.cast(U32);
            let last = first.filled(size as f64 - 1.0)?;
            let first = first.binary(Minimum, &last);
            let next = first.binary(Add, &first.filled(1.0)?).binary(Minimum, &last);
            let places = [first, next].map(|index| Place { index, inside: None });
            return Ok(Self { size, places, fraction: at.binary(Sub, &floor) });
        }
        let whole = Beyond::place_type(size);
        let at = match beyond.repeats() {
            true => {
                let reach = at.like(2_f64.powi(8 * whole.bytes() as i32 - 1));
                at.unary(Abs).binary(Lt, &reach).select(at, &at.like(f64::NAN))
            }
            // Further out, nothing changes.
            false => at.clamp(&at.like(-2.0), &at.like(2.0 * size as f64)),
        };
        let extent = match grid.length()?.filter(|_| axis == 0) {
            Some(length) => length.count().cast(whole),
            None => Expr::constant(whole, size as f64),
        };
        let floor = at.unary(Floor);
        Ok(Self {
            size,
            places: beyond.places(&floor.cast(whole), &extent),
            fraction: at.binary(Sub, &floor),
        })
    }

    /// The nearer of the two places, or the later if neither is.
    fn nearest(&self) -> Place {
        let ([low, high], later) = (&self.places, self.fraction.like(0.5).binary(Le, &self.fraction));
        let inside = high.inside.as_ref().zip(low.inside.as_ref()).map(|(high, low)| later.select(high, low));
        Place { index: later.select(&high.index, &low.index), inside }
    }
}

/// A grid, and where it is sampled.
struct Sampling<'a> {
    grid: &'a Expr,
    beyond: &'a Beyond,
    axes: Vec<Between>,
    /// The axes that are left whole.
    channels: &'a [usize],
}

impl Sampling<'_> {
    /// One value for each sample, in a shape that broadcasts over the channels.
    fn spread(&self, values: &Expr) -> Built {
        Ok(match self.channels.len() {
            0 => values.clone(),
            axes => values.reshape(&[values.shape()?, &vec![1; axes]].concat()),
        })
    }

    fn fetch(&self, Place { index, inside }: &Place) -> Built {
        let shape = [index.shape()?, self.channels].concat();
        let found = self.grid.runs_at(index, self.channels.iter().product(), &shape)?;
        Ok(self.beyond.unless(inside.as_ref().map(|inside| self.spread(inside)).transpose()?.as_ref(), found))
    }

    /// The blend along the axes from `first` on, at `outer` along those before. An element with no weight is left out.
    fn linear(&self, first: usize, outer: Option<&Place>) -> Built {
        let axis = &self.axes[first];
        let [low, high] = axis.places.each_ref().map(|place| match place.within(outer) {
            place if first + 1 == self.axes.len() => Ok(self.fetch(&place)?.cast(axis.fraction.dtype)),
            place => self.linear(first + 1, Some(&place.opened(self.axes[first + 1].size)?)),
        });
        let (low, share) = (low?, &axis.fraction);
        let [rest, share, moves] = [&share.filled(1.0)?.binary(Sub, share), share, &share.cast(DType::Bool)]
            .map(|each| self.spread(each));
        Ok(moves?.select(&low.binary(Mul, &rest?).binary(Add, &high?.binary(Mul, &share?)), &low))
    }

    fn nearest(&self) -> Built {
        let (first, others) = (&self.axes[0], &self.axes[1..]);
        let place = others.iter().try_fold(first.nearest(), |outer, axis| {
            Built::Ok(axis.nearest().within(Some(&outer.opened(axis.size)?)))
        })?;
        let lost = others
            .iter()
            .fold(first.fraction.unary(IsNan), |lost, axis| lost.binary(Or, &axis.fraction.unary(IsNan)));
        let nothing = self.grid.like(if self.grid.dtype.is_float() { f64::NAN } else { 0.0 });
        Ok(self.spread(&lost)?.select(&nothing, &self.fetch(&place)?))
    }
}

impl Expr {
    /// `at` has the coordinates along each of its first axes.
    pub(crate) fn sample(&self, at: &[Self], linear: bool, beyond: &Beyond) -> Self {
        Self::attempt(if linear { self.dtype.real() } else { self.dtype }, || {
            let (shape, most) = (self.shape()?, self.shape()?.len().min(MOST_AXES));
            if !(1..=most).contains(&at.len()) {
                Err(format!(
                    "the shape {shape:?} is sampled along its first axes, at most {most}, with an array of \
                     coordinates for each; {} were given",
                    at.len()
                ))?;
            }
            Self::joint_shape(&Vec::from_iter(at))?;
            let (sampled, channels) = shape.split_at(at.len());
            if sampled.contains(&0) {
                Err(format!("the shape {shape:?} is empty, so there is nothing to sample"))?;
            }
            let axes = at.iter().enumerate().map(|(axis, at)| Between::new(self, axis, at, beyond));
            let sampling = Sampling { grid: self, beyond, axes: axes.collect::<Built<_>>()?, channels };
            let found = if linear { sampling.linear(0, None)? } else { sampling.nearest()? };
            Ok(match (self.length()?, beyond) {
                (Some(length), Beyond::Border(_)) => {
                    length.count().cast(DType::Bool).select(&found, &found.like(0.0))
                }
                _ => found,
            })
        })
    }

    /// For `[outer, old, inner]`, in windows that are `step` apart: `[outer, new, inner, taps]` of its elements, and
    /// `[new, taps]` of their weights, in any unit.
    fn even_windows(&self, step: usize) -> Built<[Self; 2]> {
        let windows = |lines: &Self, beyond: Beyond| {
            let (padded, shape) = (lines.pad_axis(1, (step / 2, step.div_ceil(2)), &beyond)?, lines.shape()?);
            let (outer, old, inner) = (shape[0], shape[1], shape[2]);
            let dims =
                [(outer, (old + step) * inner), (old / step, step * inner), (inner, 1), (2 * step, inner)];
            Built::Ok(Self::derive(
                Op::View(Layout::of(dims)),
                &[&padded],
                self.dtype,
                &dims.map(|dim| dim.0),
            ))
        };
        let (old, middle) = (self.shape()?[1], (step / 2) as f64 + (step - 1) as f64 / 2.0);
        let distance = Self::iota(&[2 * step]).cast(self.dtype).binary(Sub, &self.like(middle)).unary(Abs);
        let inside = windows(&self.like(1.0).broadcast_to(&[1, old, 1]), Beyond::Value(self.like(0.0)))?;
        let heights = inside.binary(Mul, &self.like(step as f64).binary(Sub, &distance));
        Ok([windows(self, Beyond::Border(Border::Clamp))?, heights.reshape(&[old / step, 2 * step])])
    }

    /// The same for any `new` length. The weights are worked out in integers: in units of half an element of a grid
    /// that is as fine as both.
    fn gathered_windows(&self, new: usize) -> Built<[Self; 2]> {
        let shape = self.shape()?;
        let (outer, old, inner) = (shape[0], shape[1], shape[2]);
        if old as u128 * new as u128 >= 1 << 60 {
            Err(format!("an axis of {old} is too long to be resampled to {new}"))?;
        }
        let whole = if old as u64 * new as u64 <= 1 << 28 { I32 } else { I64 };
        let number = |value: usize| Self::constant(whole, value as f64);
        let centre = |index: &Self, unit| index.binary(Mul, &number(2 * unit)).binary(Add, &number(unit));
        let (reach, centres) = (2 * old.max(new), centre(&Self::iota(&[new, 1]).cast(whole), old));
        let taps = reach.div_ceil(new).min(old);

        let first = centres.binary(Sub, &number(reach - new)).binary(DivFloor, &number(2 * new));
        let places =
            first.clamp(&number(0), &number(old - taps)).binary(Add, &Self::iota(&[taps]).cast(whole));
        let distance = centre(&places, new).binary(Sub, &centres).unary(Abs);
        let heights = number(reach).binary(Sub, &distance).binary(Maximum, &number(0)).cast(self.dtype);
        let near = self.runs_along([outer, old, inner], &places.cast(U32))?;
        Ok([near.reshape(&[outer, new, taps, inner]).swap_axes(2, 3), heights])
    }

    /// Each new element is a mean under a triangle, which reaches to the next element of the coarser of the two grids.
    fn resample_axis(&self, axis: usize, new: usize) -> Built {
        let shape = self.shape()?;
        let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|axes| axes.iter().product());
        let lines = self.reshape(&[outer, shape[axis], inner]);
        let [near, heights] = match step_of(shape[axis], new) {
            Some(step) => lines.even_windows(step)?,
            None => lines.gathered_windows(new)?,
        };
        let (taps, total) =
            (heights.shape()?[1], heights.reduce(Measure::Sum, &Axes::keep(1), Nans::Keep, self.dtype));
        let weights = heights.binary(Div, &total).stored().reshape(&[new, 1, taps]);
        let means = near.slide(Reducer::Weighted, Some(&weights.broadcast_to(near.shape()?)), &[taps])?;
        Ok(means.reshape(&[&shape[..axis], &[new], &shape[axis + 1..]].concat()))
    }

    pub(crate) fn resample(&self, to: &[usize]) -> Self {
        let real = self.dtype.real();
        Self::attempt(real, || {
            self.fixed()?;
            let from = self.one_for_each_axis(to.len(), "lengths")?;
            if count_of(to)? == 0 {
                return Ok(Self::constant(real, 0.0).broadcast_to(to));
            }
            if self.count()? == 0 {
                Err(format!("the shape {from:?} is empty, so it cannot be resampled to {to:?}"))?;
            }
            // The largest arrays are met by passes along outer axes, which read whole rows.
            let shrinking = (0..to.len()).filter(|&axis| to[axis] < from[axis]);
            let axes = shrinking.chain((0..to.len()).rev().filter(|&axis| to[axis] > from[axis]));
            axes.enumerate().try_fold(self.cast(real), |array, (pass, axis)| {
                // The pass before is worth fusing only where a thread's results share whole quads of it.
                let inner: usize = array.shape()?[axis + 1..].iter().product();
                let shares =
                    step_of(from[axis], to[axis]).is_some() && (inner == 1 || inner.is_multiple_of(4));
                (if pass == 0 || shares { array } else { array.stored() }).resample_axis(axis, to[axis])
            })
        })
    }
}

//! Arrays that go on beyond their ends. They fuse like any view.

use wavefold_ir::Function::{Add, And, Eq, Le, Lt, Maximum, Minimum, ModFloor, Sub};
use wavefold_ir::{Border, Margin, Op, Split};

use super::{Built, Expr};
use crate::DType::{self, I32, I64, U32};

/// A margin of more elements than this, on an axis that runs along the memory, is joined on. One branch then serves
/// a whole quad, where a bent index would load each element alone.
const MOST_BENT: usize = 2;

/// What lies beyond an array's ends.
#[derive(Clone)]
pub(crate) enum Beyond {
    /// A scalar of the array's type.
    Value(Expr),
    Border(Border),
}

/// A place along an axis that is data, and may lie outside.
#[derive(Clone)]
pub(super) struct Place {
    /// One that lies within.
    pub(super) index: Expr,
    /// Whether the place itself does, if that matters.
    pub(super) inside: Option<Expr>,
}

impl Beyond {
    pub(super) fn cast(&self, dtype: DType) -> Self {
        match self {
            Self::Value(value) => Self::Value(value.cast(dtype)),
            Self::Border(border) => Self::Border(*border),
        }
    }

    /// Whether it goes on with the array's own elements, again and again.
    pub(super) fn repeats(&self) -> bool {
        !matches!(self, Self::Value(_) | Self::Border(Border::Clamp))
    }

    /// A signed type with room for the places along an axis of `size`, and a few times that beyond.
    pub(super) fn place_type(size: usize) -> DType {
        if size < 1 << 28 { I32 } else { I64 }
    }

    /// Each of `first`, and the place after it, along an axis whose `size` is a scalar of the same type.
    pub(super) fn places(&self, first: &Expr, size: &Expr) -> [Place; 2] {
        let (zero, one) = (size.like(0.0), size.like(1.0));
        let last = size.binary(Sub, &one);
        let within = |index: Expr, inside| Place { index: index.cast(U32), inside };
        // A place counted round the period, or else its image in a mirror at half of `far`.
        let round = |period: Expr, far: Option<Expr>| {
            let first = first.binary(ModFloor, &period);
            let next = first.binary(Add, &one);
            [first, next.binary(Eq, &period).select(&zero, &next)].map(|at| {
                within(far.as_ref().map_or(at.clone(), |far| at.binary(Minimum, &far.binary(Sub, &at))), None)
            })
        };
        let both = [first.clone(), first.binary(Add, &one)];
        match self {
            Self::Value(_) => both.map(|at| {
                let inside = zero.binary(Le, &at).binary(And, &at.binary(Lt, size));
                within(at.clamp(&zero, &last), Some(inside))
            }),
            Self::Border(Border::Clamp) => both.map(|at| within(at.clamp(&zero, &last), None)),
            Self::Border(Border::Wrap) => round(size.clone(), None),
            Self::Border(Border::Reflect) => round(size.binary(Add, size), Some(size.binary(Add, &last))),
            Self::Border(Border::Mirror) => {
                let period = last.binary(Add, &last).binary(Maximum, &one);
                round(period.clone(), Some(period))
            }
        }
    }

    /// `found`, where a place is `inside`.
    pub(super) fn unless(&self, inside: Option<&Expr>, found: Expr) -> Expr {
        match (self, inside) {
            (Self::Value(value), Some(inside)) => inside.select(&found, value),
            _ => found,
        }
    }
}

impl Expr {
    /// Fails unless there are as many of `what` as axes.
    pub(super) fn one_for_each_axis(&self, given: usize, what: &str) -> Built<&[usize]> {
        match self.shape()? {
            shape if shape.len() == given => Ok(shape),
            shape => Err(format!("{given} {what} do not suit the shape {shape:?}; give one for each axis"))?,
        }
    }

    /// For an array whose length is on the device: the rows at signed 64-bit `places`. If it is empty, its
    /// borders are zeros.
    fn at_places(&self, places: &Self, beyond: &Beyond) -> Built {
        let size = self.extent(0)?;
        let [Place { index, inside }, _] = beyond.places(places, &size.cast(I64));
        let inside = inside.map(|inside| self.for_rows(&inside)).transpose()?;
        Ok(beyond
            .unless(inside.as_ref(), size.cast(DType::Bool).select(&self.rows_at(&index)?, &self.like(0.0))))
    }

    pub(super) fn pad_axis(&self, axis: usize, (before, after): (usize, usize), beyond: &Beyond) -> Built {
        let shape = self.shape()?;
        let (size, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
        let with = |length: usize| [&shape[..axis], &[length], &shape[axis + 1..]].concat();
        let length = size.saturating_add(before).saturating_add(after);
        super::count_of(&with(length))?;
        let [front, back] = match *beyond {
            _ if length == size => return Ok(self.clone()),
            _ if axis > 0 && self.length()?.is_some() => {
                return self.by_rows(|whole| whole.pad_axis(axis, (before, after), beyond));
            }
            Beyond::Value(ref value) => [before, after].map(|width| value.broadcast_to(&with(width))),
            Beyond::Border(_) if size == 0 => {
                Err(format!("axis {axis} of the shape {shape:?} is empty, so only a value can pad it"))?
            }
            Beyond::Border(_) if self.length()?.is_some() => {
                [(before, Self::constant(I64, -(before as f64))), (after, self.extent(0)?.cast(I64))].map(
                    |(width, first)| {
                        let places = Self::iota(&[width]).cast(I64).binary(Add, &first);
                        Self::attempt(self.dtype, || self.at_places(&places, beyond))
                    },
                )
            }
            Beyond::Border(border) => {
                let split = Split { outer: shape[..axis].iter().product(), length, inner };
                let op = Op::Pad(Margin { border, before: before as i64, size: size as i64 }, split);
                let padded = Self::derive(op, &[self], self.dtype, &with(length));
                if inner >= 4 || before.max(after) * inner <= MOST_BENT {
                    return Ok(padded);
                }
                [padded.range(axis, 0, before), padded.range(axis, length - after, length)]
            }
        };
        Ok(Self::concatenate(self.dtype, &[front, self.clone(), back], axis as isize))
    }

    pub(crate) fn pad(&self, widths: &[(usize, usize)], beyond: &Beyond) -> Self {
        Self::attempt(self.dtype, || {
            self.one_for_each_axis(widths.len(), "pairs of widths")?;
            let mut each = widths.iter().enumerate();
            each.try_fold(self.clone(), |padded, (axis, &widths)| padded.pad_axis(axis, widths, beyond))
        })
    }

    pub(crate) fn shift(&self, axis: isize, by: isize, beyond: &Beyond) -> Self {
        Self::attempt(self.dtype, || {
            let (axis, by) = (self.axis(axis)?, by as i64);
            let size = self.shape()?[axis];
            let period = match *beyond {
                _ if self.count()? == 0 => return Ok(self.clone()),
                Beyond::Border(Border::Wrap) => return Ok(self.roll(axis as isize, by as isize)),
                _ if axis == 0 && self.length()?.is_some() => {
                    let by = Self::constant_bits(I64, by.clamp(-(1 << 62), 1 << 62) as u64);
                    return self.at_places(&self.row_numbers()?.cast(I64).binary(Sub, &by), beyond);
                }
                Beyond::Border(border) => border.period(size as i64),
                Beyond::Value(_) => None,
            };
            // The shortest way to the same place.
            let by = match period.map(|period| (by.rem_euclid(period), period)) {
                Some((by, period)) if by > period / 2 => by - period,
                Some((by, _)) => by,
                None => by.clamp(-(size as i64), size as i64),
            };
            let (before, after) = (by.max(0) as usize, (-by).max(0) as usize);
            Ok(self.pad_axis(axis, (before, after), beyond)?.range(axis, after, after + size))
        })
    }
}

//! Stacks of small matrices, which lie along the last two axes.

use wavefold_ir::Function::{Add, Div, Eq, Mul, Sub};
use wavefold_ir::{Op, Primitive};

use super::elementwise::broadcast_shapes;
use super::{Axes, Built, Expr, Measure, Nans, count_of};
use crate::node::Fault;

/// A thread holds a matrix of this side, and as many right-hand sides, in its registers.
const LARGEST: usize = 8;
/// A kernel has a copy of the work that feeds it for each entry of a system, up to this many.
const MOST_FUSED: usize = 32;

/// What a singular matrix gives.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Singular {
    Error,
    Nan,
}

impl Expr {
    /// The axes that number its matrices, and their side.
    fn squares(&self) -> Built<(&[usize], usize)> {
        match &if self.shape()?.len() > 2 { self.get()? } else { self.fixed()? }.shape[..] {
            [.., side, other] if side == other && *side > LARGEST => {
                Err(format!("matrices may be up to {LARGEST} x {LARGEST}, but these are {side} x {side}"))?
            }
            [batches @ .., side, other] if side == other => Ok((batches, *side)),
            shape => Err(format!("the last two axes must hold square matrices, but the shape is {shape:?}"))?,
        }
    }

    /// For these matrices and their right-hand `sides`: the pivots, as `[systems, side]`, and the flat solutions.
    fn eliminated(&self, sides: &Self) -> Built<[Self; 2]> {
        let ((own, side), given, real) = (self.squares()?, sides.shape()?, self.dtype.real());
        let (batches, columns) = (broadcast_shapes(own, &given[..given.len() - 2])?, given[given.len() - 1]);
        let systems = count_of(&batches)?;
        let parts = [(&self.whole(), side), (&sides.whole(), columns)].map(|(part, width)| {
            let is_made = part.get().is_ok_and(|shaped| shaped.node.count > side * side);
            let part =
                if is_made && side * (side + columns) > MOST_FUSED { part.settled() } else { part.clone() };
            part.cast(real)
                .broadcast_to(&[&batches[..], &[side, width]].concat())
                .reshape(&[systems, side, width])
        });
        let joined = Self::concatenate(real, &parts, 2);
        let pivots =
            Self::derive(Primitive::Solve { side, columns }.into(), &[&joined], real, &[systems, side]);
        let answers = Self::derive(Op::ExtraResult(1), &[&pivots], real, &[systems * side * columns]);
        Ok([pivots, answers])
    }

    pub(crate) fn det(&self) -> Self {
        Self::attempt(self.dtype, || {
            let (batches, side) = self.squares()?;
            let [pivots, _] = self.eliminated(&self.like(0.0).broadcast_to(&[side, 0]))?;
            let product = pivots.reduce(Measure::Product, &Axes::from(1), Nans::Keep, pivots.dtype);
            // A singular matrix has no sign.
            Ok(product
                .binary(Add, &product.like(0.0))
                .cast(self.dtype)
                .reshape(batches)
                .with_length(self.length()?))
        })
    }

    /// `sides` is one vector, or else a stack of matrices.
    pub(crate) fn solve(&self, sides: &Self, singular: Singular) -> Self {
        Self::attempt(self.dtype, || {
            let ((own, side), given) = (self.squares()?, sides.shape()?);
            let length = Self::common_length(&[self, sides], (own.len() + 2).max(given.len()).max(3))?;
            let (matrices, sides) = (self.whole(), &sides.whole());
            let (batches, columns) = match *given {
                [rows] if rows == side => (own.to_vec(), None),
                [ref others @ .., rows, columns] if rows == side => {
                    (broadcast_shapes(own, others)?, Some(columns))
                }
                _ => Err(format!(
                    "the right-hand side of {side} x {side} matrices is one vector of {side}, or matrices with {side} \
                     rows, not the shape {given:?}; `insert_axis(-1)` makes those of vectors"
                ))?,
            };
            let shape = [&batches[..], &[side], columns.as_slice()].concat();
            let ([pivots, answers], each) = match columns {
                None => (self.eliminated(&sides.insert_axis(1))?, 1),
                Some(..=LARGEST) => (self.eliminated(sides)?, 1),
                // Each column is a system of its own.
                Some(columns) => {
                    let [pivots, answers] =
                        matrices.insert_axis(-3).eliminated(&sides.swap_axes(-1, -2).insert_axis(-1))?;
                    (
                        [pivots, answers.reshape(&[count_of(&batches)?, columns, side]).swap_axes(1, 2)],
                        columns,
                    )
                }
            };
            let answers = answers.cast(self.dtype).reshape(&shape).with_length(length);
            if singular == Singular::Nan {
                return Ok(answers);
            }
            let pivots = pivots.reshape(&[&batches[..], &[each * side]].concat()).with_length(length);
            let numbers =
                pivots.indices()?.binary(Div, &Self::index(side * each)).binary(Add, &Self::index(1));
            answers.checked(
                &pivots.binary(Eq, &pivots.like(0.0)).select(&numbers, &Self::index(0)),
                Fault::Singular,
            )
        })
    }

    pub(crate) fn inv(&self, singular: Singular) -> Self {
        Self::attempt(self.dtype, || {
            let side = self.squares()?.1;
            let identity = Self::iota(&[side, 1]).binary(Eq, &Self::iota(&[side])).cast(self.dtype);
            Ok(self.solve(&identity, singular))
        })
    }

    pub(crate) fn cross(&self, other: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (a, b) = (self.shape()?, other.shape()?);
            if [a.last(), b.last()] != [Some(&3); 2] {
                Err(format!(
                    "a cross product takes vectors of 3 along the last axis, not the shapes {a:?} and {b:?}"
                ))?;
            }
            for vectors in [self, other].into_iter().filter(|vectors| vectors.varying(-1).is_some()) {
                vectors.fixed()?;
            }
            let product = |own, its| self.roll(-1, own).binary(Mul, &other.roll(-1, its));
            Ok(product(-1, -2).binary(Sub, &product(-2, -1)))
        })
    }
}

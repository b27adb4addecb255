//! Complex numbers, as pairs of reals along a last axis. Their arithmetic is that of the parts, so it fuses.

use std::sync::Arc;

use wavefold_ir::Function::{
    self, Abs, Add, And, Atan2, Cos, Div, Eq, Exp, Hypot, Lt, Maximum, Mul, Neg, Not, Sin, Sub,
};
use wavefold_ir::{Dim, Layout, Op};

use super::{Built, Expr, MAX_DIMENSIONS, Shape, Shaped};
use crate::DType;
use crate::node::Node;

/// What picks one part of each of `count` pairs.
fn picking(count: usize, part: usize) -> Op {
    Op::View(Layout::new([Dim { size: count as i64, stride: 2 }], part as i64))
}

impl Expr {
    fn of_node(node: &Arc<Node>, shape: &[usize]) -> Built {
        Ok(Self {
            built: Ok(Shaped { node: node.clone(), shape: Shape::new(shape)?, length: None }),
            dtype: node.dtype,
        })
    }

    /// Fails unless its last axis holds pairs.
    pub(crate) fn in_pairs(&self) -> Self {
        Self::attempt(self.dtype, || match self.varying(-1).map_or(self.get(), |_| self.fixed())?.shape[..] {
            [.., 2] => Ok(self.clone()),
            ref shape => Err(format!(
                "complex numbers are pairs along a last axis of 2, which the shape {shape:?} lacks"
            ))?,
        })
    }

    /// The real parts for 0, and the imaginary ones for 1.
    pub(crate) fn part(&self, part: usize) -> Self {
        Self::attempt(self.dtype, || {
            let Shaped { node, shape, length } = self.get()?;
            match node.op == (Op::Join { rows: node.count / 2 }) && !node.marked {
                true => Ok(Self::of_node(&node.inputs[part], &shape[..shape.len() - 1])?
                    .with_length(length.as_ref())),
                false => Ok(self.index_axis(-1, part)),
            }
        })
    }

    pub(crate) fn parts(&self) -> [Self; 2] {
        [0, 1].map(|part| self.part(part))
    }

    /// The parts broadcast against each other.
    pub(crate) fn from_parts([re, im]: [Self; 2]) -> Self {
        Self::attempt(re.dtype, || {
            let (shape, length) = Self::joint_shape(&[&re, &im])?;
            if shape.len() >= MAX_DIMENSIONS {
                Err(format!(
                    "a complex array has at most {} dimensions, and the shape {shape:?} has more",
                    MAX_DIMENSIONS - 1
                ))?;
            }
            let (paired, [re, im]) =
                ([&shape[..], &[2]].concat(), [&re, &im].map(|part| part.whole().broadcast_to(&shape)));
            let (rows, nodes) = (re.count()?, [&re.get()?.node, &im.get()?.node]);
            let source = |part: usize| {
                nodes[part]
                    .inputs
                    .first()
                    .filter(|_| nodes[part].op == picking(rows, part) && !nodes[part].marked)
            };
            let pairs = match (source(0), source(1)) {
                (Some(own), Some(other)) if Arc::ptr_eq(own, other) && own.count == 2 * rows => {
                    Self::of_node(own, &paired)?
                }
                _ => Self::derive(Op::Join { rows }, &[&re, &im], re.dtype, &paired),
            };
            Ok(pairs.with_length(length))
        })
    }

    /// The complex form of a real `product` that is linear in both its factors.
    pub(crate) fn complex_product(&self, other: &Self, product: impl Fn(&Self, &Self) -> Self) -> Self {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        Self::from_parts([
            product(&a, &c).binary(Sub, &product(&b, &d)),
            product(&a, &d).binary(Add, &product(&b, &c)),
        ])
    }

    /// Smith's method (1962), with the dividend halved where its parts might add up to too much.
    fn complex_quotient(&self, other: &Self) -> Self {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        // Over i, the divisor's larger part is the real one.
        let turns = c.unary(Abs).binary(Lt, &d.unary(Abs));
        let turned = |re: &Self, im: &Self| [turns.select(im, re), turns.select(&re.unary(Neg), im)];
        let ([a, b], [c, d]) = (turned(&a, &b), turned(&c, &d));
        // As in NumPy, the sign of a zero divisor is ignored.
        let c = c.cast(DType::Bool).select(&c, &c.like(0.0));
        let ratio = d.cast(DType::Bool).select(&d.binary(Div, &c), &d);
        let large = a.like(1.0).binary(Lt, &a.unary(Abs).binary(Maximum, &b.unary(Abs)));
        let [down, up] = [0.5, 2.0].map(|scale| large.select(&a.like(scale), &a.like(1.0)));
        let share = down.binary(Div, &ratio.square().binary(Add, &a.like(1.0)));
        let [a, b] = [a, b].map(|part| part.binary(Mul, &share));
        let above = [a.binary(Add, &b.binary(Mul, &ratio)), b.binary(Sub, &a.binary(Mul, &ratio))];
        Self::from_parts(above.map(|part| part.binary(Div, &c).binary(Mul, &up)))
    }

    /// `function` is `Add`, `Sub`, `Mul`, `Div` or `Eq`.
    pub(crate) fn complex_binary(&self, function: Function, other: &Self) -> Self {
        let each = || [0, 1].map(|part| self.part(part).binary(function, &other.part(part)));
        match function {
            Mul => self.complex_product(other, |a, b| a.binary(Mul, b)),
            Div => self.complex_quotient(other),
            Eq => {
                let [re, im] = each();
                re.binary(And, &im)
            }
            _ => Self::from_parts(each()),
        }
    }

    pub(crate) fn conjugate(&self) -> Self {
        Self::from_parts([self.part(0), self.part(1).unary(Neg)])
    }

    pub(crate) fn modulus(&self) -> Self {
        self.part(0).binary(Hypot, &self.part(1))
    }

    pub(crate) fn argument(&self) -> Self {
        self.part(1).binary(Atan2, &self.part(0))
    }

    pub(crate) fn from_polar(modulus: &Self, angle: &Self) -> Self {
        Self::from_parts([Cos, Sin].map(|function| modulus.binary(Mul, &angle.unary(function))))
    }

    /// The modulus comes in as two factors, since it may overflow where the parts do not.
    pub(crate) fn complex_exp(&self) -> Self {
        let [re, angle] = self.parts();
        let root = re.binary(Mul, &re.like(0.5)).unary(Exp);
        // As in C, a modulus of zero or infinity is the real part if there is no angle.
        let [is_infinite, is_finite] = [(&re, Eq), (&angle, Lt)]
            .map(|(part, test)| part.unary(Abs).binary(test, &re.like(f64::INFINITY)));
        let lost = is_infinite.binary(And, &is_finite.unary(Not));
        let [re, im] = Self::from_polar(&root, &angle).parts().map(|part| part.binary(Mul, &root));
        let im = lost.select(&root.binary(Mul, &root.like(0.0)), &im);
        Self::from_parts([lost.select(&root, &re), angle.cast(DType::Bool).select(&im, &angle)])
    }
}

//! Elementwise functions, with NumPy's broadcasting.

use super::{Built, Expr, Length};
use crate::DType;
use crate::node::Payload;
use wavefold_ir::{Function, Op};

pub(super) fn broadcast_shapes(a: &[usize], b: &[usize]) -> Built<Vec<usize>> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = long.to_vec();
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        match *size {
            1 => *size = other,
            _ if other == 1 || other == *size => {}
            _ => Err(format!(
                "the shapes {a:?} and {b:?} do not broadcast: counted from the last axis, lengths must be \
                 equal or 1, not {size} and {other}"
            ))?,
        }
    }
    Ok(shape)
}

impl Expr {
    /// The shape that `inputs` broadcast to, and the length that they share if it is on the device.
    pub(super) fn joint_shape<'a>(inputs: &[&'a Self]) -> Built<(Vec<usize>, Option<&'a Length>)> {
        let join = |shape: Vec<usize>, input: &&Self| match input.shape()? {
            own if own.is_empty() || own == shape => Ok(shape),
            own => broadcast_shapes(&shape, own),
        };
        let rank = inputs.iter().try_fold(0, |rank, input| Built::Ok(input.shape()?.len().max(rank)))?;
        let length = Self::common_length(inputs, rank)?;
        Ok((inputs.iter().try_fold(Vec::new(), join)?, length))
    }

    pub(super) fn elementwise(op: Op, inputs: &[&Self], dtype: DType) -> Self {
        Self::attempt(dtype, || {
            let (shape, length) = Self::joint_shape(inputs)?;
            let widened = |input: &&Self| match input.get()? {
                own if *own.shape == *shape => Ok(own.node.clone()),
                _ => Ok(input.whole().broadcast_to(&shape).get()?.node.clone()),
            };
            let nodes = inputs.iter().map(widened).collect();
            Ok(Self::from_nodes(op, nodes, dtype, &shape, Payload::None).with_length(length))
        })
    }

    fn map(function: Function, inputs: &[&Self], dtype: DType) -> Self {
        Self::elementwise(Op::Map(function), inputs, dtype)
    }

    pub(crate) fn unary(&self, function: Function) -> Self {
        let dtype = match function {
            Function::IsNan | Function::IsInfinite => DType::Bool,
            Function::SortKey => self.dtype.sort_key(),
            _ => self.dtype,
        };
        Self::map(function, &[self], dtype)
    }

    pub(crate) fn binary(&self, function: Function, other: &Self) -> Self {
        match function {
            Function::Eq | Function::Lt | Function::Le => Self::map(function, &[self, other], DType::Bool),
            // Kernels wrap a count at the width of the register, which is wider.
            Function::Shl | Function::Shr if self.dtype.is_narrow() => {
                let count = other.binary(Function::And, &self.like(self.dtype.bytes() as f64 * 8.0 - 1.0));
                Self::map(function, &[self, &count], self.dtype)
            }
            _ => Self::map(function, &[self, other], self.dtype),
        }
    }

    /// `function` of these integers and a [`literal`](Self::literal).
    pub(super) fn with(&self, function: Function, bits: u64) -> Self {
        self.binary(function, &self.literal(bits))
    }

    pub(crate) fn select(&self, yes: &Self, no: &Self) -> Self {
        Self::map(Function::Select, &[self, yes, no], yes.dtype)
    }

    pub(crate) fn clamp(&self, low: &Self, high: &Self) -> Self {
        self.binary(Function::Maximum, low).binary(Function::Minimum, high)
    }

    pub(crate) fn square(&self) -> Self {
        self.binary(Function::Mul, self)
    }

    pub(crate) fn is_finite(&self) -> Self {
        self.unary(Function::IsNan)
            .binary(Function::Or, &self.unary(Function::IsInfinite))
            .unary(Function::Not)
    }

    pub(crate) fn cast(&self, dtype: DType) -> Self {
        if dtype == self.dtype {
            return self.clone();
        }
        // Kernels saturate at the width of the register, which is wider.
        if self.dtype.is_float() && dtype.is_narrow() && !dtype.is_float() {
            let span = f64::from(1 << (dtype.bytes() * 8));
            let low = if dtype.is_signed() { -span / 2.0 } else { 0.0 };
            let wide = self.cast(DType::I32);
            return wide.clamp(&wide.like(low), &wide.like(low + span - 1.0)).cast(dtype);
        }
        Self::map(Function::Cast, &[self], dtype)
    }

    pub(crate) fn bitcast(&self, dtype: DType) -> Self {
        Self::attempt(dtype, || {
            self.get()?;
            let (from, bytes) = (self.dtype, self.dtype.bytes());
            if dtype.bytes() != bytes {
                Err(format!("{from} cannot be bitcast to {dtype}, only to a type of {bytes} bytes"))?;
            }
            Ok(Self::map(Function::Bitcast, &[self], dtype))
        })
    }
}

//! Arrays that have no inputs.

use std::sync::Arc;

use super::{Built, Expr, Shape};
use crate::DType;
use crate::node::{Payload, Variable};
use wavefold_core::Storage;
use wavefold_ir::{Function, Op};

impl Expr {
    /// Data on the host or the device.
    pub(crate) fn input(dtype: DType, shape: &[usize], data: Payload) -> Self {
        Self::node(Op::Input, &[], dtype, shape, data)
    }

    /// Data in a host's buffer.
    pub(crate) fn borrowed(dtype: DType, count: usize, (storage, skipped): (Storage, u64)) -> Self {
        Self::node(Op::Borrowed(skipped as usize), &[], dtype, &[count], Payload::Device(Arc::new(storage)))
    }

    /// One for each element. Several are put in memory by a kernel of their own, so that others can index them.
    pub(crate) fn variables(dtype: DType, shape: &[usize], variables: &[Arc<Variable>]) -> Self {
        const MOST: usize = 256;
        Self::attempt(dtype, || {
            let (count, given) = (super::count_of(shape)?, variables.len());
            if count != given {
                Err(format!("the shape {shape:?} has {count} elements, but {given} values were given"))?;
            }
            if !(1..=MOST).contains(&count) {
                Err(format!(
                    "a parameter has from 1 to {MOST} elements, not {count}; `wrap` a buffer for more"
                ))?;
            }
            let each = |at: usize| {
                Self::node(Op::Scalar, &[], dtype, shape, Payload::Variable(variables[at].clone()))
            };
            let index = Self::iota(shape);
            let all = (1..count)
                .fold(each(0), |others, at| index.with(Function::Eq, at as u64).select(&each(at), &others));
            Ok(if count == 1 { all } else { all.stored() })
        })
    }

    /// One of the caller's values, everywhere.
    pub(crate) fn full(dtype: DType, shape: &[usize], bits: u64) -> Self {
        Self::attempt(dtype, || {
            Ok(Self::node(Op::Scalar, &[], dtype, &Shape::new(shape)?, Payload::Scalar(bits)))
        })
    }

    /// A number that follows from the operation or the shapes.
    pub(crate) fn constant(dtype: DType, value: f64) -> Self {
        Self::constant_bits(dtype, dtype.encode(value))
    }

    pub(super) fn constant_bits(dtype: DType, bits: u64) -> Self {
        Self::derive(Op::Constant(bits), &[], dtype, &[])
    }

    /// An integer of the same type as this, which follows from the operation alone. A compiler can fold it.
    pub(super) fn literal(&self, bits: u64) -> Self {
        Self::derive(Op::Literal(bits), &[], self.dtype, &[])
    }

    /// An index or a count.
    pub(super) fn index(value: usize) -> Self {
        Self::constant_bits(DType::U32, value as u64)
    }

    /// The bits of its value, if it is one of the caller's scalars.
    pub(super) fn known_bits(&self) -> Option<u64> {
        if let Payload::Scalar(bits) = self.get().ok()?.node.payload { Some(bits) } else { None }
    }

    /// A constant of the same type as this.
    pub(crate) fn like(&self, value: f64) -> Self {
        Self::constant(self.dtype, value)
    }

    /// The same in this one's shape, which is quicker to describe than one that is broadcast.
    pub(super) fn filled(&self, value: f64) -> Built {
        let constant = Self::derive(Op::Constant(self.dtype.encode(value)), &[], self.dtype, self.shape()?);
        Ok(constant.with_length(self.length()?))
    }

    /// Each element's flat index.
    pub(crate) fn iota(shape: &[usize]) -> Self {
        Self::derive(Op::Iota, &[], DType::U32, shape)
    }

    /// Each element's index along `axis`, in a shape that broadcasts to `shape`.
    pub(super) fn coordinate(shape: &[usize], axis: usize) -> Self {
        let mut column = vec![1; shape.len() - axis];
        column[0] = shape[axis];
        Self::iota(&column)
    }

    /// Each half counts from its own end, so that both ends are exact and the errors are symmetric.
    pub(crate) fn linspace(dtype: DType, start: f64, stop: f64, count: usize) -> Self {
        let real = dtype.real();
        let scalar = |value: f64| Self::full(real, &[], real.encode(value));
        let gaps = count.max(2) as f64 - 1.0;
        let largest = if real == DType::F32 { f32::MAX.into() } else { f64::MAX };
        let step = scalar((stop / gaps - start / gaps).clamp(-largest, largest));
        let index = Self::iota(&[count]);
        let from_end = index.like(gaps).binary(Function::Sub, &index);
        let front = scalar(start).binary(Function::Add, &index.cast(real).binary(Function::Mul, &step));
        let back = scalar(stop).binary(Function::Sub, &from_end.cast(real).binary(Function::Mul, &step));
        index.binary(Function::Le, &from_end).select(&front, &back).cast(dtype)
    }
}

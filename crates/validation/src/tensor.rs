//! Arrays on the host, in numbers wide enough to hold any element exactly.

use wavefold::{AnyArray, DType, Engine};

use crate::{Sample, Value};

/// Every element type.
pub const DTYPES: &[DType] = {
    use DType::*;
    &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
};

/// An array on the host, in row-major order.
///
/// A reference's floats may be more precise than their type, so that errors are measured from the truth.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    pub(crate) values: Vec<Value>,
}

impl Tensor {
    /// The tensor whose element at each flat index is what `element` gives.
    pub fn from_fn(dtype: DType, shape: &[usize], element: impl FnMut(usize) -> Value) -> Self {
        Self { dtype, shape: shape.to_vec(), values: (0..shape.iter().product()).map(element).collect() }
    }

    /// A one-dimensional tensor.
    pub fn from_slice<T: Sample>(values: &[T]) -> Self {
        Self::from_fn(T::DTYPE, &[values.len()], |index| values[index].value())
    }

    /// A one-dimensional tensor of `dtype`.
    pub fn from_values(dtype: DType, values: impl IntoIterator<Item = Value>) -> Self {
        let values: Vec<Value> = values.into_iter().collect();
        Self { dtype, shape: vec![values.len()], values }
    }

    /// Indices or counts.
    pub fn from_indices(indices: impl IntoIterator<Item = usize>) -> Self {
        Self::from_values(DType::U32, indices.into_iter().map(|index| Value::Int(index as i128)))
    }

    /// The elements at flat `indices`, along one axis.
    pub fn take(&self, indices: &[usize]) -> Self {
        Self::from_values(self.dtype, indices.iter().map(|&index| self.values[index]))
    }

    /// Computes an array and reads it back.
    pub fn read(engine: &Engine, array: &AnyArray) -> wavefold::Result<Self> {
        let values = engine.read_values(array)?;
        let shape = if array.has_fixed_length() { array.shape()?.to_vec() } else { vec![values.len()] };
        Ok(Self { dtype: array.dtype(), shape, values })
    }

    /// The same elements as a wavefold array on the host.
    pub fn to_array(&self) -> AnyArray {
        AnyArray::from_values(self.dtype, &self.shape, self.values.iter().copied())
    }

    /// The elements, converted as by a cast unless `T` is their type already.
    pub fn to_vec<T: Sample>(&self) -> Vec<T> {
        self.values.iter().map(|value| T::from_value(value.cast(T::DTYPE))).collect()
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements.
    pub fn values(&self) -> &[Value] {
        &self.values
    }

    /// A tensor of `dtype`, with `function` of each element.
    pub fn map(&self, dtype: DType, mut function: impl FnMut(Value) -> Value) -> Self {
        Self::from_fn(dtype, &self.shape, |index| function(self.values[index]))
    }

    /// Each element after Rust's `as`. To its own type, this rounds away any extra precision.
    pub fn cast(&self, dtype: DType) -> Self {
        self.map(dtype, |value| value.cast(dtype))
    }
}

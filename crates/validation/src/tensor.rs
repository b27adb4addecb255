//! Arrays on the host, in numbers wide enough to hold any element exactly.

use std::fmt;

use wavefold::{AnyArray, Array, DType, Element, Engine, f16};

use crate::with_type;

/// Every element type.
pub const DTYPES: &[DType] = {
    use DType::*;
    &[Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, F32, F64]
};

/// One element of any type. A `bool` is the integer 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Value {
    /// An integer.
    Int(i128),
    /// A float.
    Float(f64),
}

impl Value {
    /// The nearest `f64`.
    pub fn float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The integer, or the float truncated.
    pub fn int(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> bool {
        self.float().is_nan()
    }

    /// The value after Rust's `as` to `dtype`.
    pub fn cast(self, dtype: DType) -> Self {
        with_type!(Element T = dtype => T::from_value(self).value()).unwrap_or(self)
    }
}

impl From<bool> for Value {
    fn from(flag: bool) -> Self {
        Self::Int(flag.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(formatter, "{value}"),
            Self::Float(value) => write!(formatter, "{value:?}"),
        }
    }
}

/// An element type that converts to and from [`Value`].
pub trait Sample: Element {
    /// Exactly this.
    fn value(self) -> Value;
    /// As Rust's `as`.
    fn from_value(value: Value) -> Self;
}

macro_rules! samples {
    ($variant:ident: $($type:ty)*) => {$(
        impl Sample for $type {
            fn value(self) -> Value {
                Value::$variant(self.into())
            }

            fn from_value(value: Value) -> Self {
                match value {
                    Value::Int(value) => value as Self,
                    Value::Float(value) => value as Self,
                }
            }
        }
    )*};
}

samples!(Int: u8 i8 u16 i16 u32 i32 u64 i64);
samples!(Float: f32 f64);

impl Sample for bool {
    fn value(self) -> Value {
        self.into()
    }

    fn from_value(value: Value) -> Self {
        value.float() != 0.0
    }
}

impl Sample for f16 {
    fn value(self) -> Value {
        Value::Float(self.into())
    }

    /// Rounds in `f64` first: the `half` crate's own conversion can round twice.
    fn from_value(value: Value) -> Self {
        let value = value.float();
        let unit = crate::compare::last_place(DType::F16, value);
        Self::from_f64(if value.is_finite() { (value / unit).round_ties_even() * unit } else { value })
    }
}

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
        let values = with_type!(Element T = array.dtype() => Self::from_slice(&engine.read(&array.cast::<T>())?).values);
        let values = values.unwrap_or_default();
        let shape = if array.has_fixed_length() { array.shape()?.to_vec() } else { vec![values.len()] };
        Ok(Self { dtype: array.dtype(), shape, values })
    }

    /// The same elements as a wavefold array on the host.
    pub fn to_array(&self) -> AnyArray {
        let array = with_type!(Element T = self.dtype => {
            Array::from_vec(self.values.iter().map(|&value| T::from_value(value)).collect()).reshape(&self.shape).into()
        });
        array.unwrap_or_else(|| Array::<bool>::zeros([0]).into())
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

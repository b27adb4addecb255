use std::fmt;

use crate::{AnyArray, Array, DType, Element, f16, with_type};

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
        let unit = f64::from_bits((value.abs().to_bits() >> 52).max(1023 - 14).saturating_sub(10) << 52);
        Self::from_f64(if value.is_finite() { (value / unit).round_ties_even() * unit } else { value })
    }
}

impl AnyArray {
    /// An array on the host, of `values` converted as by Rust's `as`.
    #[track_caller]
    pub fn from_values(
        dtype: DType,
        shape: impl AsRef<[usize]>,
        values: impl IntoIterator<Item = Value>,
    ) -> Self {
        let flat = with_type!(Element T = dtype => Self::from(Array::from_vec(values.into_iter().map(T::from_value).collect())));
        Self(flat.unwrap_or_else(|| Array::<bool>::zeros([0]).into()).0.reshape(shape.as_ref()).located())
    }
}

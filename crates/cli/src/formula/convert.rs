//! Making arrays of values.

use anyhow::Result;
use wavefold::dynamic::{Sample, Value as Number};
use wavefold::{AnyArray, Array, DType};

use super::promote;
use super::value::{Value, typed};
use crate::npy::Contents;

/// Appends the numbers of a nested sequence, and says whether it has `shape` and holds nothing else.
fn flatten(value: &Value, shape: &[usize], dtype: DType, numbers: &mut Vec<Number>) -> Result<bool> {
    match (value.items(), shape) {
        (None, []) if value.known().is_some() => numbers.push(value.fit(dtype)?),
        (Some(items), [length, rest @ ..]) if items.len() == *length => {
            for item in items {
                if !flatten(item, rest, dtype, numbers)? {
                    return Ok(false);
                }
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// Plain numbers become one array on the host, however they nest. Anything else is stacked.
fn to_array(sequence: &Value, dtype: DType) -> Result<AnyArray> {
    let firsts = std::iter::successors(sequence.items(), |items| items.first()?.items());
    let (shape, mut numbers): (Vec<usize>, _) = (firsts.map(<[Value]>::len).collect(), Vec::new());
    let array = if flatten(sequence, &shape, dtype, &mut numbers)? {
        AnyArray::from_values(dtype, &shape, numbers)
    } else {
        let parts = sequence.each(|item| item.array_of(dtype))?;
        typed!(Element T = dtype, "a list" => Array::stack(parts.iter().map(AnyArray::cast::<T>), 0))?
    };
    array.shape()?;
    Ok(array)
}

impl From<&Contents> for Value {
    fn from(Contents { array, complex }: &Contents) -> Self {
        match array.dtype() {
            _ if !complex => Self::Array(array.clone()),
            DType::F32 => Self::from_complex(Array::from_pairs(&array.cast::<f32>())),
            _ => Self::from_complex(Array::from_pairs(&array.cast::<f64>())),
        }
    }
}

impl Value {
    /// As a result.
    pub(super) fn contents(&self) -> Result<Contents> {
        let array = if self.is_complex() { self.pairs()? } else { self.array()? };
        array.shape()?;
        Ok(Contents { array, complex: self.is_complex() })
    }

    /// As NumPy's functions take it: a sequence becomes an array, and a scalar stays as it is.
    pub(super) fn operand(&self) -> Result<Self> {
        if self.known().is_some() || self.is_complex() {
            Ok(self.clone())
        } else {
            self.array().map(Self::Array)
        }
    }

    /// As a NumPy value of `dtype`, which stays known if it can.
    pub(super) fn converted(&self, dtype: DType) -> Result<Self> {
        match self.known() {
            Some(number) if dtype == DType::F64 => Ok(Self::Double(number.float())),
            _ => self.array_of(dtype).map(Self::Array),
        }
    }

    pub(super) fn shape(&self) -> Result<Vec<usize>> {
        Ok(self.part(0)?.array()?.shape()?.to_vec())
    }

    /// As NumPy's `asarray`.
    pub(super) fn array(&self) -> Result<AnyArray> {
        match self {
            Self::Array(array) => Ok(array.clone()),
            _ => self.array_of(promote::common(&[self])?),
        }
    }

    /// As an array of `dtype`. A Python integer that does not fit is an error, as in NumPy 2.
    pub(super) fn array_of(&self, dtype: DType) -> Result<AnyArray> {
        match self {
            Self::Array(array) => Ok(array.cast_to(dtype)),
            Self::Tuple(_) | Self::List(_) => to_array(self, dtype),
            _ => typed!(Element T = dtype, "a number" => Array::scalar(T::from_value(self.fit(dtype)?))),
        }
    }
}

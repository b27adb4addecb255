use wavefold_core::Result;

use super::Engine;
use crate::dynamic::{Sample, Value};
use crate::{AnyArray, with_type};

impl Engine {
    /// As [`read`](Self::read), for an array of any type.
    pub fn read_values(&self, array: &AnyArray) -> Result<Vec<Value>> {
        let values = with_type!(Element T = array.dtype() => self.read(&array.cast::<T>())?.into_iter().map(T::value).collect());
        Ok(values.unwrap_or_default())
    }
}

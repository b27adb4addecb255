//! From the `ndarray` crate's arrays.

use ndarray::{ArrayView, Dimension};

use super::Array;
use crate::Item;

impl<T: Item, D: Dimension> From<ndarray::Array<T, D>> for Array<T> {
    /// Keeps the data on the host, and copies it only if it is not in row-major order.
    #[track_caller]
    fn from(array: ndarray::Array<T, D>) -> Self {
        if !array.is_standard_layout() {
            return array.view().into();
        }
        let (shape, count) = (array.shape().to_vec(), array.len());
        let (mut values, start) = array.into_raw_vec_and_offset();
        values.drain(..start.unwrap_or(0));
        values.truncate(count);
        Self::from_vec(values).reshape(shape)
    }
}

impl<T: Item, D: Dimension> From<ArrayView<'_, T, D>> for Array<T> {
    /// Copies the data, and keeps it on the host.
    #[track_caller]
    fn from(view: ArrayView<'_, T, D>) -> Self {
        Self::from_vec(view.iter().copied().collect()).reshape(view.shape())
    }
}

//! To the `ndarray` crate's arrays.

use ndarray::{ArrayD, IxDyn};
use wavefold_core::{Result, raise};

use super::Engine;
use crate::{Array, Item};

fn shaped<T: Item>(array: &Array<T>, values: Vec<T>) -> Result<ArrayD<T>> {
    // The length of the first axis may have been known only on the device.
    let mut shape = array.shape()?.to_vec();
    if let [rows, others @ ..] = &mut shape[..] {
        *rows = values.len().checked_div(others.iter().product()).unwrap_or(*rows);
    }
    ArrayD::from_shape_vec(IxDyn(&shape), values).map_err(|error| raise::backend("making an ndarray", error))
}

impl Engine {
    /// As [`read`](Self::read), keeping the shape.
    pub fn read_ndarray<T: Item>(&self, array: &Array<T>) -> Result<ArrayD<T>> {
        shaped(array, self.read(array)?)
    }

    /// As [`read_ndarray`](Self::read_ndarray), without blocking.
    pub async fn read_ndarray_async<T: Item>(&self, array: &Array<T>) -> Result<ArrayD<T>> {
        shaped(array, self.read_async(array).await?)
    }
}

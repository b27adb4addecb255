//! What a formula needs computed before it can be described: a length, a plain number, or whether NumPy
//! would refuse it.

use anyhow::{Context, Result, bail};
use wavefold::AnyArray;
use wavefold::dynamic::Value as Number;

pub(crate) trait Compute {
    /// The same array with no history. If its length depends on the data, that becomes its shape, so that
    /// formulas can use `shape`, `len` and negative indices on it, as in NumPy.
    fn settle(&self, array: &AnyArray) -> Result<AnyArray>;

    fn read(&self, array: &AnyArray) -> Result<Vec<Number>>;

    /// The same array, in a form that needs no `float64` of the device, though the way to it does.
    fn without_doubles(&self, array: AnyArray) -> Result<AnyArray>;

    /// The value of an array of one element.
    fn number(&self, array: AnyArray) -> Result<Number> {
        self.read(&array)?.first().copied().context("an empty array has no value")
    }
}

/// For the functions that are themselves written as formulas, none of which computes anything early.
pub(super) struct Nothing;

impl Compute for Nothing {
    fn settle(&self, array: &AnyArray) -> Result<AnyArray> {
        Ok(array.clone())
    }

    fn read(&self, _: &AnyArray) -> Result<Vec<Number>> {
        bail!("this value is not known yet")
    }

    fn without_doubles(&self, array: AnyArray) -> Result<AnyArray> {
        Ok(array)
    }
}

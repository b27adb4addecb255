//! The engine behind a formula.

use std::cell::{OnceCell, RefCell};

use anyhow::Result;
use wavefold::{AnyArray, Array, DType, Engine, Error, KernelReport, wgpu::Features};
use wavefold::{dynamic::Value, with_type};

use crate::device::Choice;
use crate::formula::Compute;

/// The engine, opened when first needed so that a bad formula fails at once, and what has run on it.
pub(super) struct Runner<'a> {
    device: &'a Choice,
    engine: OnceCell<Engine>,
    /// Nothing unless they are to be explained.
    pub(super) kernels: Option<RefCell<Vec<KernelReport>>>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(device: &'a Choice, explained: bool) -> Self {
        Self { device, engine: OnceCell::new(), kernels: explained.then(RefCell::default) }
    }

    pub(super) fn engine(&self) -> Result<&Engine> {
        match self.engine.get() {
            Some(engine) => Ok(engine),
            None => self.device.open().map(|engine| self.engine.get_or_init(|| engine)).map_err(Into::into),
        }
    }

    pub(super) fn eval(&self, engine: &Engine, outputs: Vec<&AnyArray>) -> wavefold::Result<Vec<AnyArray>> {
        match &self.kernels {
            None => engine.eval(outputs),
            Some(kernels) => engine.explain(outputs).map(|(results, reports)| {
                kernels.borrow_mut().extend(reports);
                results
            }),
        }
    }
}

impl Compute for Runner<'_> {
    fn settle(&self, array: &AnyArray) -> Result<AnyArray> {
        let engine = self.engine()?;
        let settled = with_type!(Element T = array.dtype() => {
            let result = match self.eval(engine, vec![array]) {
                Ok(results) => results[0].cast::<T>(),
                // Its capacity does not fit the device, so it is streamed to the host.
                Err(Error::OverBudget { .. } | Error::OutOfMemory { .. }) => Array::from_vec(engine.read(&array.cast::<T>())?),
                Err(error) => return Err(error.into()),
            };
            match (array.has_fixed_length(), result.has_fixed_length()) {
                (true, _) => result.reshape(array.shape()?),
                (false, true) => result,
                (false, false) => result.resize(engine.scalar(&result.length())? as usize),
            }
            .into()
        });
        Ok(settled.unwrap_or_else(|| array.clone()))
    }

    fn read(&self, array: &AnyArray) -> Result<Vec<Value>> {
        let array = if self.kernels.is_some() { &self.settle(array)? } else { array };
        Ok(self.engine()?.read_values(array)?)
    }

    fn without_doubles(&self, array: AnyArray) -> Result<AnyArray> {
        let doubles = Features::SHADER_F64 | Features::SHADER_INT64;
        if array.dtype() == DType::F64
            || self.engine()?.device().is_none_or(|device| device.features().contains(doubles))
        {
            return Ok(array);
        }
        Ok(Engine::cpu()?.eval(&array)?)
    }
}

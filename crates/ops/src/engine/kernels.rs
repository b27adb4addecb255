//! A graph's kernels, compiled.

use std::sync::{Arc, OnceLock};

use wavefold_core::{Error, Gpu, Interface, Pipeline, Result};
use wavefold_ir::Graph;

use crate::lower::{Lowered, Target, lower};

pub(super) struct Kernels {
    pub(super) lowered: Lowered,
    /// A driver that has refused one is not asked again.
    pipelines: OnceLock<Result<Vec<Arc<Pipeline>>>>,
}

impl Kernels {
    pub(super) fn new(graph: &Graph, target: &Target) -> Result<Self> {
        Ok(Self { lowered: lower(graph, target)?, pipelines: OnceLock::new() })
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = (&str, &str, &Interface)> {
        self.lowered.steps().into_iter().map(|step| (&step.name[..], &*step.source, &step.interface))
    }

    /// Each step's, compiled when they are first asked for.
    pub(super) fn pipelines(&self, gpu: &Gpu) -> Result<&[Arc<Pipeline>]> {
        let compiled = match self.pipelines.get() {
            Some(compiled) => compiled,
            None => match gpu.pipelines(&Vec::from_iter(self.sources())) {
                lasting @ (Ok(_) | Err(Error::Backend { .. })) => self.pipelines.get_or_init(|| lasting),
                Err(error) => return Err(error),
            },
        };
        compiled.as_deref().map_err(Clone::clone)
    }

    pub(super) fn were_refused(&self) -> bool {
        matches!(self.pipelines.get(), Some(Err(_)))
    }
}

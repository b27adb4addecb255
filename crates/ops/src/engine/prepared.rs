//! All that has been worked out for one structure of graph. Each part is made when it is first needed.

use std::sync::{Arc, Mutex, OnceLock};

use wavefold_core::{Result, lock};

use super::device::Device;
use super::kernels::Kernels;
use crate::cpu::Jobs;
use crate::graph::Graph;

/// A streamed dispatch binds at most this many pages.
pub(super) const PAGED_BINDINGS: usize = 12;

pub(super) struct Prepared {
    pub(super) graph: Arc<Graph>,
    jobs: OnceLock<Result<Jobs>>,
    kernels: OnceLock<Result<Kernels>>,
    /// With the size of its pages.
    paged: Mutex<Option<(u64, Result<Arc<Kernels>>)>>,
}

impl Prepared {
    pub(super) fn new(graph: Arc<Graph>) -> Self {
        Self { graph, jobs: OnceLock::new(), kernels: OnceLock::new(), paged: Mutex::default() }
    }

    pub(super) fn jobs(&self) -> Result<&Jobs> {
        self.jobs.get_or_init(|| Jobs::new(&self.graph)).as_ref().map_err(Clone::clone)
    }

    pub(super) fn kernels(&self, device: &Device) -> Result<&Kernels> {
        let lowered = self.kernels.get_or_init(|| Kernels::new(&self.graph, &device.target, device.rewrite));
        lowered.as_ref().map_err(Clone::clone)
    }

    pub(super) fn paged(&self, device: &Device, page_bytes: u64) -> Result<Arc<Kernels>> {
        let mut paged = lock(&self.paged);
        paged.take_if(|(bytes, _)| *bytes != page_bytes);
        let lower =
            || Kernels::new(&self.graph, &device.target.paged(page_bytes, PAGED_BINDINGS), device.rewrite);
        paged.get_or_insert_with(|| (page_bytes, lower().map(Arc::new))).1.clone()
    }
}

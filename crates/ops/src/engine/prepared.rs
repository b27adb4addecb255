//! All that has been worked out for one structure of graph. Each part is made when it is first needed.

use std::sync::{Arc, Mutex, OnceLock};

use wavefold_core::{Error, Gpu, Result, lock};

use super::kernels::Kernels;
use crate::lower::{Extent, Target, goes_by_extent};
use crate::tuning::Settings;
use wavefold_cpu::Jobs;
use wavefold_ir::Graph;

/// A streamed dispatch binds at most this many pages.
pub(super) const PAGED_BINDINGS: usize = 12;

pub(super) struct Prepared {
    pub(super) graph: Arc<Graph>,
    settings: Arc<Settings>,
    jobs: OnceLock<Result<Jobs>>,
    kernels: OnceLock<Result<Kernels>>,
    /// With the size of its pages.
    paged: Mutex<Option<(u64, Result<Arc<Kernels>>)>>,
}

impl Prepared {
    pub(super) fn new(graph: Arc<Graph>, settings: Arc<Settings>) -> Self {
        Self { graph, settings, jobs: OnceLock::new(), kernels: OnceLock::new(), paged: Mutex::default() }
    }

    pub(super) fn jobs(&self) -> Result<&Jobs> {
        self.jobs.get_or_init(|| Jobs::new(&self.graph)).as_ref().map_err(Clone::clone)
    }

    /// With the default settings, if the tuned ones do not fit this graph.
    pub(super) fn kernels(&self, target: &Target) -> Result<&Kernels> {
        let lower = |target: &Target| Kernels::new(&self.graph, target);
        let lowered =
            self.kernels.get_or_init(|| {
                let tuned = Target { settings: Settings::clone(&self.settings), ..target.clone() };
                lower(&tuned).or_else(|error| {
                    if tuned.settings == target.settings { Err(error) } else { lower(target) }
                })
            });
        lowered.as_ref().map_err(Clone::clone)
    }

    /// Compiles its kernels, and beside them those that other lengths of its flat arrays would take. So a host can
    /// build a plan again in mid-frame.
    pub(super) fn compile_for_any_length(&self, gpu: &Gpu, target: &Target) -> Result<()> {
        if !goes_by_extent(&self.graph) {
            return Ok(());
        }
        let tuned = |as_if| Target { as_if, settings: Settings::clone(&self.settings), ..target.clone() };
        let others = Vec::from_iter(
            Extent::ALL.into_iter().flat_map(|extent| Kernels::new(&self.graph, &tuned(Some(extent)))),
        );
        let all = [self.kernels(target)?].into_iter().chain(&others).flat_map(Kernels::sources);
        match gpu.pipelines(&Vec::from_iter(all)) {
            // If that is one which it needs now, the run says so.
            Err(Error::Backend { .. }) => Ok(()),
            compiled => compiled.map(drop),
        }
    }

    /// Whether the device can run it, as far as is known without compiling.
    pub(super) fn suits(&self, target: &Target) -> bool {
        self.kernels(target).is_ok_and(|kernels| !kernels.were_refused())
    }

    pub(super) fn paged(&self, target: &Target, page_bytes: u64) -> Result<Arc<Kernels>> {
        let mut paged = lock(&self.paged);
        paged.take_if(|(bytes, _)| *bytes != page_bytes);
        let lower = || Kernels::new(&self.graph, &target.paged(page_bytes, PAGED_BINDINGS));
        paged.get_or_insert_with(|| (page_bytes, lower().map(Arc::new))).1.clone()
    }
}

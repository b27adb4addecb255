//! How a loop stops on the device. A kernel at the end of each step notes whether the loop is over. Small dispatches
//! look at that note and return. The others take their counts of workgroups from a table, which then holds zeros.

use std::sync::Arc;

use wavefold_core::wgpu::{Buffer, BufferUsages};
use wavefold_core::{Chunk, Dispatch, Gpu, Interface, MAX_PARAMETER_WORDS, Result, Storage, Wait, raise};
use wavefold_shaders::kernels;

use crate::lower::Lowered;

/// On an H100, this many workgroups that return at once take as long as wgpu's check of an indirect dispatch.
pub(super) const MOST_IDLE: u64 = 8192;
const SLOT_BYTES: u64 = 16;
/// Kernels that stride over a buffer take one of these counts, so that the table can know them beforehand.
const SWEEPS: [u32; 4] = [1, 16, 256, 4096];
const SWEPT_BYTES: u64 = 4096;

fn sweeps(gpu: &Gpu) -> [[u32; 3]; 4] {
    SWEEPS.map(|groups| [groups.min(gpu.traits().limits.max_compute_workgroups_per_dimension), 1, 1])
}

/// The workgroups that are to clear or copy `bytes`.
pub(super) fn sweep(gpu: &Gpu, bytes: u64) -> [u32; 3] {
    sweeps(gpu)[SWEEPS[..3].partition_point(|&groups| u64::from(groups) * SWEPT_BYTES < bytes)]
}

pub(super) struct Gate {
    /// Each that a step's dispatches have.
    grids: Vec<[u32; 3]>,
    table: Buffer,
    /// The number of steps taken, and whether another follows.
    pub(super) progress: Arc<Storage>,
}

impl Gate {
    pub(super) fn new(gpu: &Gpu, body: &Lowered, progress: Arc<Storage>) -> Result<Self> {
        let launches = body.steps().into_iter().flat_map(|step| &step.launches);
        let mut grids = Vec::from_iter(launches.map(|launch| launch.groups).chain(sweeps(gpu)));
        grids.sort_unstable();
        grids.dedup();
        if grids.len() >= MAX_PARAMETER_WORDS / 4 {
            let what = format!("a loop whose dispatches are of {} sizes", grids.len());
            return Err(raise::unsupported(what, "to be split into several"));
        }
        let table = gpu
            .create_buffer(grids.len() as u64 * SLOT_BYTES, BufferUsages::STORAGE | BufferUsages::INDIRECT)?;
        Ok(Self { grids, table, progress })
    }

    /// `dispatch`, which has `groups`, but only while the loop goes on.
    pub(super) fn guard(&self, dispatch: Dispatch, groups: [u32; 3]) -> Dispatch {
        dispatch
            .counted_by(&self.table, self.grids.partition_point(|grid| *grid < groups) as u64 * SLOT_BYTES)
    }

    /// What follows that many steps, the last of which has left its `verdict`. It has one workgroup.
    pub(super) fn turn(&self, gpu: &Gpu, verdict: &Storage, step: usize, most: usize) -> Result<Dispatch> {
        let pipeline =
            gpu.pipeline("gate", kernels::GATE, &Interface { reads: 1, writes: 2, ..Interface::default() })?;
        let grids = self.grids.iter().flat_map(|&[x, y, z]| [x, y, z, 0]);
        let parameters = [step as u32, most as u32, 0, 0].into_iter().chain(grids).collect();
        let table = Chunk::part(&self.table, 0, self.table.size());
        gpu.dispatch(
            &pipeline,
            &[&verdict.chunks()[0], &self.progress.chunks()[0], &table],
            parameters,
            [1; 3],
        )
    }

    /// A copy, which is left out if the number of steps taken has any of the bits in `mask`.
    pub(super) fn copy(
        &self,
        gpu: &Gpu,
        from: &Chunk,
        to: &Chunk,
        mask: u32,
    ) -> Result<(Dispatch, [u32; 3])> {
        let pipeline =
            gpu.pipeline("copy", kernels::COPY, &Interface { reads: 2, writes: 1, ..Interface::default() })?;
        let groups = sweep(gpu, to.bytes());
        Ok((
            gpu.dispatch(&pipeline, &[&self.progress.chunks()[0], from, to], vec![mask, groups[0]], groups)?,
            groups,
        ))
    }

    /// Waits for all that has been recorded, and says whether the loop has stopped by then.
    pub(super) async fn has_stopped(&self, gpu: &Gpu, wait: Wait) -> Result<bool> {
        gpu.read_words(wait, &self.progress).await.map(|[_, goes_on]| goes_on == 0)
    }
}

//! A graph's stages, compiled, and the running of them in turn.

use std::sync::atomic::AtomicU32;

use wavefold_base::{Meter, Result, raise};
use wavefold_ir::{Budget, Graph, Id, Rewriter, SHORT, TooLarge, schedule};
use web_time::Instant;

use super::host::HostMemory;
use super::job::Job;
use super::machine::Inputs;
use super::translate::refuse;
use super::workers::Workers;

/// Registers should stay in a core's own caches.
const BUDGET: Budget = Budget {
    buffers: 32,
    weight: 256,
    state_bytes: 512,
    state: |_, _| (16, 8),
    row: 1 << 14,
    fold_stride: 1,
    scan_epilogue: false,
};
/// A matrix product with fewer results also shares out its terms, so that every thread has work.
const ENOUGH_RESULTS: usize = 1 << 17;

pub struct Jobs {
    /// The graph as the CPU computes it.
    pub graph: Graph,
    /// For each of its vertices that has a payload, the vertex of the first graph whose that is.
    pub origins: Vec<Option<Id>>,
    pub jobs: Vec<Job>,
    /// For each job, the vertices that nothing needs after it.
    spent: Vec<Vec<Id>>,
}

impl Jobs {
    pub fn new(graph: &Graph) -> Result<Self> {
        if let Some(code) = graph.vertices.iter().find_map(|vertex| vertex.op.code()) {
            return Err(refuse(code));
        }
        let Rewriter { graph, origins } = Rewriter::apply(graph, |new, vertex| {
            let other =
                new.split_terms(&vertex, ENOUGH_RESULTS).or_else(|| new.transpose_join(&vertex, SHORT));
            let other =
                other.or_else(|| new.scan_rows(&vertex, |_| false)).or_else(|| new.scan_segments(&vertex));
            let other = other.or_else(|| new.sort_segments(&vertex));
            other.or_else(|| new.put(&vertex, new.puts_few(&vertex))).unwrap_or_else(|| new.add(vertex))
        });
        let stages = schedule(&graph, BUDGET)
            .map_err(|large| raise::unsupported(large.to_string(), TooLarge::NEEDS))?;
        let jobs = stages.into_iter().map(|stage| Job::new(&graph, stage)).collect::<Result<Vec<_>>>()?;
        let spent = graph
            .last_uses(jobs.iter().map(|job| job.stage.loads.iter().copied().chain(job.stage.written())));
        Ok(Self { graph, origins, jobs, spent })
    }

    /// Computes the graph's outputs into `memory`, which has its sources. `timed` hears of each job.
    pub fn run(
        &self,
        scalars: &(dyn Fn(Id) -> u64 + Sync),
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
        mut timed: Option<impl FnMut(&Job, Instant)>,
    ) -> Result<()> {
        meter.expect(self.jobs.iter().map(|job| job.bytes).sum());
        for (job, spent) in self.jobs.iter().zip(&self.spent) {
            let (stage, start) = (&job.stage, timed.as_ref().map(|_| Instant::now()));
            let mut outputs = stage.written().map(|id| memory.take(id)).collect::<Result<Vec<_>>>()?;
            let live_count =
                stage.live_count.map(|id| bytemuck::pod_read_unaligned::<u32>(memory.bytes(id)) as usize);
            let count = live_count.map_or(job.count, |live_count| live_count.min(job.count));
            let marks = Vec::from_iter(stage.checks.iter().map(|_| AtomicU32::new(0)));
            let inputs =
                Inputs { graph: &self.graph, scalars, vertices: memory, reduced: &[], marks: &marks };
            let mut workers =
                Workers { meter, bytes: job.bytes, cycles: job.cycles * (count as f64 / job.count as f64) };
            job.run(inputs, count, outputs.iter_mut().map(|out| &mut out[..]).collect(), &mut workers)?;
            stage.written().zip(outputs).for_each(|(id, out)| memory.put(id, out));
            for (&id, mark) in stage.checks.iter().zip(marks) {
                let mut word = memory.take(id)?;
                word.copy_from_slice(&mark.into_inner().to_ne_bytes());
                memory.put(id, word);
            }
            spent.iter().for_each(|&id| memory.release(id));
            timed.as_mut().zip(start).into_iter().for_each(|(timed, start)| timed(job, start));
        }
        meter.finish()
    }
}

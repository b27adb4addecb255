//! The CPU's executor. It runs the scheduler's stages on host data in place: each as a series of
//! vectorised loops over blocks that stay in the cache, shared among rayon's threads.

mod access;
mod ahead;
mod crew;
mod filter;
mod folds;
mod functions;
mod histogram;
mod job;
mod lane;
mod machine;
mod map;
mod maths;
mod matmul;
mod reduce;
mod routine;
mod scaled;
mod scan;
mod simd;
mod sort;

use std::sync::atomic::AtomicU32;

use crew::Crew;
pub(crate) use crew::{CYCLES_PER_THREAD, TASK};
pub(crate) use job::Job;
use machine::Inputs;
use wavefold_core::{Error, Result, raise};
use web_time::Instant;

use crate::graph::{Code, Graph, Id, Op, Payload};
use crate::host::HostMemory;
use crate::schedule::{Budget, Kind, schedule};
use crate::watch::Meter;

/// Registers should stay in a core's own caches. With no threads, no stage keeps rows.
const BUDGET: Budget = Budget { buffers: 32, weight: 256, state_bytes: 512, threads: 0 };

fn refuse(code: &Code) -> Error {
    raise::unsupported(
        format!("the WGSL `{}`", code.title),
        "a GPU adapter, since WGSL cannot run on the CPU",
    )
}

/// A graph's stages, compiled.
pub(crate) struct Jobs {
    pub(crate) jobs: Vec<Job>,
    /// For each job, the vertices that nothing needs after it.
    spent: Vec<Vec<Id>>,
}

impl Jobs {
    pub(crate) fn new(graph: &Graph) -> Result<Self> {
        if let Some(code) = graph.vertices.iter().find_map(|vertex| vertex.op.code()) {
            return Err(refuse(code));
        }
        let jobs = schedule(graph, BUDGET)
            .into_iter()
            .map(|stage| Job::new(graph, stage))
            .collect::<Result<Vec<_>>>()?;
        let spent =
            graph.last_uses(jobs.iter().map(|job| job.stage.loads().chain(job.outputs.iter().copied())));
        Ok(Self { jobs, spent })
    }

    /// Computes the graph's outputs into `memory`, which has its sources. `timed` hears of each job.
    pub(crate) fn run(
        &self,
        graph: &Graph,
        payloads: &[&Payload],
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
        mut timed: Option<impl FnMut(&Job, Instant)>,
    ) -> Result<()> {
        meter.expect(self.jobs.iter().map(|job| job.bytes).sum());
        for (job, spent) in self.jobs.iter().zip(&self.spent) {
            let start = timed.as_ref().map(|_| Instant::now());
            let mut outputs = job.outputs.iter().map(|&id| memory.take(id)).collect::<Result<Vec<_>>>()?;
            let limit =
                job.stage.limit.map(|id| bytemuck::pod_read_unaligned::<u32>(memory.bytes(id)) as usize);
            let count = limit.map_or(job.count, |limit| limit.min(job.count));
            let marks = Vec::from_iter(job.stage.checks.iter().map(|_| AtomicU32::new(0)));
            let inputs = Inputs { graph, payloads, vertices: memory, reduced: &[], marks: &marks };
            let mut crew =
                Crew { meter, bytes: job.bytes, cycles: job.cycles * (count as f64 / job.count as f64) };
            job.run(
                graph,
                inputs,
                count,
                outputs.iter_mut().map(|out| &mut out[..]).collect(),
                memory.pool,
                &mut crew,
            )?;
            job.outputs.iter().zip(outputs).for_each(|(&id, out)| memory.put(id, out));
            for (&(id, _), mark) in job.stage.checks.iter().zip(marks) {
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

impl Job {
    /// Its kind and what is fused into it, for people to read.
    pub(crate) fn name(&self, graph: &Graph) -> String {
        let kind = match self.stage.kind {
            Kind::Map { .. } => return format!("map({})", self.stage.body.summary().join(", ")),
            Kind::Matmul(_) => return self.stage.epilogue.titled("matmul"),
            Kind::Reduce(_) => format!("reduce({})", self.stage.reducers()),
            Kind::Kernel(id) => match graph[id].op {
                Op::Scan { function, .. } => format!("scan({})", function.name()),
                Op::Filter => "filter".to_owned(),
                Op::Histogram => "histogram".to_owned(),
                Op::Sort(_) => "sort".to_owned(),
                _ => "scatter".to_owned(),
            },
        };
        self.stage.body.titled(&kind)
    }
}

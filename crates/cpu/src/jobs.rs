//! A graph's stages, compiled, and the running of them in turn.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use wavefold_base::{Meter, Result, raise};
use wavefold_ir::{Body, Budget, Graph, Id, Kind, Primitive, Rewriter, SHORT, Stage, TooLarge, schedule};
use web_time::Instant;

use super::fft;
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
    epilogues: false,
};
/// A matrix product with fewer results also shares out its terms, so that every thread has work.
const ENOUGH_RESULTS: usize = 1 << 17;

/// The bits of each scalar vertex.
type Scalars<'a> = &'a (dyn Fn(Id) -> u64 + Sync);

struct Loop {
    id: Id,
    stage: Stage,
    body: Arc<Body>,
    jobs: Jobs,
}

#[expect(clippy::large_enum_variant, reason = "they are few and cached")]
enum Task {
    Job(Job),
    Loop(Loop),
}

pub struct Jobs {
    /// The graph as the CPU computes it.
    pub graph: Graph,
    /// For each of its vertices that has a payload, the vertex of the first graph whose that is.
    pub origins: Vec<Option<Id>>,
    tasks: Vec<Task>,
    /// For each task, the vertices that nothing needs after it.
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
            let other =
                other.or_else(|| new.sort_segments(&vertex)).or_else(|| fft::from_memory(new, &vertex));
            other.or_else(|| new.put(&vertex, new.puts_few(&vertex))).unwrap_or_else(|| new.add(vertex))
        });
        let stages = schedule(&graph, BUDGET)
            .map_err(|large| raise::unsupported(large.to_string(), TooLarge::NEEDS))?;
        let spent =
            graph.last_uses(stages.iter().map(|stage| stage.loads.iter().copied().chain(stage.written())));
        let task = |stage: Stage| match (stage.kind, stage.kind.primitive(&graph)) {
            (Kind::Primitive(id), Some(Primitive::Loop(body))) => {
                Ok(Task::Loop(Loop { id, stage, jobs: Self::new(&body.graph)?, body: body.clone() }))
            }
            _ => Job::new(&graph, stage).map(Task::Job),
        };
        let tasks = stages.into_iter().map(task).collect::<Result<_>>()?;
        Ok(Self { graph, origins, tasks, spent })
    }

    /// Each job, those in loops too, with its graph and the most times that it runs.
    pub fn each(&self) -> Vec<(&Graph, &Job, f64)> {
        let mut all = Vec::new();
        for task in &self.tasks {
            match task {
                Task::Job(job) => all.push((&self.graph, job, 1.0)),
                Task::Loop(Loop { jobs, body, .. }) => all.extend(
                    jobs.each().into_iter().map(|(graph, job, times)| (graph, job, times * body.most as f64)),
                ),
            }
        }
        all
    }

    /// Whether anything reads vertex `id` from memory.
    pub fn loads(&self, id: Id) -> bool {
        let loads = |(Task::Job(Job { stage, .. }) | Task::Loop(Loop { stage, .. })): &Task| {
            stage.loads.contains(&id)
        };
        self.tasks.iter().any(loads)
    }

    /// Computes the graph's outputs into `memory`, which has its sources. `timed` hears of each run of a job.
    pub fn run(
        &self,
        scalars: Scalars<'_>,
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
        mut timed: Option<impl FnMut(&Job, Instant)>,
    ) -> Result<()> {
        meter.expect(self.each().iter().map(|(_, job, times)| job.bytes as f64 * times).sum::<f64>() as u64);
        self.perform(scalars, memory, meter, &mut timed)?;
        meter.finish()
    }

    fn perform(
        &self,
        scalars: Scalars<'_>,
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
        timed: &mut Option<impl FnMut(&Job, Instant)>,
    ) -> Result<()> {
        for (task, spent) in self.tasks.iter().zip(&self.spent) {
            match task {
                Task::Loop(own) => self.repeat(own, scalars, memory, meter, timed)?,
                Task::Job(job) => {
                    let start = timed.as_ref().map(|_| Instant::now());
                    self.run_job(job, scalars, memory, meter)?;
                    timed.as_mut().zip(start).into_iter().for_each(|(timed, start)| timed(job, start));
                }
            }
            spent.iter().for_each(|&id| memory.release(id));
        }
        Ok(())
    }

    fn run_job(
        &self,
        job: &Job,
        scalars: Scalars<'_>,
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
    ) -> Result<()> {
        let stage = &job.stage;
        let mut outputs = stage.written().map(|id| memory.take(id)).collect::<Result<Vec<_>>>()?;
        let live_count =
            stage.live_count.map(|id| bytemuck::pod_read_unaligned::<u32>(memory.bytes(id)) as usize);
        let count = live_count.map_or(job.count, |live_count| live_count.min(job.count));
        let marks = Vec::from_iter(stage.checks.iter().map(|_| AtomicU32::new(0)));
        let inputs = Inputs { graph: &self.graph, scalars, vertices: memory, reduced: &[], marks: &marks };
        let mut workers =
            Workers { meter, bytes: job.bytes, cycles: job.cycles * (count as f64 / job.count as f64) };
        job.run(inputs, count, outputs.iter_mut().map(|out| &mut out[..]).collect(), &mut workers)?;
        stage.written().zip(outputs).for_each(|(id, out)| memory.put(id, out));
        stage
            .checks
            .iter()
            .zip(marks)
            .try_for_each(|(&id, mark)| memory.fill(id, &mark.into_inner().to_ne_bytes()))
    }

    /// Each step reads one set of buffers and writes the other.
    fn repeat(
        &self,
        Loop { id, stage, body, jobs }: &Loop,
        scalars: Scalars<'_>,
        memory: &mut HostMemory<'_>,
        meter: &mut Meter<'_>,
        timed: &mut Option<impl FnMut(&Job, Instant)>,
    ) -> Result<()> {
        let (inputs, pool, graph) = (&self.graph[*id].inputs, memory.pool, &jobs.graph);
        let given = |id: Id| body.given[jobs.origins[id]?];
        let set = || {
            graph.outputs.iter().map(|&id| pool.take(graph[id].bytes() as usize)).collect::<Result<Vec<_>>>()
        };
        let (mut last, mut next, mut steps) = (set()?, set()?, 0_u32);
        while (steps as usize) < body.most
            && (steps == 0 || last.get(body.states).is_none_or(|flag| flag[0] != 0))
        {
            let source = |id: Id| {
                let number = given(id).filter(|&number| number >= body.scalars)?;
                let state = (number + body.states).checked_sub(inputs.len()).filter(|_| steps > 0);
                Some(state.map_or_else(|| memory.bytes(inputs[number]), |state| &last[state][..]))
            };
            let mut targets = Vec::from_iter(next.iter_mut().map(|buffer| Some(&mut buffer[..])));
            let mut inner = HostMemory::new(pool, graph, source, &mut targets)?;
            jobs.perform(
                &|id| given(id).map_or(0, |number| scalars(inputs[number])),
                &mut inner,
                meter,
                timed,
            )?;
            drop(inner);
            (last, next, steps) = (next, last, steps + 1);
        }
        stage.output(0).map_or(Ok(()), |id| memory.fill(id, &steps.to_ne_bytes()))?;
        (1..=body.states).try_for_each(|number| {
            stage.output(number).map_or(Ok(()), |id| memory.fill(id, &last[number - 1]))
        })
    }
}

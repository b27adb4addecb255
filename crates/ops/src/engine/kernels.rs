//! A graph's kernels, compiled, and the running of them on one set of data.

use std::sync::Arc;
use std::time::Duration;

use wavefold_core::{Command, Gpu, Pipeline, Result, Storage, Wait};

use super::builder::Rewrite;
use super::run::{Destination, Run};
use crate::DType;
use crate::graph::{Graph, Id, Payload};
use crate::lower::{Bound, Fill, Place, Step, Target, expand, lower};

/// One kernel's part in [`Engine::explain`](crate::Engine::explain) or [`Plan::encode_timed`](crate::Plan::encode_timed).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelReport {
    /// Its kind and what is fused into it, for people to read.
    pub name: String,
    /// The bytes that it read and wrote, counting each element once.
    pub bytes: u64,
    /// How many times it was launched: once for each window of a chunked array, and once more to merge
    /// a long reduction.
    pub dispatches: usize,
    /// Its time on the device, if the device has timestamps.
    pub time: Option<Duration>,
    /// Its source.
    pub wgsl: String,
}

struct Compiled {
    step: Step,
    pipeline: Arc<Pipeline>,
    /// The vertices that nothing needs after this step.
    spent: Vec<Id>,
}

pub(super) struct Kernels {
    graph: Graph,
    /// For each vertex, the one that it stands for in the graph before expansion.
    origins: Vec<Id>,
    steps: Vec<Compiled>,
}

impl Kernels {
    pub(super) fn new(graph: &Graph, gpu: &Gpu, target: &Target, rewrite: Option<Rewrite>) -> Result<Self> {
        let (graph, origins) = expand(graph, target);
        let mut needed = vec![false; graph.vertices.len()];
        graph.outputs.iter().for_each(|&id| needed[id] = true);
        let compile = |mut step: Step| {
            if let Some(rewrite) = rewrite {
                step.source = rewrite(&step.source).into();
            }
            let spent = step.vertices().filter(|&id| !std::mem::replace(&mut needed[id], true)).collect();
            Ok(Compiled { pipeline: gpu.pipeline(&step.name, &step.source, step.interface)?, step, spent })
        };
        let mut steps = lower(&graph, target)?.into_iter().rev().map(compile).collect::<Result<Vec<_>>>()?;
        steps.reverse();
        Ok(Self { graph, origins, steps })
    }

    /// Records the work, and returns the outputs' storage.
    pub(super) async fn run<'a>(
        &self,
        gpu: &'a Gpu,
        wait: Wait,
        payloads: &[&'a Payload],
        destination: Destination<'a>,
    ) -> Result<Vec<Arc<Storage>>> {
        let payloads = self.origins.iter().map(|&origin| payloads[origin]).collect();
        let mut run = Run { gpu, wait, payloads, destination, vertices: vec![None; self.origins.len()] };
        for compiled in &self.steps {
            compiled.run(&self.graph, &mut run).await?;
        }
        let mut outputs = Vec::with_capacity(self.graph.outputs.len());
        for &id in &self.graph.outputs {
            outputs.push(run.vertex(id, self.graph[id].bytes()).await?);
        }
        Ok(outputs)
    }
}

impl Compiled {
    /// The storage of one of the step's places, holding what it must.
    async fn prepare(bound: &Bound, graph: &Graph, run: &mut Run<'_>) -> Result<Arc<Storage>> {
        let storage = match bound.place {
            Place::Vertex(id) => run.vertex(id, graph[id].bytes()).await?,
            Place::Scratch(bytes) => run.allocate(bytes).await?,
        };
        match bound.fill {
            Fill::Anything => {}
            Fill::Zeros => storage.chunks().iter().try_for_each(|chunk| run.clear(chunk))?,
            Fill::CopyOf(id) => {
                let (from, bytes) =
                    (run.vertex(id, graph[id].bytes()).await?, graph[id].bytes().next_multiple_of(4));
                run.record(Command::copy(&from.chunks()[0], &storage.chunks()[0], bytes), 2 * bytes)?;
            }
        }
        Ok(storage)
    }

    async fn run(&self, graph: &Graph, run: &mut Run<'_>) -> Result<()> {
        let step = &self.step;
        let mut bound = Vec::with_capacity(step.places.len());
        for place in &step.places {
            bound.push(Self::prepare(place, graph, run).await?);
        }
        let mut time = Some(Duration::ZERO);
        for launch in &step.launches {
            let mut parameters = launch.parameters.clone();
            for &(word, id) in &step.scalars {
                let words =
                    run.payloads[id].bits().map(|bits| words_of(bits, graph[id].dtype)).unwrap_or_default();
                parameters[word..][..words.len()].copy_from_slice(&words);
            }
            let chunks = launch.bindings.iter().map(|&(place, chunk)| (&bound[place].chunks()[chunk], place));
            let fronts: Vec<_> =
                chunks.clone().map(|(chunk, place)| Some(chunk.front(step.places[place].bytes?))).collect();
            let chunks: Vec<_> =
                chunks.zip(&fronts).map(|((chunk, _), front)| front.as_ref().unwrap_or(chunk)).collect();
            let dispatch = run.gpu.dispatch(&self.pipeline, &chunks, parameters, launch.groups)?;
            let taken =
                run.launch(dispatch, &step.scalars, step.traffic / step.launches.len() as u64).await?;
            time = time.zip(taken).map(|(before, this)| before + this);
        }
        for (place, storage) in step.places.iter().zip(bound) {
            if let Place::Scratch(_) = place.place {
                run.free(storage);
            }
        }
        self.spent.iter().for_each(|&id| run.release(id));
        let (name, bytes, dispatches) = (&step.name, step.traffic, step.launches.len());
        run.finish_kernel(|| KernelReport {
            name: name.clone(),
            bytes,
            dispatches,
            time,
            wgsl: step.source.to_string(),
        })
        .await
    }
}

/// A scalar's bits, as a kernel's parameters hold them.
pub(super) fn words_of(bits: u64, dtype: DType) -> Vec<u32> {
    [bits as u32, (bits >> 32) as u32][..dtype.bytes().div_ceil(4)].to_vec()
}

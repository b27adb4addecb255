//! A graph's kernels, compiled, and the running of them on one set of data.

use std::sync::Arc;
use std::time::Duration;

use wavefold_core::{Command, Gpu, Interface, Lease, Pipeline, Result, Storage, Wait, raise};

use wavefold_shaders::kernels;

use super::builder::Rewrite;
use crate::graph::{Graph, Id, Payload};
use crate::lower::{Place, Step, Target, expand, lower};

/// One kernel's part in a call to [`Engine::explain`](crate::Engine::explain).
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

pub(super) struct Plan {
    graph: Graph,
    /// For each vertex, the one that it stands for in the graph before expansion.
    origins: Vec<Id>,
    steps: Vec<Compiled>,
}

/// The storage of a run's vertices.
struct Memory<'a> {
    gpu: &'a Gpu,
    wait: Wait,
    graph: &'a Graph,
    payloads: &'a [&'a Payload],
    vertices: Vec<Option<Arc<Storage>>>,
}

impl Memory<'_> {
    /// A vertex's storage. An input is fetched, and anything else allocated, when it is first asked for.
    async fn get(&mut self, id: Id) -> Result<Arc<Storage>> {
        let storage = match (&self.vertices[id], self.payloads[id]) {
            (Some(storage), _) | (_, Payload::Device(storage)) => return Ok(storage.clone()),
            (_, Payload::Host(data)) if data.bytes().len() as u64 != self.graph[id].bytes() => {
                return Err(raise::backend("reading an array on the host", "its owner changed its length"));
            }
            (_, Payload::Host(data)) => self.gpu.upload(self.wait, data.bytes()).await?,
            _ => self.gpu.allocate(self.wait, self.graph[id].bytes()).await?,
        };
        Ok(self.vertices[id].insert(Arc::new(storage)).clone())
    }
}

impl Plan {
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

    /// Records the work, and returns the outputs' storage. With `reports`, also times each kernel.
    pub(super) async fn run(
        &self,
        gpu: &Gpu,
        wait: Wait,
        payloads: &[&Payload],
        mut reports: Option<&mut Vec<KernelReport>>,
    ) -> Result<Vec<Arc<Storage>>> {
        let payloads: &[&Payload] = &self.origins.iter().map(|&origin| payloads[origin]).collect::<Vec<_>>();
        let mut memory =
            Memory { gpu, wait, graph: &self.graph, payloads, vertices: vec![None; payloads.len()] };
        for compiled in &self.steps {
            let time = compiled.run(&mut memory, reports.is_some()).await?;
            compiled.spent.iter().for_each(|&id| memory.vertices[id] = None);
            if let Some(reports) = &mut reports {
                let Step { name, source, launches, traffic, .. } = &compiled.step;
                let (name, wgsl) = (name.clone(), source.to_string());
                reports.push(KernelReport { name, bytes: *traffic, dispatches: launches.len(), time, wgsl });
            }
        }
        let mut outputs = Vec::with_capacity(self.graph.outputs.len());
        for &id in &self.graph.outputs {
            outputs.push(memory.get(id).await?);
        }
        gpu.pace(wait).await?;
        Ok(outputs)
    }
}

/// A kernel clears a small buffer, since a clear command would end the pass that batches dispatches.
fn clear(gpu: &Gpu, chunk: &Lease) -> Result<()> {
    const BYTES_PER_GROUP: u64 = 512;
    const MOST_GROUPS: u32 = 2048;
    let groups = chunk.bytes().div_ceil(BYTES_PER_GROUP) as u32;
    if groups > MOST_GROUPS.min(gpu.device().limits().max_compute_workgroups_per_dimension) {
        return gpu.record(Command::clear(chunk), chunk.bytes());
    }
    let pipeline =
        gpu.pipeline("clear", kernels::CLEAR, Interface { reads: 0, writes: 1, immediate_bytes: 0 })?;
    gpu.record(gpu.dispatch(&pipeline, &[chunk], Vec::new(), [groups, 1, 1])?.into(), chunk.bytes())
}

impl Compiled {
    async fn run(&self, memory: &mut Memory<'_>, timed: bool) -> Result<Option<Duration>> {
        let (step, gpu, wait) = (&self.step, memory.gpu, memory.wait);
        let mut bound = Vec::with_capacity(step.places.len());
        for &(place, zeroed) in &step.places {
            bound.push(match place {
                Place::Vertex(id) => memory.get(id).await?,
                Place::Scratch(bytes) => Arc::new(gpu.allocate(wait, bytes).await?),
            });
            if let (true, Some(storage)) = (zeroed, bound.last()) {
                storage.chunks().iter().try_for_each(|chunk| clear(gpu, chunk))?;
            }
        }

        let mut time = Some(Duration::ZERO);
        for launch in &step.launches {
            let mut parameters = launch.parameters.clone();
            for &(word, id) in &step.scalars {
                if let Payload::Scalar(bits) = *memory.payloads[id] {
                    let words = memory.graph[id].dtype.bytes().div_ceil(4);
                    parameters[word..][..words].copy_from_slice(&[bits as u32, (bits >> 32) as u32][..words]);
                }
            }
            let buffers: Vec<_> =
                launch.bindings.iter().map(|&(place, chunk)| &bound[place].chunks()[chunk]).collect();
            let dispatch = gpu.dispatch(&self.pipeline, &buffers, parameters, launch.groups)?;
            if timed {
                time = time.zip(gpu.time(wait, dispatch).await?).map(|(before, this)| before + this);
            } else {
                gpu.record(dispatch.into(), step.traffic / step.launches.len() as u64)?;
            }
        }
        gpu.pace(wait).await?;
        Ok(time)
    }
}

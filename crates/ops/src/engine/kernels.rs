//! A graph's kernels, compiled, and the running of them on one set of data.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wavefold_core::{Error, Gpu, Interface, Pipeline, Result, Wait};

use super::run::{Destination, Run};
use crate::lower::{Lowered, Memory, Step, Target, lower};
use crate::node::Payload;
use wavefold_ir::{Graph, Id};

pub(super) struct Kernels {
    pub(super) graph: Graph,
    /// As in [`Lowered`].
    origins: Vec<Option<Id>>,
    pub(super) steps: Vec<Step>,
    /// For each step, the vertices that nothing needs after it.
    pub(super) spent: Vec<Vec<Id>>,
    /// A driver that has refused one is not asked again.
    pipelines: OnceLock<Result<Vec<Arc<Pipeline>>>>,
}

impl Kernels {
    pub(super) fn new(graph: &Graph, target: &Target) -> Result<Self> {
        let Lowered { graph, origins, mut steps } = lower(graph, target)?;
        if let Some(rewrite) = target.rewrite {
            steps.iter_mut().for_each(|step| step.source = rewrite(&step.source).into());
        }
        let spent = graph.last_uses(steps.iter().map(Step::vertices));
        Ok(Self { graph, origins, steps, spent, pipelines: OnceLock::new() })
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = (&str, &str, Interface)> {
        self.steps.iter().map(|step| (&step.name[..], &*step.source, step.interface))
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

    /// A run on the `payloads` of the graph before expansion.
    pub(super) fn start<'a, 'b>(
        &self,
        gpu: &'a Gpu,
        wait: Wait,
        payloads: &[&'a Payload],
        destination: &'a mut Destination<'b>,
    ) -> Run<'a, 'b> {
        let payloads = super::on_host::inherited(&self.origins, payloads);
        Run { gpu, wait, payloads, destination, vertices: vec![None; self.origins.len()] }
    }

    /// Records the work with every array whole on the device, and returns the outputs.
    pub(super) async fn run(&self, mut run: Run<'_, '_>) -> Result<Vec<Payload>> {
        let graph = &self.graph;
        for ((step, spent), pipeline) in self.steps.iter().zip(&self.spent).zip(self.pipelines(run.gpu)?) {
            let table = run.table(graph, step, pipeline);
            if let Some((id, kept)) =
                table.as_ref().and_then(|(id, recipe)| Some((*id, run.gpu.table(recipe)?)))
            {
                run.vertices[id] = Some(kept);
                continue;
            }
            let mut bound = Vec::with_capacity(step.places.len());
            for place in &step.places {
                let storage = match place.place {
                    Memory::Vertex(id) => run.vertex(id, graph[id].bytes()).await?,
                    Memory::Scratch(bytes) => run.allocate(bytes).await?,
                };
                run.fill(graph, place.fill, &storage).await?;
                bound.push(storage);
            }
            let mut time = Some(Duration::ZERO);
            for launch in &step.launches {
                let chunks = launch.bindings.iter().map(|&(place, chunk)| &bound[place].chunks()[chunk]);
                run.launch(graph, (step, pipeline), launch, chunks.collect(), &mut time).await?;
            }
            if let Some((_, recipe)) = table {
                run.gpu.keep_table(recipe, bound[0].clone());
            }
            for (place, storage) in step.places.iter().zip(bound) {
                if let Memory::Scratch(_) = place.place {
                    run.free(storage);
                }
            }
            spent.iter().for_each(|&id| run.release(id));
            run.finish_kernel(step, time).await?;
        }
        let mut outputs = Vec::with_capacity(graph.outputs.len());
        for &id in &graph.outputs {
            outputs.push(Payload::Device(run.vertex(id, graph[id].bytes()).await?));
        }
        Ok(outputs)
    }
}

//! Runs a graph's kernels and loops with every array whole on the device.

use std::sync::Arc;
use std::time::Duration;

use wavefold_core::{Pipeline, Result, Storage, raise};

use super::gate::Gate;
use super::run::{Destination, Run};
use crate::lower::{Loop, Lowered, Memory, Step, Task};
use crate::node::Payload;
use wavefold_ir::Graph;

/// A host encodes every one of a plan's dispatches in each frame.
const MOST_TAPED: usize = 1 << 17;
/// Where it may wait, the host first asks after this many steps whether a loop has stopped, and then ever more seldom.
const STEPS_UNASKED: usize = 16;

impl Run<'_, '_> {
    async fn step(&mut self, graph: &Graph, step: &Step, pipeline: &Arc<Pipeline>) -> Result<()> {
        let table = self.table(graph, step, pipeline);
        self.tables.extend(table.clone());
        if let Some((id, kept)) = table.as_ref().and_then(|(id, recipe)| Some((*id, self.gpu.table(recipe)?)))
        {
            self.vertices[id] = Some(kept);
            return Ok(());
        }
        let mut bound = Vec::with_capacity(step.places.len());
        for place in &step.places {
            let storage = match place.place {
                Memory::Vertex(id) => self.vertex(id, graph[id].bytes()).await?,
                Memory::Scratch(bytes) => self.allocate(bytes).await?,
                Memory::Progress => self
                    .gate
                    .map(|gate| gate.progress.clone())
                    .ok_or_else(|| raise::unsupported("a step", "its loop"))?,
            };
            self.fill(graph, place.fill, &storage).await?;
            bound.push(storage);
        }
        let mut time = Some(Duration::ZERO);
        for launch in &step.launches {
            let chunks = launch.bindings.iter().map(|&(place, chunk)| &bound[place].chunks()[chunk]);
            self.launch(graph, (step, pipeline), launch, chunks.collect(), &mut time).await?;
        }
        if let Some((id, recipe)) = table {
            self.gpu.keep_table(recipe, self.vertex(id, graph[id].bytes()).await?);
        }
        for (place, storage) in step.places.iter().zip(bound) {
            if let Memory::Scratch(_) = place.place {
                self.free(storage);
            }
        }
        self.finish_kernel(step, time).await
    }

    /// The storage of a loop's result with this number, or else new storage, which is added to `spare`.
    async fn result(
        &mut self,
        own: &Loop,
        number: usize,
        bytes: u64,
        spare: &mut Vec<Arc<Storage>>,
    ) -> Result<Arc<Storage>> {
        if let Some(&Some(id)) = own.results.get(number) {
            return self.vertex(id, bytes).await;
        }
        spare.push(self.allocate(bytes).await?);
        Ok(spare[spare.len() - 1].clone())
    }

    /// Steps write to the results and to a second set of buffers in turn. A loop that cannot stop ends on the results.
    /// One that can starts on them, and copies the others there if it has taken an even number of steps.
    async fn repeat(&mut self, graph: &Graph, own: &Loop, pipelines: &[Arc<Pipeline>]) -> Result<()> {
        let (Loop { body, lowered, .. }, mut given) = (own, Vec::new());
        for (number, &id) in own.inputs.iter().enumerate() {
            given.push(match self.payloads[id] {
                _ if number < body.scalars => self.payloads[id].clone(),
                _ => Payload::Device(self.vertex(id, graph[id].bytes()).await?),
            });
        }
        let (mut sets, mut spare) = ([Vec::new(), Vec::new()], Vec::new());
        for (number, &id) in lowered.graph.outputs.iter().enumerate() {
            for (set, result) in sets.iter_mut().zip([number + 1, usize::MAX]) {
                set.push(self.result(own, result, lowered.graph[id].bytes(), &mut spare).await?);
            }
        }
        let gate = match body.can_stop() {
            true => Some(Gate::new(self.gpu, lowered, self.result(own, 0, 8, &mut spare).await?)?),
            false => None,
        };
        if let Some(gate) = &gate {
            self.record_aside((gate.turn(self.gpu, &sets[0][body.states], 0, body.most)?, [1; 3]), 0)?;
        }
        let may_wait = !matches!(self.destination, Destination::Tape(_)) && self.wait.is_possible();
        let (first_report, mut asked) = (self.destination.reports(), 0);
        for step in 1..=body.most {
            let written = &sets[(step + if body.can_stop() { 1 } else { body.most }) % 2];
            let payloads =
                Vec::from_iter(body.given.iter().map(|at| at.map_or(&Payload::None, |at| &given[at])));
            let mut inner = Run::new(lowered, self.gpu, self.wait, &payloads, self.destination);
            (inner.gate, inner.again) = (gate.as_ref().or(self.gate), self.again || step > 1);
            lowered
                .graph
                .outputs
                .iter()
                .zip(written)
                .for_each(|(&id, to)| inner.vertices[id] = Some(to.clone()));
            Box::pin(inner.whole(lowered, pipelines)).await?;
            if step > 1 {
                self.destination.merge_reports(first_report);
            }
            given.truncate(given.len() - body.states);
            given.extend(written[..body.states].iter().cloned().map(Payload::Device));
            let Some(gate) = &gate else { continue };
            self.record_aside((gate.turn(self.gpu, &written[body.states], step, body.most)?, [1; 3]), 0)?;
            if may_wait && step >= asked + STEPS_UNASKED.max(step / 4) && step < body.most {
                asked = step;
                if gate.has_stopped(self.gpu, self.wait).await? {
                    break;
                }
            }
        }
        for state in (0..body.states).filter(|state| own.results[state + 1].is_some()) {
            let chunks = sets[1][state].chunks().iter().zip(sets[0][state].chunks());
            for (gate, (from, to)) in gate.iter().cycle().zip(chunks) {
                self.record_aside(gate.copy(self.gpu, from, to, 1)?, 2 * to.bytes())?;
            }
        }
        spare.into_iter().for_each(|storage| self.free(storage));
        Ok(())
    }

    /// Records the work, and returns the outputs. `pipelines` are those of its steps.
    pub(super) async fn whole(
        mut self,
        lowered: &Lowered,
        mut pipelines: &[Arc<Pipeline>],
    ) -> Result<Vec<Payload>> {
        let graph = &lowered.graph;
        for (task, spent) in lowered.tasks.iter().zip(&lowered.spent) {
            match task {
                Task::Kernel(step) => {
                    self.step(graph, step, &pipelines[0]).await?;
                    pipelines = &pipelines[1..];
                }
                Task::Loop(_)
                    if matches!(self.destination, Destination::Tape(_))
                        && lowered.dispatches() > MOST_TAPED =>
                {
                    let what = format!("a loop of up to {} dispatches in one frame", lowered.dispatches());
                    return Err(raise::unsupported(
                        what,
                        format!("fewer steps; the most dispatches are {MOST_TAPED}"),
                    ));
                }
                Task::Loop(own) => {
                    self.repeat(graph, own, pipelines).await?;
                    pipelines = &pipelines[task.steps().len()..];
                }
            }
            spent.iter().for_each(|&id| self.release(id));
        }
        let mut outputs = Vec::with_capacity(graph.outputs.len());
        for &id in &graph.outputs {
            outputs.push(Payload::Device(self.vertex(id, graph[id].bytes()).await?));
        }
        Ok(outputs)
    }
}

//! One run of a graph's kernels: where its vertices lie, and where its commands go.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use wavefold_base::Meter;
use wavefold_core::wgpu::{Buffer, BufferUsages};
use wavefold_core::{
    Chunk, Command, Dispatch, Gpu, Interface, Pipeline, Recipe, Resource, Result, Storage, Wait,
};
use wavefold_cpu::Targets;
use wavefold_shaders::kernels;

use super::KernelReport;
use super::gate::{Gate, MOST_IDLE, sweep};
use crate::lower::{Bound, Fill, Launch, Lowered, Memory, Step, Table};
use crate::node::Payload;
use crate::{DType, Side};
use wavefold_cpu::resized;
use wavefold_ir::{Graph, Id, Op};

/// Where a parameter's value goes in a recorded command.
pub(super) struct Patch {
    /// The variable's serial number.
    pub(super) variable: u64,
    pub(super) command: usize,
    pub(super) word: usize,
}

/// A kernel, and the numbers of its dispatches.
pub(super) type Taped = (KernelReport, Vec<Range<usize>>);

/// Commands that are kept to be encoded later, with all that they use.
#[derive(Default)]
pub(crate) struct Tape {
    pub(super) commands: Vec<Command>,
    pub(super) patches: Vec<Patch>,
    /// The inputs that were already on the device.
    pub(super) shared: Vec<Arc<Storage>>,
    pub(super) owned: Vec<Arc<Storage>>,
    /// Those of `owned` that the commands so far have finished with. The pool cannot have them back.
    spare: Vec<Arc<Storage>>,
    pub(super) kernels: Vec<Taped>,
    pub(super) dispatches: usize,
    /// Whether it is a plan's, so that all compiling is to be done now.
    pub(super) lasts: bool,
}

impl Tape {
    pub(super) fn lasting() -> Self {
        Self { lasts: true, ..Self::default() }
    }
}

/// Where a run's commands go.
pub(crate) enum Destination<'a> {
    Stream,
    /// To the stream, one at a time, with a report on each kernel.
    Timed(&'a mut Vec<KernelReport>),
    Tape(&'a mut Tape),
}

impl Destination<'_> {
    /// Forgets the reports of an attempt that failed.
    pub(super) fn restart(&mut self) {
        if let Self::Timed(reports) = self {
            reports.clear();
        }
    }

    /// How many kernels have been reported on.
    pub(super) fn reports(&self) -> usize {
        match self {
            Self::Stream => 0,
            Self::Timed(reports) => reports.len(),
            Self::Tape(tape) => tape.kernels.len(),
        }
    }

    /// The reports from `first` on are of two runs of the same kernels. This adds the later to the earlier.
    pub(super) fn merge_reports(&mut self, first: usize) {
        let middle = first.midpoint(self.reports());
        match self {
            Self::Stream => {}
            Self::Timed(reports) => {
                let later = reports.split_off(middle);
                reports[first..].iter_mut().zip(&later).for_each(|(report, later)| report.add(later));
            }
            Self::Tape(Tape { kernels, .. }) => {
                let later = kernels.split_off(middle);
                for ((report, dispatches), later) in kernels[first..].iter_mut().zip(later) {
                    report.add(&later.0);
                    dispatches.extend(later.1);
                }
            }
        }
    }
}

/// One job's circumstances.
pub(super) struct Call<'a, 'b> {
    pub(super) wait: Wait,
    pub(super) destination: Destination<'a>,
    pub(super) meter: Meter<'a>,
    /// Present if the results are wanted on the host.
    pub(super) targets: Option<&'a mut Targets<'b>>,
}

pub(super) struct Run<'a, 'b> {
    pub(super) gpu: &'a Gpu,
    pub(super) wait: Wait,
    pub(super) payloads: Vec<&'a Payload>,
    pub(super) destination: &'a mut Destination<'b>,
    pub(super) vertices: Vec<Option<Arc<Storage>>>,
    /// The vertices so far that are [tables](Self::table).
    pub(super) tables: Vec<(Id, Recipe)>,
    /// Those that the host has worked out.
    given_tables: &'a [Table],
    /// That of the innermost loop around it that can stop.
    pub(super) gate: Option<&'a Gate>,
    /// Whether it is a later step of a loop, so that its kernels have been dispatched before.
    pub(super) again: bool,
}

impl<'a, 'b> Run<'a, 'b> {
    /// `payloads` are those of the graph before it was lowered.
    pub(super) fn new(
        lowered: &'a Lowered,
        gpu: &'a Gpu,
        wait: Wait,
        payloads: &[&'a Payload],
        destination: &'a mut Destination<'b>,
    ) -> Self {
        let mut payloads = super::on_host::inherited(&lowered.origins, payloads);
        lowered.tables.iter().for_each(|table| payloads[table.id] = &table.data);
        Self {
            gpu,
            wait,
            destination,
            vertices: vec![None; payloads.len()],
            payloads,
            tables: Vec::new(),
            given_tables: &lowered.tables,
            gate: None,
            again: false,
        }
    }

    fn own(&mut self, storage: Storage) -> Arc<Storage> {
        let storage = Arc::new(storage);
        if let Destination::Tape(tape) = &mut self.destination {
            tape.owned.push(storage.clone());
        }
        storage
    }

    pub(super) async fn allocate(&mut self, bytes: u64) -> Result<Arc<Storage>> {
        if let Destination::Tape(Tape { spare, .. }) = &mut self.destination {
            let least = bytes.max(1).next_multiple_of(Storage::PADDING);
            let fitting =
                (0..spare.len()).filter(|&at| (least..=2 * least.max(256)).contains(&spare[at].bytes()));
            if let Some(best) = fitting.min_by_key(|&at| spare[at].bytes()) {
                return Ok(spare.swap_remove(best));
            }
        }
        let storage = self.gpu.allocate(self.wait, bytes).await?;
        Ok(self.own(storage))
    }

    /// Lets later commands reuse what [`allocate`](Self::allocate) gave.
    pub(super) fn free(&mut self, storage: Arc<Storage>) {
        if let Destination::Tape(tape) = &mut self.destination {
            tape.spare.push(storage);
        }
    }

    /// A vertex's storage. An input is fetched, and anything else allocated, when it is first asked for.
    pub(super) async fn vertex(&mut self, id: Id, bytes: u64) -> Result<Arc<Storage>> {
        if let Some(storage) = &self.vertices[id] {
            return Ok(storage.clone());
        }
        let recipe = self.given_tables.iter().find(|table| table.id == id).map(|table| &table.recipe);
        let kept = recipe.and_then(|recipe| self.gpu.table(recipe)).map(Payload::Device);
        let storage = match kept.as_ref().unwrap_or(self.payloads[id]) {
            Payload::Device(storage) => {
                if let Destination::Tape(tape) = &mut self.destination {
                    tape.shared.push(storage.clone());
                }
                storage.clone()
            }
            Payload::Host(data) if data.bytes().len() as u64 != bytes => {
                return Err(resized());
            }
            Payload::Host(data) => {
                let storage = self.gpu.upload(self.wait, data.bytes()).await?;
                let storage = self.own(storage);
                recipe.into_iter().for_each(|recipe| self.gpu.keep_table(recipe.clone(), storage.clone()));
                storage
            }
            _ => self.allocate(bytes).await?,
        };
        Ok(self.vertices[id].insert(storage).clone())
    }

    pub(super) fn release(&mut self, id: Id) {
        let is_input = matches!(self.payloads[id], Payload::Device(_) | Payload::Host(_));
        if let Some(storage) = self.vertices[id].take().filter(|_| !is_input) {
            self.free(storage);
        }
    }

    fn record(&mut self, command: Command, effort: u64) -> Result<()> {
        match &mut self.destination {
            Destination::Tape(tape) => tape.commands.push(command),
            _ => self.gpu.record(command, effort)?,
        }
        Ok(())
    }

    fn guarded(&self, dispatch: Dispatch, groups: [u32; 3]) -> Dispatch {
        match self.gate {
            Some(gate) => gate.guard(dispatch, groups),
            None => dispatch,
        }
    }

    /// Records a dispatch, with its workgroups, that is no part of a step.
    pub(super) fn record_aside(
        &mut self,
        (dispatch, groups): (Dispatch, [u32; 3]),
        effort: u64,
    ) -> Result<()> {
        if let Destination::Tape(tape) = &mut self.destination {
            tape.dispatches += 1;
        }
        self.record(self.guarded(dispatch, groups).into(), effort)
    }

    fn parameters(&self, graph: &Graph, step: &Step, launch: &Launch) -> Vec<u32> {
        let mut parameters = launch.parameters.clone();
        for &(word, id) in &step.scalars {
            let words = words_of(self.payloads[id].bits().unwrap_or(0), graph[id].dtype);
            parameters[word..][..words.len()].copy_from_slice(&words);
        }
        parameters
    }

    /// If `step` makes a small table from scalars and other tables alone, such as a histogram's edges, its vertex and recipe.
    /// A dispatch costs as much as a million elements do, so the table is kept for the next call.
    pub(super) fn table(&self, graph: &Graph, step: &Step, pipeline: &Pipeline) -> Option<(Id, Recipe)> {
        const MOST_BYTES: u64 = 32 << 10;
        let ([launch], Destination::Stream) = (&step.launches[..], &self.destination) else { return None };
        let mut written = step.places.iter().filter(|bound| bound.written);
        let (Some(Bound { place: Memory::Vertex(id), .. }), None) = (written.next(), written.next()) else {
            return None;
        };
        let is_table = matches!(graph[*id].op, Op::Map(_) | Op::Stored)
            && graph[*id].bytes() <= MOST_BYTES
            && !graph.outputs.contains(id)
            && step.others.is_empty()
            && self.gate.is_none();
        let recipe = |bound: &Bound| {
            Some(self.tables.iter().find(|own| bound.place == Memory::Vertex(own.0))?.1.clone())
        };
        let inputs = is_table.then(|| {
            step.places.iter().filter(|bound| !bound.written).map(recipe).collect::<Option<_>>()
        })??;
        Some((*id, Recipe::new(pipeline, self.parameters(graph, step, launch), inputs)))
    }

    /// Records one of a step's dispatches on `chunks`, and adds to `time` as long as that is known.
    pub(super) async fn launch(
        &mut self,
        graph: &Graph,
        (step, pipeline): (&Step, &Arc<Pipeline>),
        launch: &Launch,
        chunks: Vec<&Chunk>,
        time: &mut Option<Duration>,
    ) -> Result<()> {
        let parameters = self.parameters(graph, step, launch);
        for &(word, id) in &step.scalars {
            if let (Payload::Variable(variable), Destination::Tape(tape)) =
                (self.payloads[id], &mut *self.destination)
            {
                tape.patches.push(Patch { variable: variable.serial, command: tape.commands.len(), word });
            }
        }
        let front =
            |(chunk, &(place, _)): (&&Chunk, &(usize, usize))| Some(chunk.front(step.places[place].bytes?));
        let fronts: Option<Vec<Chunk>> = chunks.iter().zip(&launch.bindings).map(front).collect();
        let bound = fronts.as_ref().map(Vec::from_iter);
        let others =
            Vec::from_iter(step.others.iter().filter_map(|&id| self.payloads[id].storage()?.resource()));
        let dispatch = self.gpu.dispatch_with(
            pipeline,
            (bound.as_ref().unwrap_or(&chunks), &others),
            parameters,
            launch.groups,
        )?;
        let heeds =
            step.heeds() && launch.groups.iter().map(|&axis| u64::from(axis)).product::<u64>() <= MOST_IDLE;
        let dispatch = match step.counted {
            Some(id) => dispatch.counted_by(&self.counts(graph, id).await?, 0),
            None if heeds => dispatch,
            None => self.guarded(dispatch, launch.groups),
        };
        match &mut self.destination {
            Destination::Timed(_) => {
                *time =
                    time.zip(self.gpu.time(self.wait, dispatch).await?).map(|(before, this)| before + this);
                return Ok(());
            }
            Destination::Tape(tape) => {
                tape.dispatches += 1;
                if tape.lasts && !self.again && self.gpu.traits().compiles_late {
                    self.rehearse(pipeline, (&chunks, &others), launch).await?;
                }
            }
            Destination::Stream => {}
        }
        self.record(dispatch.into(), step.effort / step.launches.len() as u64)?;
        match self.destination {
            Destination::Stream if step.effort > self.gpu.traits().pace.slice_bytes => {
                self.gpu.pace(self.wait).await
            }
            _ => Ok(()),
        }
    }

    /// A buffer with the counts of workgroups that a vertex holds, or with zeros once its loop has stopped.
    async fn counts(&mut self, graph: &Graph, id: Id) -> Result<Buffer> {
        let usage = BufferUsages::INDIRECT | BufferUsages::STORAGE | BufferUsages::COPY_DST;
        let buffer = self.gpu.create_buffer(graph[id].bytes(), usage)?;
        let chunk = Chunk::part(&buffer, 0, buffer.size());
        if self.gate.is_some() {
            self.record(Command::clear(&chunk), 0)?;
        }
        self.copy_in(graph, id, &chunk).await.map(|()| buffer)
    }

    async fn copy_in(&mut self, graph: &Graph, id: Id, to: &Chunk) -> Result<()> {
        let (from, bytes) =
            (self.vertex(id, graph[id].bytes()).await?, graph[id].bytes().next_multiple_of(4));
        match self.gate {
            Some(gate) => self.record_aside(gate.copy(self.gpu, &from.chunks()[0], to, 0)?, 2 * bytes),
            None => self.record(Command::copy(&from.chunks()[0], to, bytes), 2 * bytes),
        }
    }

    /// Dispatches no workgroups now, so that the driver compiles now. A host's buffer may be mapped, and is left out.
    async fn rehearse(
        &self,
        pipeline: &Arc<Pipeline>,
        (chunks, others): (&[&Chunk], &[&Resource]),
        launch: &Launch,
    ) -> Result<()> {
        let mut stand_ins = Vec::new();
        for chunk in chunks {
            stand_ins.push(if chunk.is_pooled() {
                None
            } else {
                Some(self.gpu.allocate(self.wait, 256).await?)
            });
        }
        let bound = chunks
            .iter()
            .zip(&stand_ins)
            .map(|(&own, other)| other.as_ref().map_or(own, |other| &other.chunks()[0]));
        let nothing = self.gpu.dispatch_with(
            pipeline,
            (&Vec::from_iter(bound), others),
            launch.parameters.clone(),
            [0; 3],
        )?;
        self.gpu.record(nothing.into(), 0)?;
        self.gpu.finish(self.wait).await
    }

    /// Gives new storage what it must hold.
    pub(super) async fn fill(&mut self, graph: &Graph, fill: Fill, storage: &Storage) -> Result<()> {
        match fill {
            Fill::Anything | Fill::Kept => Ok(()),
            Fill::Zeros => storage.chunks().iter().try_for_each(|chunk| self.clear(chunk)),
            Fill::CopyOf(id) => self.copy_in(graph, id, &storage.chunks()[0]).await,
        }
    }

    /// A kernel clears a small buffer, since a clear command would end the pass that batches dispatches.
    fn clear(&mut self, chunk: &Chunk) -> Result<()> {
        const MOST_BYTES: u64 = 1 << 20;
        if chunk.bytes() > MOST_BYTES && self.gate.is_none() {
            return self.record(Command::clear(chunk), chunk.bytes());
        }
        let (gpu, groups) = (self.gpu, sweep(self.gpu, chunk.bytes()));
        let pipeline =
            gpu.pipeline("clear", kernels::CLEAR, &Interface { writes: 1, ..Interface::default() })?;
        self.record_aside(
            (gpu.dispatch(&pipeline, &[chunk], vec![groups[0]], groups)?, groups),
            chunk.bytes(),
        )
    }

    /// Follows a step's last dispatch.
    pub(super) async fn finish_kernel(&mut self, step: &Step, time: Option<Duration>) -> Result<()> {
        let (name, bytes, dispatches) = (&step.name, step.traffic, step.launches.len());
        let report = || KernelReport {
            name: name.clone(),
            bytes,
            dispatches,
            time,
            side: Side::Gpu,
            wgsl: step.source.to_string(),
        };
        match &mut self.destination {
            Destination::Tape(tape) => {
                let own = tape.dispatches - dispatches..tape.dispatches;
                tape.kernels.push((report(), vec![own]));
                return Ok(());
            }
            Destination::Timed(reports) => reports.push(report()),
            Destination::Stream => {}
        }
        self.gpu.pace(self.wait).await
    }
}

/// A scalar's bits, as a kernel's parameters hold them.
pub(super) fn words_of(bits: u64, dtype: DType) -> Vec<u32> {
    [bits as u32, (bits >> 32) as u32][..dtype.bytes().div_ceil(4)].to_vec()
}

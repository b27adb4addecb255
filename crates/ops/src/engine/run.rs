//! One run of a graph's kernels: where its vertices lie, and where its commands go.

use std::sync::Arc;
use std::time::Duration;

use wavefold_core::{Chunk, Command, Dispatch, Gpu, Interface, Result, Storage, Wait, raise};
use wavefold_shaders::kernels;

use super::KernelReport;
use crate::graph::{Id, Payload, Variable};

/// Where a parameter's value goes in a recorded command.
pub(super) struct Patch {
    pub(super) variable: Arc<Variable>,
    pub(super) command: usize,
    pub(super) word: usize,
}

/// Commands that are kept to be encoded later, with all that they use.
#[derive(Default)]
pub(super) struct Tape {
    pub(super) commands: Vec<Command>,
    pub(super) patches: Vec<Patch>,
    /// The inputs that were already on the device.
    pub(super) shared: Vec<Arc<Storage>>,
    pub(super) owned: Vec<Arc<Storage>>,
    /// Those of `owned` that the commands so far have finished with. The pool cannot have them back.
    spare: Vec<Arc<Storage>>,
    /// Each kernel, and the number of its first dispatch.
    pub(super) kernels: Vec<(KernelReport, usize)>,
    pub(super) dispatches: usize,
}

/// Where a run's commands go.
pub(super) enum Destination<'a> {
    Stream,
    /// To the stream, one at a time, with a report on each kernel.
    Timed(&'a mut Vec<KernelReport>),
    Tape(&'a mut Tape),
}

pub(super) struct Run<'a> {
    pub(super) gpu: &'a Gpu,
    pub(super) wait: Wait,
    pub(super) payloads: Vec<&'a Payload>,
    pub(super) destination: Destination<'a>,
    pub(super) vertices: Vec<Option<Arc<Storage>>>,
}

impl Run<'_> {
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
        let storage = match (&self.vertices[id], self.payloads[id]) {
            (Some(storage), _) => return Ok(storage.clone()),
            (_, Payload::Device(storage)) => {
                if let Destination::Tape(tape) = &mut self.destination {
                    tape.shared.push(storage.clone());
                }
                storage.clone()
            }
            (_, Payload::Host(data)) if data.bytes().len() as u64 != bytes => {
                return Err(raise::backend("reading an array on the host", "its owner changed its length"));
            }
            (_, Payload::Host(data)) => {
                let storage = self.gpu.upload(self.wait, data.bytes()).await?;
                self.own(storage)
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

    pub(super) fn record(&mut self, command: Command, traffic: u64) -> Result<()> {
        match &mut self.destination {
            Destination::Tape(tape) => tape.commands.push(command),
            _ => self.gpu.record(command, traffic)?,
        }
        Ok(())
    }

    /// Records a dispatch with scalar vertices at some words of its parameters. Gives its time if that is known.
    pub(super) async fn launch(
        &mut self,
        dispatch: Dispatch,
        scalars: &[(usize, Id)],
        traffic: u64,
    ) -> Result<Option<Duration>> {
        match &mut self.destination {
            Destination::Timed(_) => return self.gpu.time(self.wait, dispatch).await,
            Destination::Tape(tape) => {
                tape.dispatches += 1;
                for &(word, id) in scalars {
                    if let Payload::Variable(variable) = self.payloads[id] {
                        tape.patches.push(Patch {
                            variable: variable.clone(),
                            command: tape.commands.len(),
                            word,
                        });
                    }
                }
            }
            Destination::Stream => {}
        }
        self.record(dispatch.into(), traffic).map(|()| None)
    }

    /// A kernel clears a small buffer, since a clear command would end the pass that batches dispatches.
    pub(super) fn clear(&mut self, chunk: &Chunk) -> Result<()> {
        const BYTES_PER_GROUP: u64 = 512;
        const MOST_GROUPS: u32 = 2048;
        let (gpu, groups) = (self.gpu, chunk.bytes().div_ceil(BYTES_PER_GROUP) as u32);
        if groups > MOST_GROUPS.min(gpu.device().limits().max_compute_workgroups_per_dimension) {
            return self.record(Command::clear(chunk), chunk.bytes());
        }
        let interface = Interface { reads: 0, writes: 1, immediate_bytes: 0, foreign: false };
        let dispatch = gpu.dispatch(
            &gpu.pipeline("clear", kernels::CLEAR, interface)?,
            &[chunk],
            Vec::new(),
            [groups, 1, 1],
        )?;
        if let Destination::Tape(tape) = &mut self.destination {
            tape.dispatches += 1;
        }
        self.record(dispatch.into(), chunk.bytes())
    }

    /// Follows a kernel's last dispatch.
    pub(super) async fn finish_kernel(&mut self, report: impl FnOnce() -> KernelReport) -> Result<()> {
        match &mut self.destination {
            Destination::Tape(tape) => {
                let report = report();
                let first = tape.dispatches - report.dispatches;
                tape.kernels.push((report, first));
                return Ok(());
            }
            Destination::Timed(reports) => reports.push(report()),
            Destination::Stream => {}
        }
        self.gpu.pace(self.wait).await
    }
}

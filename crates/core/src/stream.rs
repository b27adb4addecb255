//! The one ordered stream of commands, submitted in batches: a submission costs as much as several
//! small kernels.

use std::panic::resume_unwind;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use web_time::Instant;

use crate::command::{self, Encoding};
use crate::context::Context;
use crate::odometer::{Count, Odometer};
use crate::progress::Progress;
use crate::staging::Slot;
use crate::turn::Turn;
use crate::uniforms::{Seat, Uniforms};
use crate::{Chunk, Command, Pace, Result, Wait, lock, version, wgpu};

/// A batch goes once it has this many commands, or is as long as the [`Pace`] allows.
const BATCH_COMMANDS: usize = 128;
/// Work of this much effort starts without another call, so that it overlaps the caller's.
const LARGE_EFFORT: u64 = 8 << 20;
/// A command of this effort takes about as long as submitting it does.
const LONG_COMMAND: u64 = 64 << 20;
/// The longest that it is held back while the GPU is busy.
const HOLD: Duration = Duration::from_millis(1);
/// The most parameters that a batch may have outside immediates.
pub(crate) const UNIFORM_BYTES: usize = 48 << 10;
/// Recording waits while more submissions than this are unfinished.
const MAX_IN_FLIGHT: u64 = 8;
/// The same, when they are as long as the pace allows. A host's frame waits behind no more.
const MAX_LONG_IN_FLIGHT: u64 = 2;

/// Runs once the batch that it was recorded in has been submitted, to ask for a mapping. It is given the receipt.
pub(crate) type Epilogue = Box<dyn FnOnce(u32) + Send>;

#[derive(Default)]
struct Batch {
    commands: Vec<Command>,
    epilogues: Vec<Epilogue>,
    effort: u64,
    uniform_bytes: usize,
    /// The staging buffer for those. wgpu's own, for `write_buffer`, loses the device if memory is short.
    parameters: Option<Slot>,
    /// Whether the polling thread is going to submit it.
    held: bool,
    /// Whether the batch before it was sent for being full.
    overflow: bool,
}

pub(crate) struct Stream {
    context: Arc<Context>,
    pace: Pace,
    pub(crate) progress: Progress,
    pub(crate) uniforms: Uniforms,
    /// Each batch writes it before its first command, so one serves them all.
    pub(crate) seat: Seat,
    batch: Mutex<Batch>,
    turn: Arc<Turn>,
    pub(crate) odometer: Odometer,
    count: Mutex<Count>,
}

impl Stream {
    pub(crate) fn new(context: Arc<Context>, pace: Pace) -> Result<Arc<Self>> {
        let (progress, uniforms) = (Progress::new(context.clone()), Uniforms::new(&context)?);
        let (seat, odometer) = (uniforms.lone_seat(&context, UNIFORM_BYTES)?, Odometer::new(&context)?);
        let (batch, turn, count) = Default::default();
        Ok(Arc::new(Self { context, pace, progress, uniforms, seat, batch, turn, odometer, count }))
    }

    /// Appends a command whose effort is as in [`Pace`]. `room` gives a mapped buffer of [`UNIFORM_BYTES`].
    pub(crate) fn record(
        &self,
        command: Command,
        effort: u64,
        epilogue: Option<Epilogue>,
        room: impl Fn() -> Result<Slot>,
    ) -> Result<()> {
        let (uniform_bytes, mut spare) = (command.uniform_bytes(self.uniforms.alignment), None);
        loop {
            let mut batch = lock(&self.batch);
            let full = batch.uniform_bytes + uniform_bytes > UNIFORM_BYTES
                || batch.effort + effort > self.pace.slice_bytes;
            if full && !batch.commands.is_empty() {
                drop(batch);
                self.flush()?;
                lock(&self.batch).overflow = true;
            } else if uniform_bytes > 0 && batch.parameters.is_none() && spare.is_none() {
                drop(batch);
                spare = Some(room()?);
            } else {
                batch.parameters = batch.parameters.take().or(spare);
                batch.commands.push(command);
                batch.epilogues.extend(epilogue);
                batch.effort += effort;
                batch.uniform_bytes += uniform_bytes;
                return Ok(());
            }
        }
    }

    /// Has the polling thread submit the batch, once the GPU is idle or a moment has passed.
    fn hold(self: &Arc<Self>) -> Result<()> {
        let (stream, deadline) = (Arc::downgrade(self), Instant::now() + HOLD);
        if std::mem::replace(&mut lock(&self.batch).held, true) {
            return Ok(());
        }
        self.progress.poller.ask(&self.context, move || {
            let Some(stream) = stream.upgrade().filter(|stream| lock(&stream.batch).held) else {
                return false;
            };
            let early = stream.progress.in_flight() > 0 && Instant::now() < deadline;
            if !early {
                // A failure is kept in the context, where the next call finds it.
                let _ = stream.flush();
            }
            early
        })
    }

    /// If it is time to submit the batch: how many submissions may then be left unfinished.
    fn due(self: &Arc<Self>) -> Result<Option<u64>> {
        let unfinished = match &*lock(&self.batch) {
            batch if batch.overflow || batch.effort > self.pace.slice_bytes / 2 => {
                return Ok(Some(MAX_LONG_IN_FLIGHT));
            }
            batch if batch.commands.len() >= BATCH_COMMANDS => return Ok(Some(MAX_IN_FLIGHT)),
            batch if batch.effort < LARGE_EFFORT => return Ok(None),
            // It may wait behind the one that runs, so that the GPU need not wait for the host.
            batch if batch.effort >= LONG_COMMAND * batch.commands.len() as u64 => 2,
            batch if batch.held => return Ok(None),
            _ => 1,
        };
        // Submitting to a busy GPU starts nothing sooner, and each submission leaves a gap of
        // about 12 microseconds on an H100. So the batch gathers more for a moment.
        self.context.poll(wgpu::PollType::Poll)?;
        if (unfinished..MAX_IN_FLIGHT as usize).contains(&self.progress.in_flight())
            && cfg!(not(target_family = "wasm"))
        {
            return self.hold().map(|()| None);
        }
        Ok(Some(MAX_IN_FLIGHT))
    }

    /// Submits the batch if it is time to, and then waits if too much is in flight.
    pub(crate) async fn pace(self: &Arc<Self>, wait: Wait) -> Result<()> {
        let Some(spare) = self.due()? else { return self.context.check() };
        let latest = self.flush()?;
        if !wait.is_possible() {
            return Ok(());
        }
        self.progress.drain(wait, latest, spare).await
    }

    /// As [`pace`](Self::pace) after a copy of `bytes`, but a large one goes at once: the host waits for it.
    pub(crate) async fn pace_copy(self: &Arc<Self>, wait: Wait, bytes: u64) -> Result<()> {
        if bytes >= LARGE_EFFORT {
            self.flush()?;
        }
        self.pace(wait).await
    }

    /// What the odometer will say once all that has been submitted has run.
    pub(crate) fn receipt(&self) -> u32 {
        lock(&self.count).total
    }

    /// Submits whatever has been recorded, and returns the serial number of the latest submission.
    pub(crate) fn flush(&self) -> Result<u64> {
        let _turn = self.turn.take();
        let Batch { mut commands, mut epilogues, parameters, .. } = std::mem::take(&mut *lock(&self.batch));
        if commands.is_empty() {
            return self.context.check().map(|()| self.context.counters.submissions.get());
        }
        let (context, alignment) = (&*self.context, self.uniforms.alignment);
        let encoded = context.guard("submitting work", || {
            if let Some(slot) = parameters {
                let words = command::uniform_words(&commands, alignment);
                let bytes = size_of_val(&words[..]) as u64;
                slot.buffer.get_mapped_range_mut(..bytes)?.copy_from_slice(bytemuck::cast_slice(&words));
                slot.buffer.unmap();
                commands.insert(
                    0,
                    Command::copy(&Chunk::part(&slot.buffer, 0, bytes), &self.seat.front(bytes), bytes),
                );
                epilogues.push(Box::new(|_| slot.remap()));
            }
            let (mut encoder, count) = (context.encoder(), &mut *lock(&self.count));
            let (seat, odometer) = ((&self.seat, alignment), Some((&self.odometer, &mut *count)));
            let mut encoding = Encoding { context, encoder: &mut encoder, seat, queries: None, odometer };
            context.counters.dispatches.add(encoding.encode(&commands));
            Ok::<_, wgpu::MapRangeError>((encoder.finish(), count.total))
        });
        // Arrays already handed out depend on this batch, so its failure must outlive this call.
        let (work, receipt) =
            encoded.map_err(|error| context.lose(error))?.map_err(|error| context.lose(error))?;
        self.submit(work, || epilogues.into_iter().for_each(|epilogue| epilogue(receipt)))
    }

    /// Submits `encoder` after whatever has been recorded. Nothing depends on it yet, so it may fail.
    pub(crate) fn submit_apart(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        self.flush()?;
        let work = self.context.guard("submitting work", || encoder.finish())?;
        let _turn = self.turn.take();
        self.submit(work, || ()).map(drop)
    }

    /// The caller has the turn. Mappings are asked for here, since wgpu skips an encoder's if a callback panics.
    fn submit(&self, work: wgpu::CommandBuffer, map: impl FnOnce()) -> Result<u64> {
        let (context, serial) = (&*self.context, self.context.counters.submissions.add(1) + 1);
        let (index, panic) = match context.hosting(|| version::submit(&context.queue, work))? {
            Ok(None) if cfg!(not(target_family = "wasm")) => {
                return Err(context.lose("the queue refused a submission"));
            }
            Ok(index) => (index, None),
            Err(panic) => (None, Some(panic)),
        };
        let mapped = context.guard("mapping staging buffers", map).map_err(|error| context.lose(error));
        self.progress.track(serial, index);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
        mapped.map(|()| serial)
    }
}

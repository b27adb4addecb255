//! The one ordered stream of commands, submitted in batches: a submission costs as much as several
//! small kernels.

use std::sync::{Arc, Mutex, Weak};
use std::task::Wake;
use std::time::Duration;

use web_time::Instant;

use crate::command;
use crate::context::Context;
use crate::progress::Progress;
use crate::uniforms::{Seat, Uniforms};
use crate::{Command, Pace, Result, Wait, lock, version, wgpu};

/// A batch goes once it has this many commands, or is as long as the [`Pace`] allows.
const BATCH_COMMANDS: usize = 128;
/// Work of this much effort starts without another call, so that it overlaps the caller's.
const LARGE_EFFORT: u64 = 8 << 20;
/// The longest that it is held back while the GPU is busy.
const HOLD: Duration = Duration::from_millis(1);
/// The most parameters that a batch may have outside immediates.
const UNIFORM_BYTES: usize = 48 << 10;
/// Recording waits while more submissions than this are unfinished.
const MAX_IN_FLIGHT: u64 = 8;
/// The same, when they are as long as the pace allows. A host's frame waits behind no more.
const MAX_LONG_IN_FLIGHT: u64 = 2;

/// Runs on the encoder of the batch that it was recorded in, to ask for a mapping.
pub(crate) type Epilogue = Box<dyn FnOnce(&wgpu::CommandEncoder) + Send>;

#[derive(Default)]
struct Batch {
    commands: Vec<Command>,
    epilogues: Vec<Epilogue>,
    effort: u64,
    uniform_bytes: usize,
    /// Whether the polling thread is going to submit it.
    held: bool,
    /// Whether the batch before it was sent for being full.
    overflow: bool,
}

/// Submits a held batch from the polling thread, once the GPU is idle or the deadline has passed.
struct Flush(Weak<Stream>, Instant);

impl Wake for Flush {
    fn wake(self: Arc<Self>) {
        if let Some(stream) = self.0.upgrade() {
            let mut batch = lock(&stream.batch);
            let early = || stream.progress.in_flight() > 0 && Instant::now() < self.1;
            if batch.held && !(early() && stream.progress.wake_after_poll(self.clone().into()).is_ok()) {
                // A failure is kept in the context, where the next call finds it.
                let _ = stream.submit(&mut batch);
            }
        }
    }
}

pub(crate) struct Stream {
    context: Arc<Context>,
    pace: Pace,
    pub(crate) progress: Progress,
    pub(crate) uniforms: Uniforms,
    /// Each batch writes it just before it is submitted, so one serves them all.
    seat: Seat,
    batch: Mutex<Batch>,
}

impl Stream {
    pub(crate) fn new(context: Arc<Context>, pace: Pace) -> Result<Arc<Self>> {
        let (progress, uniforms) = (Progress::new(context.clone()), Uniforms::new(&context)?);
        let seat = uniforms.lone_seat(&context, UNIFORM_BYTES)?;
        Ok(Arc::new(Self { context, pace, progress, uniforms, seat, batch: Mutex::default() }))
    }

    /// Appends a command whose effort is as in [`Pace`].
    pub(crate) fn record(&self, command: Command, effort: u64, epilogue: Option<Epilogue>) -> Result<()> {
        let mut batch = lock(&self.batch);
        let uniform_bytes = command.uniform_bytes(self.uniforms.alignment);
        if batch.uniform_bytes + uniform_bytes > UNIFORM_BYTES
            || batch.effort + effort > self.pace.slice_bytes
        {
            self.submit(&mut batch)?;
            batch.overflow = true;
        }
        batch.commands.push(command);
        batch.epilogues.extend(epilogue);
        batch.effort += effort;
        batch.uniform_bytes += uniform_bytes;
        Ok(())
    }

    /// Submits the batch if it is time to, and says how many submissions may then be left unfinished.
    fn submit_if_due(self: &Arc<Self>) -> Result<Option<u64>> {
        let mut batch = lock(&self.batch);
        let long = batch.overflow || batch.effort > self.pace.slice_bytes / 2;
        if batch.commands.len() < BATCH_COMMANDS && !long {
            if batch.effort < LARGE_EFFORT || batch.held {
                return self.context.check().map(|()| None);
            }
            // Submitting to a busy GPU starts nothing sooner, and each submission leaves a gap of
            // about 12 microseconds on an H100. So the batch gathers more for a moment.
            self.context.poll(wgpu::PollType::Poll)?;
            if (1..MAX_IN_FLIGHT as usize).contains(&self.progress.in_flight()) {
                batch.held = true;
                let flush = Flush(Arc::downgrade(self), Instant::now() + HOLD);
                return self.progress.wake_after_poll(Arc::new(flush).into()).map(|()| None);
            }
        }
        self.submit(&mut batch)?;
        Ok(Some(if long { MAX_LONG_IN_FLIGHT } else { MAX_IN_FLIGHT }))
    }

    /// Submits the batch if it is time to, and then waits if too much is in flight.
    pub(crate) async fn pace(self: &Arc<Self>, wait: Wait) -> Result<()> {
        match self.submit_if_due()? {
            Some(spare) if wait == Wait::Yield || cfg!(not(target_family = "wasm")) => {
                self.progress.drain(wait, spare).await
            }
            _ => self.context.check(),
        }
    }

    /// As [`pace`](Self::pace) after a copy of `bytes`, but a large one goes at once: the host waits for it.
    pub(crate) async fn pace_copy(self: &Arc<Self>, wait: Wait, bytes: u64) -> Result<()> {
        if bytes >= LARGE_EFFORT {
            self.flush()?;
        }
        self.pace(wait).await
    }

    /// Submits whatever has been recorded.
    pub(crate) fn flush(&self) -> Result<()> {
        self.submit(&mut lock(&self.batch))
    }

    /// Submits `encoder` after whatever has been recorded. Nothing depends on it yet, so it may fail.
    pub(crate) fn submit_apart(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        let mut batch = lock(&self.batch);
        self.submit(&mut batch)?;
        match self.context.guard("submitting work", || self.progress.submit(encoder))? {
            true => Ok(()),
            false => Err(self.context.lose("the queue refused a submission")),
        }
    }

    fn submit(&self, batch: &mut Batch) -> Result<()> {
        let Batch { commands, epilogues, .. } = std::mem::take(batch);
        if commands.is_empty() {
            return self.context.check();
        }
        let context = &*self.context;
        let mut accepted = false;
        let reported = context.guard("submitting work", || {
            let (mut encoder, alignment) = (context.encoder(), self.uniforms.alignment);
            self.seat.write(context, &command::uniform_words(&commands, alignment));
            context.counters.dispatches.add(command::encode(
                &commands,
                (&self.seat, alignment),
                None,
                &mut encoder,
            ));
            epilogues.into_iter().for_each(|epilogue| epilogue(&encoder));
            accepted = self.progress.submit(encoder);
        });
        // Arrays already handed out depend on this batch, so its failure must outlive this call.
        match reported {
            Ok(()) if accepted => Ok(()),
            Ok(()) => Err(context.lose("the queue refused a submission")),
            Err(error) if accepted && version::TELLS_OF_REFUSAL => {
                log::error!("in a callback that wgpu ran during a submission: {error}");
                context.check()
            }
            Err(error) => Err(context.lose(error)),
        }
    }
}

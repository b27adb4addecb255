//! Commands that are prepared once and encoded many times, into encoders that somebody else submits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::command::{self, Action, Encoding};
use crate::readback::pieces_of;
use crate::transfer::Piece;
use crate::uniforms::Seat;
use crate::{Chunk, Command, Gpu, Readback, Result, Storage, Wait, lock, wgpu};

/// Timestamp queries, and the buffer that they resolve into.
struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

/// Commands, with the memory that they use.
pub struct Recording {
    commands: Vec<Command>,
    storage: Arc<[Arc<Storage>]>,
    /// Holds the commands' parameters as they are now. Each encoder shares the one that it was encoded with.
    seat: Mutex<Option<Arc<Seat>>>,
    stopwatch: Option<Stopwatch>,
}

/// The timestamps of a recording's commands, on their way to the host.
pub struct Timing {
    /// What to ask whether they have come.
    pub readback: Readback,
    nanoseconds_per_tick: f64,
}

impl Timing {
    /// The time of each dispatch, in order. Metal may resolve timestamps before it has written them, and then
    /// there is none.
    pub fn times(&self) -> Result<Vec<Option<Duration>>> {
        let mut times = Vec::new();
        self.readback.deliver(|_, _, bytes| {
            times.extend(bytes.chunks_exact(16).map(|pair| {
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
                let ticks = end.checked_sub(start).filter(|_| start != 0 && end != u64::MAX)?;
                Some(Duration::from_nanos((ticks as f64 * self.nanoseconds_per_tick) as u64))
            }));
        })?;
        Ok(times)
    }
}

impl Recording {
    /// `storage` is all that the commands use. With `timed`, [`encode_timed`](Self::encode_timed) can
    /// measure, if the device has timestamps.
    pub fn new(gpu: &Gpu, commands: Vec<Command>, storage: Vec<Arc<Storage>>, timed: bool) -> Result<Self> {
        let dispatches = commands.iter().filter(|command| matches!(command.0, Action::Dispatch(_)));
        let (context, count) = (&*gpu.context, 2 * dispatches.count() as u32);
        let mut recording =
            Self { commands, storage: storage.into(), seat: Mutex::default(), stopwatch: None };
        let has_timestamps = context.device.features().contains(wgpu::Features::TIMESTAMP_QUERY);
        if timed && has_timestamps && (1..=wgpu::QUERY_SET_MAX_QUERIES).contains(&count) {
            let label = "wavefold timestamps";
            let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
            let descriptor =
                wgpu::QuerySetDescriptor { label: Some(label), ty: wgpu::QueryType::Timestamp, count };
            recording.stopwatch = Some(Stopwatch {
                queries: context
                    .guard("creating timestamps", || context.device.create_query_set(&descriptor))?,
                resolved: gpu.twice(|| context.create_buffer(label, u64::from(count) * 8, usage))?,
            });
        }
        // wgpu reports a bad command when its encoder is finished, which the host does. So this rehearses.
        let seat = recording.seat(gpu, true)?;
        context.guard("checking a plan", || {
            let mut encoder = context.encoder();
            recording.encode_bare(gpu, &seat, &mut encoder);
            encoder.finish();
        })?;
        // The stream may have inputs still to fill, or work on memory that it has since given to this.
        gpu.stream.flush()?;
        Ok(recording)
    }

    /// Changes the parameters of one dispatch from `word` on, for later encodes.
    pub fn set(&mut self, command: usize, word: usize, words: &[u32]) {
        if let Action::Dispatch(dispatch) = &mut self.commands[command].0
            && dispatch.parameters[word..][..words.len()] != *words
        {
            dispatch.parameters[word..][..words.len()].copy_from_slice(words);
            if dispatch.pipeline.interface.immediate_bytes == 0 {
                *lock(&self.seat) = None;
            }
        }
    }

    fn seat(&self, gpu: &Gpu, plenty: bool) -> Result<Arc<Seat>> {
        if let Some(seat) = &*lock(&self.seat) {
            return Ok(seat.clone());
        }
        let words = command::uniform_words(&self.commands, gpu.stream.uniforms.alignment);
        let seat = gpu.twice(|| gpu.stream.uniforms.seat(&gpu.context, words.len() * 4, plenty))?;
        gpu.context.guard("writing parameters", || seat.write(&gpu.context, &words))?;
        Ok(lock(&self.seat).insert(Arc::new(seat)).clone())
    }

    fn encode_bare(&self, gpu: &Gpu, seat: &Seat, encoder: &mut wgpu::CommandEncoder) -> u64 {
        let (context, seat) = (&*gpu.context, (seat, gpu.stream.uniforms.alignment));
        Encoding { context, encoder, seat, queries: None, odometer: None }.encode(&self.commands)
    }

    /// wgpu drops what this holds when the work has run, or with the encoder if that is never submitted.
    fn hold(&self, seat: Arc<Seat>, encoder: &wgpu::CommandEncoder) {
        let held = (seat, self.storage.clone());
        encoder.on_submitted_work_done(move || drop(held));
    }

    /// Appends the commands, with their present parameters.
    pub fn encode(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let seat = self.seat(gpu, false)?;
        let dispatches = gpu.context.guard("encoding a plan", || self.encode_bare(gpu, &seat, encoder))?;
        gpu.context.counters.dispatches.add(dispatches);
        self.hold(seat, encoder);
        Ok(())
    }

    /// With `run` it encodes the commands, each between two timestamps, and with `resolve` it sends for those.
    fn time(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        run: bool,
        resolve: bool,
    ) -> Result<Timing> {
        let (seat, stopwatch) = (self.seat(gpu, false)?, self.stopwatch.as_ref());
        let pieces = stopwatch.filter(|_| resolve).map(|Stopwatch { resolved, .. }| {
            (0, Piece { part: Chunk::part(resolved, 0, resolved.size()), range: 0..resolved.size() as usize })
        });
        let how = (&*seat, stopwatch.map(|stopwatch| &stopwatch.queries));
        let readback = Readback::encode(gpu, encoder, how, pieces.into_iter(), |encoding| {
            gpu.context.counters.dispatches.add(encoding.encode(if run { &self.commands } else { &[] }));
            if let Some(Stopwatch { queries, resolved }) = stopwatch.filter(|_| resolve) {
                encoding.encoder.resolve_query_set(queries, 0..resolved.size() as u32 / 8, resolved, 0);
            }
        })?;
        self.hold(seat, encoder);
        Ok(Timing { readback, nanoseconds_per_tick: gpu.context.queue.get_timestamp_period().into() })
    }

    /// As [`encode`](Self::encode), and sends for each dispatch's time. There are none without timestamps.
    pub fn encode_timed(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<Timing> {
        self.time(gpu, encoder, true, true)
    }

    /// Runs the commands now. Their timestamps are resolved once they have finished, which is right on Metal too.
    pub(crate) async fn run_timed(&self, gpu: &Gpu, wait: Wait) -> Result<Vec<Option<Duration>>> {
        let submit = async |run: bool| {
            let mut encoder = gpu.context.encoder();
            let mut timing = self.time(gpu, &mut encoder, run, !run)?;
            gpu.stream.submit_apart(encoder)?;
            timing.readback.wait(gpu, wait).await.map(|()| timing)
        };
        submit(true).await?;
        submit(false).await?.times()
    }

    /// As [`encode`](Self::encode), and sends for the first bytes of each source, which is among its storage.
    pub fn encode_and_read(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        sources: &[(&Storage, u64)],
    ) -> Result<Readback> {
        let seat = self.seat(gpu, false)?;
        let readback = Readback::encode(gpu, encoder, (&seat, None), pieces_of(gpu, sources), |encoding| {
            gpu.context.counters.dispatches.add(encoding.encode(&self.commands));
        })?;
        self.hold(seat, encoder);
        Ok(readback)
    }
}

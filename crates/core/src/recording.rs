//! Commands that are prepared once and encoded many times, into encoders that somebody else submits.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::command::{self, Action};
use crate::transfer::Piece;
use crate::uniforms::Seat;
use crate::{Chunk, Command, Gpu, Readback, Result, Storage, lock, wgpu};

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
    /// The time of each dispatch, in order.
    pub fn times(&self) -> Result<Vec<Duration>> {
        let mut times = Vec::new();
        self.readback.deliver(|_, _, bytes| {
            times.extend(bytes.chunks_exact(16).map(|pair| {
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(pair);
                Duration::from_nanos((end.saturating_sub(start) as f64 * self.nanoseconds_per_tick) as u64)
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
            command::encode(&recording.commands, (&seat, gpu.stream.uniforms.alignment), None, &mut encoder);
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
        let mut current = lock(&self.seat);
        if let Some(seat) = &*current {
            return Ok(seat.clone());
        }
        let words = command::uniform_words(&self.commands, gpu.stream.uniforms.alignment);
        let seat = gpu.twice(|| gpu.stream.uniforms.seat(&gpu.context, words.len() * 4, plenty))?;
        gpu.context.guard("writing parameters", || seat.write(&gpu.context, &words))?;
        Ok(current.insert(Arc::new(seat)).clone())
    }

    fn encode_with(
        &self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        queries: Option<&wgpu::QuerySet>,
    ) -> Result<()> {
        let seat = self.seat(gpu, false)?;
        let dispatches = gpu.context.guard("encoding a plan", || {
            command::encode(&self.commands, (&seat, gpu.stream.uniforms.alignment), queries, encoder)
        })?;
        gpu.context.counters.dispatches.add(dispatches);
        // wgpu drops this when the work has run, or with the encoder if that is never submitted.
        let held = (seat, self.storage.clone());
        encoder.on_submitted_work_done(move || drop(held));
        Ok(())
    }

    /// Appends the commands, with their present parameters.
    pub fn encode(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        self.encode_with(gpu, encoder, None)
    }

    /// As [`encode`](Self::encode), and sends for each dispatch's time. There are none without timestamps.
    pub fn encode_timed(&self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<Timing> {
        self.encode_with(gpu, encoder, self.stopwatch.as_ref().map(|stopwatch| &stopwatch.queries))?;
        let pieces = self.stopwatch.as_ref().map(|Stopwatch { queries, resolved }| {
            encoder.resolve_query_set(queries, 0..resolved.size() as u32 / 8, resolved, 0);
            (0, Piece { part: Chunk::part(resolved, 0, resolved.size()), range: 0..resolved.size() as usize })
        });
        let nanoseconds_per_tick = gpu.context.queue.get_timestamp_period().into();
        Ok(Timing { readback: gpu.read_pieces(encoder, pieces.into_iter())?, nanoseconds_per_tick })
    }
}

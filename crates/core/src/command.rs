//! Work for the GPU, recorded as plain values and encoded later.

use std::sync::Arc;

use crate::context::Context;
use crate::odometer::{Count, Odometer};
use crate::uniforms::Seat;
use crate::{Chunk, Pipeline, wgpu};

/// One launch of a kernel.
pub struct Dispatch {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) bindings: wgpu::BindGroup,
    pub(crate) parameters: Vec<u32>,
    pub(crate) groups: [u32; 3],
    /// Where the device is to find the counts of workgroups instead, when it runs.
    pub(crate) indirect: Option<(wgpu::Buffer, u64)>,
}

impl Dispatch {
    /// Takes its counts of workgroups from the three words at `offset` of a buffer with the usage `INDIRECT`.
    pub fn counted_by(self, buffer: &wgpu::Buffer, offset: u64) -> Self {
        Self { indirect: Some((buffer.clone(), offset)), ..self }
    }
}

/// One step of the stream, or of a recording.
pub struct Command(pub(crate) Action);

pub(crate) enum Action {
    Dispatch(Dispatch),
    Clear(wgpu::Buffer),
    Copy {
        from: Chunk,
        to: Chunk,
    },
    /// A copy of rows, which are `pitch` bytes apart, to one layer of a texture.
    Rows {
        from: Chunk,
        pitch: u32,
        to: wgpu::TexelCopyTextureInfoBase<wgpu::Texture>,
        size: wgpu::Extent3d,
    },
    /// A copy to the start of a staging buffer, whose end gets a receipt.
    Download {
        from: Chunk,
        to: wgpu::Buffer,
    },
}

impl Command {
    /// Fills a chunk from the pool with zeros.
    pub fn clear(chunk: &Chunk) -> Self {
        Self(Action::Clear(chunk.buffer.clone()))
    }

    /// Copies the first `bytes` of a chunk, which are whole words.
    pub fn copy(from: &Chunk, to: &Chunk, bytes: u64) -> Self {
        Self(Action::Copy { from: from.front(bytes), to: to.front(bytes) })
    }

    /// Copies the rows of `from`, which are `pitch` bytes apart, to `width` texels of each from `origin` on.
    pub fn copy_rows(
        from: Chunk,
        pitch: u32,
        (texture, mip_level): (&wgpu::Texture, u32),
        origin: wgpu::Origin3d,
        width: u32,
    ) -> Self {
        let to = wgpu::TexelCopyTextureInfoBase {
            texture: texture.clone(),
            mip_level,
            origin,
            aspect: wgpu::TextureAspect::All,
        };
        let size = wgpu::Extent3d {
            width,
            height: (from.bytes() / u64::from(pitch)) as u32,
            depth_or_array_layers: 1,
        };
        Self(Action::Rows { from, pitch, to, size })
    }

    pub(crate) fn download(from: &Chunk, to: &wgpu::Buffer) -> Self {
        Self(Action::Download { from: from.front(from.bytes()), to: to.clone() })
    }

    fn dispatch(&self) -> Option<&Dispatch> {
        if let Action::Dispatch(dispatch) = &self.0 { Some(dispatch) } else { None }
    }

    fn staging(&self) -> Option<&wgpu::Buffer> {
        if let Action::Download { to, .. } = &self.0 { Some(to) } else { None }
    }

    fn uniforms(&self) -> &[u32] {
        match &self.0 {
            Action::Dispatch(dispatch) if dispatch.pipeline.interface.immediate_bytes == 0 => {
                &dispatch.parameters
            }
            _ => &[],
        }
    }

    /// The bytes that it takes in a [`Seat`].
    pub(crate) fn uniform_bytes(&self, alignment: usize) -> usize {
        size_of_val(self.uniforms()).next_multiple_of(alignment)
    }
}

impl From<Dispatch> for Command {
    fn from(dispatch: Dispatch) -> Self {
        Self(Action::Dispatch(dispatch))
    }
}

/// What the seat of `commands` must hold.
pub(crate) fn uniform_words(commands: &[Command], alignment: usize) -> Vec<u32> {
    let mut words = Vec::new();
    for command in commands {
        words.extend(command.uniforms());
        words.resize(words.len().next_multiple_of(alignment / 4), 0);
    }
    words
}

/// How commands are put into an encoder.
pub(crate) struct Encoding<'a> {
    pub(crate) context: &'a Context,
    pub(crate) encoder: &'a mut wgpu::CommandEncoder,
    /// Holds the commands' [`uniform_words`], at this alignment.
    pub(crate) seat: (&'a Seat, usize),
    /// With these, each dispatch has a pass of its own, and the next two timestamps.
    pub(crate) queries: Option<&'a wgpu::QuerySet>,
    /// What counts the work, if anything is to come back from it.
    pub(crate) odometer: Option<(&'a Odometer, &'a mut Count)>,
}

impl Encoding<'_> {
    /// Encodes `commands`, with each run of dispatches in one pass, and returns how many dispatches there were.
    pub(crate) fn encode(&mut self, commands: &[Command]) -> u64 {
        let timed = self.queries.is_some();
        let together = |a: &Command, b: &Command| match (a.dispatch(), b.dispatch()) {
            (Some(_), Some(_)) => !timed,
            (a, b) => a.is_none() && b.is_none(),
        };
        let (mut runs, mut offset, mut dispatches) = (commands.chunk_by(together).peekable(), 0, 0);
        while let Some(run) = runs.next() {
            let last = runs.peek().is_none();
            if run[0].dispatch().is_some() {
                self.pass(run, &mut offset, self.queries.map(|queries| (queries, dispatches)));
                dispatches += run.len() as u32;
                continue;
            }
            // Downloads share the fate of the receipts that follow them at once. A pass must have come
            // before, so that no earlier receipt is the same.
            let vouched = last && dispatches > 0 && run.iter().all(|command| command.staging().is_some());
            if vouched && self.context.drops_commands() {
                return dispatches.into();
            }
            self.copies(run, !vouched);
            if last && !vouched {
                self.pass(&[], &mut offset, None);
            }
        }
        if let Some((odometer, _)) = &self.odometer {
            commands
                .iter()
                .filter_map(Command::staging)
                .for_each(|to| odometer.write_receipt(self.encoder, to));
        }
        dispatches.into()
    }

    fn pass(&mut self, run: &[Command], offset: &mut usize, timed: Option<(&wgpu::QuerySet, u32)>) {
        let (odometer, (seat, alignment)) = (self.odometer.as_mut(), self.seat);
        let odometer = odometer.map(|(odometer, count)| {
            **count =
                Count { total: count.total.wrapping_add(2 - u32::from(count.no_copies)), no_copies: true };
            *odometer
        });
        if (run.is_empty() && odometer.is_none()) || self.context.drops_commands() {
            return;
        }
        let timestamp_writes = timed.map(|(query_set, number)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(2 * number),
            end_of_pass_write_index: Some(2 * number + 1),
        });
        let label = run.first().and_then(Command::dispatch).map(|first| &first.pipeline.label[..]);
        let mut pass =
            self.encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
        for command in run {
            let Some(Dispatch { pipeline, bindings, parameters, groups: [x, y, z], indirect }) =
                command.dispatch()
            else {
                continue;
            };
            pass.set_pipeline(&pipeline.compiled);
            pass.set_bind_group(0, bindings, &[]);
            if pipeline.interface.immediate_bytes > 0 {
                pass.set_immediates(0, bytemuck::cast_slice(parameters));
            } else {
                seat.bind(&mut pass, *offset);
            }
            match indirect {
                Some((buffer, offset)) => pass.dispatch_workgroups_indirect(buffer, *offset),
                None => pass.dispatch_workgroups(*x, *y, *z),
            }
            *offset += command.uniform_bytes(alignment);
        }
        odometer.into_iter().for_each(|odometer| odometer.end_pass(&mut pass));
    }

    fn copies(&mut self, run: &[Command], counted: bool) {
        let odometer = self.odometer.as_mut().filter(|_| counted).map(|(odometer, count)| {
            count.no_copies = false;
            *odometer
        });
        if counted && self.context.drops_commands() {
            return;
        }
        for command in run {
            match &command.0 {
                Action::Clear(buffer) => self.encoder.clear_buffer(buffer, 0, None),
                Action::Copy { from, to } => copy(self.encoder, from, &to.buffer, to.offset),
                &Action::Rows { ref from, pitch, ref to, size } => {
                    let layout = wgpu::TexelCopyBufferLayout {
                        offset: from.offset,
                        bytes_per_row: Some(pitch),
                        rows_per_image: None,
                    };
                    let to = wgpu::TexelCopyTextureInfo {
                        texture: &to.texture,
                        mip_level: to.mip_level,
                        origin: to.origin,
                        aspect: to.aspect,
                    };
                    self.encoder.copy_buffer_to_texture(
                        wgpu::TexelCopyBufferInfo { buffer: &from.buffer, layout },
                        to,
                        size,
                    );
                }
                Action::Download { from, to } => copy(self.encoder, from, to, 0),
                Action::Dispatch(_) => {}
            }
        }
        odometer.into_iter().for_each(|odometer| odometer.end_copies(self.encoder));
    }
}

fn copy(encoder: &mut wgpu::CommandEncoder, from: &Chunk, to: &wgpu::Buffer, offset: u64) {
    if from.bytes() > 0 {
        encoder.copy_buffer_to_buffer(&from.buffer, from.offset, to, offset, from.bytes());
    }
}

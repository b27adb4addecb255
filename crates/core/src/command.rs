//! Work for the GPU, recorded as plain values and encoded later.

use std::sync::Arc;

use crate::uniforms::Seat;
use crate::{Chunk, Pipeline, wgpu};

/// One launch of a kernel.
pub struct Dispatch {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) bindings: wgpu::BindGroup,
    pub(crate) parameters: Vec<u32>,
    pub(crate) groups: [u32; 3],
}

/// One step of the stream, or of a recording.
pub struct Command(pub(crate) Action);

pub(crate) enum Action {
    Dispatch(Dispatch),
    Clear(wgpu::Buffer),
    Copy { from: Chunk, to: Chunk },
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

/// Encodes `commands`, with each run of dispatches in one pass, and returns how many dispatches there were.
/// With `queries` each has a pass of its own instead, and the next two timestamps.
pub(crate) fn encode(
    commands: &[Command],
    (seat, alignment): (&Seat, usize),
    queries: Option<&wgpu::QuerySet>,
    encoder: &mut wgpu::CommandEncoder,
) -> u64 {
    let (mut open, mut offset, mut dispatches) = (None, 0, 0);
    for command in commands {
        if queries.is_some() || !matches!(command.0, Action::Dispatch(_)) {
            open = None;
        }
        match &command.0 {
            Action::Clear(buffer) => encoder.clear_buffer(buffer, 0, None),
            Action::Copy { from, to } => {
                encoder.copy_buffer_to_buffer(&from.buffer, from.offset, &to.buffer, to.offset, from.bytes());
            }
            Action::Dispatch(Dispatch { pipeline, bindings, parameters, groups: [x, y, z] }) => {
                let pass = open.get_or_insert_with(|| {
                    let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(2 * dispatches),
                        end_of_pass_write_index: Some(2 * dispatches + 1),
                    });
                    let descriptor =
                        wgpu::ComputePassDescriptor { label: Some(&pipeline.label), timestamp_writes };
                    encoder.begin_compute_pass(&descriptor).forget_lifetime()
                });
                pass.set_pipeline(&pipeline.compiled);
                pass.set_bind_group(0, bindings, &[]);
                if pipeline.interface.immediate_bytes > 0 {
                    pass.set_immediates(0, bytemuck::cast_slice(parameters));
                } else {
                    seat.bind(pass, offset);
                }
                pass.dispatch_workgroups(*x, *y, *z);
                offset += command.uniform_bytes(alignment);
                dispatches += 1;
            }
        }
    }
    dispatches.into()
}

//! Work for the GPU, recorded as plain values and encoded later.

use std::sync::Arc;

use wgpu::{BufferUsages, CommandEncoder};

use crate::context::Context;
use crate::pipeline::layout_entry;
use crate::{Lease, MAX_PARAMETER_WORDS, Pipeline, Result};

/// One launch of a kernel.
pub struct Dispatch {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) bindings: wgpu::BindGroup,
    pub(crate) parameters: Vec<u32>,
    pub(crate) groups: [u32; 3],
}

/// One step of the stream.
pub struct Command(pub(crate) Action);

pub(crate) enum Action {
    Dispatch(Dispatch),
    Clear(wgpu::Buffer),
    Copy {
        from: wgpu::Buffer,
        from_offset: u64,
        to: wgpu::Buffer,
        to_offset: u64,
        bytes: u64,
    },
    /// A dispatch in a pass of its own, whose two timestamps go to the start of a buffer.
    Timed(Dispatch, Arc<Stopwatch>, wgpu::Buffer),
}

impl Command {
    /// Fills a buffer with zeros.
    pub fn clear(lease: &Lease) -> Self {
        Self(Action::Clear(lease.buffer.clone()))
    }

    /// The bytes that it takes in a [`Uniforms`] buffer.
    pub(crate) fn uniform_bytes(&self, alignment: usize) -> usize {
        match &self.0 {
            Action::Dispatch(dispatch) | Action::Timed(dispatch, ..)
                if dispatch.pipeline.interface.immediate_bytes == 0 =>
            {
                (dispatch.parameters.len() * 4).next_multiple_of(alignment)
            }
            _ => 0,
        }
    }
}

impl From<Dispatch> for Command {
    fn from(dispatch: Dispatch) -> Self {
        Self(Action::Dispatch(dispatch))
    }
}

/// A pair of timestamp queries, and the buffer that they resolve into.
pub(crate) struct Stopwatch {
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
}

impl Stopwatch {
    pub(crate) const BYTES: u64 = 16;

    pub(crate) fn new(context: &Context) -> Result<Self> {
        let label = "wavefold timestamps";
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        let resolved = context.create_buffer(label, Self::BYTES, usage)?;
        let descriptor =
            wgpu::QuerySetDescriptor { label: Some(label), ty: wgpu::QueryType::Timestamp, count: 2 };
        let queries =
            context.guard("creating timestamps", || context.device.create_query_set(&descriptor))?;
        Ok(Self { queries, resolved })
    }
}

/// Carries the parameters of one submission's dispatches, where they cannot be immediates.
pub(crate) struct Uniforms {
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) alignment: usize,
    buffer: wgpu::Buffer,
    group: wgpu::BindGroup,
}

impl Uniforms {
    /// The most that one submission may use.
    pub(crate) const BYTES: usize = 48 << 10;

    pub(crate) fn new(context: &Context) -> Result<Self> {
        let (device, label) = (&context.device, "wavefold parameters");
        let window = MAX_PARAMETER_WORDS as u64 * 4;
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = context.create_buffer(label, Self::BYTES as u64 + window, usage)?;
        context.guard("binding the parameter buffer", || {
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(label),
                entries: &[layout_entry(0, wgpu::BufferBindingType::Uniform)],
            });
            let binding = wgpu::BufferBinding { buffer: &buffer, offset: 0, size: window.try_into().ok() };
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(label),
                layout: &layout,
                entries: &[wgpu::BindGroupEntry {
                    binding: 0,
                    resource: wgpu::BindingResource::Buffer(binding),
                }],
            });
            let alignment = device.limits().min_uniform_buffer_offset_alignment as usize;
            Self { layout, alignment, buffer: buffer.clone(), group }
        })
    }
}

/// Encodes `commands`, with each run of dispatches in one pass. The encoder must be the next one submitted.
pub(crate) fn encode(
    context: &Context,
    uniforms: &Uniforms,
    commands: &[Command],
    encoder: &mut CommandEncoder,
) {
    let mut parameters: Vec<u32> = Vec::new();
    let mut launch = |pass: &mut wgpu::ComputePass<'_>, dispatch: &Dispatch| {
        pass.set_pipeline(&dispatch.pipeline.compiled);
        pass.set_bind_group(0, &dispatch.bindings, &[]);
        if dispatch.pipeline.interface.immediate_bytes > 0 {
            pass.set_immediates(0, bytemuck::cast_slice(&dispatch.parameters));
        } else {
            pass.set_bind_group(1, &uniforms.group, &[parameters.len() as u32 * 4]);
            parameters.extend(&dispatch.parameters);
            parameters.resize(parameters.len().next_multiple_of(uniforms.alignment / 4), 0);
        }
        let [x, y, z] = dispatch.groups;
        pass.dispatch_workgroups(x, y, z);
        context.counters.dispatches.add(1);
    };
    let begin = |encoder: &mut CommandEncoder, first: &Dispatch, queries: Option<&wgpu::QuerySet>| {
        let timestamp_writes = queries.map(|query_set| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(0),
            end_of_pass_write_index: Some(1),
        });
        let label = Some(first.pipeline.label.as_str());
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes }).forget_lifetime()
    };

    let mut open = None;
    for Command(action) in commands {
        if !matches!(action, Action::Dispatch(_)) {
            open = None;
        }
        match action {
            Action::Dispatch(dispatch) => {
                launch(open.get_or_insert_with(|| begin(encoder, dispatch, None)), dispatch);
            }
            Action::Clear(buffer) => encoder.clear_buffer(buffer, 0, None),
            Action::Copy { from, from_offset, to, to_offset, bytes } => {
                encoder.copy_buffer_to_buffer(from, *from_offset, to, *to_offset, *bytes);
            }
            Action::Timed(dispatch, stopwatch, target) => {
                launch(&mut begin(encoder, dispatch, Some(&stopwatch.queries)), dispatch);
                encoder.resolve_query_set(&stopwatch.queries, 0..2, &stopwatch.resolved, 0);
                encoder.copy_buffer_to_buffer(&stopwatch.resolved, 0, target, 0, Stopwatch::BYTES);
            }
        }
    }
    drop(open);
    if !parameters.is_empty() {
        context.queue.write_buffer(&uniforms.buffer, 0, bytemuck::cast_slice(&parameters));
    }
}

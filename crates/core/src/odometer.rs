//! Proof that submitted work has run.
//!
//! On Metal, wgpu reports nothing when a command buffer times out or runs out of memory, and on any backend it
//! maps the buffers of a submission that it refused. So each pass and each run of copies, which are a command
//! buffer apiece, adds one to a count on the device. The host keeps the same count, and each download brings the
//! device's along as its receipt.

use crate::context::Context;
use crate::{Chunk, Result, wgpu};

const LABEL: &str = "wavefold odometer";

/// The room for a receipt, at the end of a staging buffer.
pub(crate) const RECEIPT_BYTES: u64 = 8;

/// What the host knows of an odometer: the two words of `odometer.wgsl`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Count {
    pub(crate) total: u32,
    pub(crate) no_copies: bool,
}

pub(crate) struct Odometer {
    pipeline: wgpu::ComputePipeline,
    buffer: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

impl Odometer {
    /// One that starts as the default [`Count`].
    pub(crate) fn new(context: &Context) -> Result<Self> {
        let pipeline = context.guard("compiling the odometer", || {
            let module = context.device.create_shader_module(wgpu::include_wgsl!("odometer.wgsl"));
            context.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(LABEL),
                layout: None,
                module: &module,
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        })?;
        Self::with(context, pipeline)
    }

    /// Another, apart from this.
    pub(crate) fn another(&self, context: &Context) -> Result<Self> {
        Self::with(context, self.pipeline.clone())
    }

    fn with(context: &Context, pipeline: wgpu::ComputePipeline) -> Result<Self> {
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
        let buffer = context.create_buffer(LABEL, 8, usage)?;
        let bindings = context.guard("binding the odometer", || {
            context.device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(LABEL),
                layout: &pipeline.get_bind_group_layout(0),
                entries: &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }],
            })
        })?;
        Ok(Self { pipeline, buffer, bindings })
    }

    /// Gives it the two words in `from`.
    pub(crate) fn restart(&self, encoder: &mut wgpu::CommandEncoder, from: &Chunk) {
        encoder.copy_buffer_to_buffer(&from.buffer, from.offset, &self.buffer, 0, 8);
    }

    pub(crate) fn end_pass(&self, pass: &mut wgpu::ComputePass<'_>) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(1, 1, 1);
    }

    /// The next pass counts this run.
    pub(crate) fn end_copies(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.clear_buffer(&self.buffer, 4, None);
    }

    pub(crate) fn write_receipt(&self, encoder: &mut wgpu::CommandEncoder, staging: &wgpu::Buffer) {
        encoder.copy_buffer_to_buffer(&self.buffer, 0, staging, staging.size() - RECEIPT_BYTES, 4);
    }
}

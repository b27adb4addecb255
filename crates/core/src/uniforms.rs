//! The buffers that carry kernels' parameters where they cannot be immediates.

use std::sync::{Arc, Mutex};

use foldhash::HashMap;

use crate::context::Context;
use crate::pipeline::{buffer_type, layout_entry};
use crate::{Chunk, MAX_PARAMETER_WORDS, Result, lock, wgpu};

const LABEL: &str = "wavefold parameters";
/// A new buffer has room for this many submissions' parameters, unless that is more than `PAGE_BYTES`.
const SEATS: usize = 64;
const PAGE_BYTES: usize = 1 << 20;
/// A new recording finds at least this many seats free.
const SPARE_SEATS: usize = 8;

/// By size, the stretches that nothing uses.
type Free = Mutex<HashMap<usize, Vec<Stretch>>>;

#[derive(Clone)]
struct Stretch {
    buffer: wgpu::Buffer,
    group: wgpu::BindGroup,
    offset: u32,
}

/// Room for the parameters of a run of commands. Dropping it frees it for reuse.
pub(crate) struct Seat {
    stretch: Stretch,
    bytes: usize,
    free: Arc<Free>,
}

impl Seat {
    /// Takes effect before the next submission, whoever makes it.
    pub(crate) fn write(&self, context: &Context, words: &[u32]) {
        if !words.is_empty() {
            let Stretch { buffer, offset, .. } = &self.stretch;
            context.queue.write_buffer(buffer, (*offset).into(), bytemuck::cast_slice(words));
        }
    }

    pub(crate) fn front(&self, bytes: u64) -> Chunk {
        Chunk::part(&self.stretch.buffer, self.stretch.offset.into(), bytes)
    }

    pub(crate) fn bind(&self, pass: &mut wgpu::ComputePass<'_>, offset: usize) {
        pass.set_bind_group(1, &self.stretch.group, &[self.stretch.offset + offset as u32]);
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        lock(&self.free).entry(self.bytes).or_default().push(self.stretch.clone());
    }
}

pub(crate) struct Uniforms {
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) alignment: usize,
    free: Arc<Free>,
}

impl Uniforms {
    pub(crate) fn new(context: &Context) -> Result<Self> {
        let entries = &[layout_entry(0, buffer_type(wgpu::BufferBindingType::Uniform, true))];
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some(LABEL), entries };
        Ok(Self {
            layout: context
                .guard("laying out parameters", || context.device.create_bind_group_layout(&descriptor))?,
            alignment: context.device.limits().min_uniform_buffer_offset_alignment as usize,
            free: Arc::default(),
        })
    }

    fn class(&self, bytes: usize) -> usize {
        bytes.next_power_of_two().max(self.alignment)
    }

    /// A new buffer, in `count` stretches of `bytes`.
    fn page(&self, context: &Context, bytes: usize, count: usize) -> Result<Vec<Stretch>> {
        let window = MAX_PARAMETER_WORDS as u64 * 4;
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
        let buffer = context.create_buffer(LABEL, (bytes * count) as u64 + window, usage)?;
        let binding = wgpu::BufferBinding { buffer: &buffer, offset: 0, size: window.try_into().ok() };
        let entries =
            &[wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::Buffer(binding) }];
        let descriptor = wgpu::BindGroupDescriptor { label: Some(LABEL), layout: &self.layout, entries };
        let group = context.guard("binding parameters", || context.device.create_bind_group(&descriptor))?;
        let stretch =
            |index| Stretch { buffer: buffer.clone(), group: group.clone(), offset: (index * bytes) as u32 };
        Ok((0..count).map(stretch).collect())
    }

    /// A seat in a buffer of its own.
    pub(crate) fn lone_seat(&self, context: &Context, bytes: usize) -> Result<Seat> {
        Ok(Seat { stretch: self.page(context, bytes, 1)?.remove(0), bytes, free: Arc::default() })
    }

    /// A seat of at least `bytes`. With `plenty`, it leaves some more free for later calls.
    pub(crate) fn seat(&self, context: &Context, bytes: usize, plenty: bool) -> Result<Seat> {
        let bytes = self.class(bytes);
        loop {
            let spare = if plenty { SPARE_SEATS } else { 0 };
            let taken = lock(&self.free).get_mut(&bytes).filter(|free| free.len() > spare).and_then(Vec::pop);
            if let Some(stretch) = taken {
                return Ok(Seat { stretch, bytes, free: self.free.clone() });
            }
            let page = self.page(context, bytes, (PAGE_BYTES / bytes).clamp(SPARE_SEATS + 1, SEATS))?;
            lock(&self.free).entry(bytes).or_default().extend(page);
        }
    }
}

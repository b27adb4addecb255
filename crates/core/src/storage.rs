use std::sync::Arc;

use crate::pool::{Lease, Pool};
use crate::wgpu;

/// What a kernel binds besides buffers.
#[derive(Clone, Debug)]
pub enum Resource {
    /// A view of a texture.
    View(wgpu::TextureView),
    /// A sampler.
    Sampler(wgpu::Sampler),
}

impl Resource {
    pub(crate) fn binding(&self) -> wgpu::BindingResource<'_> {
        match self {
            Self::View(view) => wgpu::BindingResource::TextureView(view),
            Self::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
        }
    }
}

/// Bytes on the device, in as many bindings as the device's limits demand.
///
/// Every chunk but the last holds exactly [`Gpu::chunk_bytes`](crate::Gpu::chunk_bytes). Unless it is
/// borrowed from the host, the last is padded to a multiple of [`Storage::PADDING`], and there is one even
/// when there are no bytes.
pub struct Storage {
    pub(crate) chunks: Vec<Chunk>,
    /// That of the device that it is on, if that is known.
    pub(crate) pool: Option<Arc<Pool>>,
    /// What it is instead, if it has no chunks.
    pub(crate) resource: Option<Resource>,
}

impl Storage {
    /// Four elements of the widest type, so that kernels may read and write whole groups of four.
    pub const PADDING: u64 = 32;

    /// The chunks, in order.
    pub fn chunks(&self) -> &[Chunk] {
        &self.chunks
    }

    /// Its size, which may be more than was asked for.
    pub fn bytes(&self) -> u64 {
        self.chunks.iter().map(Chunk::bytes).sum()
    }

    /// Up to `bytes` from `start` on, as far as the end of that chunk.
    pub fn part(&self, start: u64, bytes: u64) -> Chunk {
        let size = self.chunks[0].bytes;
        let (chunk, within) = (&self.chunks[(start / size) as usize], start % size);
        Chunk::part(&chunk.buffer, chunk.offset + within, bytes.min(chunk.bytes - within))
    }

    /// The host's view or sampler, if it is one.
    pub fn resource(&self) -> Option<&Resource> {
        self.resource.as_ref()
    }

    /// The host's texture, if it is a view of one.
    pub fn texture(&self) -> Option<&wgpu::Texture> {
        if let Some(Resource::View(view)) = &self.resource { Some(view.texture()) } else { None }
    }

    /// The host's buffer and where in it this starts, if it is part of one.
    pub fn borrowed(&self) -> Option<(&wgpu::Buffer, u64)> {
        self.chunks.first().filter(|chunk| chunk.lease.is_none()).map(|chunk| (&chunk.buffer, chunk.offset))
    }
}

impl From<Resource> for Storage {
    fn from(resource: Resource) -> Self {
        Self { chunks: Vec::new(), pool: None, resource: Some(resource) }
    }
}

/// A stretch of one buffer, which one binding can hold.
pub struct Chunk {
    pub(crate) buffer: wgpu::Buffer,
    pub(crate) offset: u64,
    bytes: u64,
    /// If it is a whole buffer from the pool.
    pub(crate) lease: Option<Lease>,
}

impl Chunk {
    pub(crate) fn leased(lease: Lease) -> Self {
        Self { buffer: lease.buffer.clone(), offset: 0, bytes: lease.buffer.size(), lease: Some(lease) }
    }

    /// Part of a buffer that something else keeps from being reused.
    pub fn part(buffer: &wgpu::Buffer, offset: u64, bytes: u64) -> Self {
        Self { buffer: buffer.clone(), offset, bytes, lease: None }
    }

    /// Whether it is a whole buffer from the pool.
    pub fn is_pooled(&self) -> bool {
        self.lease.is_some()
    }

    /// Its first `bytes`.
    pub fn front(&self, bytes: u64) -> Self {
        Self::part(&self.buffer, self.offset, bytes)
    }

    /// Its size.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// Of its first `bytes`.
    pub(crate) fn binding(&self, bytes: u64) -> wgpu::BindingResource<'_> {
        let size = bytes.try_into().ok();
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &self.buffer, offset: self.offset, size })
    }
}

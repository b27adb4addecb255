//! What differs between the versions of wgpu that are supported.

pub use chosen::{F64_EXTENSION, naga, wgpu};
pub(crate) use chosen::{HAS_TIMED_WAITS, give_up_graphics, submit};

#[cfg(not(any(feature = "wgpu-30", feature = "wgpu-31")))]
compile_error!("wavefold needs one of its features `wgpu-31` (the default) and `wgpu-30`");

#[cfg(not(feature = "wgpu-30"))]
mod chosen {
    pub use {naga31 as naga, wgpu31 as wgpu};

    /// What a shader must enable to use `f64`.
    pub const F64_EXTENSION: Option<&str> = Some("wgpu_f64");

    pub(crate) const HAS_TIMED_WAITS: bool = true;

    /// Nothing if the queue refused it, or is a browser's.
    pub(crate) fn submit(queue: &wgpu::Queue, work: wgpu::CommandBuffer) -> Option<wgpu::SubmissionIndex> {
        queue.submit([work])
    }

    /// wgpu raises the limit for every stage to that of these two, which no kernel uses.
    pub(crate) fn give_up_graphics(limits: &mut wgpu::Limits) {
        limits.max_storage_buffers_in_vertex_stage = 0;
        limits.max_storage_buffers_in_fragment_stage = 0;
    }
}

#[cfg(feature = "wgpu-30")]
mod chosen {
    pub use {naga30 as naga, wgpu30 as wgpu};

    /// A shader has `f64` without asking, and may not ask.
    pub const F64_EXTENSION: Option<&str> = None;

    pub(crate) fn submit(queue: &wgpu::Queue, work: wgpu::CommandBuffer) -> Option<wgpu::SubmissionIndex> {
        Some(queue.submit([work]))
    }

    /// A wait that times out panics if another thread then empties the queue (gfx-rs/wgpu#9958).
    pub(crate) const HAS_TIMED_WAITS: bool = false;

    pub(crate) fn give_up_graphics(_: &mut wgpu::Limits) {}
}

/// For tests: a texture of one level and one sample.
pub fn texture_descriptor(
    (format, usage): (wgpu::TextureFormat, wgpu::TextureUsages),
    dimension: wgpu::TextureDimension,
    [width, height, depth_or_array_layers]: [u32; 3],
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format,
        usage,
        view_formats: &[],
        #[cfg(not(feature = "wgpu-30"))]
        texture_binding_view_dimension: None,
    }
}

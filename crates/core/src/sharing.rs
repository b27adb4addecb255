//! Whether the device's memory is the host's, so that arrays can be mapped.

use crate::wgpu::{self, BufferUsages, DeviceType, Features};

/// Mapping an array waits for all the work before it, which a small transfer does not make up for.
const MIN_BYTES: u64 = 1 << 20;

/// The ways in which the pool's buffers can be mapped.
#[derive(Clone, Copy)]
pub(crate) struct Sharing(pub(crate) BufferUsages);

impl Sharing {
    /// The feature to ask an adapter of this kind for, if any. On a card it would put arrays in slow memory.
    pub(crate) fn feature(kind: DeviceType) -> Features {
        match kind {
            DeviceType::IntegratedGpu | DeviceType::Cpu => Features::MAPPABLE_PRIMARY_BUFFERS,
            _ => Features::empty(),
        }
    }

    pub(crate) fn of(device: &wgpu::Device) -> Self {
        let kind = device.adapter_info().device_type;
        Self(match kind {
            _ if !device.features().intersects(Self::feature(kind)) => BufferUsages::empty(),
            DeviceType::Cpu => BufferUsages::MAP_WRITE | BufferUsages::MAP_READ,
            // wgpu gives these write-combined memory, which the host's caches do not read.
            _ => BufferUsages::MAP_WRITE,
        })
    }

    pub(crate) fn writes(self, bytes: u64) -> bool {
        bytes >= MIN_BYTES && self.0.contains(BufferUsages::MAP_WRITE)
    }

    pub(crate) fn reads(self, bytes: u64) -> bool {
        bytes >= MIN_BYTES && self.0.contains(BufferUsages::MAP_READ)
    }
}

//! How much work goes into one submission. A driver resets a GPU that is busy with one for about two
//! seconds, and a host's frame waits behind whatever has been submitted.

use crate::wgpu::DeviceType;

/// Effort is counted in the bytes that a device could move in the time.
#[derive(Clone, Copy, Debug)]
pub struct Pace {
    /// The effort of the longest submission.
    pub slice_bytes: u64,
    /// The operations that take as long as moving a byte.
    pub operations_per_byte: f64,
}

impl Pace {
    /// About 20 ms on a typical GPU of the kind, or 5 ms beside a host.
    pub(crate) fn of(kind: DeviceType, guest: bool) -> Self {
        let (slice_bytes, operations_per_byte) = match kind {
            DeviceType::DiscreteGpu => (16_u64 << 30, 12.0),
            DeviceType::Cpu => (256 << 20, 2.0),
            _ => (1 << 30, 24.0),
        };
        Self { slice_bytes: if guest { slice_bytes / 4 } else { slice_bytes }, operations_per_byte }
    }
}

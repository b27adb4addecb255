use crate::Lease;

/// Bytes on the device, in as many buffers as the device's limits demand.
///
/// Every chunk but the last holds exactly [`Gpu::chunk_bytes`](crate::Gpu::chunk_bytes). The last is
/// padded to a multiple of [`Storage::PADDING`], and there is one even when there are no bytes.
pub struct Storage {
    pub(crate) chunks: Vec<Lease>,
}

impl Storage {
    /// Four elements of the widest type, so that kernels may read and write whole groups of four.
    pub const PADDING: u64 = 32;

    /// The buffers, in order.
    pub fn chunks(&self) -> &[Lease] {
        &self.chunks
    }
}

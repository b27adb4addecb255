use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What an engine holds now, and what it has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Device memory held by live arrays and by the call in progress, in bytes.
    pub used_bytes: u64,
    /// The highest `used_bytes` since the engine was opened or last trimmed.
    pub peak_bytes: u64,
    /// Device memory kept for reuse, in bytes.
    pub idle_bytes: u64,
    /// Memory of the staging buffers that transfers pass through, in bytes.
    pub staging_bytes: u64,
    /// Bytes sent to the device.
    pub uploaded_bytes: u64,
    /// Bytes read back from the device.
    pub downloaded_bytes: u64,
    /// Buffers created, staging buffers included.
    pub buffers_created: u64,
    /// Kernels compiled.
    pub pipelines_compiled: u64,
    /// Kernels launched.
    pub dispatches: u64,
    /// Batches submitted to the queue.
    pub submissions: u64,
    /// Calls that were computed on the CPU.
    pub cpu_jobs: u64,
    /// Calls that were computed on the GPU, plans apart.
    pub gpu_jobs: u64,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    /// Adds to the count, and returns what it was before.
    pub(crate) fn add(&self, amount: u64) -> u64 {
        self.0.fetch_add(amount, Relaxed)
    }

    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub(crate) struct Counters {
    pub(crate) uploaded_bytes: Counter,
    pub(crate) downloaded_bytes: Counter,
    pub(crate) buffers_created: Counter,
    pub(crate) pipelines_compiled: Counter,
    pub(crate) dispatches: Counter,
    pub(crate) submissions: Counter,
}

use std::time::Duration;

use crate::Side;

/// One kernel's part in [`Engine::explain`](crate::Engine::explain) or [`Plan::encode_timed`](crate::Plan::encode_timed).
/// For one in a loop it has the totals of all the steps.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelReport {
    /// Its kind and what is fused into it, for people to read.
    pub name: String,
    /// The bytes that it read and wrote, counting each element once.
    pub bytes: u64,
    /// How many times it was launched: once for each window of a chunked array, and once more to merge
    /// a long reduction.
    pub dispatches: usize,
    /// Its time, unless it ran on a GPU without timestamps.
    pub time: Option<Duration>,
    /// Where it ran.
    pub side: Side,
    /// Its source, which is empty on the CPU.
    pub wgsl: String,
}

impl KernelReport {
    /// Counts another run of the same kernel, in a later step of a loop.
    pub(super) fn add(&mut self, later: &Self) {
        (self.bytes, self.dispatches) = (self.bytes + later.bytes, self.dispatches + later.dispatches);
        self.time = self.time.zip(later.time).map(|(before, this)| before + this);
    }
}

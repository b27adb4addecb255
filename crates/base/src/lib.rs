//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: what the GPU's side and the
//! CPU's have in common. It is apart so that the CPU's builds without wgpu.

mod error;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, Result, raise};
pub use watch::{Meter, Progress, Watcher};

/// The share of a large copy that one thread takes at a time: one core cannot fill a PCIe link.
pub const PARALLEL_COPY_BYTES: usize = 512 << 10;

/// Locks a mutex, whether or not a thread panicked while holding it: no user code runs under our
/// locks, and their contents are valid between any two statements.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

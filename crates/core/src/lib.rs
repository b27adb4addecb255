//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: everything that
//! talks to wgpu. It knows no algorithm.

mod adapter;
mod cache;
mod command;
mod context;
mod cooperative;
mod error;
mod gpu;
mod in_place;
mod pace;
mod parcel;
mod pipeline;
mod poller;
mod pool;
mod progress;
mod readback;
mod recording;
mod sharing;
mod signal;
mod staging;
mod stats;
mod storage;
mod stream;
mod tally;
mod traits;
mod transfer;
mod turn;
mod uniforms;
mod version;

pub use adapter::{Adapter, DeviceOptions, adapters, ask_for_speed};
pub use cache::Cache;
pub use command::{Command, Dispatch};
pub use context::{Dropper, Saboteur};
pub use cooperative::Cooperative;
pub use error::{Error, Result, raise};
pub use gpu::{Gpu, Recipe};
pub use pace::Pace;
pub use pipeline::{Interface, MAX_PARAMETER_WORDS, Pipeline};
pub use progress::{Wait, block_on};
pub use readback::Readback;
pub use recording::{Recording, Timing};
pub use stats::Stats;
pub use storage::{Chunk, Storage};
pub use traits::Traits;
pub use transfer::{Deliver, Inbox, PARALLEL_COPY_BYTES};
pub use version::{F64_EXTENSION, naga, wgpu};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex, whether or not a thread panicked while holding it: no user code runs under our
/// locks, and their contents are valid between any two statements.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

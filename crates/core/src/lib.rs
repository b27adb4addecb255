//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: everything that
//! talks to wgpu. It knows no algorithm.

mod adapter;
mod cache;
mod command;
mod context;
mod cooperative;
mod gpu;
mod in_place;
mod odometer;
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
mod traits;
mod transfer;
mod turn;
mod uniforms;
mod version;
mod view;

pub use adapter::{Adapter, DeviceOptions, adapters, ask_for_speed};
pub use cache::Cache;
pub use command::{Command, Dispatch};
pub use context::{Dropper, Saboteur};
pub use cooperative::Cooperative;
pub use gpu::{Gpu, Recipe};
pub use pace::Pace;
pub use pipeline::{Interface, MAX_PARAMETER_WORDS, Pipeline};
pub use progress::{Wait, block_on};
pub use readback::Readback;
pub use recording::{Recording, Timing};
pub use stats::Stats;
pub use storage::{Chunk, Resource, Storage};
pub use traits::Traits;
pub use transfer::{Deliver, Inbox};
pub use version::{F64_EXTENSION, naga, texture_descriptor, wgpu};
pub use wavefold_base::{Error, PARALLEL_COPY_BYTES, Result, lock, raise};

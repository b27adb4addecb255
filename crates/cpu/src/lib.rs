//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: the executor on the CPU.
//!
//! It runs the scheduler's stages on host data in place: each as a series of vectorised loops over blocks that stay
//! in the cache, shared among rayon's threads.

#![allow(missing_docs, reason = "it is internal")]

mod access;
mod ahead;
mod fft;
mod filter;
mod folds;
mod functions;
mod host;
mod job;
mod jobs;
mod lane;
mod machine;
mod map;
mod maths;
mod matmul;
mod reduce;
mod reducing;
mod routine;
mod scaled;
mod scan;
mod select;
mod shared;
mod simd;
mod solve;
mod sort;
mod space;
mod table;
mod tally;
mod translate;
mod walk;
mod workers;

pub use host::{Buffer, HostMemory, Pool, Sink, Space, Targets, resized};
pub use job::Job;
pub use jobs::Jobs;
pub use table::{root, tabulate};
pub use workers::{CYCLES_PER_THREAD, TASK};

//! Arrays in the host's memory.

mod memory;
mod pool;
mod sink;

pub use memory::{HostMemory, Space, Targets, resized};
pub use pool::{Buffer, Pool};
pub use sink::Sink;

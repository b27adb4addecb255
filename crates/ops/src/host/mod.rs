//! Arrays in the host's memory.

mod memory;
mod pool;
mod sink;

pub(crate) use memory::{HostMemory, Space, Targets, Vertices};
pub(crate) use pool::Pool;
pub(crate) use sink::Sink;

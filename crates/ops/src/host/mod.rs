//! Arrays in the host's memory.

mod memory;
mod pool;
mod sink;

pub(crate) use memory::{HostMemory, Space, Targets};
pub(crate) use pool::{Buffer, Pool};
pub(crate) use sink::Sink;

use std::sync::Arc;

use wavefold_core::Storage;

use super::Op;
use crate::DType;

/// Elements in host memory.
pub(crate) trait HostData: Send + Sync {
    fn bytes(&self) -> &[u8];
}

/// What a node holds besides its structure: it can change without changing the plan.
pub(crate) enum Payload {
    None,
    Scalar(u64),
    Host(Box<dyn HostData>),
    Device(Arc<Storage>),
}

/// One step of a computation, shared by everything built from it.
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Arc<Node>>,
    pub(crate) dtype: DType,
    pub(crate) count: usize,
    pub(crate) payload: Payload,
}

impl Drop for Node {
    /// A loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inputs);
        while let Some(input) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(input) {
                orphans.append(&mut node.inputs);
            }
        }
    }
}

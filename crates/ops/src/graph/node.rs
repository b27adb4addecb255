use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use foldhash::HashSet;

use wavefold_core::Storage;

use super::Op;
use crate::DType;

/// Elements in host memory.
pub(crate) trait HostData: Send + Sync {
    fn bytes(&self) -> &[u8];

    /// Whether an engine made it. Then it is treated alike on every side: as if only a device could see it.
    fn is_result(&self) -> bool {
        false
    }
}

/// The error for host data that no longer has the length its array was made with.
pub(crate) fn resized() -> wavefold_core::Error {
    wavefold_core::raise::backend("reading an array on the host", "its owner changed its length")
}

/// A scalar that each plan can give another value.
pub(crate) struct Variable {
    pub(crate) bits: u64,
    /// Whether work that used it was left out for being empty, so that a plan may rightly not know it.
    pub(crate) elided: AtomicBool,
}

/// What a node holds besides its structure: it can change without changing the plan.
#[derive(Clone)]
pub(crate) enum Payload {
    None,
    Scalar(u64),
    Variable(Arc<Variable>),
    Host(Arc<dyn HostData>),
    Device(Arc<Storage>),
}

impl Payload {
    /// The bits of a scalar, or those that a variable starts with.
    pub(crate) fn bits(&self) -> Option<u64> {
        match self {
            Self::Scalar(bits) => Some(*bits),
            Self::Variable(variable) => Some(variable.bits),
            _ => None,
        }
    }

    /// The bytes of an array that the caller made on the host.
    pub(crate) fn given(&self) -> Option<&[u8]> {
        match self {
            Self::Host(data) if !data.is_result() => Some(data.bytes()),
            _ => None,
        }
    }

    pub(crate) fn storage(&self) -> Option<&Arc<Storage>> {
        if let Self::Device(storage) = self { Some(storage) } else { None }
    }
}

/// One step of a computation, shared by everything built from it.
pub(crate) struct Node {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Arc<Node>>,
    pub(crate) dtype: DType,
    pub(crate) count: usize,
    /// A `u32` scalar. Only that many of the elements that it runs over count; the rest may be skipped.
    pub(crate) limit: Option<Arc<Node>>,
    pub(crate) payload: Payload,
    /// Never shared by two nodes, even after one is dropped.
    pub(crate) serial: u64,
}

impl Node {
    pub(crate) fn new(op: Op, inputs: Vec<Arc<Self>>, dtype: DType, count: usize, payload: Payload) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        Self {
            op,
            inputs,
            dtype,
            count,
            limit: None,
            payload,
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
        }
    }
}

impl Node {
    /// Notes that `nodes`, and all that they are made from, have been left out of an empty array.
    pub(crate) fn elide<'a>(nodes: impl IntoIterator<Item = &'a Arc<Self>>) {
        let (mut pending, mut seen) = (Vec::from_iter(nodes), HashSet::default());
        while let Some(node) = pending.pop() {
            if let Payload::Variable(variable) = &node.payload {
                variable.elided.store(true, Ordering::Relaxed);
            }
            pending.extend(node.inputs.iter().chain(&node.limit).filter(|input| seen.insert(input.serial)));
        }
    }
}

impl Drop for Node {
    /// A loop, since a long chain would overflow the stack.
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.inputs);
        orphans.extend(self.limit.take());
        while let Some(input) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(input) {
                orphans.append(&mut node.inputs);
                orphans.extend(node.limit.take());
            }
        }
    }
}

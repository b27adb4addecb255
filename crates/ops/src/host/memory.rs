//! Where a graph's vertices lie on the host, during one run.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use wavefold_core::Result;

use super::pool::{Buffer, Pool};
use crate::graph::{Graph, Id, Payload, resized};

/// For the first of a graph's outputs, the caller's memory that each may be written straight to.
pub(crate) type Targets<'a> = [Option<&'a mut [u8]>];

pub(crate) enum Space<'a> {
    Owned(Buffer),
    Lent(&'a mut [u8]),
}

impl Deref for Space<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Owned(buffer) => buffer,
            Self::Lent(bytes) => bytes,
        }
    }
}

impl DerefMut for Space<'_> {
    fn deref_mut(&mut self) -> &mut [u8] {
        match self {
            Self::Owned(buffer) => buffer,
            Self::Lent(bytes) => bytes,
        }
    }
}

pub(crate) struct HostMemory<'a> {
    pub(crate) pool: &'a Pool,
    graph: &'a Graph,
    payloads: &'a [&'a Payload],
    sources: Vec<Option<&'a [u8]>>,
    spaces: Vec<Option<Space<'a>>>,
}

impl<'a> HostMemory<'a> {
    pub(crate) fn new(
        pool: &'a Pool,
        graph: &'a Graph,
        payloads: &'a [&'a Payload],
        targets: &'a mut Targets<'_>,
    ) -> Result<Self> {
        let (mut sources, mut spaces) =
            (vec![None; payloads.len()], Vec::from_iter(payloads.iter().map(|_| None)));
        for (id, payload) in payloads.iter().enumerate() {
            let Payload::Host(data) = payload else { continue };
            match data.bytes() {
                bytes if bytes.len() as u64 != graph[id].bytes() => {
                    return Err(resized());
                }
                bytes if bytes.as_ptr().addr().is_multiple_of(graph[id].dtype.bytes()) => {
                    sources[id] = Some(bytes)
                }
                bytes => spaces[id] = Some(Space::Owned(pool.copy(bytes)?)),
            }
        }
        let mut uses = vec![0_usize; payloads.len()];
        graph.outputs.iter().for_each(|&id| uses[id] += 1);
        for (&id, target) in graph.outputs.iter().zip(targets) {
            if !graph[id].op.is_source() && uses[id] == 1 {
                spaces[id] = target.as_deref_mut().map(Space::Lent);
            }
        }
        Ok(Self { pool, graph, payloads, sources, spaces })
    }

    /// A vertex's bytes, aligned for its type. None if it has not been computed.
    pub(crate) fn bytes(&self, id: Id) -> &[u8] {
        self.spaces[id].as_deref().or(self.sources[id]).unwrap_or(bytemuck::cast_slice::<u64, u8>(&[]))
    }

    /// The memory to write a vertex to, which is to be [`put`](Self::put) back.
    pub(crate) fn take(&mut self, id: Id) -> Result<Space<'a>> {
        self.spaces[id]
            .take()
            .map_or_else(|| self.pool.take(self.graph[id].bytes() as usize).map(Space::Owned), Ok)
    }

    pub(crate) fn put(&mut self, id: Id, space: Space<'a>) {
        self.spaces[id] = Some(space);
    }

    pub(crate) fn release(&mut self, id: Id) {
        self.spaces[id] = None;
    }

    /// The outputs: each as `elsewhere` gives it, or else from here. One that went to its target is nothing.
    pub(crate) fn finish(mut self, mut elsewhere: impl FnMut(Id) -> Option<Payload>) -> Result<Vec<Payload>> {
        let (outputs, mut results) = (&self.graph.outputs, Vec::<Payload>::new());
        let mut first = vec![None; self.payloads.len()];
        for (number, &id) in outputs.iter().enumerate() {
            let earlier = results.get(*first[id].get_or_insert(number));
            let given = Some(self.payloads[id])
                .filter(|payload| matches!(payload, Payload::Host(_) | Payload::Device(_)));
            results.push(match earlier.or(given).cloned().or_else(|| elsewhere(id)) {
                Some(result) => result,
                None => match self.take(id)? {
                    Space::Owned(buffer) => Payload::Host(Arc::new(buffer)),
                    Space::Lent(_) => Payload::None,
                },
            });
        }
        Ok(results)
    }
}

//! Where a graph's vertices lie on the host, during one run.

use std::ops::{Deref, DerefMut};

use wavefold_base::{Error, Result, raise};

use super::pool::{Buffer, Pool};
use wavefold_ir::{Graph, Id};

/// The error for host data that no longer has the length its array was made with.
pub fn resized() -> Error {
    raise::backend("reading an array on the host", "its owner changed its length")
}

/// For the first of a graph's outputs, the caller's memory that each may be written straight to.
pub type Targets<'a> = [Option<&'a mut [u8]>];

pub enum Space<'a> {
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

pub struct HostMemory<'a> {
    pub pool: &'a Pool,
    graph: &'a Graph,
    sources: Vec<Option<&'a [u8]>>,
    spaces: Vec<Option<Space<'a>>>,
}

impl<'a> HostMemory<'a> {
    /// `data` has the bytes of each vertex that is on the host from the start.
    pub fn new(
        pool: &'a Pool,
        graph: &'a Graph,
        data: impl Fn(Id) -> Option<&'a [u8]>,
        targets: &'a mut Targets<'_>,
    ) -> Result<Self> {
        let count = graph.vertices.len();
        let (mut sources, mut spaces) = (vec![None; count], Vec::from_iter((0..count).map(|_| None)));
        for (id, bytes) in (0..count).filter_map(|id| Some((id, data(id)?))) {
            match bytes {
                _ if bytes.len() as u64 != graph[id].bytes() => return Err(resized()),
                _ if bytes.as_ptr().addr().is_multiple_of(graph[id].dtype.bytes()) => {
                    sources[id] = Some(bytes)
                }
                _ => spaces[id] = Some(Space::Owned(pool.copy(bytes)?)),
            }
        }
        let mut uses = vec![0_usize; count];
        graph.outputs.iter().for_each(|&id| uses[id] += 1);
        for (&id, target) in graph.outputs.iter().zip(targets) {
            if !graph[id].op.is_source() && uses[id] == 1 {
                spaces[id] = target.as_deref_mut().map(Space::Lent);
            }
        }
        Ok(Self { pool, graph, sources, spaces })
    }

    /// A vertex's bytes, aligned for its type. None if it has not been computed.
    pub fn bytes(&self, id: Id) -> &[u8] {
        self.spaces[id].as_deref().or(self.sources[id]).unwrap_or(bytemuck::cast_slice::<u64, u8>(&[]))
    }

    /// The memory to write a vertex to, which is to be [`put`](Self::put) back.
    pub fn take(&mut self, id: Id) -> Result<Space<'a>> {
        self.spaces[id]
            .take()
            .map_or_else(|| self.pool.take(self.graph[id].bytes() as usize).map(Space::Owned), Ok)
    }

    pub fn put(&mut self, id: Id, space: Space<'a>) {
        self.spaces[id] = Some(space);
    }

    /// Gives a vertex a copy of `bytes`.
    pub(crate) fn fill(&mut self, id: Id, bytes: &[u8]) -> Result<()> {
        let mut space = self.take(id)?;
        space.copy_from_slice(bytes);
        self.put(id, space);
        Ok(())
    }

    pub fn release(&mut self, id: Id) {
        self.spaces[id] = None;
    }
}

//! What lowering gives: kernels, the memory that they bind, and their dispatches.

use std::sync::Arc;

use wavefold_core::Interface;
use wavefold_ir::Id;

/// Memory that a step binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Vertex(Id),
    /// This many bytes of the step's own, for as long as it runs.
    Scratch(u64),
}

/// What a place must hold before its step runs.
#[derive(Clone, Copy)]
pub(crate) enum Fill {
    Anything,
    Zeros,
    /// What earlier steps have written of it.
    Kept,
    CopyOf(Id),
}

pub(crate) struct Bound {
    pub(crate) place: Memory,
    pub(crate) fill: Fill,
    pub(crate) written: bool,
    /// How much of it to bind, if the kernel can tell.
    pub(crate) bytes: Option<u64>,
}

/// One dispatch.
pub(crate) struct Launch {
    pub(crate) groups: [u32; 3],
    /// With zeros where the step's scalars go.
    pub(crate) parameters: Vec<u32>,
    /// For each binding, which of the step's places and which chunk of it.
    pub(crate) bindings: Vec<(usize, usize)>,
}

/// One kernel, and the dispatches that run it.
pub(crate) struct Step {
    pub(crate) name: String,
    pub(crate) source: Arc<str>,
    pub(crate) interface: Interface,
    /// The word of the parameters at which each scalar vertex's value starts.
    pub(crate) scalars: Vec<(usize, Id)>,
    pub(crate) places: Vec<Bound>,
    pub(crate) launches: Vec<Launch>,
    /// For a filter into pages: the place of its count so far. Each page then holds the survivors of its
    /// own stretch of the input, each at its place in the whole result, counted round and round the page.
    pub(crate) running_count: Option<usize>,
    /// The bytes that it must move, counting each element once.
    pub(crate) traffic: u64,
    /// About how long it takes, in the bytes that the device could move meanwhile.
    pub(crate) effort: u64,
}

impl Step {
    /// The vertices that it reads or writes.
    pub(crate) fn vertices(&self) -> impl Iterator<Item = Id> {
        self.places.iter().flat_map(|bound| {
            let place = if let Memory::Vertex(id) = bound.place { Some(id) } else { None };
            place.into_iter().chain(if let Fill::CopyOf(id) = bound.fill { Some(id) } else { None })
        })
    }
}

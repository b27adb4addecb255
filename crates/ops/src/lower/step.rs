//! What lowering gives: kernels, the memory that they bind, and their dispatches.

use std::sync::Arc;

use wavefold_core::{Interface, Recipe};
use wavefold_ir::{Body, Graph, Id, Op};

use crate::node::{HostData, Payload};

/// Memory that a step binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Vertex(Id),
    /// This many bytes of the step's own, for as long as it runs.
    Scratch(u64),
    /// That of the loop which it is in. The second word says whether that goes on.
    Progress,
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
    /// The vertices of its textures and samplers.
    pub(crate) others: Vec<Id>,
    pub(crate) launches: Vec<Launch>,
    /// The vertex that holds its one launch's counts of workgroups, if they are on the device.
    pub(crate) counted: Option<Id>,
    /// For a filter into pages: the place of its count so far. Each page then holds the survivors of its
    /// own stretch of the input, each at its place in the whole result, counted round and round the page.
    pub(crate) running_count: Option<usize>,
    /// The bytes that it must move, counting each element once.
    pub(crate) traffic: u64,
    /// About how long it takes, in the bytes that the device could move meanwhile.
    pub(crate) effort: u64,
}

impl Step {
    /// Whether its kernel does nothing once its loop has stopped.
    pub(crate) fn heeds(&self) -> bool {
        self.places.last().is_some_and(|bound| bound.place == Memory::Progress)
    }

    /// The vertices that it reads or writes.
    fn vertices(&self) -> impl Iterator<Item = Id> {
        self.places
            .iter()
            .flat_map(|bound| {
                let place = if let Memory::Vertex(id) = bound.place { Some(id) } else { None };
                place.into_iter().chain(if let Fill::CopyOf(id) = bound.fill { Some(id) } else { None })
            })
            .chain(self.counted)
    }
}

pub(crate) struct Loop {
    pub(crate) body: Arc<Body>,
    pub(crate) inputs: Vec<Id>,
    /// Those that are wanted of the number of steps, and then of the states.
    pub(crate) results: Vec<Option<Id>>,
    pub(crate) lowered: Lowered,
}

pub(crate) enum Task {
    Kernel(Step),
    Loop(Loop),
}

/// The data of a vertex that is a table.
pub(crate) struct Table {
    pub(crate) id: Id,
    pub(crate) data: Payload,
    /// What a device keeps it by.
    pub(crate) recipe: Recipe,
}

struct Bytes(Vec<u8>);

impl HostData for Bytes {
    fn bytes(&self) -> &[u8] {
        &self.0
    }
}

impl Table {
    pub(super) fn all(graph: &Graph) -> Vec<Self> {
        let table = |(id, vertex): (Id, &wavefold_ir::Vertex)| {
            let Op::Table(sections) = &vertex.op else { return None };
            let data = Payload::Host(Arc::new(Bytes(wavefold_cpu::tabulate(sections, vertex.dtype))));
            Some(Self { id, data, recipe: Recipe::Named(format!("{sections:?} of {}", vertex.dtype)) })
        };
        graph.vertices.iter().enumerate().filter_map(table).collect()
    }
}

/// A graph as one device computes it.
pub(crate) struct Lowered {
    pub(crate) graph: Graph,
    /// For each vertex that has a payload, the vertex of the first graph whose that is.
    pub(crate) origins: Vec<Option<Id>>,
    pub(crate) tables: Vec<Table>,
    pub(crate) tasks: Vec<Task>,
    /// For each task, the vertices that nothing needs after it.
    pub(crate) spent: Vec<Vec<Id>>,
}

impl Task {
    /// Its kernels in turn, with those of a loop once.
    pub(crate) fn steps(&self) -> Vec<&Step> {
        match self {
            Self::Kernel(step) => vec![step],
            Self::Loop(own) => own.lowered.steps(),
        }
    }

    /// The vertices that it reads or writes.
    pub(super) fn vertices(&self) -> Vec<Id> {
        match self {
            Self::Kernel(step) => step.vertices().collect(),
            Self::Loop(own) => own.inputs.iter().chain(own.results.iter().flatten()).copied().collect(),
        }
    }
}

impl Lowered {
    pub(crate) fn steps(&self) -> Vec<&Step> {
        self.tasks.iter().flat_map(Task::steps).collect()
    }

    /// About how many dispatches it takes, if no loop stops.
    pub(crate) fn dispatches(&self) -> usize {
        let each = |task: &Task| match task {
            Task::Kernel(step) => step.launches.len(),
            Task::Loop(own) => {
                (own.lowered.dispatches() + usize::from(own.body.can_stop())).saturating_mul(own.body.most)
            }
        };
        self.tasks.iter().map(each).fold(0, usize::saturating_add)
    }
}

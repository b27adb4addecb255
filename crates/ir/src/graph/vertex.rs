use super::Op;
use crate::DType;

/// A vertex's place in its graph.
pub type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Vertex {
    pub op: Op,
    pub inputs: Vec<Id>,
    pub dtype: DType,
    pub count: usize,
    /// A `u32` scalar. Only that many of the elements that it runs over count.
    pub live_count: Option<Id>,
}

impl Vertex {
    /// The inputs whose computation can be fused into its own: all but its tables.
    pub fn streams(&self) -> &[Id] {
        &self.inputs[..self.inputs.len() - self.op.tables(self.inputs.len())]
    }

    /// What must be in memory before it runs: its tables and its live count.
    pub fn lookups(&self) -> impl Iterator<Item = Id> {
        self.inputs[self.streams().len()..].iter().copied().chain(self.live_count)
    }

    pub fn bytes(&self) -> u64 {
        self.count as u64 * self.dtype.bytes() as u64
    }
}

/// The structure of a computation, without its data or scalars: the key of the plan cache.
///
/// Each vertex comes after its inputs, and no two compute the same thing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    pub vertices: Vec<Vertex>,
    pub outputs: Vec<Id>,
}

impl Graph {
    /// For each of some steps, those of the vertices that it uses which no later one does, and are not outputs.
    pub fn last_uses<S: Iterator<Item = Id>>(
        &self,
        steps: impl DoubleEndedIterator<Item = S>,
    ) -> Vec<Vec<Id>> {
        let mut needed = vec![false; self.vertices.len()];
        self.outputs.iter().for_each(|&id| needed[id] = true);
        let last = |step: S| step.filter(|&id| !std::mem::replace(&mut needed[id], true)).collect();
        let mut spent: Vec<Vec<Id>> = steps.rev().map(last).collect();
        spent.reverse();
        spent
    }
}

impl std::ops::Index<Id> for Graph {
    type Output = Vertex;

    fn index(&self, id: Id) -> &Vertex {
        &self.vertices[id]
    }
}

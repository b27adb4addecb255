use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::{Node, Op, Payload};
use crate::DType;

/// A vertex's place in its graph.
pub(crate) type Id = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Vertex {
    pub(crate) op: Op,
    pub(crate) inputs: Vec<Id>,
    pub(crate) dtype: DType,
    pub(crate) count: usize,
    pub(crate) limit: Option<Id>,
}

impl Vertex {
    /// The inputs whose computation can be fused into its own: all but its tables.
    pub(crate) fn streams(&self) -> &[Id] {
        &self.inputs[..self.inputs.len() - self.op.tables(self.inputs.len())]
    }

    /// What must be in memory before it runs: its tables and its limit.
    pub(crate) fn lookups(&self) -> impl Iterator<Item = Id> {
        self.inputs[self.streams().len()..].iter().copied().chain(self.limit)
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.count as u64 * self.dtype.bytes() as u64
    }
}

/// The structure of a computation, without its data or scalars: the key of the plan cache.
///
/// Each vertex comes after its inputs, and no two compute the same thing.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    pub(crate) vertices: Vec<Vertex>,
    pub(crate) outputs: Vec<Id>,
}

impl Graph {
    /// The graph that computes `outputs`, and each vertex's payload.
    pub(crate) fn flatten<'a>(outputs: &[&'a Arc<Node>]) -> (Self, Vec<&'a Payload>) {
        // Every call comes through here, and growing these would be most of a small graph's time.
        const ROOM: usize = 28;
        let (mut vertices, mut payloads) = (Vec::with_capacity(ROOM), Vec::with_capacity(ROOM));
        let mut visited: HashMap<*const Node, Id> = HashMap::with_capacity(ROOM);
        let mut computed: HashMap<Vertex, Id> = HashMap::with_capacity(ROOM);
        let mut stack: Vec<(&Arc<Node>, bool)> = Vec::with_capacity(ROOM);
        stack.extend(outputs.iter().rev().map(|&node| (node, false)));
        while let Some((node, inputs_done)) = stack.pop() {
            if visited.contains_key(&Arc::as_ptr(node)) {
                continue;
            }
            if !inputs_done && !node.inputs.is_empty() {
                stack.push((node, true));
                stack.extend(node.inputs.iter().chain(&node.limit).rev().map(|input| (input, false)));
                continue;
            }
            let inputs = node.inputs.iter().map(|input| visited[&Arc::as_ptr(input)]).collect();
            let limit = node.limit.as_ref().map(|limit| visited[&Arc::as_ptr(limit)]);
            let vertex = Vertex { op: node.op.clone(), inputs, dtype: node.dtype, count: node.count, limit };
            let id = match node.payload {
                Payload::None => *computed.entry(vertex.clone()).or_insert(vertices.len()),
                _ => vertices.len(),
            };
            if id == vertices.len() {
                vertices.push(vertex);
                payloads.push(&node.payload);
            }
            visited.insert(Arc::as_ptr(node), id);
        }
        let outputs = outputs.iter().map(|&node| visited[&Arc::as_ptr(node)]).collect();
        (Self { vertices, outputs }, payloads)
    }

    /// For each of some steps, those of the vertices that it uses which no later one does, and are not outputs.
    pub(crate) fn last_uses<S: Iterator<Item = Id>>(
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

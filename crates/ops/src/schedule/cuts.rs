//! Where fusion stops.

use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::fast::FixedState;

use super::Budget;
use super::program::SEARCH_WEIGHT;
use crate::graph::{Graph, Id, Op, Vertex};

/// A stage also binds at least one output, and a reduction's partial results.
const RESERVED_BUFFERS: usize = 2;

/// What computing a vertex in registers takes.
#[derive(Default)]
struct Cone {
    /// A tag and a weight for each step, sorted. A vertex seen through two views is two steps.
    steps: Vec<(u64, usize)>,
    /// The vertices that it loads, sorted.
    leaves: Vec<Id>,
}

impl Cone {
    fn leaf(id: Id) -> Self {
        Self { steps: vec![(id as u64, 1)], leaves: vec![id] }
    }

    fn weight(&self) -> usize {
        self.steps.iter().map(|(_, weight)| weight).sum()
    }

    fn of(graph: &Graph, id: Id, cones: &[Rc<Self>]) -> Self {
        let vertex = &graph[id];
        let mut cone = Self::default();
        for (position, &input) in vertex.inputs.iter().enumerate() {
            let reindexed = position == 0 && matches!(vertex.op, Op::View(_) | Op::Take);
            let retag = |tag: u64| if reindexed { FixedState::default().hash_one((id, tag)) } else { tag };
            cone.steps.extend(cones[input].steps.iter().map(|&(tag, weight)| (retag(tag), weight)));
            cone.leaves.extend(&cones[input].leaves);
        }
        let weight = match &vertex.op {
            Op::Map(function) => function.weight(graph[vertex.inputs[0]].dtype),
            Op::View(layout) => layout.dims.len(),
            Op::Search(_) => SEARCH_WEIGHT,
            Op::Call(code, _) => code.weight,
            _ => 1,
        };
        cone.steps.push((id as u64, weight));
        cone.steps.sort();
        cone.steps.dedup();
        cone.leaves.sort();
        cone.leaves.dedup();
        cone
    }
}

/// For each vertex, whether it is held in memory for other stages to load.
pub(super) fn find(graph: &Graph, budget: &Budget) -> Vec<bool> {
    let stored = |op: &Op| op.has_kernel() || op.is_source() || matches!(op, Op::Stored | Op::Check);
    let mut loaded: Vec<bool> = graph.vertices.iter().map(|vertex| stored(&vertex.op)).collect();
    graph.vertices.iter().flat_map(Vertex::lookups).for_each(|id| loaded[id] = true);
    let mut uses = vec![0_usize; loaded.len()];
    graph.vertices.iter().flat_map(|vertex| &vertex.inputs).for_each(|&input| uses[input] += 1);
    let spent = Rc::new(Cone::default());
    let mut cones: Vec<Rc<Cone>> = Vec::with_capacity(loaded.len());

    for (id, vertex) in graph.vertices.iter().enumerate() {
        let cone = loop {
            let cone = Cone::of(graph, id, &cones);
            let crowded = cone.leaves.len() + RESERVED_BUFFERS > budget.buffers;
            // Finishing a statistic is better done once, by its reduction, than for each element it meets.
            let statistic = |&leaf: &Id| {
                matches!(graph[leaf].op, Op::Reduce(..)) && graph[leaf].count == graph[vertex.inputs[0]].count
            };
            let repeats = matches!(&vertex.op, Op::View(layout) if layout.broadcasts())
                && matches!(graph[vertex.inputs[0]].op, Op::Map(_))
                && cone.leaves.iter().any(statistic);

            let computed = vertex
                .inputs
                .iter()
                .copied()
                .filter(|&input| !loaded[input] && !graph[input].inputs.is_empty());
            let cut = match crowded {
                true => computed
                    .filter(|&input| cones[input].leaves.len() > 1 || cone.weight() > budget.weight)
                    .max_by_key(|&input| cones[input].leaves.len()),
                false if repeats || cone.weight() > budget.weight => {
                    computed.max_by_key(|&input| cones[input].weight())
                }
                false => None,
            };
            let Some(cut) = cut else { break cone };
            loaded[cut] = true;
            cones[cut] = Rc::new(Cone::leaf(cut));
        };
        cones.push(Rc::new(if loaded[id] { Cone::leaf(id) } else { cone }));
        for &input in &vertex.inputs {
            uses[input] -= 1;
            if uses[input] == 0 {
                cones[input] = spent.clone();
            }
        }
    }
    loaded
}

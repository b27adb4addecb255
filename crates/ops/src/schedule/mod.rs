//! Cuts a graph into stages, each of which becomes one kernel. Pure: it knows no device.
//!
//! A *root* is a vertex that some stage computes in full: an output, a reduction, or a *cut*, which is
//! stored because fusing it onwards would pass the budget. Everything else is recomputed, in
//! registers, by each stage that needs it.

mod cuts;
mod orient;
mod program;
mod stage;
#[cfg(test)]
mod tests;

use foldhash::HashSet;
pub(crate) use program::{Instr, Program, Value};
pub(crate) use stage::{Kind, MAX_HOLD, Reduction, Stage};

use crate::graph::{Graph, Id, Op};

/// How much one stage may take on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    /// Arrays read and written, scratch included.
    pub(crate) buffers: usize,
    /// The total of its functions' weights: compile time grows faster than this.
    pub(crate) weight: usize,
    /// The size of its reductions' states, for one thread.
    pub(crate) state_bytes: usize,
    /// Threads in a workgroup, which bound the row that can be kept on chip.
    pub(crate) threads: usize,
}

/// A root tries to join this many of the latest stages before it starts its own.
const LOOK_BACK: usize = 8;

/// What the stages built so far look like to the next one.
pub(crate) struct Context<'a> {
    graph: &'a Graph,
    budget: Budget,
    /// Whether other stages load each vertex, instead of computing it.
    loaded: Vec<bool>,
    /// The stage that computes each root.
    home: Vec<Option<usize>>,
    /// The stages that load each vertex.
    readers: Vec<Vec<usize>>,
    outputs: HashSet<Id>,
}

impl Context<'_> {
    /// Whether a root is likely to be stored. A reduction's own result often feeds only its stage.
    fn likely_stored(&self, root: Id) -> bool {
        self.outputs.contains(&root) || !Kind::of(self.graph, root).sums()
    }

    /// Puts `root` into the first stage from `floor` on that will have it.
    fn place(&mut self, root: Id, floor: usize, stages: &mut Vec<(Kind, Vec<Id>)>) {
        let vertex = &self.graph[root];
        if let Op::Twin(_) = vertex.op {
            self.home[root] = self.home[vertex.inputs[0]];
            return self.home[root].into_iter().for_each(|stage| stages[stage].1.push(root));
        }
        let kind = Kind::of(self.graph, root);
        let alone = Stage::build(self, kind, &[root], &|_| true, None);
        let latest = alone.iter().flat_map(Stage::loads).filter_map(|id| self.home[id]).max();
        let ready = latest.map_or(0, |stage| stage + 1).max(floor);
        let after = ready.max(stages.len().saturating_sub(LOOK_BACK));

        // A reduction can take in work that depends on it; any stage can take independent work of its kind.
        let check = vertex.op == Op::Check;
        let dependent = latest.filter(|&stage| {
            stage >= floor && stages[stage].0.sums() && !matches!(kind, Kind::Kernel(_)) && !check
        });
        let independent = (after..stages.len()).filter(|&stage| stages[stage].0 == kind);
        // A check costs least where its data is being read anyway.
        let readers = alone.iter().filter(|_| check).flat_map(Stage::loads).flat_map(|id| &self.readers[id]);
        let hosts = readers
            .copied()
            .filter(|&stage| stage >= ready && stages[stage].0.sweep(self.graph) == kind.sweep(self.graph));
        let joined = hosts.take(LOOK_BACK).chain(dependent).chain(independent).find(|&stage| {
            let (kind, roots) = &stages[stage];
            let grown =
                Stage::build(self, *kind, &[roots, &[root][..]].concat(), &|id| self.likely_stored(id), None);
            grown.is_some_and(|grown| grown.fits(&self.budget))
        });
        let stage = joined.unwrap_or_else(|| {
            stages.push((kind, Vec::new()));
            stages.len() - 1
        });
        stages[stage].1.push(root);
        self.home[root] = Some(stage);
        for id in alone.iter().flat_map(Stage::loads) {
            if self.readers[id].last() != Some(&stage) {
                self.readers[id].push(stage);
            }
        }
    }
}

/// The stages that compute the graph's outputs, in an order that they can run in.
pub(crate) fn schedule(graph: &Graph, budget: Budget) -> Vec<Stage> {
    let (loaded, home) = (cuts::find(graph, &budget), vec![None; graph.vertices.len()]);
    let readers = vec![Vec::new(); graph.vertices.len()];
    let mut context =
        Context { graph, budget, loaded, home, readers, outputs: graph.outputs.iter().copied().collect() };
    let mut groups = Vec::new();
    for late in [false, true] {
        let floor = groups.len();
        for (id, vertex) in graph.vertices.iter().enumerate() {
            let root = !vertex.op.is_source() && (context.loaded[id] || context.outputs.contains(&id));
            if root
                && vertex.count > 0
                && late == matches!(&vertex.op, Op::Write(placement) if placement.late)
            {
                context.place(id, floor, &mut groups);
            }
        }
    }

    // Last to first, so that a stage stores only what a later one loads.
    let mut needed = context.outputs.clone();
    let mut stages = Vec::new();
    for (kind, roots) in groups.iter().rev() {
        if let Some(stage) = orient::best(&context, *kind, roots, &|id| needed.contains(&id)) {
            needed.extend(stage.loads());
            stages.push(stage);
        }
    }
    stages.reverse();
    stages
}

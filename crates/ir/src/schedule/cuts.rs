//! Where fusion stops because a kernel would grow too large.

use foldhash::HashSet;

use super::{Budget, reuse};
use crate::graph::{Graph, Id, Op, Reducer};
use crate::nest::{Builder, Role, SHORT};

/// A stage also binds at least one output, and a reduction's partial results.
const RESERVED_BUFFERS: usize = 2;
/// Building a program recurses once for each vertex on the way to a load.
const DEEPEST: usize = 200;
/// Some drivers silently stop a thread after 65,535 loop turns, and a thread takes many elements.
const MOST_TURNS: usize = 2048;

/// At most what it takes to compute one element of a vertex in registers.
#[derive(Clone, Copy, Default)]
struct Size {
    weight: usize,
    turns: usize,
    buffers: usize,
    depth: usize,
}

const LOAD: Size = Size { weight: 1, turns: 0, buffers: 1, depth: 0 };

struct Cutter<'a> {
    graph: &'a Graph,
    budget: &'a Budget,
    roles: Vec<Role>,
    sizes: Vec<Size>,
    /// The count of the largest array that each is computed from.
    sources: Vec<usize>,
    /// Whether each is made, elementwise, from the results of a reduction that has its own stage.
    statistic: Vec<bool>,
}

impl Cutter<'_> {
    fn is_crowded(&self, size: Size) -> bool {
        size.buffers + RESERVED_BUFFERS > self.budget.buffers
    }

    /// Whether it is too heavy, if storing `id` is the way to lighten it. An array that a broadcast has blown up is
    /// stored only as a last resort.
    fn is_heavy(&self, size: Size, id: Id) -> bool {
        let vast = self.graph[id].count > 1 << 24 && self.graph[id].count / SHORT >= self.sources[id];
        size.weight > self.budget.weight * if vast { 4 } else { 1 } || size.turns > MOST_TURNS
    }

    /// The size of what `id`'s own stage would compute. Adding up its inputs' is quick, but counts twice what they share.
    fn measure(&self, id: Id) -> Size {
        let (vertex, mut size) = (&self.graph[id], Size::default());
        for &input in &vertex.inputs {
            let Size { weight, turns, buffers, depth } = self.sizes[input];
            size = Size {
                weight: size.weight.saturating_add(weight),
                turns: size.turns.saturating_add(turns),
                buffers: size.buffers + buffers,
                depth: size.depth.max(depth + 1),
            };
        }
        let quick = match &vertex.op {
            Op::Map(function) => {
                let dtype = self.graph[vertex.inputs[0]].dtype;
                size.weight = size.weight.saturating_add(function.weight(dtype));
                size.turns = size.turns.saturating_add(function.loop_turns(dtype));
                true
            }
            op if op.is_view() => size.depth == 1,
            _ => vertex.inputs.is_empty(),
        };
        if quick && !self.is_crowded(size) && size.weight <= self.budget.weight && size.turns <= MOST_TURNS {
            return size;
        }
        let mut builder = Builder::new(self.graph, &self.roles, &[], self.budget.fold_stride);
        if self.roles[id] == Role::Apart {
            let mut axes: Vec<(usize, _)> = Vec::new();
            for &input in vertex.streams() {
                let count = self.graph[input].count;
                let at = axes
                    .iter()
                    .find(|axis| axis.0 == count)
                    .map_or_else(|| builder.indices().axis(count), |axis| axis.1);
                axes.push((count, at));
                builder.value(input, at);
            }
        } else {
            let at = builder.indices().axis(vertex.count);
            builder.compute(id, at);
        }
        let program = builder.finish();
        let buffers = program.loads().chain(vertex.inputs[vertex.streams().len()..].iter().copied());
        Size {
            weight: program.weight(),
            turns: program.loop_turns(),
            buffers: HashSet::from_iter(buffers).len(),
            ..size
        }
    }

    fn is_computed(&self, id: Id) -> bool {
        self.roles[id] == Role::Fused && !self.graph[id].inputs.is_empty()
    }

    /// What to store so that `id` is cheap: what it is a view of, if that is more than a view of an array.
    fn behind(&self, id: Id) -> Id {
        let mut base = id;
        while self.is_computed(base) && self.graph[base].op.is_view() {
            base = self.graph[base].inputs[0];
        }
        if self.is_computed(base) { base } else { id }
    }

    /// Stores what lies behind `input`.
    fn cut(&mut self, input: Id) {
        let base = self.behind(input);
        self.roles[base] = reuse::stored(&self.graph[base], Role::Fused);
        let views = std::iter::successors(Some(input), |&id| (id != base).then(|| self.graph[id].inputs[0]));
        for (depth, id) in Vec::from_iter(views).into_iter().rev().enumerate() {
            (self.sizes[id], self.statistic[id], self.sources[id]) =
                (Size { depth, ..LOAD }, false, self.graph[base].count);
        }
    }

    /// The input of `id` that is best stored, if its size is too large and any would help.
    fn culprit(&self, id: Id, size: Size) -> Option<Id> {
        let computed = self.graph[id].inputs.iter().copied().filter(|&input| self.is_computed(input));
        let heavy = |&input: &Id| {
            let (base, own) = (self.behind(input), self.sizes[input]);
            // Stored, a view of coordinates would only take a binding more.
            let free = own.buffers == 0 && matches!(self.graph[base].op, Op::View(_));
            self.is_heavy(size, base) && if self.budget.weight == 0 { !free } else { own.weight > 1 }
        };
        match () {
            () if size.depth > DEEPEST => computed.max_by_key(|&input| self.sizes[input].depth),
            () if self.is_crowded(size) => computed
                .filter(|input| heavy(input) || self.sizes[*input].buffers > 1)
                .max_by_key(|&input| self.sizes[input].buffers),
            () => computed.filter(heavy).max_by_key(|&input| self.sizes[input].weight),
        }
    }

    fn settle(&mut self, id: Id) {
        let vertex = &self.graph[id];
        // Finishing a statistic is better done once, by its reduction, than for each element that it meets.
        if let (Op::View(layout), &[input]) = (&vertex.op, &vertex.inputs[..])
            && layout.broadcasts()
            && self.statistic[input]
            && self.is_computed(input)
        {
            self.cut(input);
        }
        let size = loop {
            self.sources[id] = vertex.inputs.iter().map(|&input| self.sources[input]).max().unwrap_or(0);
            let apart = self.roles[id] == Role::Apart;
            if apart && matches!(vertex.op, Op::Join { .. }) {
                break LOAD;
            }
            let size = self.measure(id);
            match (&vertex.op, self.culprit(id, size)) {
                (Op::Slide(Reducer::Weighted, ..), None) => break size,
                (Op::Slide(Reducer::Weighted, ..), Some(input)) => self.cut(input),
                // Its own stage takes one term, or one part, at a time.
                (Op::Reduce(..) | Op::Slide(..) | Op::Join { .. }, _)
                    if !apart && (self.is_crowded(size) || self.is_heavy(size, id)) =>
                {
                    self.roles[id] = Role::Apart
                }
                (_, Some(input)) => self.cut(input),
                (_, None) => break size,
            }
        };
        let fused = self.roles[id] == Role::Fused;
        (self.sizes[id], self.sources[id]) =
            if fused { (size, self.sources[id]) } else { (LOAD, vertex.count) };
        self.statistic[id] = match vertex.op {
            Op::Reduce(..) => self.roles[id] == Role::Apart,
            Op::Map(_) => fused && vertex.inputs.iter().any(|&input| self.statistic[input]),
            _ => false,
        };
    }
}

/// The role of each vertex.
pub(super) fn roles(graph: &Graph, budget: &Budget) -> Vec<Role> {
    let (roles, count) = (reuse::roles(graph), graph.vertices.len());
    let (sizes, sources, statistic) = (vec![Size::default(); count], vec![0; count], vec![false; count]);
    let mut cutter = Cutter { graph, budget, roles, sizes, sources, statistic };
    (0..count).for_each(|id| cutter.settle(id));
    cutter.roles
}

//! One kernel's work.

use std::sync::Arc;

use super::Budget;
use crate::DType;
use crate::graph::{Graph, Id, Layout, Op, Primitive, Product, Reducer, Split};
use crate::index::Index;
use crate::nest::{Builder, Instr, Program, Role, Value};

/// The most reductions in a row, each waiting for the one before, that a kernel spells out.
const MAX_PHASES: usize = 8;
/// A thread that keeps a row calls each function many times, and its loops must stay short.
const MAX_ROW_LOOP_TURNS: usize = 256;

/// What a stage iterates over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Map {
        count: usize,
    },
    /// One input of a join that is put together in memory.
    Part {
        join: Id,
        number: usize,
    },
    Reduce(Split),
    /// This vertex, with its extra results.
    Primitive(Id),
}

impl Kind {
    pub(super) fn of(graph: &Graph, roles: &[Role], root: Id) -> Self {
        let vertex = &graph[root];
        match (&vertex.op, roles[root]) {
            (Op::Check, _) => Self::Map { count: graph[vertex.inputs[0]].count },
            (&(Op::Reduce(_, split) | Op::Slide(_, split, _)), Role::Apart) => Self::Reduce(split),
            (Op::Join { .. }, Role::Apart) => Self::Part { join: root, number: 0 },
            (Op::Primitive(_) | Op::ExtraResult(_), _) => Self::Primitive(root),
            _ => Self::Map { count: vertex.count },
        }
    }

    pub fn primitive(self, graph: &Graph) -> Option<&Primitive> {
        if let Self::Primitive(id) = self { graph[id].op.primitive() } else { None }
    }

    /// How many elements it passes over.
    pub fn count(self, graph: &Graph) -> usize {
        match self {
            Self::Map { count } => count,
            Self::Part { join, number } => graph[graph[join].inputs[number]].count,
            Self::Reduce(split) => split.count(),
            Self::Primitive(id) => graph[id].inputs.first().map_or(0, |&input| graph[input].count),
        }
    }

    /// That count, if a check can go along.
    pub(super) fn sweep(self, graph: &Graph) -> Option<usize> {
        use Primitive::{Filter, Scan, Tally};
        let in_order = matches!(self.primitive(graph), Some(Scan { along: None, .. } | Filter | Tally(_)));
        (in_order || matches!(self, Self::Map { .. } | Self::Reduce(_))).then(|| self.count(graph))
    }

    /// How many elements make one of the results that its epilogue takes: 2 for a complex number.
    fn together(self, graph: &Graph) -> usize {
        if let Some(Primitive::Fft(transform)) = self.primitive(graph) { transform.sides()[1][1] } else { 1 }
    }

    /// Whether it can take in work that depends on its results.
    pub(super) fn has_epilogue(self, graph: &Graph, budget: &Budget) -> bool {
        match self.primitive(graph) {
            Some(Primitive::Matmul(_)) => true,
            Some(Primitive::Scan { .. } | Primitive::PutSorted | Primitive::Fft(_)) => budget.epilogues,
            _ => matches!(self, Self::Reduce(_)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reduction {
    pub id: Id,
    pub reducer: Reducer,
    /// That of its values.
    pub dtype: DType,
    /// One more than the phase of the latest reduction that its input depends on, or 0.
    pub phase: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Store {
    pub id: Id,
    /// Where the value goes. In a host's buffer, that is after the site's layout.
    pub at: Index,
    pub value: Value,
}

/// What a stage computes for one of the elements that it passes over.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// For each reduction, its value and any mask.
    pub terms: Vec<(Value, Option<Value>)>,
    /// A primitive's inputs, but for its tables.
    pub streams: Vec<Value>,
    pub stores: Vec<Store>,
    /// What each check finds.
    pub checks: Vec<Value>,
}

impl Point {
    /// All the values that are wanted of it.
    pub fn roots(&self) -> impl Iterator<Item = Value> {
        let terms = self.terms.iter().flat_map(|&(value, mask)| [value].into_iter().chain(mask));
        terms
            .chain(self.streams.iter().chain(&self.checks).copied())
            .chain(self.stores.iter().map(|store| store.value))
    }
}

#[derive(Clone, Debug)]
pub struct Stage {
    pub kind: Kind,
    roles: Arc<[Role]>,
    roots: Vec<Id>,
    fold_stride: usize,
    /// The vertices that it stores for each element that it passes over.
    pub stores: Vec<Id>,
    /// Those that its epilogue stores, for each result of its reductions or its primitive.
    pub results: Vec<Id>,
    /// Those of a primitive's results that are wanted and that no epilogue has, by number.
    outputs: Vec<(usize, Id)>,
    /// The checks that it makes on the way.
    pub checks: Vec<Id>,
    pub reductions: Vec<Reduction>,
    /// The size of a struct of their states.
    pub state_bytes: usize,
    /// The scalar that says how many elements count, if not all do.
    pub live_count: Option<Id>,
    /// The vertices that it reads from memory.
    pub loads: Vec<Id>,
    /// What it computes for one element, and for one result. A backend builds its own, over the axes that it likes.
    pub body: Program,
    pub epilogue: Program,
}

impl Stage {
    pub fn builder<'a>(&'a self, graph: &'a Graph) -> Builder<'a> {
        Builder::new(graph, &self.roles, &self.roots, self.fold_stride)
    }

    fn store(builder: &mut Builder<'_>, id: Id, at: Index) -> Store {
        let (value, graph) = (builder.value(id, at), builder.graph);
        let at =
            if let Op::Write(to) = &graph[id].op { builder.indices().through(&to.layout, at) } else { at };
        Store { id, at: builder.plain(at), value }
    }

    /// Its work on the element at `at`. A matrix product's factors have no index in common, and are left out.
    pub fn point(&self, builder: &mut Builder<'_>, at: Index) -> Point {
        let (graph, mut point) = (builder.graph, Point::default());
        match self.kind {
            Kind::Part { join, number } => {
                let (vertex, rows) =
                    (&graph[join], if let Op::Join { rows } = graph[join].op { rows } else { 1 });
                let width = |&part: &Id| graph[part].count / rows;
                let layout = Layout::of([(rows, vertex.count / rows), (width(&vertex.inputs[number]), 1)]);
                let offset = vertex.inputs[..number].iter().map(width).sum::<usize>() as i64;
                let place = builder.indices().through(&Layout { offset, ..layout }, at);
                point.stores.push(Store {
                    id: join,
                    at: builder.plain(place),
                    value: builder.value(vertex.inputs[number], at),
                });
                return point;
            }
            Kind::Primitive(id) if self.matmul(graph).is_none() => {
                point.streams = builder.values(graph[id].streams(), at)
            }
            Kind::Map { .. } | Kind::Reduce(_) | Kind::Primitive(_) => {}
        }
        for reduction in &self.reductions {
            let inputs = builder.values(&graph[reduction.id].inputs, at);
            point.terms.push((inputs[0], inputs.get(1).copied()));
        }
        point.stores = self.stores.iter().map(|&id| Self::store(builder, id, at)).collect();
        point.checks = self.checks.iter().map(|&id| builder.value(graph[id].inputs[0], at)).collect();
        point
    }

    /// The work of its epilogue on the result at `at`.
    pub fn conclusion(&self, builder: &mut Builder<'_>, at: Index) -> Vec<Store> {
        let (graph, mut stores) = (builder.graph, Vec::new());
        for &id in &self.results {
            let is_whole = graph[id].count == graph[self.roots[0]].count;
            let places = builder.elements(at, if is_whole { self.kind.together(graph) } else { 1 });
            stores.extend(places.into_iter().map(|at| Self::store(builder, id, at)));
        }
        stores
    }

    /// Finds where a root goes, if this kind of stage has a place for it.
    fn admit(&mut self, graph: &Graph, budget: &Budget, root: Id, stored: bool) -> Option<()> {
        let (vertex, kind, own) = (&graph[root], self.kind, Kind::of(graph, &self.roles, root));
        if vertex.op == Op::Check {
            return (vertex.live_count == self.live_count && kind.sweep(graph) == own.sweep(graph))
                .then(|| self.checks.push(root));
        }
        let bounded_alike = own == kind || matches!((kind, own), (Kind::Primitive(_), Kind::Map { .. }));
        if (bounded_alike && vertex.live_count != self.live_count)
            || (matches!(own, Kind::Reduce(_)) && own != kind)
        {
            return None;
        }
        if let Op::Write(site) = &vertex.op {
            // A dispatch binds a host's buffer once, and only elementwise kernels stop at a length, or take
            // whole texels.
            let shares =
                |other: &&Id| matches!(&graph[**other].op, Op::Write(its) if its.buffer == site.buffer);
            let elementwise = vertex.live_count.is_some() || site.texels.is_some();
            if self.roots.iter().filter(shares).count() > 1 || (elementwise && own != kind) {
                return None;
            }
        }
        if let (Some((reducer, _)), Kind::Reduce(_)) = (vertex.op.reduction(), own) {
            self.reductions.push(Reduction {
                id: root,
                reducer,
                dtype: graph[vertex.inputs[0]].dtype,
                phase: 0,
            });
        }
        match (kind, &vertex.op) {
            _ if !stored => {}
            (Kind::Primitive(_), &Op::ExtraResult(number)) => self.outputs.push((number, root)),
            (Kind::Primitive(_), _) if !kind.has_epilogue(graph, budget) => self.outputs.push((0, root)),
            (Kind::Primitive(id), _)
                if [1, kind.together(graph)].map(|each| vertex.count * each).contains(&graph[id].count) =>
            {
                self.results.push(root)
            }
            (Kind::Reduce(split), _) if vertex.count == split.results() => self.results.push(root),
            (Kind::Reduce(split), _) if vertex.count != split.count() => return None,
            (Kind::Map { .. } | Kind::Part { .. } | Kind::Reduce(_), _) => self.stores.push(root),
            (Kind::Primitive(_), _) => return None,
        }
        Some(())
    }

    /// Whether `program` reads none of the stage's own results, but for those that it has at `places`.
    fn stays_at(&self, program: &Program, places: &[Index]) -> bool {
        program.instrs.iter().all(|instr| match *instr {
            Instr::Load(id, at) if self.roots.contains(&id) => places.contains(&at) && self.holds(id),
            Instr::Search(_, table, _) => !self.roots.contains(&table),
            _ => true,
        })
    }

    /// Whether `id` is its primitive or one of its reductions, so that a load of that is of a result in registers.
    pub fn holds(&self, id: Id) -> bool {
        self.kind == Kind::Primitive(id) || self.reductions.iter().any(|reduction| reduction.id == id)
    }

    fn find_phases(&mut self, terms: &[(Value, Option<Value>)]) {
        for (number, &(value, mask)) in terms.iter().enumerate() {
            let (mut pending, mut seen) =
                (Vec::from_iter(mask.into_iter().chain([value])), vec![false; self.body.instrs.len()]);
            while let Some(value) = pending.pop() {
                if let Instr::Load(id, _) = self.body.instrs[value]
                    && let Some(earlier) = self.reductions.iter().position(|reduction| reduction.id == id)
                {
                    self.reductions[number].phase =
                        self.reductions[number].phase.max(self.reductions[earlier].phase + 1);
                }
                if !std::mem::replace(&mut seen[value], true) {
                    pending.extend(self.body.arguments(value));
                }
            }
        }
    }

    /// The stage that computes `roots` and keeps those that are `stored`, if one kernel of `kind` can.
    pub(super) fn build(
        graph: &Graph,
        roles: &Arc<[Role]>,
        budget: &Budget,
        kind: Kind,
        roots: &[Id],
        stored: &dyn Fn(Id) -> bool,
    ) -> Option<Self> {
        let first = &graph[*roots.first()?];
        let mut stage = Self {
            kind,
            roles: roles.clone(),
            roots: roots.to_vec(),
            fold_stride: budget.fold_stride,
            stores: Vec::new(),
            results: Vec::new(),
            outputs: Vec::new(),
            checks: Vec::new(),
            reductions: Vec::new(),
            state_bytes: 0,
            live_count: first.live_count.filter(|_| !matches!(kind, Kind::Part { .. })),
            loads: Vec::new(),
            body: Program::default(),
            epilogue: Program::default(),
        };
        match kind {
            Kind::Part { join, .. } => stage.stores.push(join),
            _ => roots.iter().try_for_each(|&root| stage.admit(graph, budget, root, stored(root)))?,
        }

        let (mut body, mut epilogue) = (stage.builder(graph), stage.builder(graph));
        let (indices, mut row) = (body.indices(), None);
        let at = match kind {
            Kind::Reduce(Split { outer, length, inner: 1 }) => {
                let parts = [(*row.insert(indices.axis(outer)), length as i64), (indices.axis(length), 1)];
                indices.sum(&parts, 0)
            }
            _ => indices.axis(kind.count(graph)),
        };
        let point = stage.point(&mut body, at);
        for &factor in first.streams().iter().filter(|_| stage.matmul(graph).is_some()) {
            let at = body.indices().axis(graph[factor].count);
            body.value(factor, at);
        }
        let result = epilogue.indices().axis(first.count / kind.together(graph));
        let held = epilogue.elements(result, kind.together(graph));
        stage.conclusion(&mut epilogue, result);
        (stage.body, stage.epilogue) = (body.finish(), epilogue.finish());
        if !stage.stays_at(&stage.body, row.as_slice()) || !stage.stays_at(&stage.epilogue, &held) {
            return None;
        }
        if stage.reductions.len() > 1 {
            stage.find_phases(&point.terms);
        }

        let tables = first.lookups().filter(|_| matches!(kind, Kind::Primitive(_)));
        let loads = stage.body.loads().chain(stage.epilogue.loads()).chain(tables).chain(stage.live_count);
        stage.loads = loads.filter(|id| !roots.contains(id)).collect();
        stage.loads.sort_unstable();
        stage.loads.dedup();
        let states =
            stage.reductions.iter().map(|reduction| (budget.state)(reduction.reducer, reduction.dtype));
        let place = |(end, widest): (usize, usize), (size, align)| {
            (end.next_multiple_of(align) + size, widest.max(align))
        };
        let (end, widest) = states.fold((0, 4), place);
        stage.state_bytes = end.next_multiple_of(widest);
        Some(stage)
    }

    /// Its matrix product, if it is one.
    pub fn matmul<'a>(&self, graph: &'a Graph) -> Option<&'a Product> {
        if let Some(Primitive::Matmul(product)) = self.kind.primitive(graph) { Some(product) } else { None }
    }

    /// Where a primitive's result with this number goes, if it is wanted and no epilogue has it.
    pub fn output(&self, number: usize) -> Option<Id> {
        self.outputs.iter().find(|output| output.0 == number).map(|output| output.1)
    }

    /// The vertices that it writes, but for its checks.
    pub fn written(&self) -> impl Iterator<Item = Id> {
        self.stores.iter().chain(&self.results).copied().chain(self.outputs.iter().map(|output| output.1))
    }

    /// The same work in a stage for each of a primitive's results, so that each binds less.
    pub fn apart(&self) -> Vec<Self> {
        let (mut rest, mut parts) = (Self { outputs: Vec::new(), ..self.clone() }, Vec::new());
        let outputs = self.outputs.iter().map(|&output| vec![output]);
        for outputs in (!self.results.is_empty()).then(Vec::new).into_iter().chain(outputs) {
            parts.push(Self { outputs, ..rest.clone() });
            (rest.checks, rest.results) = (Vec::new(), Vec::new());
        }
        if parts.is_empty() { vec![rest] } else { parts }
    }

    /// A kernel's name, with the functions fused into it.
    pub fn titled(&self, title: &str) -> String {
        let (before, after) = (self.body.summary(), self.epilogue.summary());
        let fused = [&before[..], if let Kind::Primitive(_) = self.kind { &after } else { "" }];
        match (self.kind, Vec::from_iter(fused.into_iter().filter(|names| !names.is_empty())).join(", ")) {
            (Kind::Map { .. } | Kind::Part { .. }, fused) => format!("{title}({fused})"),
            (_, fused) if fused.is_empty() => title.to_owned(),
            (_, fused) => format!("{title} with {fused}"),
        }
    }

    /// The names of its reducers.
    pub fn reducers(&self) -> String {
        self.reductions.iter().map(|reduction| reduction.reducer.name()).collect::<Vec<_>>().join(", ")
    }

    pub fn phases(&self) -> usize {
        self.reductions.iter().map(|reduction| reduction.phase + 1).max().unwrap_or(0)
    }

    /// Whether its reductions' results flow back into their rows, which must then stay on chip.
    pub fn keeps_rows(&self) -> bool {
        self.phases() > 1 || (self.phases() == 1 && !self.stores.is_empty())
    }

    pub fn fits(&self, budget: &Budget) -> bool {
        // A reduction has partial results, and a primitive may have a board.
        let scratch =
            usize::from((self.phases() > 0 && !self.keeps_rows()) || matches!(self.kind, Kind::Primitive(_)));
        let buffers = self.loads.len() + self.written().count() + self.checks.len() + scratch;
        // A lone row is left out, so that kernels for one-dimensional arrays do not depend on the length.
        let on_chip = matches!(self.kind, Kind::Reduce(Split { outer: 2.., length, inner: 1 }) if length <= budget.row)
            && self.phases() <= MAX_PHASES
            && self.body.loop_turns() <= MAX_ROW_LOOP_TURNS;
        buffers <= budget.buffers
            && self.body.weight().max(self.epilogue.weight()) + self.reductions.len() <= budget.weight
            && self.state_bytes <= budget.state_bytes
            && ((on_chip && self.checks.is_empty()) || !self.keeps_rows())
    }
}

use foldhash::HashSet;

use super::program::Builder;
use super::{Budget, Context, Program, Value};
use crate::DType;
use crate::graph::{Graph, Id, Layout, Op, Product, Reducer, Split};

/// The most quads of a row that one thread keeps.
pub(crate) const MAX_HOLD: usize = 16;
/// The most reductions in a row, each waiting for the one before, that the row kernel spells out.
const MAX_PHASES: usize = 4;
/// A thread keeping a row calls each function `4 * MAX_HOLD` times, and its loops must stay short.
const MAX_ROW_LOOP_TURNS: usize = 256;

/// What a stage iterates over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Map {
        count: usize,
    },
    Reduce(Split),
    /// This vertex's matrix product, and an epilogue for each of its results.
    Matmul(Id),
    /// It is the kernel of this vertex, and computes nothing else but that vertex's twins.
    Kernel(Id),
}

impl Kind {
    pub(super) fn of(graph: &Graph, root: Id) -> Self {
        match graph[root].op {
            Op::Reduce(_, split) => Self::Reduce(split),
            Op::Matmul(_) => Self::Matmul(root),
            Op::Check => Self::Map { count: graph[graph[root].inputs[0]].count },
            ref op if op.has_kernel() => Self::Kernel(root),
            _ => Self::Map { count: graph[root].count },
        }
    }

    /// The count of the elements that it passes over in order, if a check can go along.
    pub(super) fn sweep(self, graph: &Graph) -> Option<usize> {
        match self {
            Self::Map { count } => Some(count),
            Self::Reduce(split) => Some(split.count()),
            Self::Kernel(id) => {
                matches!(graph[id].op, Op::Scan { .. } | Op::Filter | Op::Histogram | Op::Scatter)
                    .then(|| graph[graph[id].inputs[0]].count)
            }
            Self::Matmul(_) => None,
        }
    }

    /// Whether it has an epilogue, and so can take in work that depends on it.
    pub(super) fn sums(self) -> bool {
        matches!(self, Self::Reduce(_) | Self::Matmul(_))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Reduction {
    pub(crate) reducer: Reducer,
    pub(crate) dtype: DType,
    pub(crate) value: Value,
    pub(crate) mask: Option<Value>,
    /// One more than the phase of the latest reduction that its input depends on, or 0.
    pub(crate) phase: usize,
}

/// One kernel's work.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    pub(crate) kind: Kind,
    /// Runs for each element.
    pub(crate) body: Program,
    /// The vertices that the body computes, and stores.
    pub(crate) stores: Vec<(Id, Value)>,
    /// The checks that it makes on the way, each with what the body finds.
    pub(crate) checks: Vec<(Id, Value)>,
    /// For a [`Kind::Kernel`] or a [`Kind::Matmul`]: the body's value for each of the vertex's streams,
    pub(crate) streams: Vec<Value>,
    /// and those of its results that are wanted, by number.
    pub(super) products: Vec<(usize, Id)>,
    /// The scalar that says how many elements count, if not all do.
    pub(crate) limit: Option<Id>,
    /// What it reads outside its programs: the limit, and a kernel's table.
    pub(super) lookups: Vec<Id>,
    pub(crate) reductions: Vec<Reduction>,
    /// Runs for each result of the reductions, or of the product.
    pub(crate) epilogue: Program,
    /// The vertices that the epilogue computes, and stores.
    pub(crate) results: Vec<(Id, Value)>,
}

impl Stage {
    /// The stage that computes `roots` and keeps those that are `stored`, if one kernel of `kind` can.
    /// With an `order` it visits the elements in that order, not in their own.
    pub(super) fn build(
        context: &Context<'_>,
        kind: Kind,
        roots: &[Id],
        stored: &dyn Fn(Id) -> bool,
        order: Option<&Layout>,
    ) -> Option<Self> {
        let graph = context.graph;
        let reducing: Vec<Id> = roots.iter().copied().filter(|&id| Kind::of(graph, id).sums()).collect();
        let (mut body, mut epilogue) =
            (Builder::new(context, roots, &reducing), Builder::new(context, roots, &reducing));
        let position = order.map_or(Program::POSITION, |order| body.reindex(Program::POSITION, order));
        epilogue.row = Some(Program::POSITION);
        if let Kind::Reduce(Split { outer, length, inner: 1 }) = kind {
            body.row = Some(body.reindex(Program::POSITION, &Layout::of([(outer, 1), (length, 0)])));
        }

        let (mut stores, mut results, mut reductions) = (Vec::new(), Vec::new(), Vec::<Reduction>::new());
        let first = &graph[*roots.first()?];
        let (limit, mut lookups) = (first.limit, Vec::from_iter(first.limit));
        let (mut streams, mut products, mut checks) = (Vec::new(), Vec::new(), Vec::new());
        if let Kind::Kernel(_) | Kind::Matmul(_) = kind {
            streams = body.values(first.streams(), position)?;
            lookups = first.lookups().collect();
        }
        for &root in roots {
            let vertex = &graph[root];
            if vertex.op == Op::Check {
                if vertex.limit != limit || kind.sweep(graph) != Kind::of(graph, root).sweep(graph) {
                    return None;
                }
                checks.push((root, body.value(vertex.inputs[0], position)?));
                continue;
            }
            if Kind::of(graph, root) == kind && vertex.limit != limit {
                return None;
            }
            if let Op::Write(placement) = &vertex.op {
                // A dispatch binds a host's buffer once, and only elementwise kernels stop at a length.
                let shares = |other: &Id| matches!(&graph[*other].op, Op::Write(its) if its.buffer == placement.buffer);
                if roots.iter().filter(|other| shares(other)).count() > 1
                    || (vertex.limit.is_some() && Kind::of(graph, root) != kind)
                {
                    return None;
                }
            }
            if Kind::of(graph, root).sums() && Kind::of(graph, root) != kind {
                return None;
            }
            if let Op::Reduce(reducer, _) = vertex.op {
                let inputs = body.values(&vertex.inputs, position)?;
                let earlier = inputs.iter().flat_map(|&value| body.program.reductions_before(value));
                let phase = earlier.map(|number| reductions[number].phase + 1).max().unwrap_or(0);
                let dtype = graph[vertex.inputs[0]].dtype;
                reductions.push(Reduction {
                    reducer,
                    dtype,
                    value: inputs[0],
                    mask: inputs.get(1).copied(),
                    phase,
                });
            }
            match kind {
                _ if !stored(root) => {}
                Kind::Kernel(_) => {
                    products.push((if let Op::Twin(number) = vertex.op { number } else { 0 }, root))
                }
                Kind::Map { .. } => stores.push((root, body.value(root, position)?)),
                Kind::Reduce(split) if vertex.count == split.results() => {
                    results.push((root, epilogue.value(root, Program::POSITION)?));
                }
                Kind::Matmul(id) if vertex.count == graph[id].count => {
                    results.push((root, epilogue.value(root, Program::POSITION)?));
                }
                Kind::Reduce(split) if vertex.count == split.count() => {
                    stores.push((root, body.value(root, position)?))
                }
                _ => return None,
            }
        }
        Some(Self {
            kind,
            body: body.program,
            stores,
            checks,
            streams,
            products,
            limit,
            lookups,
            reductions,
            epilogue: epilogue.program,
            results,
        })
    }

    /// Its matrix product, if it is one.
    pub(crate) fn matmul<'a>(&self, graph: &'a Graph) -> Option<&'a Product> {
        let Kind::Matmul(id) = self.kind else { return None };
        if let Op::Matmul(product) = &graph[id].op { Some(product) } else { None }
    }

    /// Where a kernel's result with this number goes, if it is wanted.
    pub(crate) fn product(&self, number: usize) -> Option<Id> {
        self.products.iter().find(|product| product.0 == number).map(|product| product.1)
    }

    /// The same work in a stage for each of a kernel's results, so that each binds less.
    pub(crate) fn apart(&self) -> Vec<Self> {
        if self.products.len() < 2 {
            return vec![self.clone()];
        }
        let mut checks = self.checks.clone();
        let alone =
            |&product| Self { products: vec![product], checks: std::mem::take(&mut checks), ..self.clone() };
        self.products.iter().map(alone).collect()
    }

    /// The vertices that it reads from memory, some perhaps twice.
    pub(crate) fn loads(&self) -> impl Iterator<Item = Id> {
        self.body.loads().chain(self.epilogue.loads()).map(|(id, _)| id).chain(self.lookups.iter().copied())
    }

    /// The names of its reducers.
    pub(crate) fn reducers(&self) -> String {
        self.reductions.iter().map(|reduction| reduction.reducer.name()).collect::<Vec<_>>().join(", ")
    }

    pub(crate) fn phases(&self) -> usize {
        self.reductions.iter().map(|reduction| reduction.phase + 1).max().unwrap_or(0)
    }

    /// Whether its reductions' results flow back into their rows, which must then stay on chip.
    pub(crate) fn keeps_rows(&self) -> bool {
        self.phases() > 1 || (self.phases() == 1 && !self.stores.is_empty())
    }

    /// The size of a WGSL struct of its reductions' states.
    pub(crate) fn state_bytes(&self) -> usize {
        let states = self.reductions.iter().map(|reduction| reduction.reducer.state(reduction.dtype));
        let place = |(end, widest): (usize, usize), (size, align)| {
            (end.next_multiple_of(align) + size, widest.max(align))
        };
        let (end, widest) = states.fold((0, 4), place);
        end.next_multiple_of(widest)
    }

    pub(super) fn fits(&self, budget: &Budget) -> bool {
        let scratch = usize::from(self.phases() > 0 && !self.keeps_rows());
        // A kernel of its own kind may have a board, besides its results.
        let own = if self.products.is_empty() { 0 } else { self.products.len() + 1 };
        let written = self.stores.len() + self.results.len() + self.checks.len() + own;
        let buffers = self.loads().collect::<HashSet<_>>().len() + written + scratch;
        // A lone row is left out, so that kernels for one-dimensional arrays do not depend on the length.
        let on_chip = matches!(self.kind, Kind::Reduce(Split { outer: 2.., length, inner: 1 }) if length <= budget.threads * 4 * MAX_HOLD)
            && self.phases() <= MAX_PHASES
            && self.body.loop_turns() <= MAX_ROW_LOOP_TURNS;
        buffers <= budget.buffers
            && self.body.weight().max(self.epilogue.weight()) + self.reductions.len() <= budget.weight
            && self.state_bytes() <= budget.state_bytes
            && ((on_chip && self.checks.is_empty()) || !self.keeps_rows())
    }
}

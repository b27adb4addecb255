//! Builds a program by pushing indices down through the graph, from what is wanted to whatever is stored.

use foldhash::HashMap;

use super::{Instr, Program, Value};
use crate::DType;
use crate::graph::{Function, Graph, Id, Op, Reducer, Split};
use crate::index::{Atom, AxisSet, Index, Indices};

/// An axis of up to this many may be written out, rather than looped over.
pub const SHORT: usize = 16;

/// How a vertex is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In registers, by each stage that needs it.
    Fused,
    /// In the same way, but by one stage, from which the others load it.
    Stored,
    /// It is there from the start, or it takes a stage of its own kind.
    Apart,
}

pub struct Builder<'a> {
    pub(crate) graph: &'a Graph,
    roles: &'a [Role],
    /// The vertices that this stage computes for others to load.
    roots: &'a [Id],
    /// How many terms a fold takes in each turn of its loop.
    stride: usize,
    program: Program,
    numbered: HashMap<(Instr, DType), Value>,
    computed: HashMap<(Id, Index), Value>,
    /// The coordinate of each fold's loop, and the number of its axis. Folds share one if they lie within the same
    /// loops and follow the same data, so that none depends on another.
    loops: HashMap<(Id, Option<Value>, AxisSet), (Index, usize)>,
    pinned: HashMap<Id, Vec<Index>>,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(graph: &'a Graph, roles: &'a [Role], roots: &'a [Id], stride: usize) -> Self {
        let (program, numbered, computed, loops, pinned) = Default::default();
        Self { graph, roles, roots, stride, program, numbered, computed, loops, pinned }
    }

    pub fn indices(&mut self) -> &mut Indices {
        &mut self.program.indices
    }

    /// The places of the `count` elements that make the value at `at`.
    pub fn elements(&mut self, at: Index, count: usize) -> Vec<Index> {
        (0..count as i64).map(|element| self.indices().sum(&[(at, count as i64)], element)).collect()
    }

    pub fn finish(self) -> Program {
        self.program
    }

    /// Has every load of `id` use one of `places`: the [`elements`](Self::elements) of one value. A backend marks the
    /// results that it holds so, since over its own axes the same place may be spelled in other ways.
    pub fn pin(&mut self, id: Id, places: &[Index]) {
        self.pinned.insert(id, places.to_vec());
    }

    /// An index as an instruction holds it.
    pub fn plain(&mut self, index: Index) -> Index {
        self.program.wide |= !self.program.indices.divides_words(index);
        self.program.indices.plain(index)
    }

    fn push(&mut self, instr: Instr, dtype: DType) -> Value {
        let program = &mut self.program;
        *self.numbered.entry((instr, dtype)).or_insert_with_key(|(instr, _)| {
            let own = instr.index().map_or(0, |index| program.indices.axes(index));
            let mut axes = instr.operands().into_iter().fold(own, |axes, value| axes | program.axes[value]);
            if let Instr::Fold { axis: Some(axis), .. } = instr {
                axes &= !(1 << axis);
            }
            program.instrs.push(instr.clone());
            program.dtypes.push(dtype);
            program.axes.push(axes);
            program.instrs.len() - 1
        })
    }

    pub fn coordinate(&mut self, index: Index) -> Value {
        let index = self.plain(index);
        self.push(Instr::Coordinate(index), DType::U32)
    }

    pub fn values(&mut self, ids: &[Id], at: Index) -> Vec<Value> {
        ids.iter().map(|&id| self.value(id, at)).collect()
    }

    /// Which of a value's `places` lies at `at`. That is the same for every value, so the first one shows it.
    fn among(&self, places: &[Index], at: Index) -> Index {
        let origin = vec![0..1; self.program.indices.axis_count()];
        let first = self.program.indices.bounds(at, &origin).first().map_or(0, |range| range.start);
        places[first.rem_euclid(places.len() as i64) as usize]
    }

    fn load(&mut self, id: Id, at: Index) -> Value {
        let at = self.pinned.get(&id).map_or(at, |places| self.among(places, at));
        let at = self.plain(at);
        self.push(Instr::Load(id, at), self.graph[id].dtype)
    }

    /// The element of vertex `id` at index `at`. The cuts bound how deep this recurses.
    pub fn value(&mut self, id: Id, at: Index) -> Value {
        if let Some(&value) = self.computed.get(&(id, at)) {
            return value;
        }
        let value = match self.roles[id] {
            Role::Fused => self.compute(id, at),
            Role::Stored if self.roots.contains(&id) => self.compute(id, at),
            Role::Stored | Role::Apart => self.load(id, at),
        };
        self.computed.insert((id, at), value);
        value
    }

    pub(crate) fn compute(&mut self, id: Id, at: Index) -> Value {
        let vertex = &self.graph[id];
        let (inputs, dtype) = (&vertex.inputs[..], vertex.dtype);
        match vertex.op {
            Op::Input
            | Op::Borrowed(_)
            | Op::Texture(_)
            | Op::Table(_)
            | Op::Check
            | Op::ExtraResult(_)
            | Op::Primitive(_) => self.load(id, at),
            Op::Scalar | Op::Constant(_) | Op::Literal(_) => self.push(Instr::Parameter(id), dtype),
            Op::Iota => self.coordinate(at),
            Op::Stored | Op::Write(_) => self.value(inputs[0], at),
            Op::Map(function) => {
                let arguments = self.values(inputs, at);
                self.push(Instr::Call(function, arguments), dtype)
            }
            Op::Call(ref code, result) => {
                let mut arguments = self.values(inputs, at);
                if code.has_loops {
                    arguments[0] = self.if_promises_hold(arguments[0], at);
                }
                self.push(Instr::Foreign(code.clone(), result, arguments), dtype)
            }
            Op::Search(search) => {
                let arguments = self.values(vertex.streams(), at);
                self.push(Instr::Search(search, inputs[arguments.len()], arguments), dtype)
            }
            Op::View(ref layout) => {
                let moved = self.indices().through(layout, at);
                self.value(inputs[0], moved)
            }
            Op::Roll { row, ahead } => {
                let indices = &mut self.program.indices;
                let (line, column) = indices.row_and_column(at, vertex.count / row, row);
                let column = indices.round(column, ahead as i64, row as i64);
                let moved = indices.sum(&[(line, row as i64), (column, 1)], 0);
                self.value(inputs[0], moved)
            }
            Op::Pad(margin, Split { outer, length, inner }) => {
                let indices = &mut self.program.indices;
                let (line, column) = indices.divide(at, inner as i64);
                let (line, along) = indices.row_and_column(line, outer, length);
                let (along, inner) = (indices.bend(along, margin), inner as i64);
                let moved = indices.sum(&[(line, margin.size * inner), (along, inner), (column, 1)], 0);
                self.value(inputs[0], moved)
            }
            Op::Take { rows, inner } => {
                let (mut value, width) =
                    (self.value(inputs[1], at), self.graph[inputs[0]].count / rows / inner);
                // An index that cannot leave its row lets a kernel bind only the rows that it works on.
                let most = if rows == 1 { u32::MAX.into() } else { width as i64 - 1 };
                if rows > 1 {
                    let last = self.indices().constant(most);
                    let sides = vec![value, self.coordinate(last)];
                    value = self.push(Instr::Call(Function::Minimum, sides), DType::U32);
                }
                let indices = &mut self.program.indices;
                let (row, _) = indices.row_and_column(at, rows, vertex.count / rows);
                let column = indices.data(value, self.program.axes[value], most);
                let column = indices.inside(column, width);
                let (within, inner) = (indices.divide(at, inner as i64).1, inner as i64);
                let moved = indices.sum(&[(row, width as i64 * inner), (column, inner), (within, 1)], 0);
                self.value(inputs[0], moved)
            }
            Op::Join { rows } => self.choose(id, rows, at),
            Op::Reduce(reducer, split) => {
                self.fold(id, reducer, split, if split.length > SHORT { self.stride } else { SHORT }, at)
            }
            Op::Slide(reducer, split, each) => self.fold(
                id,
                reducer,
                split,
                if split.length > each { each.min(self.stride) } else { each },
                at,
            ),
        }
    }

    /// `flag`, unless `at` is that of a lane which nobody uses. There a load may give anything.
    fn if_promises_hold(&mut self, mut flag: Value, at: Index) -> Value {
        let mut atoms = Vec::new();
        self.program.indices.visit(at, &mut |atom| atoms.push(atom));
        for atom in atoms {
            let indices = self.indices();
            let (index, end) = match indices[atom] {
                Atom::Inside(index, end) => (index, end),
                Atom::Axis(_) => (indices.lone(atom), indices.range_of(&[(atom, 1)], 0).1 + 1),
                Atom::Data(_) | Atom::Div(..) | Atom::Mod(..) => continue,
                Atom::Carry(..) | Atom::Wrap(..) | Atom::Bent(..) => continue,
            };
            let sides = [index, indices.constant(end)].map(|index| self.coordinate(index));
            let holds = self.push(Instr::Call(Function::Lt, sides.to_vec()), DType::Bool);
            flag = self.push(Instr::Call(Function::And, vec![flag, holds]), DType::Bool);
        }
        flag
    }

    fn choose(&mut self, join: Id, rows: usize, at: Index) -> Value {
        let (graph, mut start) = (self.graph, 0);
        let (row, column) = self.indices().row_and_column(at, rows, graph[join].count / rows);
        let ((low, high), mut seams, mut arms) = (self.program.indices.range(column), Vec::new(), Vec::new());
        for (number, &part) in graph[join].inputs.iter().enumerate() {
            let (width, last) = ((graph[part].count / rows) as i64, number + 1 == graph[join].inputs.len());
            if (low < start + width || last) && (start <= high || arms.is_empty()) {
                let indices = self.indices();
                let within = indices.sum(&[(column, 1)], -start);
                let within = indices.inside(within, width as usize);
                let moved = indices.sum(&[(row, width), (within, 1)], 0);
                seams.extend((!arms.is_empty()).then_some(start));
                arms.push(self.value(part, moved));
            }
            start += width;
        }
        if let [only] = arms[..] {
            return only;
        }
        let (selector, seams) = self.indices().coarsen(column, seams);
        let selector = self.plain(selector);
        self.push(Instr::Choose { join, selector, seams, arms }, graph[join].dtype)
    }

    /// It loops, unless it takes all its terms in one `stride`.
    fn fold(&mut self, id: Id, reducer: Reducer, split: Split, stride: usize, at: Index) -> Value {
        let (Split { outer, length, inner }, kin) = (split, (id, self.program.data_in(at).into_iter().max()));
        let (indices, inputs) = (&mut self.program.indices, &self.graph[id].inputs);
        let (line, column) = indices.row_and_column(at, outer, inner);
        let turn = (length > stride).then(|| {
            let axes = indices.axes(at);
            let new = || (indices.axis(length.div_ceil(stride)), indices.axis_count() - 1);
            *self.loops.entry((id, kin.1, axes)).or_insert_with(new)
        });
        let first = Vec::from_iter(turn.map(|turn| (turn.0, stride as i64)));
        let count = turn.map_or(length, |_| stride);
        let term = |step: usize| {
            let indices = self.indices();
            let along = indices.sum(&first, step as i64);
            let along = indices.inside(along, length);
            let moved =
                indices.sum(&[(line, length as i64 * inner as i64), (along, inner as i64), (column, 1)], 0);
            (self.value(inputs[0], moved), inputs.get(1).map(|&mask| self.value(mask, moved)))
        };
        let terms = (0..count).map(term).collect();
        let (axis, slides) =
            (turn.map(|turn| turn.1), matches!(self.graph[id].op, Op::Slide(..)).then_some(kin));
        self.push(Instr::Fold { reducer, terms, axis, length, slides }, self.graph[id].dtype)
    }
}

//! What a stage computes for one element, as straight-line code. Indices are values like any other.

use std::sync::Arc;

use foldhash::HashMap;

use super::Context;
use crate::DType;
use crate::graph::{Code, Function, Id, Layout, Op, Search};

pub(super) const SEARCH_WEIGHT: usize = 16;
const SEARCH_TURNS: usize = 33;

/// An instruction's place in its program.
pub(crate) type Value = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Instr {
    /// The flat index of the element being computed.
    Position,
    Reindex(Value, Layout),
    /// A stored vertex's element at an index.
    Load(Id, Value),
    /// A scalar or a constant.
    Parameter(Id),
    Call(Function, Vec<Value>),
    /// One result of the caller's function.
    Foreign(Arc<Code>, usize, Vec<Value>),
    /// A search of a stored vertex, for a value and with a length.
    Search(Search, Id, [Value; 2]),
    /// The result, for this element's row, of the stage's reduction with this number.
    Reduced(usize),
}

impl Instr {
    pub(crate) fn arguments(&self) -> &[Value] {
        match self {
            Self::Reindex(value, _) | Self::Load(_, value) => std::slice::from_ref(value),
            Self::Call(_, arguments) | Self::Foreign(.., arguments) => arguments,
            Self::Search(.., arguments) => arguments,
            Self::Position | Self::Parameter(_) | Self::Reduced(_) => &[],
        }
    }
}

/// Each instruction follows its arguments, and none is there twice. The first is the position.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) instrs: Vec<(Instr, DType)>,
}

impl Program {
    pub(crate) const POSITION: Value = 0;

    pub(crate) fn loads(&self) -> impl Iterator<Item = (Id, Value)> {
        self.instrs.iter().filter_map(|(instr, _)| match *instr {
            Instr::Load(id, at) | Instr::Search(_, id, [_, at]) => Some((id, at)),
            _ => None,
        })
    }

    /// The layout that takes the position to `index`, if one does.
    pub(crate) fn layout_of(&self, index: Value) -> Option<&Layout> {
        match &self.instrs[index].0 {
            Instr::Reindex(Self::POSITION, layout) => Some(layout),
            _ => None,
        }
    }

    /// Each function that it calls, with the type of its first argument.
    fn calls(&self) -> impl Iterator<Item = (Function, DType)> {
        self.instrs.iter().filter_map(|(instr, _)| match instr {
            Instr::Call(function, arguments) => Some((*function, self.instrs[arguments[0]].1)),
            _ => None,
        })
    }

    fn foreign(&self) -> impl Iterator<Item = &Code> {
        self.instrs.iter().filter_map(|(instr, _)| match instr {
            Instr::Foreign(code, ..) => Some(&**code),
            _ => None,
        })
    }

    fn searches(&self) -> usize {
        self.instrs.iter().filter(|(instr, _)| matches!(instr, Instr::Search(..))).count()
    }

    pub(crate) fn weight(&self) -> usize {
        self.calls().map(|(function, dtype)| function.weight(dtype)).sum::<usize>()
            + 2 * self.loads().count()
            + SEARCH_WEIGHT * self.searches()
            + self.foreign().map(|code| code.weight).sum::<usize>()
    }

    /// The most loop turns that one element takes.
    pub(crate) fn loop_turns(&self) -> usize {
        self.calls().map(|(function, dtype)| function.loop_turns(dtype)).sum::<usize>()
            + SEARCH_TURNS * self.searches()
            + self.foreign().map(Code::loop_turns).sum::<usize>()
    }

    /// A few of the functions that it calls, to name its kernel by.
    pub(crate) fn summary(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (instr, _) in &self.instrs {
            match instr {
                Instr::Call(function, _)
                    if *function != Function::Mirror && !names.contains(&function.name()) =>
                {
                    names.push(function.name())
                }
                Instr::Foreign(code, ..) if !names.contains(&&code.title[..]) => names.push(&code.title),
                _ => {}
            }
        }
        if names.len() > 6 {
            names.splice(5.., ["..."]);
        }
        names
    }

    /// A kernel's name, with the functions fused into it.
    pub(crate) fn titled(&self, title: &str) -> String {
        match self.summary().join(", ") {
            fused if fused.is_empty() => title.to_owned(),
            fused => format!("{title} with {fused}"),
        }
    }

    /// The numbers of the stage's reductions that `value` depends on.
    pub(crate) fn reductions_before(&self, value: Value) -> Vec<usize> {
        let mut wanted = vec![false; value + 1];
        wanted[value] = true;
        let mut found = Vec::new();
        for at in (0..=value).rev() {
            match &self.instrs[at].0 {
                _ if !wanted[at] => {}
                Instr::Reduced(number) => found.push(*number),
                instr => instr.arguments().iter().for_each(|&argument| wanted[argument] = true),
            }
        }
        found
    }
}

/// Builds a program by pushing indices down through the graph, from roots to whatever is stored.
pub(super) struct Builder<'a> {
    context: &'a Context<'a>,
    /// The stage's roots, which it cannot load, and among them its reductions, in order.
    roots: &'a [Id],
    reductions: &'a [Id],
    /// The index at which the stage has its reductions' results.
    pub(super) row: Option<Value>,
    pub(super) program: Program,
    numbered: HashMap<(Instr, DType), Value>,
    computed: HashMap<(Id, Value), Value>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(context: &'a Context<'a>, roots: &'a [Id], reductions: &'a [Id]) -> Self {
        let program = Program { instrs: vec![(Instr::Position, DType::U32)] };
        let (numbered, computed) = Default::default();
        Self { context, roots, reductions, row: None, program, numbered, computed }
    }

    fn push(&mut self, instr: Instr, dtype: DType) -> Value {
        *self.numbered.entry((instr, dtype)).or_insert_with_key(|entry| {
            self.program.instrs.push(entry.clone());
            self.program.instrs.len() - 1
        })
    }

    pub(super) fn reindex(&mut self, at: Value, layout: &Layout) -> Value {
        if layout.is_identity() {
            return at;
        }
        if let Instr::Reindex(from, first) = &self.program.instrs[at].0
            && let Some(both) = first.then(layout)
        {
            return self.reindex(*from, &both);
        }
        self.push(Instr::Reindex(at, layout.clone()), DType::U32)
    }

    pub(super) fn values(&mut self, ids: &[Id], at: Value) -> Option<Vec<Value>> {
        ids.iter().map(|&id| self.value(id, at)).collect()
    }

    /// The element of vertex `id` at index `at`. Fails if that needs one of this stage's results
    /// anywhere but in its own row. The cuts bound how deep this recurses.
    pub(super) fn value(&mut self, id: Id, at: Value) -> Option<Value> {
        if let Some(&value) = self.computed.get(&(id, at)) {
            return Some(value);
        }
        let vertex = &self.context.graph[id];
        let value = match &vertex.op {
            _ if self.context.loaded[id] && !self.roots.contains(&id) => {
                self.push(Instr::Load(id, at), vertex.dtype)
            }
            Op::Reduce(..) | Op::Matmul(_) => {
                let number = self.reductions.iter().position(|&reduction| reduction == id)?;
                (Some(at) == self.row).then(|| self.push(Instr::Reduced(number), vertex.dtype))?
            }
            Op::Scalar | Op::Constant(_) => self.push(Instr::Parameter(id), vertex.dtype),
            Op::Iota => at,
            Op::Stored | Op::Write(_) => self.value(vertex.inputs[0], at)?,
            Op::Search(search) => {
                let arguments = [self.value(vertex.inputs[0], at)?, self.value(vertex.inputs[1], at)?];
                let table = Some(vertex.inputs[2]).filter(|table| !self.roots.contains(table))?;
                self.push(Instr::Search(*search, table, arguments), vertex.dtype)
            }
            Op::Call(code, result) => {
                let arguments = self.values(&vertex.inputs, at)?;
                self.push(Instr::Foreign(code.clone(), *result, arguments), vertex.dtype)
            }
            Op::Map(function) => {
                let arguments = self.values(&vertex.inputs, at)?;
                self.push(Instr::Call(*function, arguments), vertex.dtype)
            }
            Op::View(layout) => {
                let moved = self.reindex(at, layout);
                self.value(vertex.inputs[0], moved)?
            }
            Op::Take => {
                let index = self.value(vertex.inputs[1], at)?;
                self.value(vertex.inputs[0], index)?
            }
            _ => return None,
        };
        self.computed.insert((id, at), value);
        Some(value)
    }
}

//! What a nest computes at one point of its axes.
//!
//! It has no order but that of its data. Each value knows the axes that it depends on, so a backend computes it
//! in the outermost loop that has them all.

use std::sync::Arc;

use foldhash::HashSet;

use crate::DType;
use crate::graph::{Code, Function, Id, Reducer, Search};
use crate::index::{Atom, AxisSet, Index, Indices};

const SEARCH_WEIGHT: usize = 16;
const SEARCH_TURNS: usize = 33;
/// An index with more atoms than this comes of views that do not compose, and would grow without bound.
const TANGLED: usize = 24;

/// An instruction's place in its program.
pub type Value = usize;

/// Its indices are plain.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    /// An index, as a `u32`.
    Coordinate(Index),
    /// A stored vertex's element, or a result of the stage's own reduction or primitive.
    Load(Id, Index),
    /// A scalar or a constant.
    Parameter(Id),
    Call(Function, Vec<Value>),
    /// One result of the caller's function.
    Foreign(Arc<Code>, usize, Vec<Value>),
    /// A search of a stored vertex, for a value, with a length and perhaps a start.
    Search(Search, Id, Vec<Value>),
    /// The first of `arms` whose seam the selector is below, or else the last. The others need not be computed.
    Choose {
        join: Id,
        selector: Index,
        seams: Vec<i64>,
        arms: Vec<Value>,
    },
    /// Reduces `length` values, each with any mask. Without an axis `terms` has them all. Otherwise it has
    /// the next few for each step along that, and those past the length do not count.
    Fold {
        reducer: Reducer,
        terms: Vec<(Value, Option<Value>)>,
        axis: Option<usize>,
        length: usize,
        /// If it slides over windows: its vertex, and the last value that its place depends on. Of folds that agree
        /// in those, none depends on another.
        slides: Option<(Id, Option<Value>)>,
    },
}

impl Instr {
    pub fn index(&self) -> Option<Index> {
        match *self {
            Self::Coordinate(index) | Self::Load(_, index) | Self::Choose { selector: index, .. } => {
                Some(index)
            }
            Self::Parameter(_)
            | Self::Call(..)
            | Self::Foreign(..)
            | Self::Search(..)
            | Self::Fold { .. } => None,
        }
    }

    /// The values that it takes, but for any in its index.
    pub fn operands(&self) -> Vec<Value> {
        match self {
            Self::Coordinate(_) | Self::Load(..) | Self::Parameter(_) => Vec::new(),
            Self::Call(_, values)
            | Self::Foreign(.., values)
            | Self::Search(.., values)
            | Self::Choose { arms: values, .. } => values.clone(),
            Self::Fold { terms, .. } => {
                terms.iter().flat_map(|&(value, mask)| [value].into_iter().chain(mask)).collect()
            }
        }
    }
}

/// Each instruction follows its arguments, and none is there twice.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub indices: Indices,
    pub instrs: Vec<Instr>,
    pub dtypes: Vec<DType>,
    /// What each value depends on.
    pub axes: Vec<AxisSet>,
    /// Whether it divides an index that does not fit a word.
    pub wide: bool,
}

impl Program {
    /// The values that `index` is computed from.
    pub fn data_in(&self, index: Index) -> Vec<Value> {
        let mut values = Vec::new();
        if self.indices.depends_on_data(index) {
            self.indices.visit(index, &mut |atom| {
                if let Atom::Data(value) = self.indices[atom] {
                    values.push(value);
                }
            });
        }
        values
    }

    /// The values that `value` is computed from, those in its index too.
    pub fn arguments(&self, value: Value) -> Vec<Value> {
        let instr = &self.instrs[value];
        instr
            .operands()
            .into_iter()
            .chain(instr.index().into_iter().flat_map(|index| self.data_in(index)))
            .collect()
    }

    /// The vertices that it reads, some perhaps twice.
    pub fn loads(&self) -> impl Iterator<Item = Id> {
        self.instrs.iter().filter_map(|instr| match *instr {
            Instr::Load(id, _) | Instr::Search(_, id, _) => Some(id),
            _ => None,
        })
    }

    /// The dividends and divisors in its indices, each once.
    pub fn divisions(&self) -> HashSet<(Index, i64)> {
        let mut found = HashSet::default();
        for index in self.instrs.iter().filter_map(Instr::index) {
            self.indices.visit(index, &mut |atom| {
                if let Atom::Div(of, n) | Atom::Mod(of, n) = self.indices[atom] {
                    found.insert((of, n));
                }
            });
        }
        found
    }

    /// What an instruction counts towards a kernel's size, and the most turns that its own loops take.
    pub fn cost(&self, value: Value) -> (usize, usize) {
        let tangle = |index: Index| self.indices.size(index).saturating_sub(TANGLED).saturating_mul(TANGLED);
        match &self.instrs[value] {
            &Instr::Coordinate(index) | &Instr::Load(_, index) => (tangle(index).saturating_add(1), 0),
            Instr::Parameter(_) => (0, 0),
            Instr::Call(function, arguments) => {
                let dtype = self.dtypes[arguments[0]];
                (function.weight(dtype), function.loop_turns(dtype))
            }
            // One call gives all the results.
            Instr::Foreign(code, _, arguments) => {
                let same = |other: &Instr| matches!(other, Instr::Foreign(its, _, given) if (given, its) == (arguments, code));
                if self.instrs[..value].iter().any(same) { (0, 0) } else { (code.weight, code.loop_turns()) }
            }
            Instr::Search(..) => (SEARCH_WEIGHT, SEARCH_TURNS),
            Instr::Choose { selector, seams, .. } => (tangle(*selector).saturating_add(seams.len()), 0),
            Instr::Fold { reducer, terms, axis, length, .. } => {
                (reducer.weight() * terms.len(), axis.map_or(0, |_| length.div_ceil(terms.len())))
            }
        }
    }

    /// How often each instruction runs at one point, which is once unless it is in a fold's loop.
    pub fn repeats(&self) -> Vec<usize> {
        let mut loops = Vec::from_iter(self.instrs.iter().filter_map(|instr| match instr {
            Instr::Fold { axis: Some(axis), terms, length, .. } => {
                Some((*axis, length.div_ceil(terms.len())))
            }
            _ => None,
        }));
        loops.sort_unstable();
        loops.dedup();
        let turns =
            |axes: AxisSet| loops.iter().filter(move |(axis, _)| axes >> axis & 1 == 1).map(|each| each.1);
        self.axes.iter().map(|&axes| turns(axes).fold(1, usize::saturating_mul)).collect()
    }

    /// The size of its code, which bounds the time to compile it. The many terms of a window count for half: each is
    /// little code, and neighbouring points share most of them.
    pub fn weight(&self) -> usize {
        let slides = self.instrs.iter().any(|instr| matches!(instr, Instr::Fold { slides: Some(_), .. }));
        let halves = |(value, instr): (Value, &Instr)| {
            let term = matches!(instr, Instr::Load(..) | Instr::Choose { .. } | Instr::Fold { .. });
            self.cost(value).0.saturating_mul(if slides && term { 1 } else { 2 })
        };
        self.instrs.iter().enumerate().map(halves).fold(0, usize::saturating_add) / 2
    }

    /// As the weight, but counting each turn of a fold's loop.
    pub fn work(&self) -> usize {
        let each = self.repeats().into_iter().enumerate();
        each.map(|(value, repeats)| self.cost(value).0.saturating_mul(repeats)).fold(0, usize::saturating_add)
    }

    /// The most loop turns that one point takes.
    pub fn loop_turns(&self) -> usize {
        let mut loops = HashSet::default();
        let each = self.repeats().into_iter().enumerate().filter(|&(value, _)| match self.instrs[value] {
            Instr::Fold { axis: Some(axis), slides: Some(_), .. } => loops.insert(axis),
            _ => true,
        });
        each.map(|(value, repeats)| self.cost(value).1.saturating_mul(repeats)).fold(0, usize::saturating_add)
    }

    /// A few of the functions that it calls, to name its kernel by.
    pub fn summary(&self) -> String {
        let mut names: Vec<&str> = Vec::new();
        for instr in &self.instrs {
            let name = match instr {
                Instr::Call(function, _) if *function != Function::Mirror => function.name(),
                Instr::Foreign(code, ..) => &code.title,
                Instr::Fold { reducer, .. } => reducer.name(),
                _ => continue,
            };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if names.len() > 6 {
            names.splice(5.., ["..."]);
        }
        names.join(", ")
    }
}

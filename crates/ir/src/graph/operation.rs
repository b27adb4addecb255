//! Graphs, and the operations that everything public is composed of. One of those, the loop, holds a graph.

use std::sync::Arc;

use super::{
    Code, Dispatch, Function, Layout, Margin, Order, Product, Reducer, Search, Section, SortPass, Split,
    Tally, Texels, Transform, WriteSite,
};
use crate::DType;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Data, on the device or the host.
    Input,
    /// Data in a host's buffer, after this many bytes of its storage. It is neither padded nor aligned.
    Borrowed(usize),
    /// Data in a host's texture.
    Texture(Texels),
    /// These sections, end to end. A backend adds it, and brings the data.
    Table(Arc<[Section]>),
    /// The same value everywhere, given by the caller.
    Scalar,
    /// The same value everywhere, which follows from the shapes. Equal constants are one vertex.
    Constant(u64),
    /// An integer constant that is the same for every shape, so that it can be part of a kernel's source.
    Literal(u64),
    /// Each element's own index.
    Iota,
    /// A function of the inputs' elements at the same index.
    Map(Function),
    /// The input's element at the index that the layout gives. Unspecified if that is out of range.
    View(Layout),
    /// In each run of `row` elements, the input's element that is `ahead` places on, counted round the run.
    Roll {
        row: usize,
        ahead: usize,
    },
    /// The input, with the middle of the result's split made longer.
    Pad(Margin, Split),
    /// Each input is cut into `rows` runs. These are the first run of each in turn, then the second, and so on.
    Join {
        rows: usize,
    },
    /// Each input is cut into `rows` runs. This is the element of the first's run at the index that the second's holds.
    /// Unspecified if that is out of range. An index counts groups of `inner` elements, and the result's own place
    /// in its group picks among them.
    Take {
        rows: usize,
        inner: usize,
    },
    /// Reduces the first input, leaving out the elements where a second input, if any, is false.
    Reduce(Reducer, Split),
    /// The same over windows that overlap. One thread is to take all of a result's terms, this many at a time,
    /// so that neighbouring results share their loads.
    Slide(Reducer, Split, usize),
    /// The largest of the input's elements, which are zero unless something is wrong. It is found by
    /// whichever kernel passes over them anyway.
    Check,
    /// The input, held in memory rather than fused into what reads it.
    Stored,
    /// Where the first input's element falls in the last, a sorted table whose length the second holds. A GPU's backend
    /// may give a third, with how many entries are known to come before it.
    Search(Search),
    /// A further result, with this number, of the kernel that computes the input.
    ExtraResult(usize),
    /// The input, put into a host's buffer or texture. Nothing reads it.
    Write(WriteSite),
    /// The result with this number of the caller's function, or zero where the first input is false.
    Call(Arc<Code>, usize),
    Primitive(Primitive),
}

/// Work that is no loop nest. Each backend has an algorithm of its own for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// For each place, the total of the second input's terms for which the first names it. Others are dropped. The
    /// result has the low word of every total, and then each further word in turn.
    Tally(Tally),
    /// The first input, with each element of the third put where the second says. The last wins. A backend expands it.
    Put,
    /// The same, where the second is sorted.
    PutSorted,
    /// Running totals of the first input, which start again wherever a second input, if any, is true.
    /// With `along`, they go along the middle of that. Its extra result is 1 if any has wrapped, and otherwise 0.
    Scan { function: Function, exclusive: bool, along: Option<Split> },
    /// The total of the first input from each of the second's offsets to the next. Unspecified if that is empty.
    Segments(Function),
    /// What a backend may expand that into: the total of each segment's part in the tile where it ends. A third input
    /// says how many offsets lie at or before each tile's start. Its extra result totals the rest of each tile.
    SegmentParts { function: Function, tile: usize },
    /// The first input's elements where the second is true, packed at the front. Its extra result is their count.
    Filter,
    /// The last input, with each row in the stable order of the first's.
    Sort(Order),
    /// The flat indices that sort each segment of the first input. The second has their bounds, from 0 to the end.
    /// A backend expands it.
    SortSegments(Order),
    /// What a sort would leave at place `rank` of each row of `length` unsigned keys.
    Select { length: usize, rank: usize },
    /// What a backend may expand a sort into.
    SortPass(SortPass),
    /// Products of the first input's matrices with the second's, in the type that they are summed in.
    Matmul(Box<Product>),
    /// The input has systems of `side` equations, each with `columns` right-hand sides after its coefficients. These
    /// are each system's pivots, whose product is its determinant. Its extra result is the solutions, or else NaN.
    Solve { side: usize, columns: usize },
    /// Fourier transforms of the first input. A backend may give a second, with its table.
    Fft(Transform),
    /// As `Scan`, by the caller's operator on values of several words. Each word is an input, and the
    /// result has each total's words together.
    UserScan { code: Arc<Code>, words: usize, exclusive: bool },
    /// The total of each [`Primitive::FOLD_TILE`] values, with inputs and results as for `UserScan`.
    UserFold(Arc<Code>),
    /// The first array that the caller's kernel writes. Its extra results are the others.
    UserKernel(Arc<Dispatch>),
    /// How many steps a loop that can stop has taken. Its extra results are the states that it ends with.
    Loop(Arc<Body>),
}

/// One step of a loop. The loop's inputs are the scalars that this uses, then the arrays, and last the first states.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Body {
    /// Its outputs are the next states, and then whether to go on, if the loop can stop. They are all different,
    /// and none is a source.
    pub graph: Graph,
    /// For each of its vertices that stands for one of the loop's inputs, the number of that.
    pub given: Vec<Option<usize>>,
    pub scalars: usize,
    pub states: usize,
    /// The most steps, which is at least 1.
    pub most: usize,
}

impl Body {
    pub fn can_stop(&self) -> bool {
        self.graph.outputs.len() > self.states
    }
}

impl Primitive {
    pub const FOLD_TILE: usize = 4096;

    /// For people to read.
    pub fn name(&self, inputs: usize) -> String {
        match self {
            Self::Tally(tally) => tally.name(inputs > 1).to_owned(),
            Self::Put | Self::PutSorted => "put".to_owned(),
            Self::Scan { function, .. } => format!("scan({})", function.name()),
            Self::Segments(function) | Self::SegmentParts { function, .. } => {
                format!("segments({})", function.name())
            }
            Self::Select { .. } => "select".to_owned(),
            Self::Solve { .. } => "solve".to_owned(),
            Self::Fft(transform) => transform.name().to_owned(),
            Self::Filter => "filter".to_owned(),
            Self::Sort(_) | Self::SortSegments(_) | Self::SortPass(_) => "sort".to_owned(),
            Self::Matmul(_) => "matmul".to_owned(),
            Self::UserScan { code, .. } => format!("scan({})", code.title),
            Self::UserFold(code) => format!("reduce({})", code.title),
            Self::UserKernel(dispatch) => dispatch.code.title.clone(),
            Self::Loop(_) => "iterate".to_owned(),
        }
    }

    fn tables(&self, inputs: usize) -> usize {
        match self {
            Self::UserKernel(_) => inputs,
            Self::Loop(body) => inputs - body.scalars,
            Self::SegmentParts { .. } | Self::Put | Self::PutSorted => 2,
            Self::SortPass(SortPass::Scatter(_) | SortPass::Merge(..)) | Self::Segments(_) => 1,
            Self::SortPass(SortPass::Segments(_)) => 3,
            Self::SortSegments(_) => 1,
            Self::Fft(_) => inputs - 1,
            Self::Select { .. } | Self::Solve { .. } => 0,
            Self::SortPass(SortPass::Runs(_) | SortPass::Count(_)) | Self::Sort(_) | Self::Matmul(_) => 0,
            Self::Tally(_) | Self::Scan { .. } | Self::Filter | Self::UserScan { .. } | Self::UserFold(_) => {
                0
            }
        }
    }

    fn code(&self) -> Option<&Arc<Code>> {
        match self {
            Self::UserScan { code, .. } | Self::UserFold(code) => Some(code),
            Self::UserKernel(dispatch) => Some(&dispatch.code),
            Self::Tally(_) | Self::Scan { .. } | Self::Filter | Self::Loop(_) => None,
            Self::Put
            | Self::PutSorted
            | Self::Segments(_)
            | Self::SegmentParts { .. }
            | Self::Solve { .. }
            | Self::Fft(_)
            | Self::Select { .. } => None,
            Self::Sort(_) | Self::SortSegments(_) | Self::SortPass(_) | Self::Matmul(_) => None,
        }
    }
}

impl From<Primitive> for Op {
    fn from(primitive: Primitive) -> Self {
        Self::Primitive(primitive)
    }
}

impl From<Tally> for Op {
    fn from(tally: Tally) -> Self {
        Primitive::Tally(tally).into()
    }
}

impl From<SortPass> for Op {
    fn from(pass: SortPass) -> Self {
        Primitive::SortPass(pass).into()
    }
}

impl Op {
    /// At flat indices.
    pub const TAKE: Self = Self::Take { rows: 1, inner: 1 };

    /// Whether its data is there before anything runs.
    pub fn is_source(&self) -> bool {
        matches!(self, Self::Input | Self::Table(_)) || self.is_live()
    }

    /// Whether its data is a host's, and so may change.
    pub fn is_live(&self) -> bool {
        matches!(self, Self::Borrowed(_) | Self::Texture(_))
    }

    /// The texture that it reads or writes.
    pub fn texels(&self) -> Option<Texels> {
        match self {
            Self::Texture(texels) => Some(*texels),
            Self::Write(site) => site.texels,
            _ => None,
        }
    }

    /// Whether it may overwrite what the graph reads, so that it must follow all that does not.
    pub fn is_late(&self) -> bool {
        match self {
            Self::Write(site) => site.late,
            Self::Primitive(Primitive::UserKernel(dispatch)) => dispatch.writes_textures(),
            _ => false,
        }
    }

    pub fn reduction(&self) -> Option<(Reducer, Split)> {
        if let Self::Reduce(reducer, split) | Self::Slide(reducer, split, _) = *self {
            Some((reducer, split))
        } else {
            None
        }
    }

    /// Whether it only rearranges one input, whatever the data.
    pub fn is_view(&self) -> bool {
        matches!(self, Self::View(_) | Self::Roll { .. } | Self::Pad(..))
    }

    pub fn primitive(&self) -> Option<&Primitive> {
        if let Self::Primitive(primitive) = self { Some(primitive) } else { None }
    }

    /// The caller's WGSL that it runs.
    pub fn code(&self) -> Option<&Arc<Code>> {
        if let Self::Call(code, _) = self { Some(code) } else { self.primitive()?.code() }
    }

    /// Whether it is the result of a primitive, and so is always in memory.
    pub fn has_kernel(&self) -> bool {
        matches!(self, Self::ExtraResult(_) | Self::Primitive(_))
    }

    /// How many of its `inputs`, counted from the last, are read at random and so must be in memory.
    pub fn tables(&self, inputs: usize) -> usize {
        match self {
            Self::Search(_) | Self::ExtraResult(_) => 1,
            Self::Primitive(primitive) => primitive.tables(inputs),
            Self::Input
            | Self::Borrowed(_)
            | Self::Texture(_)
            | Self::Table(_)
            | Self::Scalar
            | Self::Constant(_)
            | Self::Literal(_)
            | Self::Iota
            | Self::Map(_)
            | Self::Call(..) => 0,
            Self::View(_) | Self::Roll { .. } | Self::Pad(..) | Self::Join { .. } | Self::Take { .. } => 0,
            Self::Reduce(..) | Self::Slide(..) | Self::Check | Self::Stored | Self::Write(_) => 0,
        }
    }
}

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

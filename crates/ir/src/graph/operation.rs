//! The primitive operations. Everything public is composed of these.

use std::sync::Arc;

use super::{Code, Dispatch, Function, Layout, Margin, Reducer};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Data, on the device or the host.
    Input,
    /// Data in a host's buffer, after this many bytes of its storage. It is neither padded nor aligned.
    Borrowed(usize),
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
    /// Where the first input's element falls in the third, a sorted table whose length the second holds.
    Search(Search),
    /// A further result, with this number, of the kernel that computes the input.
    ExtraResult(usize),
    /// The input, put into a host's buffer. Nothing reads it.
    Write(WriteSite),
    /// The result with this number of the caller's function, or zero where the first input is false.
    Call(Arc<Code>, usize),
    Primitive(Primitive),
}

/// Work that is no loop nest. Each backend has an algorithm of its own for it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// For each place, one more than the last index at which the input names it, or 0.
    Scatter,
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
    /// For each place, how many of the input's elements name it.
    Histogram,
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
    /// As `Scan`, by the caller's operator on values of several words. Each word is an input, and the
    /// result has each total's words together.
    UserScan { code: Arc<Code>, words: usize, exclusive: bool },
    /// The total of each [`Primitive::FOLD_TILE`] values, with inputs and results as for `UserScan`.
    UserFold(Arc<Code>),
    /// The first array that the caller's kernel writes. Its extra results are the others.
    UserKernel(Arc<Dispatch>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SortPass {
    /// The keys, with each run of as many as fit on chip in order. Its extra result is a payload, moved with them.
    Runs(Order),
    /// The same, from sorted runs of this many, with each four merged. The keys are given again last.
    Merge(Order, usize),
    /// The same as `Runs` for the segments that fit, given last: their numbers by class, their bounds, and how many
    /// each class has. A class is the least power of two that is no shorter.
    Segments(Order),
    /// The table of how often each digit occurs in each tile of the keys.
    Count(Digit),
    /// The keys ordered by one digit, given last the exclusive sum of that table. Its extra result is a payload
    /// given in between, moved with them.
    Scatter(Digit),
}

impl Primitive {
    pub const FOLD_TILE: usize = 4096;

    /// For people to read.
    pub fn name(&self) -> String {
        match self {
            Self::Scatter => "scatter".to_owned(),
            Self::Put | Self::PutSorted => "put".to_owned(),
            Self::Scan { function, .. } => format!("scan({})", function.name()),
            Self::Segments(function) | Self::SegmentParts { function, .. } => {
                format!("segments({})", function.name())
            }
            Self::Select { .. } => "select".to_owned(),
            Self::Filter => "filter".to_owned(),
            Self::Histogram => "histogram".to_owned(),
            Self::Sort(_) | Self::SortSegments(_) | Self::SortPass(_) => "sort".to_owned(),
            Self::Matmul(_) => "matmul".to_owned(),
            Self::UserScan { code, .. } => format!("scan({})", code.title),
            Self::UserFold(code) => format!("reduce({})", code.title),
            Self::UserKernel(dispatch) => dispatch.code.title.clone(),
        }
    }

    fn tables(&self, inputs: usize) -> usize {
        match self {
            Self::UserKernel(_) => inputs,
            Self::SegmentParts { .. } | Self::Put | Self::PutSorted => 2,
            Self::SortPass(SortPass::Scatter(_) | SortPass::Merge(..)) | Self::Segments(_) => 1,
            Self::SortPass(SortPass::Segments(_)) => 3,
            Self::SortSegments(_) => 1,
            Self::Select { .. } => 0,
            Self::SortPass(SortPass::Runs(_) | SortPass::Count(_)) | Self::Sort(_) | Self::Matmul(_) => 0,
            Self::Scatter
            | Self::Scan { .. }
            | Self::Filter
            | Self::Histogram
            | Self::UserScan { .. }
            | Self::UserFold(_) => 0,
        }
    }

    fn code(&self) -> Option<&Arc<Code>> {
        match self {
            Self::UserScan { code, .. } | Self::UserFold(code) => Some(code),
            Self::UserKernel(dispatch) => Some(&dispatch.code),
            Self::Scatter | Self::Scan { .. } | Self::Filter | Self::Histogram => None,
            Self::Put
            | Self::PutSorted
            | Self::Segments(_)
            | Self::SegmentParts { .. }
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
        matches!(self, Self::Input | Self::Borrowed(_))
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

/// Where the elements of a write go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WriteSite {
    /// Equal for the writes of one graph that go to one buffer.
    pub buffer: usize,
    /// From each element's index to its place, counted in elements from `skipped` bytes into the storage.
    pub layout: Layout,
    pub skipped: usize,
    /// Whether the graph also reads that buffer, so that this must follow everything else.
    pub late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Search {
    /// How many entries are less.
    Left,
    /// How many entries are less or equal.
    Right,
    /// Which bin it lies in, when the entries are edges; a number past the last bin if none.
    Bin,
    /// The same, when the edges are evenly spaced.
    EvenBin,
}

/// How rows of `length` keys are sorted: by the low `bits` of their sort keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    pub descending: bool,
    pub bits: usize,
    pub length: usize,
}

/// One pass of a radix sort: the digit starts at bit `shift`, and a workgroup takes `tile` keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Digit {
    pub order: Order,
    pub shift: usize,
    pub tile: usize,
}

/// An array seen as `[outer, length, inner]`, to be reduced along the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Split {
    pub outer: usize,
    pub length: usize,
    pub inner: usize,
}

impl Split {
    pub fn results(self) -> usize {
        self.outer * self.inner
    }

    pub fn count(self) -> usize {
        self.results() * self.length
    }
}

/// One side of a matrix product: a run of dense matrices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Factor {
    /// For each of the product's batches, which matrix it takes.
    pub batches: Layout,
    /// The left factor's rows, or the right one's columns.
    pub side: usize,
    /// Whether the terms of each sum are neighbours in memory, rather than `side` apart.
    pub along_terms: bool,
}

/// Matrix products, as `[batches, parts, left side, right side]`. Each part sums `part_length` of the terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    pub factors: [Factor; 2],
    pub terms: usize,
    pub part_length: usize,
}

impl Product {
    pub fn parts(&self) -> usize {
        self.terms.div_ceil(self.part_length)
    }

    /// The matrices of the result.
    pub fn sheets(&self) -> usize {
        self.factors[0].batches.count() as usize * self.parts()
    }

    pub fn multiplications(&self) -> f64 {
        let [left, right] = &self.factors;
        left.batches.count() as f64 * left.side as f64 * right.side as f64 * self.terms as f64
    }
}

//! The primitive operations. Everything public is composed of these.

use std::sync::Arc;

use super::{Code, Function, Launch, Layout, Reducer};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Data, on the device or the host.
    Input,
    /// Data in a host's buffer, after this many bytes of its storage. It is neither padded nor aligned.
    Borrowed(usize),
    /// The same value everywhere, given by the caller.
    Scalar,
    /// The same value everywhere, fixed by the structure. Equal constants are one vertex.
    Constant(u64),
    /// Each element's own index.
    Iota,
    /// A function of the inputs' elements at the same index.
    Map(Function),
    /// The input's element at the index that the layout gives. Unspecified if that is out of range.
    View(Layout),
    /// The first input's element at the index that the second holds. Unspecified if that is out of range.
    Take,
    /// Reduces the first input, leaving out the elements where a second input, if any, is false.
    Reduce(Reducer, Split),
    /// The largest of the input's elements, which are zero unless something is wrong. It is found by
    /// whichever kernel passes over them anyway.
    Check,
    /// For each place, one more than the last index at which the input names it, or 0.
    Scatter,
    /// The input, held in memory rather than fused into what reads it.
    Stored,
    /// Where the first input's element falls in the third, a sorted table whose length the second holds.
    Search(Search),
    /// Running totals of the first input, which start again wherever a second input, if any, is true.
    /// Its twin is 1 if any of them has wrapped, and otherwise 0.
    Scan { function: Function, exclusive: bool },
    /// The first input's elements where the second is true, packed at the front. Its twin is their count.
    Filter,
    /// For each place, how many of the input's elements name it.
    Histogram,
    /// The last input, with each row in the stable order of the first's. Lowering expands it into the next three.
    Sort(Order),
    /// For each place of the sorted rows, the flat index of its key.
    SortRows(Order),
    /// The table of how often each digit occurs in each tile of the keys.
    CountDigits(Digit),
    /// The keys ordered by one digit, given last the exclusive sum of that table. Its twin is a payload
    /// given in between, moved with them.
    ScatterDigits(Digit),
    /// Products of the first input's matrices with the second's, in the type that they are summed in.
    Matmul(Box<Product>),
    /// A further result, with this number, of the kernel that computes the input.
    Twin(usize),
    /// The input, put into a host's buffer. Nothing reads it.
    Write(Placement),
    /// The result with this number of the caller's function, or zero where the first input is false.
    Call(Arc<Code>, usize),
    /// As `Scan`, by the caller's operator on values of several words. Each word is an input, and the
    /// result has each total's words together.
    UserScan { code: Arc<Code>, words: usize, exclusive: bool },
    /// The total of each [`Op::FOLD_TILE`] values, with inputs and results as for `UserScan`.
    UserFold(Arc<Code>),
    /// The first array that the caller's kernel writes. Its twins are the others.
    UserKernel(Arc<Launch>),
}

impl Op {
    pub(crate) const FOLD_TILE: usize = 4096;

    /// Whether its data is there before anything runs.
    pub(crate) fn is_source(&self) -> bool {
        matches!(self, Self::Input | Self::Borrowed(_))
    }

    /// The caller's WGSL that it runs.
    pub(crate) fn code(&self) -> Option<&Arc<Code>> {
        match self {
            Self::Call(code, _) | Self::UserScan { code, .. } | Self::UserFold(code) => Some(code),
            Self::UserKernel(launch) => Some(&launch.code),
            _ => None,
        }
    }

    /// Whether it is computed by a kernel of its own kind, rather than element by element in another's.
    pub(crate) fn has_kernel(&self) -> bool {
        use Op::*;
        !self.is_source()
            && !matches!(
                self,
                Scalar
                    | Constant(_)
                    | Iota
                    | Map(_)
                    | View(_)
                    | Take
                    | Stored
                    | Check
                    | Search(_)
                    | Write(_)
                    | Call(..)
            )
    }

    /// How many of its `inputs`, counted from the last, are read at random and so must be in memory.
    pub(crate) fn tables(&self, inputs: usize) -> usize {
        match self {
            Self::Search(_) | Self::ScatterDigits(_) | Self::Twin(_) => 1,
            Self::UserKernel(_) => inputs,
            _ => 0,
        }
    }
}

/// Where the elements of a write go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    /// Equal for the writes of one graph that go to one buffer.
    pub(crate) buffer: usize,
    /// From each element's index to its place, counted in elements from `skipped` bytes into the storage.
    pub(crate) layout: Layout,
    pub(crate) skipped: usize,
    /// Whether the graph also reads that buffer, so that this must follow everything else.
    pub(crate) late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Search {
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
pub(crate) struct Order {
    pub(crate) descending: bool,
    pub(crate) bits: usize,
    pub(crate) length: usize,
}

/// One pass of a radix sort: the digit starts at bit `shift`, and a workgroup takes `tile` keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Digit {
    pub(crate) order: Order,
    pub(crate) shift: usize,
    pub(crate) tile: usize,
}

/// An array seen as `[outer, length, inner]`, to be reduced along the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    pub(crate) outer: usize,
    pub(crate) length: usize,
    pub(crate) inner: usize,
}

impl Split {
    pub(crate) fn results(self) -> usize {
        self.outer * self.inner
    }

    pub(crate) fn count(self) -> usize {
        self.results() * self.length
    }
}

/// One side of a matrix product: a run of dense matrices.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Factor {
    /// For each of the product's batches, which matrix it takes.
    pub(crate) batches: Layout,
    /// The left factor's rows, or the right one's columns.
    pub(crate) side: usize,
    /// Whether the terms of each sum are neighbours in memory, rather than `side` apart.
    pub(crate) along_terms: bool,
}

/// Matrix products, as `[batches, parts, left side, right side]`. Each part sums `part_length` of the terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Product {
    pub(crate) factors: [Factor; 2],
    pub(crate) terms: usize,
    pub(crate) part_length: usize,
}

impl Product {
    pub(crate) fn parts(&self) -> usize {
        self.terms.div_ceil(self.part_length)
    }

    /// The matrices of the result.
    pub(crate) fn sheets(&self) -> usize {
        self.factors[0].batches.count() as usize * self.parts()
    }

    pub(crate) fn multiplications(&self) -> f64 {
        let [left, right] = &self.factors;
        left.batches.count() as f64 * left.side as f64 * right.side as f64 * self.terms as f64
    }
}

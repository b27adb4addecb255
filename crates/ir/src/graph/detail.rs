//! What operations need to know besides their inputs.

use super::{Function, Layout, Texels};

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

/// Where the elements of a write go.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WriteSite {
    /// Equal for the writes of one graph that go to one buffer, or one texture.
    pub buffer: usize,
    /// From each element's index to its place, counted in elements from `skipped` bytes into the storage.
    pub layout: Layout,
    pub skipped: usize,
    /// Whether the graph also reads that buffer, so that this must follow everything else.
    pub late: bool,
    /// If it is a texture, which is written a whole texel at a time.
    pub texels: Option<Texels>,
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

/// How the terms that name one place are totalled. It is done in integers, so their order does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tally {
    /// `Add`, or else `Maximum` of one word. Totals start at zero.
    pub function: Function,
    /// The words of a total. With one the terms are `u32`, and with two or three `i64`.
    pub words: usize,
    /// A place has this many totals. The terms lie in rows as long, and each goes to the total of its column.
    pub inner: usize,
}

impl Tally {
    /// Without terms, each element counts as 1.
    pub const COUNT: Self = Self { function: Function::Add, words: 1, inner: 1 };
    /// Without terms, each counts as one more than its index. So this finds the last that names each place.
    pub const LAST: Self = Self { function: Function::Maximum, ..Self::COUNT };

    /// For people to read.
    pub fn name(self, has_terms: bool) -> &'static str {
        match (self.function == Function::Add, has_terms) {
            (true, false) => "histogram",
            (false, false) => "scatter",
            (true, true) => "scatter(add)",
            (false, true) => "scatter(maximum)",
        }
    }
}

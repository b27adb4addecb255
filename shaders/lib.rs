//! Internal to [wavefold](https://docs.rs/wavefold), with no promise of stability: its WGSL.
//!
//! A kernel's source is its files from `kernels/` and `workgroup/`, the code generated for it, and
//! whichever declarations from `operators/` those mention.
//!
//! WGSL has no generics, so an operator file may be written for a type `T`, and ends the names that
//! it declares in `_T`. It is copied once for each of its [`types`](Operators::types), with `T` renamed.

/// A file of scalar functions, or of the pieces of a reduction.
pub struct Operators {
    /// The file's text. Each declaration starts in the first column.
    pub source: &'static str,
    /// What `T` stands for. Empty when the file is not generic.
    pub types: &'static [&'static str],
}

const ALL: &[&str] = &["bool", "i32", "u32", "i32x2", "u32x2", "f32", "f64"];
const INTEGERS: &[&str] = &["i32", "u32", "i32x2", "u32x2"];

macro_rules! operators {
    ($($name:literal for $types:expr,)*) => {
        &[$(Operators { source: include_str!(concat!("operators/", $name, ".wgsl")), types: $types }),*]
    };
}

/// From general to special: of two declarations with one name, the later wins.
pub const OPERATORS: &[Operators] = operators![
    "scalar" for ALL,
    "integer" for INTEGERS,
    "wide" for &["i32x2", "u32x2"],
    "float" for &["f32", "f64"],
    "types" for &[],
    "cast" for &[],
    "storage" for &[],
    "divide" for &[],
    "exponential" for &[],
    "logarithm" for &[],
    "power" for &[],
    "trigonometry" for &[],
    "inverse_trigonometry" for &[],
    "random" for &[],
    "sum" for ALL,
    "narrow_sum" for &["i32", "u32"],
    "exact_sum" for &[],
    "product" for ALL,
    "max" for ALL,
    "argmax" for ALL,
    "deviation" for ALL,
];

/// Blocks that a whole workgroup runs together.
pub mod workgroup {
    /// The entry point, for any device.
    pub const ENTRY: &str = include_str!("workgroup/entry.wgsl");
    /// The entry point, for devices with subgroups.
    pub const ENTRY_SUBGROUP: &str = include_str!("workgroup/entry_subgroup.wgsl");
    /// A tree of reductions in workgroup memory.
    pub const TREE: &str = include_str!("workgroup/tree.wgsl");
    /// `workgroup_reduce`. Needs [`TREE`].
    pub const REDUCE: &str = include_str!("workgroup/reduce.wgsl");
    /// `workgroup_scan`, and the state that it scans.
    pub const SCAN: &str = include_str!("workgroup/scan.wgsl");
    /// [`SCAN`] for a kernel of the caller's.
    pub const GUEST: &str = include_str!("workgroup/guest.wgsl");
    /// The total of one thread's four values. Needs [`SCAN`].
    pub const QUAD: &str = include_str!("workgroup/quad.wgsl");
    /// A tile's scan and its total. Needs [`SCAN`].
    pub const TILE: &str = include_str!("workgroup/tile.wgsl");
    /// The total of all the tiles before one. Needs [`TILE`].
    pub const LOOK_BACK: &str = include_str!("workgroup/look_back.wgsl");
}

/// Whole kernels. Each file's header lists what must be generated for it.
pub mod kernels {
    /// What every kernel uses to find its place in the work.
    pub const GRID: &str = include_str!("kernels/grid.wgsl");
    /// Zeroing a buffer. It stands alone.
    pub const CLEAR: &str = include_str!("kernels/clear.wgsl");
    /// Elementwise work.
    pub const MAP: &str = include_str!("kernels/map.wgsl");
    /// Elementwise work on transposed inputs.
    pub const TRANSPOSE: &str = include_str!("kernels/transpose.wgsl");
    /// Elementwise work on several fields of structs.
    pub const FIELDS: &str = include_str!("kernels/fields.wgsl");
    /// Reductions by an operator that need not commute.
    pub const FOLD: &str = include_str!("kernels/fold.wgsl");
    /// Reductions. Needs [`REDUCE_ROWS`] or [`REDUCE_COLUMNS`].
    pub const REDUCE: &str = include_str!("kernels/reduce.wgsl");
    /// A thread's share of a reduction along the last axis.
    pub const REDUCE_ROWS: &str = include_str!("kernels/reduce_rows.wgsl");
    /// A thread's share of a reduction along any other axis.
    pub const REDUCE_COLUMNS: &str = include_str!("kernels/reduce_columns.wgsl");
    /// Row reductions whose results flow back into their rows.
    pub const ROWS: &str = include_str!("kernels/rows.wgsl");
    /// Which element a scatter leaves in each place.
    pub const SCATTER: &str = include_str!("kernels/scatter.wgsl");
    /// Running totals.
    pub const SCAN: &str = include_str!("kernels/scan.wgsl");
    /// Keeping the elements that a mask marks.
    pub const FILTER: &str = include_str!("kernels/filter.wgsl");
    /// Counting the elements in each bin.
    pub const HISTOGRAM: &str = include_str!("kernels/histogram.wgsl");
    /// A search in a sorted table. It is copied for each use, with `T` renamed.
    pub const SEARCH: &str = include_str!("kernels/search.wgsl");
    /// The digit that one pass of a radix sort goes by.
    pub const SORT_DIGIT: &str = include_str!("kernels/sort_digit.wgsl");
    /// The first half of a pass: counting each tile's digits.
    pub const SORT_COUNT: &str = include_str!("kernels/sort_count.wgsl");
    /// The second half of a pass: moving each key to its place.
    pub const SORT_SCATTER: &str = include_str!("kernels/sort_scatter.wgsl");
    /// Sorting short rows on chip.
    pub const SORT_ROWS: &str = include_str!("kernels/sort_rows.wgsl");
}

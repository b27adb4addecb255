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
    "product" for INTEGERS,
    "scaled_product" for &["f32", "f64"],
    "max" for ALL,
    "argmax" for ALL,
    "deviation" for ALL,
    "exp_sum" for &[],
    "index" for &[],
];

macro_rules! files {
    ($folder:literal: $($(#[$doc:meta])* $name:ident $stem:literal)*) => {
        $($(#[$doc])* pub const $name: &str = include_str!(concat!($folder, "/", $stem, ".wgsl"));)*

        /// Every file of the folder, with its name.
        pub const ALL: &[(&str, &str)] = &[$(($stem, $name)),*];
    };
}

/// Blocks that a whole workgroup runs together.
pub mod workgroup {
    files! { "workgroup":
        /// The entry point, for any device.
        ENTRY "entry"
        /// The entry point, for devices with subgroups.
        ENTRY_SUBGROUP "entry_subgroup"
        /// A tree of reductions in workgroup memory.
        TREE "tree"
        /// `workgroup_reduce`. Needs [`TREE`].
        REDUCE "reduce"
        /// `workgroup_scan`, and the state that it scans.
        SCAN "scan"
        /// [`SCAN`] for a kernel of the caller's.
        GUEST "guest"
        /// The total of one thread's four values. Needs [`SCAN`].
        QUAD "quad"
        /// A tile's scan and its total. Needs [`SCAN`].
        TILE "tile"
        /// The total of all the tiles before one. Needs [`TILE`].
        LOOK_BACK "look_back"
    }
}

/// Whole kernels. Each file's header lists what must be generated for it.
pub mod kernels {
    files! { "kernels":
        /// What every kernel uses to find its place in the work.
        GRID "grid"
        /// Zeroing a buffer. It stands alone.
        CLEAR "clear"
        /// Whether subgroups work as the adapter says.
        SELF_CHECK "self_check"
        /// Elementwise work.
        MAP "map"
        /// How [`MAP`] stores several quads for each seat. It is copied for each array, with `T` renamed.
        LINE_UP "line_up"
        /// Elementwise work on transposed inputs.
        TRANSPOSE "transpose"
        /// Reductions by an operator that need not commute.
        FOLD "fold"
        /// Reductions.
        REDUCE "reduce"
        /// Row reductions whose results flow back into their rows.
        ROWS "rows"
        /// Which element a scatter leaves in each place.
        SCATTER "scatter"
        /// Running totals.
        SCAN "scan"
        /// Keeping the elements that a mask marks.
        FILTER "filter"
        /// Counting the elements in each bin.
        HISTOGRAM "histogram"
        /// A search in a sorted table. It is copied for each use, with `T` renamed.
        SEARCH "search"
        /// The digit that one pass of a radix sort goes by.
        SORT_DIGIT "sort_digit"
        /// The first half of a pass: counting each tile's digits.
        SORT_COUNT "sort_count"
        /// The second half of a pass: moving each key to its place.
        SORT_SCATTER "sort_scatter"
        /// Sorting short rows on chip.
        SORT_ROWS "sort_rows"
        /// Which part of a matrix product a workgroup has.
        MATMUL_PLACE "matmul_place"
        /// A matrix product in registers. Needs [`MATMUL_PLACE`].
        MATMUL "matmul"
        /// A product on matrix units. Needs [`MATMUL_PLACE`], and [`MATMUL_VECTORS`] or [`MATMUL_SCALARS`].
        MATMUL_COOPERATIVE "matmul_cooperative"
        /// Its workgroup memory, on Vulkan.
        MATMUL_VECTORS "matmul_vectors"
        /// Its workgroup memory, elsewhere.
        MATMUL_SCALARS "matmul_scalars"
    }
}

/// Kernels that measure a device. Each follows [`COMMON`](probes::COMMON) and two constants.
pub mod probes {
    files! { "probes":
        /// What they share.
        COMMON "common"
        /// Multiplying and adding, with nothing to wait for.
        ARITHMETIC "arithmetic"
        /// Reading words that lie apart.
        STRIDES "strides"
        /// Branches that the lanes of a subgroup disagree on.
        DIVERGENCE "divergence"
        /// Reading workgroup memory in steps that meet in its banks.
        BANKS "banks"
        /// Reads that each wait for the one before.
        CHASE "chase"
    }
}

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
    /// If it needs something of the device. Where that works, each `native_x` in it takes the place of `x`.
    pub native: Option<Native>,
}

/// Arithmetic that some devices have, and that gives the same bits as what stands in for it elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Native {
    /// 64-bit integers.
    Wide,
    /// Conversions to and from `f16`.
    Half,
}

const ALL: &[&str] = &["bool", "i32", "u32", "i32x2", "u32x2", "f32", "f64"];
const INTEGERS: &[&str] = &["i32", "u32", "i32x2", "u32x2"];
const WIDE: &[&str] = &["i32x2", "u32x2"];
const FLOATS: &[&str] = &["f32", "f64"];

macro_rules! operators {
    (@native) => { None };
    (@native $native:ident) => { Some(Native::$native) };
    ($($name:literal for $types:expr $(=> $native:ident)?,)*) => {
        &[$(Operators {
            source: include_str!(concat!("operators/", $name, ".wgsl")),
            types: $types,
            native: operators!(@native $($native)?),
        }),*]
    };
}

/// From general to special: of two declarations with one name, the later wins.
pub const OPERATORS: &[Operators] = operators![
    "scalar" for ALL,
    "integer" for INTEGERS,
    "wide" for WIDE,
    "float" for FLOATS,
    "types" for &[],
    "cast" for &[],
    "storage" for &[],
    "divide" for &[],
    "exponential" for FLOATS,
    "logarithm" for FLOATS,
    "power" for FLOATS,
    "trigonometry" for FLOATS,
    "inverse_trigonometry" for FLOATS,
    "single" for &[],
    "double" for &[],
    "random" for &[],
    "sum" for ALL,
    "weighted" for ALL,
    "narrow_sum" for &["i32", "u32"],
    "exact_sum" for &[],
    "product" for INTEGERS,
    "scaled_product" for FLOATS,
    "max" for ALL,
    "argmax" for ALL,
    "deviation" for ALL,
    "exp_sum" for &[],
    "index" for &[],
    "native_wide" for WIDE => Wide,
    "native_half" for &[] => Half,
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
        /// The scan of a part of a tile. Needs [`SCAN`].
        TILE "tile"
        /// A tile's total. Needs [`TILE`].
        TILE_TOTAL "tile_total"
        /// Storing a tile's running totals. Needs [`TILE`].
        TOTALS "totals"
        /// The total of all the tiles before one. Needs [`TILE_TOTAL`].
        LOOK_BACK "look_back"
        /// A sorting network for as many keys as fit on chip.
        NETWORK "network"
    }
}

/// Whole kernels. Each file's header lists what must be generated for it.
pub mod kernels {
    files! { "kernels":
        /// What every kernel uses to find its place in the work.
        GRID "grid"
        /// Zeroing a buffer. It stands alone.
        CLEAR "clear"
        /// Copying one, where a loop must be able to skip that. It stands alone.
        COPY "copy"
        /// Stopping a loop. It stands alone.
        GATE "gate"
        /// The size of a view of a texture.
        MEASURE "measure"
        /// Whether something works as the adapter says. Needs one of the next three.
        SELF_CHECK "self_check"
        /// Its subgroups.
        CHECK_LANES "check_lanes"
        /// Its 64-bit integers.
        CHECK_WIDE "check_wide"
        /// Its conversions to and from `f16`.
        CHECK_HALF "check_half"
        /// Elementwise work.
        MAP "map"
        /// How [`MAP`] stores several quads for each seat. It is copied for each array, with `T` renamed.
        LINE_UP "line_up"
        /// Elementwise work in tiles.
        TILES "tiles"
        /// Reductions by an operator that need not commute.
        FOLD "fold"
        /// Reductions.
        REDUCE "reduce"
        /// Row reductions whose results flow back into their rows.
        ROWS "rows"
        /// One phase of [`ROWS`]. It is copied for each, with `T` renamed.
        ROWS_PHASE "rows_phase"
        /// A scatter of few values, which have been sorted.
        PUT "put"
        /// Running totals.
        SCAN "scan"
        /// Running totals along rows that a workgroup can take whole.
        SCAN_ROWS "scan_rows"
        /// Running totals down columns.
        SCAN_COLUMNS "scan_columns"
        /// The totals of segments, a tile at a time.
        SEGMENTS "segments"
        /// Keeping the elements that a mask marks.
        FILTER "filter"
        /// Small systems of equations. It is copied with `T` renamed.
        SOLVE "solve"
        /// Fourier transforms of lines that fit on chip. Needs [`FFT_PASS`].
        FFT "fft"
        /// One pass of [`FFT`]. It is copied for each, with `T` renamed. Needs the butterflies.
        FFT_PASS "fft_pass"
        /// The butterfly of 2 points.
        BUTTERFLY_TWO "butterfly_two"
        /// That of 4.
        BUTTERFLY_FOUR "butterfly_four"
        /// That of an odd prime. It is copied for each, with `T` renamed.
        BUTTERFLY_PRIME "butterfly_prime"
        /// That of a product. It is copied in the same way.
        BUTTERFLY_PRODUCT "butterfly_product"
        /// Totals of the terms that name each place: histograms and scatters.
        TALLY "tally"
        /// A search in a sorted table. It is copied for each use, with `T` renamed.
        SEARCH "search"
        /// The digit that one pass of a radix sort goes by.
        SORT_DIGIT "sort_digit"
        /// The first half of a pass: counting each tile's digits.
        SORT_COUNT "sort_count"
        /// The second half of a pass: moving each key to its place.
        SORT_SCATTER "sort_scatter"
        /// Sorting short runs on chip.
        SORT_RUNS "sort_runs"
        /// Sorting short segments on chip.
        SORT_SEGMENTS "sort_segments"
        /// Merging sorted runs.
        SORT_MERGE "sort_merge"
        /// The key at one place in each row's order.
        SELECT "select"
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

//! The conformance suite: every operation and kernel variant against its reference.
//!
//! It needs an engine, so without an adapter it cannot pass.

mod bench;
mod buffers;
mod complex;
mod fft;
mod filter;
mod graphs;
mod grids;
mod histogram;
mod loops;
mod map;
mod marks;
mod matmul;
mod pitfalls;
mod ragged;
mod random;
mod reach;
mod rearrange;
mod reduce;
mod rows;
mod scan;
mod segments;
mod select;
mod sets;
mod solve;
mod sort;
mod streaming;
mod structs;
mod tally;
mod textures;
mod varying;
mod wgsl;

use std::fmt;

use bench::Bench;
pub(crate) use bench::{edge_sizes, poison};
use wavefold::wgpu::{Features, Limits};
use wavefold::{DType, Engine, EngineBuilder};
use wavefold_ops::testing;

use crate::{DTYPES, Failure};

/// The checks that reach the kernels which tuning changes.
const TUNED: &[&str] = &[
    "map/sizes",
    "reduce/whole/u8",
    "reduce/whole/f32",
    "reduce/axes/f32",
    "reduce/hard-sums",
    "reduce/exact",
    "rows/f32",
    "rearrange/transposes",
    "scan/tiles",
    "filter/tiles",
    "sort/tiles",
    "sort/types/u64",
    "histogram/f32",
    "tally/combinations/f32",
    "matmul/sides",
    "matmul/fused",
];

/// A way to set up an engine, so that different kernels run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Profile {
    /// The adapter's best features and limits.
    Best,
    /// WebGPU's default limits, and no features.
    Portable,
    /// Limits so low that small arrays need many chunks, dispatches and kernels.
    Cramped,
    /// wgpu's downlevel limits, with four storage buffers, and no features.
    Downlevel,
    /// The best, but some workgroups of each scan, filter and sort never pass on their totals.
    Stalled,
    /// The best, with so little memory that arrays of a few megabytes are streamed.
    Streamed,
    /// The best, with the least of every setting that tuning may choose.
    Least,
    /// The best, with the most of every such setting.
    Most,
}

impl Profile {
    /// Every profile.
    pub const ALL: &[Self] = &[
        Self::Best,
        Self::Portable,
        Self::Cramped,
        Self::Downlevel,
        Self::Stalled,
        Self::Streamed,
        Self::Least,
        Self::Most,
    ];

    /// Whether running `check` under this profile can show anything that [`Best`](Self::Best) does not.
    pub fn affects(self, check: &Check) -> bool {
        match self {
            Self::Stalled => check.name.contains("/tiles/"),
            Self::Streamed => check.name.starts_with("streaming/"),
            Self::Least | Self::Most => TUNED.iter().any(|start| check.name.starts_with(start)),
            // These are about arithmetic, which limits do not change.
            Self::Downlevel => {
                !["map/functions", "map/casts", "random"].iter().any(|start| check.name.starts_with(start))
            }
            _ => true,
        }
    }

    /// `builder`, with this profile's features and limits.
    pub fn apply(self, builder: EngineBuilder) -> EngineBuilder {
        match self {
            Self::Best => builder,
            Self::Least => testing::scramble(builder, 0),
            Self::Most => testing::scramble(builder, 1),
            Self::Stalled => testing::force_stalls(builder),
            Self::Streamed => builder.memory_budget(2 << 20),
            Self::Portable => builder.limits(Limits::default()).disable_features(Features::all()),
            Self::Downlevel => builder.limits(Limits::downlevel_defaults()).disable_features(Features::all()),
            Self::Cramped => builder.limits(Limits {
                max_storage_buffer_binding_size: 64 << 10,
                max_compute_workgroups_per_dimension: 7,
                max_compute_invocations_per_workgroup: 64,
                max_immediate_size: 64,
                ..Limits::default()
            }),
        }
    }
}

type Outcome = Result<(), Failure>;

/// One check of the suite. It prints as its name, such as `reduce/f32`.
pub struct Check {
    name: String,
    dtype: DType,
    run: fn(&mut Bench<'_>, DType) -> Outcome,
}

impl Check {
    /// Whether `engine` has what it is about: `f64`, or an adapter for WGSL and buffers. The check `refusals`
    /// sees that an engine says so when it has not.
    pub fn suits(&self, engine: &Engine) -> bool {
        let needs_gpu = self.name.starts_with("wgsl/") || self.name.starts_with("buffers/");
        Bench::new(engine, 0).supports(self.dtype) && (!needs_gpu || engine.device().is_some())
    }

    /// Runs it on data drawn from `seed`. On an engine that it does not [suit](Self::suits), it fails.
    pub fn run(&self, engine: &Engine, seed: u64) -> Result<(), Failure> {
        let outcome = (self.run)(&mut Bench::new(engine, seed), self.dtype);
        outcome.map_err(|failure| failure.during(self).seeded(seed))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.name)
    }
}

impl fmt::Debug for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Every check.
pub fn checks() -> Vec<Check> {
    use DType::*;
    // Moving elements depends only on their size.
    let sizes = [U8, I16, F32, U64];
    let mut checks = Vec::new();
    let mut add = |topic: &str, dtypes: &[DType], run| {
        checks.extend(dtypes.iter().map(|&dtype| Check { name: format!("{topic}/{dtype}"), dtype, run }));
    };
    add("pitfalls", &[F32], pitfalls::literal_cases as fn(&mut Bench<'_>, DType) -> Outcome);
    add("refusals", &[F32], |bench, _| bench.refuses_what_it_lacks());
    add("marks/indices", &[U32], marks::indices);
    add("marks/totals", &[I32], marks::totals);
    add("marks/bounds", &[F32], marks::bounds);
    add("marks/structures", &[F32], marks::structures);
    add("map/functions", DTYPES, map::functions);
    add("map/quotients", &[I64, U64], map::quotients);
    add("map/halves", &[F16], map::halves);
    add("map/exact-powers", &[F64], map::exact_powers);
    add("map/casts", DTYPES, map::casts);
    add("map/sizes", &sizes, map::sizes);
    add("map/sources", &[F32], map::sources);
    add("map/many-workgroups", &[U32], map::many_workgroups);
    add("reduce/whole", DTYPES, reduce::whole);
    add("reduce/axes", &[Bool, U8, F16, F32, I64], reduce::along_axes);
    add("reduce/hard-sums", &[F32], reduce::hard_sums);
    add("reduce/exact", &[F32], reduce::exact);
    add("reduce/products", &[F32, F64], reduce::products);
    add("rows", &[F16, F32], rows::fused);
    add("tally/combinations", &[U8, I16, U32, I32, I64, U64, F16, F32, F64], tally::combinations);
    add("tally/hard-sums", &[F32, F64], tally::hard_sums);
    add("tally/weights", &[F32], tally::weights);
    add("varying/as-elements", &[I32], varying::as_elements);
    add("varying/lengths", &[I32], varying::lengths);
    add("rearrange/transposes", &sizes, rearrange::transposes);
    add("rearrange/joins", &[U8, F32], rearrange::joins);
    add("rearrange/indexing", &sizes, rearrange::indexing);
    add("rearrange/few-puts", &[U8, F32, U64], rearrange::few_puts);
    add("reach/sorts", &[I64], reach::sorts);
    add("reach/moves", &[I64], reach::moves);
    add("random", &[I8, U32, I64, F16, F32, F64], random::values);
    add("graphs", &[U8, I32, F32], graphs::random_graphs);
    add("scan/tiles", &[U32, I64, F32], scan::tiles);
    add("scan/kinds", &[Bool, I8, U16, U64, F16, F32, F64], scan::kinds);
    add("scan/axes", &[I32, F32, U64], scan::axes);
    add("filter/tiles", &sizes, filter::tiles);
    add("filter/chains", &[I16, F32], filter::chains);
    add("filter/runs", &[U8, I64, F32], filter::runs);
    add("sort/tiles", &[U32, F32], sort::tiles);
    add("sort/types", DTYPES, sort::types);
    add("sort/axes", &[I8, F32, U64], sort::axes);
    add("select/whole", &[U8, I64, F32], select::order_statistics);
    add("select/rows", &[I16, U64, F32], select::rows);
    add("histogram", &[U8, I32, U64, F32, F64], histogram::counts);
    add("segments/offsets", &[I32, F32], segments::by_offsets);
    add("segments/on-device", &[U8, I64], segments::on_the_device);
    add("matmul/sides", &[F16, F32], matmul::tiles);
    add("matmul/shapes", &[I32, F32], matmul::shapes);
    add("matmul/types", &[U8, I16, U32, I64, F16, F64], matmul::types);
    add("matmul/fused", &[F32], matmul::fused);
    add("solve", &[F16, F32, F64], solve::systems);
    add("complex/arithmetic", &[F32, F64], complex::arithmetic);
    add("complex/moves", &[F32], complex::moves);
    add("fft/rows", &[F32, F64], fft::rows);
    add("fft/columns", &[F32], fft::columns);
    add("fft/long", &[F32], fft::long);
    add("fft/many-taps", &[F32], fft::many_taps);
    add("fft/fused", &[F32], fft::fused);
    add("ragged/expansions", &[U32], ragged::expansions);
    add("ragged/products", &[U8, F32], ragged::products);
    add("ragged/in-a-loop", &[U32], ragged::in_a_loop);
    add("sets/members", &[I8, F32], sets::sets);
    add("sets/orders", &[F32], sets::orders);
    add("grids/edges", &[U8, F32], grids::edges);
    add("grids/taps", &[U8, I64, F16, F32, F64], grids::taps);
    add("grids/blurs", &[U8, F32, F64], grids::blurs);
    add("grids/ranks", &[Bool, I8, F32], grids::ranks);
    add("grids/samples", &[I16, F32, F64], grids::samples);
    add("grids/resamples", &[U8, F32], grids::resamples);
    add("grids/lengths", &[F32], grids::lengths);
    add("grids/reduced", &[I32], grids::reduced);
    add("grids/large", &[F32], grids::large);
    add("loops/fixed", &[U32], loops::fixed);
    add("loops/stopping", &[U32], loops::stopping);
    add("loops/nested", &[U32], loops::nested);
    add("loops/lengths-and-marks", &[U32], loops::lengths_and_marks);
    add("buffers/textures", &[F32], textures::round_trips);
    add("buffers/parts", &sizes, buffers::parts);
    add("buffers/complex", &[F32], complex::in_buffers);
    add("buffers/frame", &[F32], buffers::frame);
    add("buffers/fields", &[U32], buffers::fields);
    add("structs/fields", &[U32], structs::fields);
    add("structs/columns", &[F32], structs::columns);
    add("structs/rows", &[U32], structs::rows);
    add("streaming/passes", &[U8, I32, U64], streaming::passes);
    add("streaming/views", &[F32], streaming::views);
    add("wgsl/functions", &[U32], wgsl::functions);
    add("wgsl/tiles", &[U32], wgsl::operators);
    add("wgsl/kernels", &[U32], wgsl::kernels);
    checks
}

//! Every kind of operation can be lowered for a host's device that has few bindings. Nothing runs, so the arrays can be large.

use rayon::prelude::*;
use wavefold::wgpu::{Features, Limits};
use wavefold::{AnyArray, Array, Axes, Bins, Number, Order, Scan, Structs, Wgsl};
use wavefold_ops::testing::{Pace, Traits, kernel_sources};
use wavefold_validation::Sample;

/// Zeros that the system never has to find memory for.
fn zeros<T: Sample>(count: usize) -> Array<T> {
    Array::from_vec(vec![T::default(); count])
}

macro_rules! named {
    ($($array:expr),* $(,)?) => { vec![$((stringify!($array), AnyArray::from($array))),*] };
}

fn operations<T: Sample + Number>(count: usize) -> Vec<(&'static str, AnyArray)> {
    let (x, y, at, offsets) =
        (zeros::<T>(count), zeros::<T>(count), zeros::<u32>(count), zeros::<u32>(count / 4) + 0);
    let rows = |width: usize| x.head(count / width * width).reshape([count / width, width]);
    let side = 1 << (count.ilog2() / 2);
    let (mask, square, tall) = (y.gt(&x), rows(side), rows(16));
    let (kept, few) = (x.filter(&mask), zeros::<T>(256).reshape([16, 16]));
    let (segments, by_segment) =
        (Scan::exclusive().segments(&offsets), Order::ascending().segments(&offsets));
    let words = Structs::<[u32; 4]>::from_words(&at);
    let latest = Wgsl::new(
        "fn identity() -> u32 { return 0u; } fn combine(a: u32, b: u32) -> u32 { return max(a, b); }",
    )
    .unwrap();
    named![
        mask.select::<T>(&x, &y),
        mask.filter(&mask).select::<T>(&kept, y.filter(&mask)),
        kept.cast::<f32>().nanvar(),
        square.sum_axis(0),
        square.argmax_axis(1),
        square.transpose().max_axis(0),
        rows(count / 8).var_axis(0),
        square.cast::<f32>().softmax(1),
        &square - square.max_axis(Axes::keep(0)),
        square.transpose(),
        tall.transpose(),
        rows(count / 8).transpose(),
        x.flip(0),
        x.roll(0, 12_345),
        square.roll(1, 1),
        x.step_by(0, 1000),
        square.index_axis(1, 3),
        square.slice(0, 2..).pad([(1, 1), (0, 0)], T::default()),
        Array::stack([x.head(count / 2), y.head(count / 2)], 1),
        kept.flip(0),
        kept.roll(0, 3),
        kept.diff(0),
        x.gather(&at),
        kept.gather(&at.filter(&mask)),
        square.gather_axis(1, &at.head(9)),
        x.scatter(&at, &y),
        x.cumsum(),
        kept.cumprod_with(segments),
        square.cumsum_with(Scan::inclusive().axis(0)),
        kept.sum_segments(&offsets),
        kept.clone(),
        kept.filter(&kept.gt(T::default())),
        x.partition(&mask),
        mask.nonzero(),
        x.unique(),
        x.unique_counts().1,
        kept.run_lengths().1,
        x.sum_by_key(&y).1,
        kept.max_by_key(&y.filter(&mask)).1,
        x.sort(),
        x.argsort(),
        x.sort_by_key(&y),
        kept.sort(),
        kept.sort_by_key(&y.filter(&mask)),
        x.sort_with(by_segment),
        rows(1000).sort(),
        rows(1025).argsort(),
        rows(33_792.min(count)).argsort(),
        rows(count / 3).argsort(),
        square.sort_with(Order::ascending().axis(0)),
        rows(33_792.min(count)).top_k(10).0,
        rows(100).top_k(3).0,
        rows(count / 2).top_k(3).0,
        x.top_k(10).0,
        kept.top_k(count / 2).0,
        x.median(),
        square.median_axis(1),
        x.quantiles([0.1, 0.2, 0.3, 0.4, 0.5]),
        x.searchsorted(&y),
        kept.searchsorted(&y),
        at.bincount(count),
        kept.histogram(&Bins::even(9, x.min(), x.max())),
        x.histogram(&Bins::between(&y)),
        x.histogram2d(&Bins::between(&y.head(9)), &y, &Bins::even(9, y.min(), y.max())),
        square.transpose().matmul(&square),
        tall.matmul(&few),
        few.matmul(&rows(count / 16)),
        tall.transpose().matmul(&tall),
        rows(count / 16).matmul(&rows(count / 16).transpose()),
        square.matmul(&y.head(side)),
        x.dot(&y),
        words.sort_by_key(&x.head(count / 4)).words(),
        words.filter(&mask.head(count / 4)).field(|words| &words[2]),
        latest.scan(&at.filter(&mask), Scan::inclusive()),
        latest.reduce(&at),
    ]
}

fn refusals(limits: Limits, cases: Vec<(&'static str, AnyArray)>) -> Vec<String> {
    let traits = Traits {
        chunk_bytes: limits.max_storage_buffer_binding_size,
        limits,
        features: Features::empty(),
        subgroup_sizes: [4, 128],
        cooperative: None,
        pace: Pace { slice_bytes: 1 << 40, operations_per_byte: 1000.0 },
        compiles_slowly: false,
        compiles_late: false,
        in_browser: false,
    };
    let refusal = |(name, array): &(&str, AnyArray)| {
        let error = kernel_sources(array, &traits, false).err()?;
        Some(format!("{name} of {}: {error}", array.dtype()))
    };
    cases.par_iter().filter_map(refusal).collect()
}

#[test]
fn default_limits_do_for_2_to_the_27_elements() {
    let cases =
        [operations::<i64>(1 << 27), operations::<f32>(1 << 27), operations::<i64>(51_463_168)].concat();
    assert_eq!(refusals(Limits::default(), cases), [""; 0]);
}

#[test]
fn four_bindings_do_for_arrays_that_fit_one() {
    let cases = [operations::<f32>(4096), operations::<i64>(1 << 24), operations::<u8>(1 << 27)].concat();
    assert_eq!(refusals(Limits::downlevel_defaults(), cases), [""; 0]);
}

#[test]
fn short_rows_need_few_bindings_however_many_they_are() {
    let rows = || zeros::<f32>(1_000_000 * 100).reshape([1_000_000, 100]);
    let (x, y) = (rows(), rows());
    for bindings in [4, 5, 8] {
        let limits = Limits {
            max_storage_buffers_per_shader_stage: bindings,
            max_storage_buffer_binding_size: 4 << 20,
            ..Limits::default()
        };
        let cases = named![x.sort(), x.argsort(), y.sort_by_key(&x), x.top_k(3).0, x.top_k(3).1];
        assert_eq!(refusals(limits, cases), [""; 0], "with {bindings} bindings");
    }
}

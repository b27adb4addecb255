//! What typical expressions become, with no device.

use std::collections::HashSet;

use wavefold_core::wgpu::{Features, Limits};
use wavefold_core::{Pace, Traits};

use super::*;
use crate::{AnyArray, Array, Axes, Element, Wgsl};

fn target() -> Target {
    let traits = Traits {
        limits: Limits::default(),
        features: Features::empty(),
        subgroup_sizes: [4, 64],
        chunk_bytes: 1 << 30,
        cooperative: None,
        pace: Pace { slice_bytes: 1 << 40, operations_per_byte: 10.0 },
        compiles_slowly: false,
        compiles_late: false,
        in_browser: false,
    };
    Target::new(&traits, false).unwrap()
}

fn data<T: Element>(shape: &[usize]) -> Array<T> {
    Array::from_vec(vec![T::default(); shape.iter().product()]).reshape(shape)
}

fn input(shape: &[usize]) -> Array<f32> {
    data(shape)
}

fn lowered(outputs: &[AnyArray]) -> Lowered {
    let nodes: Vec<_> = outputs.iter().map(|output| &output.0.resolve().unwrap().node).collect();
    lower(&crate::node::flatten(&nodes).0, &target()).unwrap()
}

fn steps(output: impl Into<AnyArray>) -> Vec<Step> {
    let step = |task| if let super::Task::Kernel(step) = task { step } else { panic!("it has a loop") };
    lowered(&[output.into()]).tasks.into_iter().map(step).collect()
}

fn pipelines(steps: &[Step]) -> usize {
    steps.iter().map(|step| &step.source).collect::<HashSet<_>>().len()
}

/// The bytes of all that is written but for the output.
fn scratch(output: impl Into<AnyArray>) -> u64 {
    let lowered = lowered(&[output.into()]);
    let (graph, steps) = (&lowered.graph, lowered.steps());
    let bytes = |bound: &Bound| match bound.place {
        Memory::Vertex(id) => graph[id].bytes() * u64::from(!graph.outputs.contains(&id)),
        Memory::Scratch(bytes) => bytes,
        Memory::Progress => 0,
    };
    steps.iter().flat_map(|step| &step.places).filter(|bound| bound.written).map(bytes).sum()
}

/// For each kernel: the arrays that it reads, and the arrays that it writes.
fn traffic(outputs: &[AnyArray]) -> Vec<(usize, usize)> {
    let count = |step: &Step, written| {
        step.places
            .iter()
            .filter(|bound| bound.written == written && matches!(bound.place, Memory::Vertex(_)))
            .count()
    };
    lowered(outputs).steps().iter().map(|step| (count(step, false), count(step, true))).collect()
}

/// The loads and the divisions in the `load` of the one kernel.
fn per_thread(output: impl Into<AnyArray>) -> (usize, usize) {
    let [step] = &steps(output)[..] else { panic!("it is not one kernel") };
    let body = step.source.split("\nfn load(").nth(1).unwrap().split("\n}").next().unwrap();
    (body.matches("quad_array").count() + body.matches("read_array").count(), body.matches("divide(").count())
}

fn jacobi(x: &Array<f32>) -> Array<f32> {
    (x.roll(0, 1) + x.roll(0, -1) + x.roll(1, 1) + x.roll(1, -1)) * 0.25
}

fn blur(x: &Array<f32>, axis: usize, taps: usize) -> Array<f32> {
    let length = x.shape().unwrap()[axis] + 1 - taps;
    (0..taps)
        .map(|tap| x.slice(axis as isize, tap..tap + length) * tap as f32)
        .reduce(|sum, term| sum + term)
        .unwrap()
}

fn distances(points: &Array<f32>, others: &Array<f32>) -> Array<f32> {
    (points.insert_axis(1) - others).square().sum_axis(2)
}

#[test]
fn a_chain_is_one_kernel_even_into_a_reduction() {
    let (a, b) = (input(&[100]), input(&[100]));
    assert_eq!(traffic(&[((&a * &b + 1.0).tanh() * 0.5).into()]), [(2, 1)]);
    assert_eq!(traffic(&[(&a - &b).square().mean().sqrt().into()]), [(2, 1)]);
    assert_eq!(traffic(&[(&a + &b).into(), ((&a + &b) * 2.0).into()]), [(2, 2)]);
    assert_eq!(
        traffic(&[a.min().into(), a.max().into(), a.mean().into(), a.var().into(), a.argmax().into()]),
        [(1, 5)]
    );
}

#[test]
fn primitives_take_in_the_work_before_and_after_them() {
    let (a, b) = (input(&[100, 100]), input(&[100, 100]));
    assert_eq!(traffic(&[((&a * &b).cumsum() / b.flatten()).into()]), [(2, 1)]);
    assert_eq!(traffic(&[(a.exp().matmul(&b) + &a).tanh().into()]), [(2, 1)]);
    // Each element of a large factor is read many times.
    let large = input(&[1000, 1000]);
    assert_eq!(steps(large.sin().matmul(&large))[0].name, "map(sin)");
}

#[test]
fn standardising_takes_two_kernels_and_one_if_by_rows() {
    let (x, rows) = (input(&[100, 100]), || Axes::keep(1));
    assert_eq!(traffic(&[((&x - x.mean()) / x.std()).into()]), [(1, 2), (3, 1)]);
    for by_rows in [
        (&x - x.mean_axis(rows())) / x.std_axis(rows()),
        x.softmax(1),
        x.logsumexp(1),
        input(&[100, 10]).softmax(1),
    ] {
        assert_eq!(traffic(&[by_rows.into()]), [(1, 1)]);
    }
    assert_eq!((steps(input(&[2, 20_000]).softmax(1)).len(), steps(x.softmax(0)).len()), (2, 2));
}

#[test]
fn a_row_result_used_in_another_row_is_not_fused() {
    let x = input(&[100, 100]);
    assert_eq!(steps(&x - x.sum_axis(1)).len(), 2);
    assert_eq!(steps(&x - x.sum_axis(Axes::keep(1)).flip(0)).len(), 2);
}

#[test]
fn neighbours_share_their_loads_and_a_thread_divides_at_most_once() {
    let (grid, points, column) = (input(&[1024, 1024]), input(&[5000, 3]), input(&[5000]));
    let found = [
        per_thread(&grid + &grid),
        per_thread(grid.roll(0, 5).roll(1, 8)),
        per_thread(grid.pad([(1, 1), (4, 4)], 0.0)),
        per_thread(jacobi(&grid)),
        per_thread(blur(&blur(&grid, 0, 1), 1, 5)),
        per_thread(grid.transpose()),
        per_thread(Array::stack([&column, &(&column * 2.0), &column], 1)),
        per_thread(&points / points.norm_axis(Axes::keep(1))),
        per_thread(points.matmul(&input(&[3, 3]))),
        per_thread(grid.sum_axis(0).slice(0, ..).materialize()),
        per_thread(grid.transpose().sum()),
    ];
    assert_eq!(
        found,
        [(1, 0), (1, 1), (1, 1), (5, 1), (2, 1), (4, 0), (1, 0), (3, 0), (6, 0), (4, 0), (1, 0)]
    );
}

#[test]
fn lazy_steps_are_cut_where_an_eval_would_be() {
    let grid = input(&[512, 512]);
    let fifty = steps((0..50).fold(grid.clone(), |x, _| jacobi(&x)));
    assert!(fifty.len() <= 50 && pipelines(&fifty) <= 3, "{} in {}", fifty.len(), pipelines(&fifty));
    assert_eq!(steps(blur(&blur(&grid, 0, 13), 1, 13)).len(), 2);
    assert_eq!(steps((&grid + 1.0) * 2.0).len(), 1);
    assert_eq!(steps((&grid + 1.0).materialize().transpose() * 2.0).len(), 2);
}

#[test]
fn distances_are_never_stored() {
    let (points, centres) = (input(&[100_000, 3]), input(&[64, 3]));
    let members = distances(&points, &centres)
        .argmin_axis(1)
        .insert_axis(1)
        .eq(Array::arange(64))
        .cast::<f32>()
        .insert_axis(2);
    assert!(scratch((&members * points.insert_axis(1)).sum_axis(0) / members.sum_axis(0)) < 2 << 20);
    assert!(scratch(distances(&points, &points).argmin_axis(1)) < 8 << 20);
    assert!(scratch(distances(&points, &points).lt(1.0).cast::<u8>().sum()) < 8 << 20);
}

#[test]
fn a_new_sigma_is_one_of_a_few_sources() {
    let image = input(&[1080, 1920]);
    let sigmas = (0..100).map(|step| [1.0 + f64::from(step) * 19.0 / 99.0; 2]);
    let all =
        Vec::from_iter(sigmas.flat_map(|sigmas| steps(image.gaussian_filter(sigmas, crate::Edge::Reflect))));
    assert_eq!(pipelines(&all), 12);
}

#[test]
fn a_filter_takes_no_memory_for_its_edges_or_its_windows() {
    let (image, edge) = (input(&[1000, 2000]), crate::Edge::Mirror);
    assert_eq!(scratch(image.correlate(&input(&[5, 5]), 0.0).abs()), 0);
    assert_eq!(scratch(image.minimum_filter([7, 7], edge)), 0);
    assert_eq!(scratch(image.pad([(3, 3); 2], 0.0).windows([7, 7]).mean_axis([2, 3])), 0);
    assert_eq!(scratch(image.median_filter([3, 3], edge)), 0);
    // The taps, and a margin of 16 columns on each side.
    assert_eq!(scratch(image.correlate(&input(&[31, 31]), edge)), 4 * (31 * 32 + 2 * 16 * 1030));
    let at = input(&[500, 2]);
    assert_eq!(scratch(input(&[99, 99, 3]).sample([at.index_axis(1, 0), at.index_axis(1, 1)], edge)), 0);
}

#[test]
fn a_new_large_extent_is_the_same_source() {
    type Kind = fn(&Array<f32>) -> Array<f32>;
    let kinds: [Kind; 7] = [
        jacobi,
        |x| x.transpose() * 2.0,
        |x| x.pad([(2, 2), (2, 2)], 1.0),
        |x| blur(x, 0, 5),
        |x| x - x.mean_axis(0),
        |x| x.sum_axis(1),
        |x| distances(&x.slice(1, ..3).materialize(), &input(&[x.shape().unwrap()[1], 3])).min_axis(1),
    ];
    for (number, kind) in kinds.into_iter().enumerate() {
        let sources = |shape: [usize; 2]| {
            Vec::from_iter(steps(kind(&input(&shape))).into_iter().map(|step| step.source))
        };
        let first = sources([520, 1000]);
        assert!(
            [[3000, 600], [1024, 4096], [700, 700]].into_iter().all(|shape| sources(shape) == first),
            "kind {number}"
        );
    }
}

#[test]
fn a_callers_function_is_called_once_for_all_its_results() {
    let wgsl = Wgsl::new("fn both(x: f32) -> vec2<f32> { return vec2(sin(x), cos(x)); }").unwrap();
    let (sine, cosine): (Array<f32>, Array<f32>) = wgsl.call("both", input(&[100]));
    let both = lowered(&[sine.into(), cosine.into()]);
    let [step] = both.steps()[..] else { panic!("it is not one kernel") };
    // Its definition, and a call for each lane of a quad.
    assert_eq!(step.source.matches("wavefold_call(").count(), 5);
}

#[test]
fn many_inputs_and_long_chains_are_split_within_the_budget() {
    let sum = (1..40).fold(input(&[4]), |sum, _| sum + input(&[4]));
    let chain = (0..5000).fold(input(&[4]), |x, _| &x * &x + 1.0);
    let joined = Array::concatenate((0..1024).map(|_| input(&[100])), 0);
    for (array, most) in [(sum, 8), (chain, 160), (joined, 180)] {
        let count = steps(array).len();
        assert!((2..=most).contains(&count), "{count}");
    }
}

#[test]
fn views_that_multiply_paths_stay_bounded() {
    let tangle = steps((0..60).fold(input(&[8, 8]), |x, turn| x.transpose().roll(0, turn) + x.flip(1)));
    assert!(tangle.len() <= 60 && tangle.iter().all(|step| step.source.len() < 100_000));
}

fn names(output: impl Into<AnyArray>) -> Vec<String> {
    steps(output)
        .iter()
        .map(|step| step.name.split(['(', ' ']).take(2).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn a_short_sort_is_one_dispatch_or_two() {
    assert_eq!(names(input(&[4096]).argsort()), ["sort runs"]);
    assert_eq!(names(input(&[10_000]).argsort()), ["sort runs", "sort merge"]);
    assert_eq!(names(input(&[500, 3000]).sort()), ["sort runs"]);
    assert_eq!(steps(input(&[200_000]).argsort()).len(), 4);
}

#[test]
fn rows_are_selected_from_and_not_sorted() {
    let (frames, rows) = (input(&[9, 100, 100]), input(&[100, 10_001]));
    assert_eq!(traffic(&[frames.median_axis(0).into()]), [(1, 1)]);
    assert_eq!(steps(rows.median_axis(1)).len(), 2);
    assert!(scratch(rows.median_axis(1)) < 4000 && scratch(rows.top_k(10).1) < 400_000);
}

#[test]
fn axes_and_segments_are_totalled_in_one_pass() {
    for (shape, axis) in [([8000, 16], 1), ([2000, 2000], 1), ([2000, 2000], 0), ([9, 100_001], 0)] {
        let totals = || input(&shape).cumsum_with(crate::Scan::inclusive().axis(axis));
        assert_eq!((steps(totals()).len(), scratch(totals())), (1, 0));
    }
    // Beside the 4 MiB of values, a word for each segment and a few for each tile.
    assert!(scratch(input(&[1 << 20]).sum_segments(&data::<u32>(&[1 << 15]))) < 140_000);
}

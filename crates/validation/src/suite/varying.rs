//! Rows as elements, and a first axis whose length is on the device.

use wavefold::{Array, Axes, DType, Edge, Order, Scan, lexsort};

use super::Outcome;
use super::bench::{Bench, listing};
use crate::Failure;

type Rows = Array<i32>;
/// It is given an array of `[n, 3]`.
type Operation = (&'static str, fn(&Rows) -> Rows);
type Keyed = (&'static str, fn(&Rows, &Rows) -> Rows);

fn column(x: &Rows) -> Rows {
    x.index_axis(1, 0)
}

fn offsets(x: &Rows) -> Array<u32> {
    Array::from_vec(vec![1, 1, 4, 30, 2500]).minimum(x.length())
}

fn squares(x: &Rows) -> Array<f32> {
    let diagonal = Array::from_vec(vec![1, 0, 0, 0, 1, 0, 0, 0, 1]).reshape([3, 3]);
    // Past the length, these are singular.
    (diagonal * x.lt(99).cast::<i32>().insert_axis(1) * (1 << (x & 1)).insert_axis(2)).cast()
}

/// Each takes a flat array too, and treats a row as it does an element. It is given the keys as well.
const ON_ROWS: &[Keyed] = &[
    ("filter", |x, keys| x.filter_axis(0, &keys.gt(0))),
    ("partition", |x, keys| x.partition(&keys.gt(0))),
    ("head", |x, keys| x.head(keys.gt(0).count_true())),
    ("resize", |x, _| x.resize(5)),
    ("sort by key", |x, keys| x.sort_by_key_with(keys, Order::descending())),
    ("repeat", |x, keys| x.repeat(&(keys & 3).cast(), 9000)),
    ("sums of segments", |x, keys| x.sum_segments(&offsets(keys)).cast()),
    ("some segments", |x, keys| x.max_segments(&offsets(keys).head(Array::scalar(4_u32)))),
    ("sums by key", |x, keys| x.sum_by_key(&keys.gt(0)).1.cast()),
    ("scan of segments", |x, keys| x.cumsum_with(Scan::exclusive().segments(&offsets(keys)))),
    ("scatter", |x, keys| x.resize(4).scatter_add_axis(0, &(keys & 3).cast(), x)),
];

const OTHERS: &[Operation] = &[
    ("arithmetic", |x| x * Array::from_vec(vec![1, 2, 3]) + column(x).insert_axis(1)),
    ("columns", |x| Array::stack(x.unstack::<3>(1).iter().rev(), 1)),
    ("flat and back", |x| x.flatten().cummax().reshape(x.shape().unwrap_or_default())),
    ("other axes", |x| x.slice(1, 1..).roll(1, 1).flip(-1).insert_axis(1).swap_axes(1, 2)),
    ("first axis", |x| x.roll(0, 2).step_by(0, -2).diff(0)),
    ("joined", |x| Array::concatenate([x, &Array::full([2, 3], 7), x], 0)),
    ("side by side", |x| Array::concatenate([x, &x.slice(1, ..1)], 1)),
    ("padded", |x| x.pad([(1, 2), (2, 0)], 5).shift(0, 1, Edge::Reflect).shift(1, 1, Edge::Clamp)),
    ("filtered", |x| x.correlate(&Array::full([3, 3], 1), 0)),
    ("sum", |x| x.sum().cast()),
    ("sums of columns", |x| x.sum_axis(0).cast()),
    ("centred", |x| x - x.pad([(1, 0), (0, 0)], 0).min_axis(Axes::keep(0))),
    ("means of columns", |x| x.cast::<f32>().mean_axis(0).round().cast()),
    ("counts of columns", |x| x.gt(0).count_true_axis(0).cast()),
    ("best of columns", |x| x.pad([(1, 0), (0, 0)], 0).argmax_axis(0).cast()),
    ("nearest", |x| {
        (x.insert_axis(1) - Array::arange(60).reshape([20, 3])).abs().sum_axis(2).argmin_axis(1).cast()
    }),
    ("scan down", |x| x.cumsum_with(Scan::exclusive().axis(0))),
    ("scan across", |x| x.cumsum_with(Scan::exclusive().axis(1))),
    ("scan of all", |x| x.cumsum()),
    ("sorted", |x| x.take_along_axis(1, &x.argsort()) + x.sort()),
    ("by two keys", |x| lexsort([x, &(x & 1)]).cast()),
    ("top", |x| x.top_k(2).0),
    ("median", |x| x.median().cast()),
    ("gathered", |x| x.gather_axis_or(0, &column(x).cast(), -1).gather_axis(1, &Array::from_vec(vec![2, 0]))),
    ("looked up", |x| Array::arange(200).reshape([100, 2]).gather_axis(0, &x.abs().cast())),
    ("put", |x| Array::zeros([100]).scatter(&x.abs().cast(), x)),
    ("counted", |x| x.bincount(50).cast()),
    ("masked", |x| x.filter(&x.gt(0)).unique()),
    ("transformed", |x| x.matmul(&Array::arange(6).reshape([3, 2]))),
    ("weighed", |x| column(x).matmul(x)),
    ("crossed", |x| x.cross(&x.flip(1))),
    ("solved", |x| (squares(x).solve(&x.insert_axis(2).cast()) * 2.0).cast()),
    ("determinants", |x| squares(x).det().cast()),
    ("sampled", |x| Array::<i32>::arange(80).reshape([40, 2]).sample([x.cast::<f32>()], Edge::Clamp).cast()),
    ("with another's length", |x| column(x) + Array::arange(5000).head(x.length())),
    ("with each other's", |x| {
        let y = x.filter(&column(x).gt(0)).pad([(0, 9), (0, 0)], 1);
        (x.head(y.length()) + y.head(x.length())).resize(3000)
    }),
];

fn rows(bench: &mut Bench<'_>, count: usize) -> Rows {
    Array::from_vec((0..count * 3).map(|_| bench.random.below(81) as i32 - 40).collect()).reshape([count, 3])
}

/// Each gives what it gives for a column at a time.
pub(super) fn as_elements(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let plain = wavefold::Engine::cpu()?;
    for count in [2999, 0] {
        let x = rows(bench, count);
        for (name, operation) in ON_ROWS {
            let [a, b, c] = x.unstack(1).map(|each| operation(&each, &column(&x)));
            let (a, b, c) = plain.read((&a, &b, &c)).map_err(|error| Failure::from(error).during(name))?;
            let want = (0..a.len()).flat_map(|row| [a[row], b[row], c[row]]);
            bench.expect(&[listing(name, operation(&x, &column(&x)), want)], &[])?;
        }
    }
    Ok(())
}

/// Each gives what it gives for a fixed length, whatever lies past the length.
pub(super) fn lengths(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let plain = wavefold::Engine::cpu()?;
    for count in [2600, 2, 0] {
        let x = rows(bench, count);
        let varying =
            x.pad([(0, 2999 - count), (0, 0)], i32::MAX).materialize().head(Array::scalar(count as u32));
        let both = |operation: &dyn Fn(&Rows) -> Rows| [&x, &varying].map(operation);
        let on_rows = ON_ROWS.iter().map(|(name, operation)| (name, both(&|x| operation(x, &column(x)))));
        for (name, [fixed, got]) in
            on_rows.chain(OTHERS.iter().map(|(name, operation)| (name, both(operation))))
        {
            let want = plain.read(&fixed).map_err(|error| Failure::from(error).during(name))?;
            bench.expect(&[listing(name, got, want)], &[])?;
        }
    }
    Ok(())
}

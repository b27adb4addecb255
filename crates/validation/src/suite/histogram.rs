//! Histograms.

use wavefold::{Array, Bins, DType, Number};

use super::Outcome;
use super::bench::{Bench, exactly, for_type};
use crate::{Sample, Tensor, Value, reference};

for_type!(Number: counts = histograms);

fn tally(bins: usize, found: impl Iterator<Item = Option<usize>>) -> Tensor {
    let mut counts = vec![0; bins];
    found.flatten().for_each(|bin| counts[bin] += 1);
    Tensor::from_indices(counts)
}

/// NumPy's edges: each operation is rounded to the type.
fn float_edges(dtype: DType, bins: usize, low: Value, high: Value) -> Vec<Value> {
    let round = |value: f64| Value::Float(value).cast(dtype).float();
    let step = round(round(high.float() - low.float()) / bins as f64);
    (0..bins)
        .map(|index| Value::Float(round(round(index as f64 * step) + low.float())))
        .chain([high])
        .collect()
}

fn histograms<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    let roomy = bench
        .engine
        .device()
        .is_none_or(|device| device.limits().max_storage_buffer_binding_size >= 16 << 20);
    for bins in
        [1, 7, 256, 4096, 4097, 13_000].into_iter().chain((roomy && dtype == DType::F32).then_some(2_000_003))
    {
        let ends = bench.random.ordinary(dtype, &[2]);
        let [low, high] = ends.take(&reference::argsort(&ends.values, false)).values[..] else { continue };
        let edges = if dtype.is_float() { float_edges(dtype, bins, low, high) } else { Vec::new() };
        let bin_of = |&value: &Value| match dtype.is_float() {
            true => reference::bin(&edges, value),
            false => reference::even_bin(bins, low.int(), high.int(), value.int()),
        };
        // Values on the edges and just beside them, among ordinary ones, specials and a long run.
        let near = Tensor::from_fn(dtype, &[6000], |index| match (bench.random.below(bins + 1), index % 3) {
            (edge, side) if dtype.is_float() => {
                Value::Float(edges[edge].float() * (1.0 + (side as f64 - 1.0) * 1e-7)).cast(dtype)
            }
            (edge, side) => Value::Int(
                low.int() + (high.int() - low.int()) * edge as i128 / bins as i128 + side as i128 - 1,
            )
            .cast(dtype),
        });
        let [random, _, _, equal, _] = bench.random.arrangements(dtype, 20_001);
        let input = reference::concatenate(&[&near, &random, &equal, &bench.random.tricky(dtype, &[300])], 0);
        let even = Bins::even(bins, T::from_value(low), T::from_value(high));
        let got = input.to_array().cast::<T>().histogram(&even);
        bench.expect(
            &[exactly(
                format!("{bins} bins from {low} to {high}"),
                got,
                tally(bins, input.values.iter().map(bin_of)),
            )],
            &[&input],
        )?;
    }

    let (input, other) = (bench.random.ordinary(dtype, &[9001]), bench.random.wild(DType::I16, &[9001]));
    let edges = bench.random.ordinary(dtype, &[12]);
    let edges = edges.take(&reference::argsort(&edges.values, false));
    let (x, y, between) = (
        input.to_array().cast::<T>(),
        other.to_array().cast::<i16>(),
        Bins::between(&edges.to_array().cast::<T>()),
    );
    let row = |index: usize| reference::bin(&edges.values, input.values[index]);
    let cell =
        |index: usize| Some(row(index)? * 5 + reference::even_bin(5, -9, 40, other.values[index].int())?);
    let (mask, kept) = super::filter::mask(bench, 9001, 0.4);
    let (top, one) = (x.max(), Array::<T>::ones([10]));
    let all = [
        exactly("given edges", x.histogram(&between), tally(11, (0..9001).map(row))),
        exactly("after a filter", x.filter(&mask).histogram(&between), tally(11, kept.into_iter().map(row))),
        exactly(
            "two dimensions",
            x.histogram2d(&between, &y, &Bins::even(5, -9, 40)).flatten(),
            tally(55, (0..9001).map(cell)),
        ),
        exactly(
            "bincount",
            y.bincount(30),
            tally(30, other.values.iter().map(|value| (0..30).position(|bin| bin == value.int()))),
        ),
        exactly(
            "its own extent",
            x.histogram(&Bins::even(9, x.min(), &top)).sum().cast::<u32>().flatten(),
            Tensor::from_indices([9001]),
        ),
        exactly(
            "a range of one value",
            one.histogram(&Bins::even(4, one.min(), one.max())),
            Tensor::from_indices([0, 0, 10, 0]),
        ),
    ];
    bench.expect(&all, &[&input])
}

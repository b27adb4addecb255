//! Top-k, medians and quantiles.

use wavefold::{Array, Element};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, listing};
use crate::{Generator, Sample, Tensor, Tolerance, Value, reference};

for_type!(Element: order_statistics = selections);
for_type!(Element: rows = along_rows);

fn quantiles<R: Element>(got: Array<R>, rows: &[&[Value]], qs: &[f64]) -> Expectation {
    let each = || qs.iter().flat_map(|&q| rows.iter().map(move |row| (q, *row)));
    let want =
        Tensor::from_values(R::DTYPE, each().map(|(q, row)| Value::Float(reference::quantile(row, q))));
    let size = |row: &[Value]| row.iter().map(|value| value.float().abs()).fold(0.0, f64::max);
    let tolerances = each().map(|(_, row)| Tolerance::Absolute(size(row) * 3e-7)).collect();
    Expectation { tolerances, ..exactly(format!("the quantiles {qs:?}"), got.flatten(), want) }
}

fn top<T: Sample>(x: &Array<T>, input: &Tensor, k: usize) -> [Expectation; 3] {
    let [mut up, mut down] = [false, true].map(|descending| reference::argsort(&input.values, descending));
    [&mut up, &mut down].into_iter().for_each(|order| order.truncate(k));
    let (values, indices) = x.top_k(k);
    [
        exactly(format!("the top {k}"), values, input.take(&down)),
        exactly(format!("the top {k}'s indices"), indices, Tensor::from_indices(down)),
        exactly(format!("the bottom {k}'s indices"), x.bottom_k(k).1, Tensor::from_indices(up)),
    ]
}

fn selections<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    for size in [1, 2, 4096, 7001] {
        let mut inputs = bench.random.arrangements(dtype, size).to_vec();
        inputs.push(inputs[0].clone());
        inputs[5].values[size / 2] = Value::Float(f64::NAN).cast(dtype);
        for input in inputs {
            let x = input.to_array().cast::<T>();
            for k in [0, 1, size.min(20), size] {
                bench.expect(&top(&x, &input, k), &[&input])?;
            }
            let each = [0.5, 0.0, 1.0, 0.37].map(|q| quantiles(x.quantile(q), &[&input.values], &[q]));
            each.iter().try_for_each(|one| bench.expect(std::slice::from_ref(one), &[&input]))?;
        }
    }

    let input = bench.random.ordinary(dtype, &[7000]);
    let (x, many) = (input.to_array().cast::<T>(), [0.0, 0.1, 0.25, 0.5, 0.999, 1.0]);
    for share in [0.0, 0.001, 0.5] {
        let (mask, kept) = super::filter::mask(bench, 7000, share);
        let (y, kept) = (x.filter(&mask), input.take(&kept));
        bench.expect(&top(&y, &kept, 20), &[&kept])?;
        bench.expect(
            &[
                quantiles(y.median(), &[&kept.values], &[0.5]),
                quantiles(y.quantiles(many), &[&kept.values], &many),
            ],
            &[&kept],
        )?;
    }
    let rows: Vec<&[Value]> = input.values.chunks(100).collect();
    let best =
        Tensor::from_indices(rows.iter().flat_map(|row| reference::argsort(row, true).into_iter().take(3)));
    let by_rows = quantiles(x.reshape([70, 100]).quantiles_axis(many, 1), &rows, &many);
    bench.expect(
        &[by_rows, exactly("each row's top 3", x.reshape([70, 100]).top_k(3).1.flatten(), best)],
        &[&input],
    )
}

/// Lengths for a network, a sort and a selection, each with ties, and with NaN in one row.
fn along_rows<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    for [count, length, k] in
        [[50, 2, 1], [41, 9, 3], [33, 12, 12], [60, 100, 5], [5, 512, 1], [5, 1001, 10], [1, 5003, 70]]
    {
        let [mut input, .., few] = bench.random.arrangements(T::DTYPE, count * length);
        input.values[length / 3..count.min(2) * length]
            .copy_from_slice(&few.values[length / 3..count.min(2) * length]);
        input.values[(count - 1) * length] =
            Value::Float(if count > 1 { f64::NAN } else { 0.0 }).cast(T::DTYPE);
        let (x, rows) = (
            input.to_array().cast::<T>().reshape([count, length]),
            Vec::from_iter(input.values.chunks(length)),
        );
        let best = |descending| {
            rows.iter().flat_map(move |row| reference::argsort(row, descending).into_iter().take(k))
        };
        let flat = Vec::from_iter(best(true).enumerate().map(|(at, index)| at / k * length + index));
        let columns = bench.engine.eval(&x.transpose())?;
        let all = [
            quantiles(x.quantiles_axis([0.37, 1.0], 1), &rows, &[0.37, 1.0]),
            quantiles(columns.median_axis(0), &rows, &[0.5]),
            exactly("the top values", x.top_k(k).0.flatten(), input.take(&flat)),
            exactly("the bottom indices", x.bottom_k(k).1.flatten(), Tensor::from_indices(best(false))),
        ];
        bench.expect(&all, &[&input])?;
    }
    // Whole rows tie, at either end of the order too.
    let special = Generator::special(T::DTYPE);
    let level = Tensor::from_fn(T::DTYPE, &[special.len(), 100], |index| special[index / 100]);
    let (x, firsts) = (level.to_array().cast::<T>(), || (0..special.len()).flat_map(|_| 0..5_u32));
    let both =
        [listing("level tops", x.top_k(5).1, firsts()), listing("level bottoms", x.bottom_k(5).1, firsts())];
    bench.expect(&both, &[&level])
}

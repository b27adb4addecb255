//! Reductions, scans and sorts by offsets.

use wavefold::{Array, Order, Scan};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type};
use crate::{Function, Sample, Statistic, Tensor, reference};

for_type!(Element: by_offsets = segmented);
for_type!(Element: on_the_device = with_lengths);

const COUNT: usize = 15_000;

fn segmented<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    let tiny = (0..3000).map(|_| bench.random.below(2000));
    let mut skewed: Vec<usize> = tiny.chain([0, 0, COUNT - 5, COUNT, COUNT]).collect();
    skewed.sort_unstable();
    let at_edges = vec![0, 16, 16, 17, 1023, 1024, 4096, 4096, 4097, 12_288, 12_289];
    for offsets in
        [skewed, (0..=COUNT).step_by(100).collect(), (5..5000).collect(), at_edges, vec![7, 9000], vec![3]]
    {
        let input = bench.random.ordinary(dtype, &[COUNT]);
        let (x, at) = (
            input.to_array().cast::<T>(),
            Array::from_vec(offsets.iter().map(|&offset| offset as u32).collect()),
        );
        let segments: Vec<Tensor> =
            offsets.windows(2).map(|ends| input.take(&(ends[0]..ends[1]).collect::<Vec<_>>())).collect();
        let (sums, tolerances): (Vec<_>, Vec<_>) = segments
            .iter()
            .flat_map(|segment| reference::reduce(&[Statistic::Sum], segment, &[0]))
            .map(|(sum, within)| (sum.values[0], within[0]))
            .unzip();
        let least = |segment: &Tensor| {
            let running = reference::scan(Function::Minimum, dtype, &segment.values, false, |_| false);
            running.last().copied().unwrap_or(reference::identity(Function::Minimum, dtype))
        };
        let bounds = [&[0], &offsets[..], &[COUNT]].concat();
        let sorted = |ends: &[usize]| {
            reference::argsort(&input.values[ends[0]..ends[1]], true)
                .iter()
                .map(|index| index + ends[0])
                .collect::<Vec<_>>()
        };
        let order: Vec<usize> = bounds.windows(2).flat_map(sorted).collect();

        let restarts = |index: usize| offsets.binary_search(&index).is_ok();
        let all = [
            Expectation {
                tolerances,
                ..exactly(
                    "sums",
                    x.sum_segments(&at),
                    Tensor::from_values(Statistic::Sum.result(dtype), sums),
                )
            },
            exactly("minima", x.min_segments(&at), Tensor::from_values(dtype, segments.iter().map(least))),
            super::scan::expect(
                x.cumsum_with(Scan::exclusive().wrapping().segments(&at)),
                Function::Add,
                &input,
                true,
                restarts,
            ),
            exactly("sort", x.sort_with(Order::descending().segments(&at)), input.take(&order)),
        ];
        bench.expect(&all, &[&input])?;
    }
    Ok(())
}

/// Values and offsets whose lengths are on the device, with and without segments that are too long for a workgroup.
fn with_lengths<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    for longest in [40, 5000] {
        let mut offsets = vec![0];
        while let Some(&end) = offsets.last().filter(|&&end| end + longest < COUNT) {
            offsets.push(end + if offsets.len() % 200 == 0 { longest } else { bench.random.below(40) });
        }
        let (input, count) = (bench.random.tricky(T::DTYPE, &[COUNT]), offsets[offsets.len() - 1]);
        let x = input.to_array().cast::<T>().head(Array::scalar(count as u32));
        let with_garbage = offsets.iter().map(|&offset| offset as u32).chain([3, 0, 99_999]);
        let at = Array::from_vec(with_garbage.collect()).head(Array::scalar(offsets.len() as u32));
        let sorted = |ends: &[usize]| {
            Vec::from_iter(
                reference::argsort(&input.values[ends[0]..ends[1]], false)
                    .iter()
                    .map(|index| index + ends[0]),
            )
        };
        let orders = Vec::from_iter(offsets.windows(2).map(sorted));
        let least = |order: &Vec<usize>| {
            order
                .first()
                .map_or(reference::identity(Function::Minimum, T::DTYPE), |&index| input.values[index])
        };
        let all = [
            exactly(
                "argsort",
                x.argsort_with(Order::ascending().segments(&at)),
                Tensor::from_indices(orders.concat()),
            ),
            exactly("minima", x.min_segments(&at), Tensor::from_values(T::DTYPE, orders.iter().map(least))),
        ];
        bench.expect(&all, &[&input])?;
    }
    Ok(())
}

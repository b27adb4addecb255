//! Filters, and what can be done with an array whose length is on the device.

use wavefold::{Array, Number};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, tile_sizes};
use crate::Rearrangement::{Pad, Roll, Slice};
use crate::{Function, Sample, Statistic, Tensor, Value, reference};

for_type!(Element: tiles = across_tiles);
for_type!(Number: chains = chained);
for_type!(Element: runs = of_runs);

/// A mask that keeps about `share` of `count` elements, and the indices that it keeps.
pub(super) fn mask(bench: &mut Bench<'_>, count: usize, share: f64) -> (Array<bool>, Vec<usize>) {
    let flags: Vec<bool> = (0..count).map(|_| bench.random.unit() < share).collect();
    let kept = (0..count).filter(|&index| flags[index]).collect();
    (Array::from_vec(flags), kept)
}

fn across_tiles<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    for size in tile_sizes().into_iter().chain([300_001]) {
        let input = bench.random.wild(T::DTYPE, &[size]);
        let x = input.to_array().cast::<T>();
        for share in [0.0, 0.01, 0.5, 1.0] {
            let (mask, kept) = mask(bench, size, share);
            bench.expect(
                &[exactly(format!("keeping {share}"), x.filter(&mask), input.take(&kept))],
                &[&input],
            )?;
        }
    }
    let input = bench.random.wild(T::DTYPE, &[5003]);
    let (mask, kept) = mask(bench, 5003, 0.3);
    let order: Vec<usize> =
        kept.iter().copied().chain((0..5003).filter(|index| kept.binary_search(index).is_err())).collect();
    let partition = exactly("partition", input.to_array().cast::<T>().partition(&mask), input.take(&order));
    bench.expect(&[partition, exactly("nonzero", mask.nonzero(), Tensor::from_indices(kept))], &[&input])
}

fn chained<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    for share in [0.0, 0.0003, 0.6] {
        let input = bench.random.ordinary(dtype, &[9001]);
        let (mask, indices) = mask(bench, 9001, share);
        let (kept, want, count) =
            (input.to_array().cast::<T>().filter(&mask), input.take(&indices), indices.len());
        // What lies past the length must not be mistaken for data, even once it has been stored.
        let stored = bench.engine.eval(&(Array::<T>::ones([9001]).filter(&mask) * &kept))?;
        let moved = |how| reference::rearrange(&how, &want);
        let [later, earlier] =
            [count.min(1)..count, 0..count.saturating_sub(1)].map(|range| moved(Slice(0, range, 1)));
        let differences = reference::map(Function::Sub, &[&later, &earlier]).unwrap_or(later);
        let positive: Vec<usize> = (0..count).filter(|&index| want.values[index].float() > 0.0).collect();
        let probes = [0, count.saturating_sub(1), count, 9000];
        let probed = probes.map(|index| want.values.get(index).copied().unwrap_or(Value::Int(0).cast(dtype)));

        let mut all = vec![
            exactly("length", kept.length().flatten(), Tensor::from_indices([count])),
            exactly("the same mask twice", kept.minimum(&stored), want.clone()),
            exactly("sort", stored.sort(), want.take(&reference::argsort(&want.values, false))),
            exactly("argsort", kept.argsort(), Tensor::from_indices(reference::argsort(&want.values, false))),
            exactly("a second filter", stored.filter(&stored.gt(T::default())), want.take(&positive)),
            exactly(
                "slice",
                stored.slice(0, 2..5000).step_by(0, -3),
                moved(Slice(0, count.min(2)..count.min(5000), -3)),
            ),
            exactly("roll", stored.roll(0, -7), moved(Roll(0, -7))),
            exactly("pad", stored.pad([(2, 3)], T::from_value(Value::Int(1))), moved(Pad(vec![(2, 3)]))),
            exactly(
                "resize",
                stored.resize(9005),
                reference::concatenate(
                    &[&want, &Tensor::from_fn(dtype, &[9005 - count], |_| Value::Int(0).cast(dtype))],
                    0,
                ),
            ),
            exactly("diff", stored.diff(0), differences),
            exactly(
                "head",
                input.to_array().cast::<T>().head(kept.length()),
                input.take(&(0..count).collect::<Vec<_>>()),
            ),
            exactly(
                "gather",
                stored.gather_or(&Array::from_vec(probes.map(|index| index as u32).to_vec()), T::default()),
                Tensor::from_values(dtype, probed),
            ),
            exactly("gather by it", input.to_array().cast::<T>().gather(&mask.nonzero()), want.clone()),
            exactly(
                "scatter it back",
                Array::zeros([9001]).scatter(&mask.nonzero(), &stored).filter(&mask),
                want.clone(),
            ),
            super::scan::expect(stored.cumsum(), Function::Add, &want, false, |_| false),
        ];
        let statistics = [Statistic::Sum, Statistic::Mean, Statistic::Var, Statistic::Max, Statistic::ArgMin];
        let statistics = &statistics[..if count == 0 { 3 } else { 5 }];
        for (statistic, (result, tolerances)) in
            statistics.iter().zip(reference::reduce(statistics, &want, &[0]))
        {
            let got = statistic.apply(&stored.clone().into(), &wavefold::Axes::keep(0));
            all.push(Expectation::new(format!("{statistic:?}"), got, result, tolerances)?);
        }
        bench.expect(&all, &[&want])?;
    }
    Ok(())
}

/// Where each run of equal values starts, and then the end.
fn run_starts(values: &[Value]) -> Vec<usize> {
    let starts =
        |&index: &usize| index == 0 || reference::sort_order(values[index - 1], values[index], false).is_ne();
    (0..values.len()).filter(starts).chain([values.len()]).collect()
}

fn of_runs<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let [_, sorted, _, equal, few] = bench.random.arrangements(T::DTYPE, 9001);
    // Integers are counted up to a span of 4,095, and sorted from the next.
    let [counted, spread] = [4095, 4096].map(|span| {
        let offsets = [span, 0].into_iter().chain((0..500).map(|_| bench.random.below(span)));
        Tensor::from_values(T::DTYPE, offsets.map(|offset| Value::Int(offset as i128 - 2000).cast(T::DTYPE)))
    });
    let (tricky, empty) = (bench.random.tricky(T::DTYPE, &[500]), Tensor::from_values(T::DTYPE, []));
    for input in [sorted, equal, few, counted, spread, tricky, empty] {
        let x = input.to_array().cast::<T>();
        let ordered = input.take(&reference::argsort(&input.values, false));
        let (taken, mut all) = (input.values.len().min(2), Vec::new());
        let head = x.head(Array::from_vec(vec![taken as u32])).unique_counts();
        let ordered_head = input.take(&reference::argsort(&input.values[..taken], false));
        let none = x.head(Array::from_vec(vec![0_u32])).unique_counts();
        for (name, (values, lengths), runs) in [
            ("run_lengths", x.run_lengths(), &input),
            ("unique", x.unique_counts(), &ordered),
            ("unique of two", head, &ordered_head),
            ("unique of none", none, &input.take(&[])),
        ] {
            let starts = run_starts(&runs.values);
            all.push(exactly(name, values, runs.take(&starts[..starts.len() - 1])));
            all.push(exactly(
                name,
                lengths,
                Tensor::from_indices(starts.windows(2).map(|run| run[1] - run[0])),
            ));
        }
        let starts = run_starts(&input.values);
        let (keys, sums) = Array::<u32>::arange(input.values.len()).sum_by_key(&x);
        let totals: Vec<u64> = starts.windows(2).map(|run| (run[0] as u64..run[1] as u64).sum()).collect();
        all.push(exactly("sum_by_key", sums, Tensor::from_slice(&totals)));
        all.push(exactly(
            "its keys",
            keys,
            input.take(&starts[1..].iter().map(|end| end - 1).collect::<Vec<_>>()),
        ));
        bench.expect(&all, &[&input])?;
    }
    Ok(())
}

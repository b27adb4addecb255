//! Views, joins, gathers and scatters.

use wavefold::{Array, DType};

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::Rearrangement::{self, *};
use crate::{Function, Tensor, reference, under_test, with_type};

fn check(bench: &mut Bench<'_>, dtype: DType, shape: &[usize], steps: &[Rearrangement]) -> Outcome {
    let input = bench.random.ordinary(dtype, shape);
    let want = steps.iter().fold(input.clone(), |tensor, step| reference::rearrange(step, &tensor));
    let got = steps.iter().try_fold(input.to_array(), |array, step| step.apply(&array));
    let mut label = format!("{steps:?}");
    label.truncate(200);
    bench.expect(&[Expectation::exact(label, got, want)?], &[&input])
}

pub(super) fn transposes(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    for shape in [[3, 500], [16, 16], [31, 33], [32, 100], [64, 128], [129, 65], [200, 132]] {
        check(bench, dtype, &shape, &[Permute(vec![1, 0])])?;
    }
    // The lanes of a last quad that is not full have narrower ranges than their neighbours.
    for shape in [[3, 3], [2, 5], [5, 2], [3, 7], [7, 3], [5, 5], [2, 3]] {
        check(bench, dtype, &shape, &[Permute(vec![1, 0])])?;
    }
    for order in [[0, 2, 1], [2, 1, 0], [1, 0, 2]] {
        check(bench, dtype, &[20, 17, 36], &[Permute(order.to_vec())])?;
    }
    check(bench, dtype, &[40, 70], &[Slice(1, 1..70, -1), Permute(vec![1, 0])])?;

    // Tiled and plain loads side by side.
    let (a, b) = (bench.random.ordinary(dtype, &[68, 68]), bench.random.ordinary(dtype, &[68, 68]));
    let turn = Permute(vec![1, 0]);
    let sum = |x: &Tensor, y: &Tensor| reference::map(Function::Add, &[x, y]).map(|sum| sum.cast(dtype));
    let want = sum(&reference::rearrange(&turn, &a), &a)
        .and_then(|first| sum(&first, &reference::rearrange(&turn, &b)));
    let (x, y) = (a.to_array(), b.to_array());
    let got = with_type!(Number T = dtype => (x.cast::<T>().transpose() + x.cast::<T>() + y.cast::<T>().transpose()).into());
    bench.expect(&[Expectation::exact("a.T + a + b.T", got, want.unwrap_or(a.clone()))?], &[&a, &b])
}

pub(super) fn joins(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    // Long enough for many chunks under low limits: a view must not need them all at once.
    check(bench, dtype, &[400_003], &[Slice(0, 1..400_000, 1)])?;
    check(bench, dtype, &[400_003], &[Slice(0, 0..400_003, -9)])?;
    check(bench, dtype, &[400_003], &[Roll(0, 123_457)])?;
    check(bench, dtype, &[600, 500], &[Pad(vec![(1, 2), (3, 0)]), Roll(1, -7)])?;
    check(bench, dtype, &[0, 3], &[Pad(vec![(1, 1), (0, 2)])])?;
    check(
        bench,
        dtype,
        &[5, 1, 8],
        &[BroadcastTo(vec![2, 5, 3, 8]), IndexAxis(0, 1), Reshape(vec![15, 8]), Slice(1, 4..8, 1)],
    )?;

    for (axis, lengths) in [(0, &[3, 0, 5][..]), (1, &[4, 1, 8]), (1, &[2; 20])] {
        let shape = |length: usize| if axis == 0 { [length, 6] } else { [6, length] };
        let parts: Vec<Tensor> =
            lengths.iter().map(|&length| bench.random.ordinary(dtype, &shape(length))).collect();
        let arrays: Vec<_> = parts.iter().map(Tensor::to_array).collect();
        let want = reference::concatenate(&parts.iter().collect::<Vec<_>>(), axis);
        let got = under_test::concatenate(&arrays.iter().collect::<Vec<_>>(), axis);
        bench.expect(&[Expectation::exact("concatenate", got, want)?], &[])?;
    }
    Ok(())
}

pub(super) fn indexing(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    // With repeats, and with some just past the end and some far past it.
    let indices = |bench: &mut Bench<'_>, count: usize, length: usize| -> Vec<u32> {
        let far = [u32::MAX, 1 << 30, 1 << 31];
        (0..count)
            .map(|at| if at % 17 == 5 { far[at % 3] } else { bench.random.below(length + 2) as u32 })
            .collect()
    };
    for (shape, axis) in [(&[20_000][..], 0), (&[50, 12], 0), (&[7, 30, 3], 1), (&[0], 0)] {
        let picks = indices(bench, 1001, shape[axis]);
        check(bench, dtype, shape, &[GatherAxis(axis, picks)])?;
    }
    // Under cramped limits, the third is grouped by place.
    for (length, count) in [(5, 3000), (20_000, 9001), (8192, 8000), (9, 0), (0, 4)] {
        let (base, values) =
            (bench.random.ordinary(dtype, &[length]), bench.random.ordinary(dtype, &[count]));
        let places = indices(bench, count, length);
        let want = reference::scatter(&base, &places, &values);
        let got = with_type!(Element T = dtype => {
            base.to_array().cast::<T>().scatter_or_drop(&Array::from_vec(places), values.to_array().cast::<T>()).into()
        });
        bench.expect(&[Expectation::exact("scatter", got, want)?], &[&base])?;
    }
    Ok(())
}

/// Few values into many places: at both ends, side by side, more than once, and out of range.
pub(super) fn few_puts(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    const COUNT: usize = (1 << 20) + 3;
    let mut places =
        Vec::from_iter((0..900).map(|at| bench.random.below(if at % 2 == 0 { COUNT } else { 99 })));
    places.extend([0, COUNT - 1, 4095, 4096, COUNT, COUNT - 1, u32::MAX as usize]);
    let (values, at) = (
        bench.random.wild(dtype, &[places.len()]),
        Array::from_vec(places.iter().map(|&place| place as u32).collect()),
    );
    let mut want = Tensor::from_fn(dtype, &[COUNT], |index| crate::Value::Int(index as i128).cast(dtype));
    for (&place, &value) in places.iter().zip(&values.values).filter(|(place, _)| **place < COUNT) {
        want.values[place] = value;
    }
    let got = with_type!(Number T = dtype => Array::<u32>::arange(COUNT).cast::<T>().scatter_or_drop(&at, values.to_array().cast::<T>()).into());
    bench.expect(&[Expectation::exact("scatter", got, want)?], &[&values])
}

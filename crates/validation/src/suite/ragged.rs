//! Lists of uneven length.

use std::iter::repeat_n;

use wavefold::{Array, Csr, DType, Number, iterate_while};

use super::Outcome;
use super::bench::{Bench, exactly, for_type, listing};
use crate::{Sample, Tensor, Value};

/// Small counts, of which many are 0, around one of `giant`.
fn counts(bench: &mut Bench<'_>, length: usize, giant: usize) -> Vec<u32> {
    (0..length)
        .map(|at| if at == length / 3 { giant } else { bench.random.below(7).saturating_sub(3) } as u32)
        .collect()
}

pub(super) fn expansions(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for (length, giant, spare) in
        [(9001, 20_000, 0), (300, 0, 77), (1, 5, 0), (1, 0, 0), (1, 0, 3), (0, 0, 3)]
    {
        let own = counts(bench, length, giant);
        let (given, capacity) = (Array::from_vec(own.clone()), own.iter().sum::<u32>() as usize + spare);
        let each = |own: &[u32], value: fn(u32) -> u32| {
            Vec::from_iter((0..).zip(own).flat_map(|(at, &count)| repeat_n(value(at), count as usize)))
        };
        let ((owners, ranks), front) = (given.expand(capacity), given.head(Array::scalar(length as u32 / 2)));
        let expectations = [
            listing("owners", owners, each(&own, |at| at)),
            listing("ranks", ranks, own.iter().flat_map(|&count| 0..count)),
            listing(
                "repeated",
                (Array::arange(length) * 3).repeat(&given, capacity),
                each(&own, |at| at * 3),
            ),
            listing("of a length on the device", front.expand(capacity).0, each(&own[..length / 2], |at| at)),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

fn products_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    for (rows, columns, giant, width) in [(3001, 500, 9000, 3), (40, 7, 0, 2), (1, 1, 0, 0), (0, 5, 0, 2)] {
        // Values before the first offset and after the last belong to no row.
        let mut offsets = vec![2];
        counts(bench, rows, giant)
            .into_iter()
            .for_each(|count| offsets.push(offsets[offsets.len() - 1] + count));
        let count = offsets[rows] as usize + 1;
        // Sums of these are exact, in any order.
        let mut draw = |count: usize, end: usize| Vec::from_iter((0..count).map(|_| bench.random.below(end)));
        let (indices, values, dense) =
            (draw(count, columns), draw(count, 4), draw(columns * width.max(1), 4));
        let numbers = |shape: &[usize], value: &dyn Fn(usize) -> usize| {
            Tensor::from_fn(T::DTYPE, shape, |at| Value::Int(value(at) as i128).cast(T::DTYPE))
        };
        let array = |shape: &[usize], of: &[usize]| numbers(shape, &|at| of[at]).to_array().cast::<T>();
        let places = Array::from_vec(indices.iter().map(|&index| index as u32).collect());
        let matrix =
            Csr::new([rows, columns], &bench.engine.upload(&offsets)?, &places, &array(&[count], &values));
        let sum = |row: usize, column: usize, width: usize| -> usize {
            let own = offsets[row] as usize..offsets[row + 1] as usize;
            own.map(|at| values[at] * dense[indices[at] * width + column]).sum()
        };
        let (vector, wide) = (array(&[columns], &dense), array(&[columns, width], &dense));
        let expectations = [
            exactly("times a vector", matrix.matmul(&vector), numbers(&[rows], &|row| sum(row, 0, 1))),
            exactly(
                "times a matrix",
                matrix.matmul(&wide),
                numbers(&[rows, width], &|at| sum(at / width, at % width, width)),
            ),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

for_type!(Number: products = products_of);

/// A search of a chain of nodes, which reaches one more in each step.
pub(super) fn in_a_loop(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let offsets = Array::from_vec((0..=50_u32).map(|row| row.saturating_sub(1)).collect());
    let links = Csr::new([50, 50], &offsets, &Array::arange(49), &Array::<u32>::ones([49]));
    let (reached, steps) = iterate_while(Array::<u32>::arange(50).eq(0).cast::<u32>(), 100, |reached| {
        let next = links.matmul(&reached) | reached;
        (next.clone(), next.index_axis(0, 20).eq(0))
    });
    let want = (0..50).map(|node| u32::from(node <= 20));
    bench.expect(&[listing("reached", reached, want), listing("steps", steps, [20])], &[])
}

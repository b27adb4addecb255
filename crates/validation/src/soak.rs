//! Random operations on random sizes, for threads to run on one engine for a long time.

use std::pin::pin;
use std::task::{Context, Waker};

use wavefold::{Array, Edge, Engine, Order, Scan};

use crate::{Failure, Generator};

const OPERATIONS: usize = 16;

/// A description of operation `number` on `x`, and what it gives for `values`.
fn operation(number: usize, x: &Array<u32>, values: &[u32], pivot: u32) -> (Array<u32>, Vec<u32>) {
    let (each, count) = (|| values.iter().copied(), values.len());
    let sorted = |mut values: Vec<u32>| {
        values.sort_unstable();
        values
    };
    let (width, height) = (1 + pivot as usize % 40, count / (1 + pivot as usize % 40));
    let (matrix, at) = (x.head(height * width).reshape([height, width]), |row: usize, column: usize| {
        values[row * width + column]
    });
    match number {
        0 => ((x * pivot) ^ (x >> 3), each().map(|x| x.wrapping_mul(pivot) ^ (x >> 3)).collect()),
        1 => (x.sum().cast(), vec![each().fold(0, u32::wrapping_add)]),
        2 => (
            x.cumsum_with(Scan::inclusive().wrapping()),
            each()
                .scan(0_u32, |total, x| {
                    *total = total.wrapping_add(x);
                    Some(*total)
                })
                .collect(),
        ),
        3 => (x.filter(&x.lt(pivot)).sort(), sorted(each().filter(|&x| x < pivot).collect())),
        4 => {
            let mut order: Vec<u32> = (0..count as u32).collect();
            order.sort_by_key(|&index| std::cmp::Reverse(values[index as usize] >> 12));
            ((x >> 12).argsort_with(Order::descending()), order)
        }
        5 => {
            let mut counts = vec![0; 300];
            each().for_each(|x| counts[x as usize % 300] += 1);
            ((x % 300).bincount(300), counts)
        }
        6 => (x.bottom_k(count.min(9)).0, sorted(values.to_vec())[..count.min(9)].to_vec()),
        7 => (
            matrix.transpose(),
            (0..height * width).map(|index| at(index % height, index / height)).collect(),
        ),
        8 => {
            let column = |column| (0..height).fold(0_u32, |sum, row| sum.wrapping_add(at(row, column)));
            (matrix.sum_axis(0).cast(), (0..width).map(column).collect())
        }
        9 => {
            let reach = 1 + pivot as usize % 7;
            let near = |at: usize| {
                (at..=at + 2 * reach).map(move |at| values[at.saturating_sub(reach).min(count - 1)])
            };
            let sums = (0..count).map(|at| near(at).fold(0, u32::wrapping_add)).collect();
            (x.correlate(&Array::full([2 * reach + 1], 1), Edge::Clamp), sums)
        }
        10 => {
            let (last, _) = wavefold::iterate_while(x.clone(), 40, |x| (&x >> 1, x.gt(pivot).any()));
            let steps = 1 + (0..32).take_while(|steps| each().any(|x| x >> steps > pivot)).count() as u32;
            (last, each().map(|x| x.checked_shr(steps).unwrap_or(0)).collect())
        }
        11 => {
            let places = 1 + pivot as usize % 50_000;
            let mut sums = vec![0_u32; places];
            each().for_each(|x| sums[x as usize % places] += x >> 30);
            (
                Array::<f32>::zeros([places])
                    .scatter_add(&(x % places as u32), (x >> 30).cast::<f32>())
                    .cast(),
                sums,
            )
        }
        12 => {
            let kept = values.chunks_exact(width).filter(|row| row[0] < pivot).flatten();
            (matrix.filter_axis(0, &matrix.index_axis(1, 0).lt(pivot)), kept.copied().collect())
        }
        13 => (
            x.repeat(&(x % 3), 2 * count),
            each().flat_map(|x| std::iter::repeat_n(x, x as usize % 3)).collect(),
        ),
        14 => {
            // Each length has kernels of its own, so there are few.
            let side = [12, 17, 64, 6000][pivot as usize % 4];
            let lines = (x >> 24).head(count / side * side).cast::<f32>().reshape([count / side, side]);
            (
                lines.rfft(1).irfft(1, side).round().cast(),
                each().take(count / side * side).map(|x| x >> 24).collect(),
            )
        }
        _ => {
            let sum = |index: usize| {
                (0..height).fold(0_u32, |sum, row| {
                    sum.wrapping_add(at(row, index / width).wrapping_mul(at(row, index % width)))
                })
            };
            (matrix.transpose().matmul(&matrix), (0..width * width).map(sum).collect())
        }
    }
}

/// Runs one random operation on up to `most` elements and checks it. Its input may be on either side, its
/// result may be kept first, and it may follow a call that was given up half way.
pub fn step(engine: &Engine, random: &mut Generator, most: usize) -> Result<(), Failure> {
    let (number, count) = (random.below(OPERATIONS), (most as f64).powf(random.unit()) as usize);
    let values: Vec<u32> = (0..count).map(|_| random.bits() as u32).collect();
    let x = if random.below(2) == 0 { engine.upload(&values)? } else { Array::from_vec(values.clone()) };
    let (mut array, want) = operation(number, &x, &values, random.bits() as u32);
    match random.below(8) {
        0 | 1 => array = engine.eval(&array)?,
        2 => drop(pin!(engine.read_async(&array)).poll(&mut Context::from_waker(Waker::noop()))),
        _ => {}
    }
    match engine.read(&array)? {
        got if got == want => Ok(()),
        got => {
            let index = got.iter().zip(&want).take_while(|(got, want)| got == want).count();
            let (got, want) = (got.get(index), want.get(index));
            Err(Failure::Wrong(format!(
                "operation {number} on {count} elements: at index {index}: got {got:?}, want {want:?}"
            )))
        }
    }
}

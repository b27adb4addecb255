//! Work on host arrays of a few megabytes, read straight back: streamed under a small memory budget, and
//! long enough for several waves of the CPU's tasks.

use wavefold::{Array, Bins, DType, Integer};

use super::Outcome;
use super::bench::{Bench, for_type};
use crate::{Sample, Tensor, Tolerance, compare};

fn same<T: Sample>(label: &str, got: &[T], want: impl IntoIterator<Item = T>) -> Outcome {
    let want = Vec::from_iter(want);
    if *got == want {
        return Ok(());
    }
    compare(&Tensor::from_slice(got), &Tensor::from_slice(&want), Tolerance::Exact, &[])
        .map_err(|failure| failure.during(label))
}

for_type!(Integer: passes = passes_of);

fn passes_of<T: Sample + Integer>(bench: &mut Bench<'_>) -> Outcome {
    let (engine, count) = (bench.engine, (2_400_000 / size_of::<T>()) | 3);
    let host: Vec<T> = bench.random.ordinary(T::DTYPE, &[count]).to_vec();
    let (x, low) = (Array::from_vec(host.clone()), |value: T| value.into() as u8);
    let bytes = x.cast::<u8>();

    let (doubled, odd) = engine.read((&(x.cast::<u32>() * 2), &(&bytes & 1).eq(1)))?;
    same("elementwise", &doubled, host.iter().map(|&value| (value.into() as u32).wrapping_mul(2)))?;
    same("flags", &odd, host.iter().map(|&value| low(value) % 2 == 1))?;

    let (total, first) = engine.scalar((&bytes.sum(), &bytes.argmax()))?;
    same("sum", &[total], [host.iter().map(|&value| u64::from(low(value))).sum()])?;
    same("argmax", &[first], host.iter().position(|&value| low(value) == 255).map(|index| index as u32))?;

    let running = host.iter().scan(0, |total, &value| {
        *total += u32::from(low(value));
        Some(*total)
    });
    same("scan", &engine.read(&bytes.cumsum())?, running)?;

    // Few, about half, and all but a few, so that the survivors go round their pages at every pace.
    for least in [250, 120, 2] {
        let (kept, want) =
            (x.filter(&bytes.ge(least)), || host.iter().copied().filter(|&value| low(value) >= least));
        let (got, again) =
            engine.read((&kept, &kept.filter(&kept.cast::<u8>().lt(252)).cast::<u8>().max()))?;
        same("filter", &got, want())?;
        same("a chain of filters", &again, want().map(low).filter(|&value| value < 252).max())?;
    }

    let mut counts = [0_u32; 16];
    host.iter().for_each(|&value| counts[usize::from(low(value) / 16)] += 1);
    same("histogram", &engine.read(&bytes.cast::<u32>().histogram(&Bins::even(16, 0, 256)))?, counts)
}

/// Rows, columns, shifted and flipped inputs, and arrays on the device beside those on the host.
pub(super) fn views(bench: &mut Bench<'_>, _: DType) -> Outcome {
    const SHAPE: [usize; 2] = [60_001, 12];
    let (engine, count) = (bench.engine, SHAPE[0] * SHAPE[1]);
    let host: Vec<f32> = (0..count).map(|_| bench.random.below(100) as f32).collect();
    let (x, rows) = (Array::from_vec(host.clone()), || host.chunks(SHAPE[1]));

    let (across, down) = engine.read((&x.reshape(SHAPE).sum_axis(1), &x.reshape(SHAPE).max_axis(0)))?;
    same("rows", &across, rows().map(|row| row.iter().sum()))?;
    same("columns", &down, (0..SHAPE[1]).map(|column| rows().map(|row| row[column]).fold(0.0, f32::max)))?;
    let halves = host.iter().zip(&host[count / 2..]).map(|(upper, lower)| upper + lower);
    same("wide columns", &engine.read(&x.reshape([2, count / 2]).sum_axis(0))?, halves)?;
    same("diff", &engine.read(&x.flip(0).diff(0))?, host.windows(2).rev().map(|pair| pair[0] - pair[1]))?;

    let (best, places) = x.head(7200 * 100).reshape([7200, 100]).top_k(3);
    let ranked = |row: &[f32]| {
        let mut order = Vec::from_iter(0..100_u32);
        order.sort_by_key(|&at| std::cmp::Reverse(row[at as usize] as u32));
        [0, 1, 2].map(|rank| (row[order[rank] as usize], order[rank]))
    };
    let (want, got) =
        (Vec::from_iter(host.chunks_exact(100).flat_map(ranked)), engine.read((&best, &places))?);
    same("each row's top 3", &got.0, want.iter().map(|best| best.0))?;
    same("their places", &got.1, want.iter().map(|best| best.1))?;

    let weights = engine.eval(&Array::<f32>::arange(SHAPE[0]))?;
    let scaled = (x.reshape(SHAPE) - x.max()) * weights.reshape([SHAPE[0], 1]);
    let want = (0..count).map(|index| (host[index] - 99.0) * (index / SHAPE[1]) as f32);
    same("two passes", &engine.read(&scaled)?, want)?;

    let kept = engine.eval(&x.reshape(SHAPE).min_axis(1))?;
    same("eval", &engine.read(&kept)?, rows().map(|row| row.iter().copied().fold(99.0, f32::min)))
}

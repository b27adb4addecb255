//! Work that may touch any part of a large array. Under low limits it has more chunks than a kernel can bind.

use wavefold::{Array, Bins, DType, Order};

use super::Outcome;
use super::bench::{Bench, listing};

/// Under the cramped limits this many 64-bit elements are eight chunks, as 2^27 are under WebGPU's.
const COUNT: usize = 1 << 16;

/// Distinct values in no order, on the device and on the host.
fn scattered(bench: &Bench<'_>) -> Result<(Array<i64>, Vec<i64>), crate::Failure> {
    let values: Vec<i64> = (1..=COUNT as i64).map(|at| at.wrapping_mul(0x61c8_8646_80b5_83eb)).collect();
    Ok((bench.engine.upload(&values)?, values))
}

fn order_of(values: &[i64]) -> Vec<u32> {
    let mut order: Vec<u32> = (0..values.len() as u32).collect();
    order.sort_by_key(|&at| values[at as usize]);
    order
}

pub(super) fn sorts(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (x, values) = scattered(bench)?;
    let order = order_of(&values);
    let sorted = order.iter().map(|&at| values[at as usize]);
    bench
        .expect(&[listing("sort", x.sort(), sorted), listing("argsort", x.argsort(), order.clone())], &[])?;
    // Rows that straddle chunks.
    let rows = x.slice(0, ..20 * 3000).reshape([20, 3000]).argsort_with(Order::ascending());
    bench.expect(&[listing("rows", rows, values.chunks_exact(3000).take(20).flat_map(order_of))], &[])?;
    let (short, places) = (x.head(180 * 100).reshape([180, 100]), Vec::from_iter(0..18_000_u32));
    let moved = bench.engine.upload(&places)?.reshape([180, 100]).sort_by_key(&short);
    let each = places.chunks(100).zip(values.chunks(100));
    let want = each.flat_map(|(places, keys)| order_of(keys).into_iter().map(|at| places[at as usize]));
    // Rows longer than all that a kernel binds.
    let best = x.reshape([2, COUNT / 2]).bottom_k(3).0;
    let least =
        values.chunks(COUNT / 2).flat_map(|row| order_of(row).into_iter().take(3).map(|at| row[at as usize]));
    bench.expect(&[listing("short rows", moved, want), listing("bottom_k", best, least)], &[])
}

pub(super) fn moves(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (x, values) = scattered(bench)?;
    let order = order_of(&values);
    let sorted: Vec<i64> = order.iter().map(|&at| values[at as usize]).collect();
    let (at, table) = (bench.engine.upload(&order)?, bench.engine.upload(&sorted)?);
    let ranks = || values.iter().map(|value| sorted.partition_point(|entry| entry < value) as u32);
    let turned = (0..COUNT).map(|at| values[at % 128 * 512 + at / 128]);
    let last_bin_has_two = (0..COUNT as u32 - 1).map(|bin| 1 + u32::from(bin as usize == COUNT - 2));
    let spread = (0..3 * COUNT).map(|bin| u32::from(bin % 3 == 0));
    let all = [
        listing("gather", x.gather(&at), sorted.clone()),
        listing("scatter", x.scatter(&at, &table), values.clone()),
        listing("transpose", x.reshape([128, 512]).transpose(), turned),
        listing("searchsorted", table.searchsorted(&x), ranks()),
        listing("histogram", x.histogram(&Bins::between(&table)), last_bin_has_two),
        listing("bincount", (&at * 3).bincount(3 * COUNT), spread),
    ];
    all.chunks(1).try_for_each(|one| bench.expect(one, &[]))?;

    let weights: Vec<i64> = (0..256).map(|at| at % 5 - 2).collect();
    let (small, wide) = (Array::from_vec(weights.clone()).reshape([16, 16]), x.reshape([16, COUNT / 16]));
    let product = (0..COUNT).map(|at| {
        let term = |term: usize| weights[at / 4096 * 16 + term].wrapping_mul(values[term * 4096 + at % 4096]);
        (0..16).map(term).fold(0, i64::wrapping_add)
    });
    bench.expect(&[listing("matmul", small.matmul(&wide), product)], &[])
}

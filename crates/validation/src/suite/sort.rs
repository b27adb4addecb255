//! Sorts and searches.

use wavefold::{Array, DType, Order};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, listing, tile_sizes};
use crate::{Rearrangement, Sample, Tensor, Value, reference};

for_type!(Element: tiles = across_tiles);
for_type!(Element: types = of_type);
for_type!(Element: axes = along_axes);

fn across_tiles<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    // Under low limits a longer sort with indices would need more bindings than there are.
    for size in tile_sizes().into_iter().map(|size| size.min(16_383)) {
        for input in bench.random.arrangements(T::DTYPE, size) {
            let (x, order) = (input.to_array().cast::<T>(), reference::argsort(&input.values, false));
            let sorted = exactly("sort", x.sort(), input.take(&order));
            bench
                .expect(&[sorted, exactly("argsort", x.argsort(), Tensor::from_indices(order))], &[&input])?;
        }
    }
    // One is merged three times over, and the others are too long for that.
    for size in if is_roomy(bench) { &[70_001, 65 << 12, 400_001][..] } else { &[40_001] } {
        let input = bench.random.wild(T::DTYPE, &[*size]);
        let (x, order) = (input.to_array().cast::<T>(), reference::argsort(&input.values, false));
        bench.expect(&[exactly("a long sort", x.sort(), input.take(&order))], &[&input])?;
        if is_roomy(bench) {
            bench.expect(&[exactly("its indices", x.argsort(), Tensor::from_indices(order))], &[&input])?;
        }
    }
    Ok(())
}

fn is_roomy(bench: &Bench<'_>) -> bool {
    bench.engine.device().is_none_or(|device| device.limits().max_storage_buffer_binding_size >= 4 << 20)
}

fn ties_keep_their_bits() -> [Expectation; 2] {
    let (nans, zeros, one) = ([0xffc0_0007_u32, 0x7fc0_0001, 0x7f80_0002], [0, 1 << 31, 0], 0x3f80_0000);
    let bits = vec![nans[0], zeros[0], one, nans[1], zeros[1], 1, nans[2], zeros[2]];
    let sorted = |order| Array::from_vec(bits.clone()).bitcast::<f32>().sort_with(order).bitcast::<u32>();
    [
        listing("rising ties", sorted(Order::ascending()), [&zeros[..], &[1, one], &nans].concat()),
        listing("falling ties", sorted(Order::descending()), [&[one, 1], &zeros[..], &nans].concat()),
    ]
}

fn of_type<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    let input = reference::concatenate(
        &[&bench.random.wild(dtype, &[4000]), &bench.random.tricky(dtype, &[1001])],
        0,
    );
    let payload = bench.random.wild(if dtype.is_signed() { DType::U64 } else { DType::I8 }, &[5001]);
    let (x, [up, down]) = (
        input.to_array().cast::<T>(),
        [false, true].map(|descending| reference::argsort(&input.values, descending)),
    );
    let sorted = input.take(&up);
    let before = |equal: bool| {
        let passes = |entry: Value, value| {
            if equal {
                reference::sort_order(entry, value, false).is_le()
            } else {
                reference::sort_order(entry, value, false).is_lt()
            }
        };
        Tensor::from_indices(
            input.values.iter().map(|&value| sorted.values.partition_point(|&entry| passes(entry, value))),
        )
    };
    let table = sorted.to_array().cast::<T>();
    let mut all = vec![
        exactly("sort", x.sort(), sorted.clone()),
        exactly("descending", x.sort_with(Order::descending()), input.take(&down)),
        match payload.dtype {
            DType::U64 => exactly(
                "by key",
                payload.to_array().cast::<u64>().sort_by_key_with(&x, Order::descending()),
                payload.take(&down),
            ),
            _ => exactly(
                "by key",
                payload.to_array().cast::<i8>().sort_by_key_with(&x, Order::descending()),
                payload.take(&down),
            ),
        },
        exactly("searchsorted", table.searchsorted(&x), before(false)),
        exactly("searchsorted_right", table.searchsorted_right(&x), before(true)),
    ];
    if !dtype.is_float() && dtype != DType::Bool {
        let bits = dtype.bytes() as u32 * 8 - 3;
        let low = input.map(dtype, |value| Value::Int(value.int().rem_euclid(1 << bits)));
        all.push(exactly(
            "by low bits",
            x.sort_with(Order::ascending().bits(bits)),
            input.take(&reference::argsort(&low.values, false)),
        ));
    }
    if dtype == DType::F32 {
        all.extend(ties_keep_their_bits());
    }
    bench.expect(&all, &[&input])?;
    if dtype.bytes() < 8 || !is_roomy(bench) {
        return Ok(());
    }
    // Enough for radix passes.
    let input = bench.random.wild(dtype, &[270_001]);
    let (x, order) = (input.to_array().cast::<T>(), reference::argsort(&input.values, false));
    bench.expect(&[exactly("by itself", x.sort_by_key(&x), input.take(&order))], &[&input])
}

fn along_axes<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let short =
        [[700, 1], [1500, 3], [300, 16], [200, 17], [70, 64], [9, 257], [5, 1024], [3, 1025], [2, 4096]];
    for [rows, length] in short.into_iter().chain([[2, 4100]]).chain(is_roomy(bench).then_some([65, 4100])) {
        let input = bench.random.tricky(T::DTYPE, &[rows, length]);
        let shaped = |flat: Tensor| reference::rearrange(&Rearrangement::Reshape(vec![rows, length]), &flat);
        let [up, down] = [false, true].map(|descending| {
            input
                .values
                .chunks(length)
                .flat_map(|row| reference::argsort(row, descending))
                .collect::<Vec<_>>()
        });
        let flat: Vec<usize> =
            up.iter().enumerate().map(|(index, within)| index / length * length + within).collect();
        let x: Array<T> = input.to_array().cast();
        let columns =
            bench.engine.eval(&x.transpose())?.argsort_with(Order::descending().axis(0)).transpose();
        let both = [
            exactly("rows", x.sort(), shaped(input.take(&flat))),
            exactly("columns", columns, shaped(Tensor::from_indices(down))),
        ];
        bench.expect(&both, &[&input])?;
    }
    Ok(())
}

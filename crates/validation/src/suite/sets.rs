//! Membership, merging, and order by several keys.

use wavefold::{AnyArray, Array, DType, Order, lexsort};

use super::Outcome;
use super::bench::{Bench, exactly, for_type, listing};
use crate::reference::{argsort, sort_order};
use crate::{Sample, Tensor};

fn sorted(x: &Tensor) -> Tensor {
    x.take(&argsort(x.values(), false))
}

fn sets_of<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    for sizes in [[5003, 60], [7, 900], [0, 4], [4, 0]] {
        let [a, b] = sizes.map(|size| bench.random.tricky(T::DTYPE, &[size]));
        let [x, y] = [&a, &b].map(|each| each.to_array().cast::<T>());
        let half = sizes[1] / 2;
        let (front, c) = (y.head(Array::scalar(half as u32)), b.take(&Vec::from_iter(0..half)));
        let among =
            |others: &Tensor| Vec::from_iter(a.values().iter().map(|value| others.values().contains(value)));
        let merged =
            |other: &Tensor| sorted(&Tensor::from_values(T::DTYPE, [a.values(), other.values()].concat()));
        let mut distinct = sorted(&a).values().to_vec();
        distinct.dedup_by(|a, b| sort_order(*a, *b, false).is_eq());
        let place = |value| distinct.partition_point(|&other| sort_order(other, value, false).is_lt()) as u32;
        let expectations = [
            listing("isin", x.isin(&y), among(&b)),
            listing("isin, of a length on the device", x.isin(&front), among(&c)),
            exactly("merge", x.sort().merge(&y.sort()), merged(&b)),
            exactly("merge, of a length on the device", x.sort().merge(&front.sort()), merged(&c)),
            listing("inverse", x.unique_inverse().1, a.values().iter().copied().map(place)),
        ];
        bench.expect(&expectations, &[&a, &b])?;
    }
    Ok(())
}

for_type!(Element: sets = sets_of);

pub(super) fn orders(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for [rows, length] in [[1, 6000], [37, 21], [0, 3]] {
        let shape = [rows, length];
        let keys = [DType::F32, DType::I8, DType::Bool].map(|dtype| bench.random.tricky(dtype, &shape));
        let order = (0..rows).flat_map(|row| {
            let by = |key: &Tensor, a, b| {
                sort_order(key.values()[row * length + a], key.values()[row * length + b], false)
            };
            let mut order = Vec::from_iter(0..length);
            order.sort_by(|&a, &b| by(&keys[2], a, b).then(by(&keys[1], a, b)).then(by(&keys[0], a, b)));
            order.into_iter().map(|at| at as u32)
        });
        let arrays: [AnyArray; 3] = keys.each_ref().map(Tensor::to_array);
        let (x, values) = (arrays[1].cast::<i8>(), keys[1].to_vec::<i8>());
        let mut columns = Vec::from_iter(
            (0..length).map(|at| Vec::from_iter((0..rows).map(|row| values[row * length + at]))),
        );
        columns.iter_mut().for_each(|column| column.sort_unstable());
        let down = x.take_along_axis(0, &x.argsort_with(Order::ascending().axis(0)));
        let last = x.take_along_axis(-1, &Array::full([1, 1], length as u32 - 1));
        let expectations = [
            listing("lexsort", lexsort(arrays), order),
            listing("taken down the columns", down.transpose(), columns.concat()),
            listing("taken at one index", last, values.chunks(length).map(|row| row[length - 1])),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

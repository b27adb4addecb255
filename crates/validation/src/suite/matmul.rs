//! Matrix products.

use wavefold::{Array, DType, Number};

use super::Outcome;
use super::bench::{Bench, Expectation, for_type};
use crate::{Rearrangement, Sample, Tensor, Tolerance, Value, reference};

/// A factor, which is a view of memory that holds its transpose if `turned`.
fn factor<T: Sample>(bench: &mut Bench<'_>, shape: &[usize], turned: bool) -> (Tensor, Array<T>) {
    let (tensor, mut order) = (bench.random.ordinary(T::DTYPE, shape), Vec::from_iter(0..shape.len()));
    order[shape.len() - 2..].rotate_left(turned.into());
    let array = reference::rearrange(&Rearrangement::Permute(order.clone()), &tensor).to_array().cast::<T>();
    (tensor, array.permute(order))
}

fn expectation<T: Sample + Number>(
    label: String,
    array: Array<T>,
    (want, magnitudes): (Tensor, Vec<f64>),
) -> Expectation {
    let (summing, rounding) = match T::DTYPE {
        DType::F16 => (2e-6, 5e-4),
        DType::F64 => (1e-14, 0.0),
        _ => (2e-6, 0.0),
    };
    let bound = |(value, size): (&Value, f64)| {
        Tolerance::Absolute(summing * size + rounding * (value.float().abs() + 1e-4))
    };
    let tolerances = want.values.iter().zip(magnitudes).map(bound).collect();
    Expectation { label, array: array.into(), want, tolerances }
}

fn check<T: Sample + Number>(
    bench: &mut Bench<'_>,
    left: &[usize],
    right: &[usize],
    turned: [bool; 2],
) -> Outcome {
    let ((a, x), (b, y)) = (factor::<T>(bench, left, turned[0]), factor::<T>(bench, right, turned[1]));
    let label = format!("{left:?} @ {right:?}, transposed {turned:?}");
    bench.expect(&[expectation(label, x.matmul(&y), reference::matmul(&a, &b))], &[&a, &b])
}

/// Sides on both sides of a tile's, with each factor lying either way, aligned and not.
fn tiles_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    for turned in [[false, false], [false, true], [true, false], [true, true]] {
        for [rows, terms, columns] in [[132, 36, 68], [65, 17, 129], [127, 1, 63]] {
            check::<T>(bench, &[rows, terms], &[terms, columns], turned)?;
        }
    }
    // Fewer results than these take the smallest tiles, whatever the settings.
    check::<T>(bench, &[730, 19], &[19, 724], [false; 2])?;
    check::<T>(bench, &[20, 2500], &[2500, 24], [false; 2])
}

fn shapes_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let shapes: [(&[usize], &[usize], [bool; 2]); 12] = [
        (&[3, 14], &[14, 3], [true, false]),
        (&[2, 1, 20, 9], &[3, 9, 21], [false, false]),
        (&[3, 17, 5], &[5, 19], [false, false]),
        (&[3, 17, 5], &[1, 5, 19], [true, true]),
        (&[17, 5], &[3, 5, 19], [false, true]),
        (&[300, 70], &[70, 1], [false, false]),
        (&[300, 70], &[70, 1], [true, false]),
        (&[1, 70], &[70, 300], [false, false]),
        (&[2, 1, 70], &[2, 70, 30], [false, true]),
        (&[50, 4, 4], &[50, 4, 4], [false, false]),
        (&[3, 9001], &[9001, 5], [true, true]),
        (&[2, 13, 1100], &[2, 1100, 14], [true, false]),
    ];
    shapes.into_iter().try_for_each(|(left, right, turned)| check::<T>(bench, left, right, turned))
}

fn types_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    check::<T>(bench, &[33, 21], &[21, 18], [false; 2])?;
    check::<T>(bench, &[33, 1], &[1, 18], [false; 2])?;
    if T::DTYPE == DType::F64 {
        // Its largest tiles are not those of other types.
        check::<T>(bench, &[33_001, 9], &[9, 130], [false; 2])?;
    }
    check::<T>(bench, &[5, 21], &[21, 1], [false; 2])
}

for_type!(Number: tiles = tiles_of);
for_type!(Number: shapes = shapes_of);
for_type!(Number: types = types_of);

/// Work before and after a product, and the large tiles. The numbers are whole, so every sum is exact.
pub(super) fn fused(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let mut whole = |shape: &[usize]| {
        let tensor = bench
            .random
            .ordinary(DType::F32, shape)
            .map(DType::F32, |x| Value::Float(x.float().round() + 0.0));
        (tensor.to_array().cast::<f32>(), tensor)
    };
    let [(x, a), (y, b), (bias, c), (tall, d), (wide, e)] =
        [&[40, 50][..], &[50, 44], &[44], &[33_001, 6], &[6, 130]].map(&mut whole);
    let product = reference::matmul(&a, &b).0;
    let layer = Tensor::from_fn(DType::F32, &[40, 44], |index| {
        Value::Float((2.0 * product.values[index].float() + c.values[index % 44].float()).max(0.0))
    });
    let signs = product.map(DType::Bool, |sum| (sum.float() > 0.0).into());
    let turned = reference::rearrange(&Rearrangement::Permute(vec![1, 0]), &product);
    let corner = reference::rearrange(&Rearrangement::Slice(1, 3..30, 2), &product);
    let squared = reference::matmul(&turned, &product).0;
    let exact =
        |label: &str, array: Array<f32>, want| Expectation::exact(label, Some((array + 0.0).into()), want);
    let expectations = [
        exact("a layer", ((&x * 2.0).matmul(&y) + &bias).maximum(0.0), layer)?,
        Expectation::exact("signs", Some(x.matmul(&y).gt(0.0).into()), signs)?,
        exact("a transposed product", x.matmul(&y).transpose(), turned)?,
        exact("a sliced factor", x.matmul(&y.slice(1, 3..30).step_by(1, 2)), corner)?,
        exact("a product of products", x.matmul(&y).transpose().matmul(&x.matmul(&y)), squared)?,
    ];
    bench.expect(&expectations, &[&a, &b])?;

    let (got, terms) =
        (bench.engine.read(&tall.matmul(&wide))?, [&d, &e].map(|factor| factor.to_vec::<f32>()));
    let want = |index: usize| {
        (0..6).map(|term| terms[0][index / 130 * 6 + term] * terms[1][term * 130 + index % 130]).sum::<f32>()
    };
    match (0..got.len()).find(|&index| got[index] != want(index)) {
        Some(index) => Err(crate::Failure::Wrong(format!(
            "a large product: at index {index}: got {}, want {}",
            got[index],
            want(index)
        ))),
        None => Ok(()),
    }
}

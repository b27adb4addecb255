//! Reductions, whole and along axes.

use wavefold::{Array, Axes, DType};

use super::Outcome;
use super::bench::{Bench, Expectation, edge_sizes, exactly, for_type};
use crate::Statistic::{self, *};
use crate::{Rearrangement, Sample, Tensor, Value, reference};

/// Checks statistics of `input`, seen through `view` if there is one.
fn check(
    bench: &Bench<'_>,
    statistics: &[Statistic],
    input: &Tensor,
    view: Option<Rearrangement>,
    axes: &[usize],
) -> Outcome {
    let array = view.as_ref().map_or(Some(input.to_array()), |view| view.apply(&input.to_array()));
    let viewed = view.map(|view| reference::rearrange(&view, input));
    let input = viewed.as_ref().unwrap_or(input);
    let empty = axes.iter().any(|&axis| input.shape[axis] == 0);
    let defined =
        |statistic: &Statistic| statistic.accepts(input.dtype) && !(empty && statistic.needs_elements());
    let statistics: Vec<Statistic> = statistics.iter().copied().filter(defined).collect();
    let expectations = statistics.iter().zip(reference::reduce(&statistics, input, axes)).map(
        |(statistic, (want, tolerances))| {
            let got = array.as_ref().and_then(|array| statistic.apply(array, &Axes::keep(axes)));
            Expectation::new(format!("{statistic:?} along {axes:?}"), got, want, tolerances)
        },
    );
    bench.expect(&expectations.collect::<Result<Vec<_>, _>>()?, &[input])
}

/// Data whose product neither overflows nor vanishes: floats of either sign near 1, or odd integers.
pub(super) fn factors(bench: &mut Bench<'_>, dtype: DType, shape: &[usize]) -> Tensor {
    bench.random.ordinary(dtype, shape).map(dtype, |value| match value {
        Value::Float(x) => Value::Float(((x.abs() - 2.0) / 64.0).exp().copysign(x)).cast(dtype),
        Value::Int(x) if dtype == DType::Bool => Value::Int(x),
        Value::Int(x) => Value::Int(x | 1),
    })
}

/// `input`, with `value` at a few random places.
fn sprinkle(bench: &mut Bench<'_>, mut input: Tensor, value: Value, places: usize) -> Tensor {
    let count = input.values.len();
    for _ in 0..places.min(count) {
        input.values[bench.random.below(count)] = value.cast(input.dtype);
    }
    input
}

pub(super) fn whole(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let all: Vec<Statistic> = Statistic::ALL
        .iter()
        .copied()
        .filter(|statistic| !matches!(statistic, ExactSum | ExactMean))
        .collect();
    for size in edge_sizes() {
        let input = factors(bench, dtype, &[size]);
        check(bench, &all, &input, None, &[0])?;
    }
    for size in [2, 7, 5003] {
        let input = factors(bench, dtype, &[size]);
        for special in [f64::NAN, -f64::NAN, f64::NEG_INFINITY, 0.0] {
            let spoiled = sprinkle(bench, input.clone(), Value::Float(special), 2);
            check(bench, &all, &spoiled, None, &[0])?;
        }
        for constant in [f64::NAN, 1.0, 0.0] {
            check(bench, &all, &input.map(dtype, |_| Value::Float(constant).cast(dtype)), None, &[0])?;
        }
    }
    // Sums of these overflow, in an order that is not specified.
    let orderings: Vec<Statistic> =
        all.iter().copied().filter(|statistic| statistic.needs_elements() || !dtype.is_float()).collect();
    for size in [2, 2, 2, 2, 3, 3, 3, 5, 5, 9, 17, 300] {
        let input = bench.random.tricky(dtype, &[size]);
        check(bench, &orderings, &input, None, &[0])?;
    }
    Ok(())
}

pub(super) fn along_axes(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let statistics = [Sum, Max, ArgMin, Var, NanMean, All];
    let mut cases: Vec<(Vec<usize>, Vec<usize>)> = Vec::new();
    for shape in [[1, 9], [3000, 4], [700, 3], [33, 31], [64, 260], [5, 1025], [2, 70_000], [0, 3]] {
        cases.extend([0, 1].map(|axis| (shape.to_vec(), vec![axis])));
    }
    for shape in [[300, 5, 4], [3, 600, 10], [2, 3, 5000]] {
        cases.push((shape.to_vec(), vec![1]));
    }
    cases.extend([(vec![6, 7, 8], vec![0, 2]), (vec![5, 4, 9, 4], vec![0, 2]), (vec![3, 4], vec![])]);
    for (shape, axes) in cases {
        let input = bench.random.ordinary(dtype, &shape);
        let input = if dtype.is_float() { sprinkle(bench, input, Value::Float(f64::NAN), 1) } else { input };
        check(bench, &statistics, &input, None, &axes)?;
    }
    // A transposed input is visited in another order.
    let input = factors(bench, dtype, &[36, 200]);
    for (statistics, axes) in
        [(&statistics[..], &[0][..]), (&statistics, &[1]), (&[Sum, Max], &[0, 1]), (&[ArgMin], &[0, 1])]
    {
        check(bench, statistics, &input, Some(Rearrangement::Permute(vec![1, 0])), axes)?;
    }
    Ok(())
}

/// Data on which a careless sum or variance loses its digits.
pub(super) fn hard_sums(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    const COUNT: usize = 600_000;
    let noise = bench.random.ordinary(dtype, &[COUNT]).values;
    let shapes: [&dyn Fn(usize) -> f64; 5] = [
        &|index| 1e6 + noise[index].float() * 0.4,
        &|index| -1e6 + 4.0 * index as f64 / COUNT as f64,
        &|index| if index == 0 { 1e6 } else { 1e3 * index as f64 / COUNT as f64 },
        &|index| if index < 2 { 16_777_216.0 } else { 0.49 },
        &|_| 0.1,
    ];
    for shape in shapes {
        for shape in [[COUNT, 1], [COUNT / 2, 2]]
            .map(|sizes| Tensor::from_fn(dtype, &sizes, |index| Value::Float(shape(index)).cast(dtype)))
        {
            check(bench, &[Sum, Mean, Var], &shape, None, &[0])?;
        }
    }
    let large = Tensor::from_fn(DType::I32, &[9000], |index| {
        Value::Int(2_000_000_000 + (noise[index].float() * 500.0) as i128)
    });
    check(bench, &[Sum, Mean, Var], &large, None, &[0])
}

pub(super) fn exact(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let both = [ExactSum, ExactMean];
    let finite =
        |value: Value| if value.float().is_finite() { value } else { Value::Float(1e-42).cast(dtype) };
    for size in [0, 1, 3, 100, 4097, 300_001] {
        let (ordinary, wild) =
            (bench.random.ordinary(dtype, &[size]), bench.random.wild(dtype, &[size]).map(dtype, finite));
        // Each wild value is cancelled by its negative, and the ordinary ones remain.
        let mut cancelling =
            reference::concatenate(&[&wild, &wild.map(dtype, |x| Value::Float(-x.float())), &ordinary], 0);
        bench.random.shuffle(&mut cancelling.values);
        let tiny = ordinary.map(dtype, |x| Value::Float(x.float() * 1e-41).cast(dtype));
        let full_window = Tensor::from_fn(dtype, &[size], |index| {
            Value::Float(if index < 4096 { -1.0 } else { -15.999_999 }).cast(dtype)
        });
        for input in [ordinary, wild, cancelling, tiny, full_window] {
            check(bench, &both, &input, None, &[0])?;
        }
    }
    for axis in [0, 1] {
        let shape = if axis == 0 { [4, 800] } else { [800, 4] };
        let input = bench.random.tricky(dtype, &shape);
        check(bench, &both, &input, None, &[axis])?;
    }
    Ok(())
}

for_type!(Float: products = hard_products);

/// Products whose parts overflow or underflow, in any order but from left to right or even then.
fn hard_products<T: Sample>(bench: &mut Bench<'_>) -> Outcome {
    let of = |values: &[f64]| {
        Tensor::from_values(T::DTYPE, values.iter().map(|&x| Value::Float(x).cast(T::DTYPE)))
    };
    let (top, least) = if T::DTYPE == DType::F64 { (1023, 5e-324) } else { (127, 2_f64.powi(-149)) };
    let (huge, tiny, inf) = (2_f64.powi(top), 2_f64.powi(1 - top), f64::INFINITY);
    let cases = [
        ([2.0, 0.5].repeat(20_000), 1.0),
        ([vec![-4.0; 35_001], vec![0.25; 35_001]].concat(), -1.0),
        ((0..1000).map(f64::from).collect(), 0.0),
        ((0..1000).rev().map(f64::from).collect(), 0.0),
        (vec![huge, huge, tiny, 0.75], 1.5 * huge),
        (vec![least, least, huge, huge, 3.0], 3.0 * (least * huge).powi(2)),
        (vec![huge, -2.0], -inf),
        (vec![tiny, tiny, tiny], 0.0),
        (vec![tiny, tiny, tiny, inf], inf),
        (vec![0.0, inf], f64::NAN),
    ];
    for (values, want) in cases {
        let (x, ends) = (of(&values).to_array().cast::<T>(), Array::from_vec(vec![0, values.len() as u32]));
        let last = x.cumprod().slice(0, values.len() - 1..).cast::<T>();
        let all = [
            exactly("product", x.product().flatten().cast::<T>(), of(&[want])),
            exactly("down columns", Array::stack([&x, &x], 1).product_axis(0).cast::<T>(), of(&[want; 2])),
            exactly("the last running product", last, of(&[want])),
            exactly("a segment's product", x.product_segments(&ends).cast::<T>(), of(&[want])),
        ];
        bench.expect(&all, &[&of(&values)])?;
    }
    Ok(())
}

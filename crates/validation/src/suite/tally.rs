//! Scatters that combine the values for one place.

use wavefold::{Array, Bins, DType, Engine, Number};

use super::Outcome;
use super::bench::{Bench, Expectation, exactly, for_type, listing};
use crate::reference::{groups, total};
use crate::{Sample, Tensor, Tolerance, Value};

/// Places, the columns of each, and rows of values: on chip in many copies, in one, in strips, and in memory.
const SHAPES: [[usize; 3]; 9] = [
    [7, 1, 9001],
    [1000, 1, 9001],
    [20_003, 1, 9001],
    [16, 3, 3001],
    [5000, 3, 3001],
    [130, 44, 301],
    [1, 1, 1],
    [4, 2, 0],
    [3, 0, 5],
];

/// A third of them name one place, in runs.
fn indices(bench: &mut Bench<'_>, places: usize, count: usize) -> Vec<u32> {
    Vec::from_iter(
        (0..count).map(|at| if at % 90 < 30 { places / 2 } else { bench.random.below(places) } as u32),
    )
}

fn extreme(group: &[Value], largest: bool) -> Value {
    let key = |value: Value| (value, value.float().is_sign_positive());
    let better = |best: Value, &value: &Value| match best.float().is_nan() {
        false if value.float().is_nan() || (key(best) < key(value)) == largest => value,
        _ => best,
    };
    group.iter().fold(group[0], better)
}

fn combinations_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    // The shapes matter to the kernel, which sees only words, so most types take only some.
    let shapes = SHAPES.into_iter().zip([false, false, true].into_iter().cycle());
    for ([places, inner, count], tricky) in
        shapes.skip(if dtype == DType::F32 { 0 } else { 2 }).step_by(if dtype == DType::F32 { 1 } else { 3 })
    {
        let at = indices(bench, places, count);
        let (base, ordinary) =
            (bench.random.ordinary(dtype, &[places, inner]), bench.random.ordinary(dtype, &[count, inner]));
        let others = if tricky { bench.random.tricky(dtype, &[count, inner]) } else { ordinary.clone() };
        let want = |values: &Tensor, combine: &dyn Fn(&[Value]) -> Value| {
            let all = groups(&base.values, inner, &at, &values.values);
            Tensor::from_fn(dtype, &base.shape, |index| combine(&all[index]))
        };
        let [x, terms, rivals] = [&base, &ordinary, &others].map(|tensor| tensor.to_array().cast::<T>());
        let (at, sums) = (Array::from_vec(at.clone()), want(&ordinary, &|group| total(dtype, group)));
        let rounding = vec![if dtype == DType::F64 { Tolerance::Ulps(2.0) } else { Tolerance::Exact }];
        let mut expectations = vec![
            Expectation::new(
                "sums",
                Some(x.scatter_add_axis(0, &at, &terms).into()),
                sums.clone(),
                rounding.clone(),
            )?,
            exactly(
                "minima",
                x.scatter_min_axis(0, &at, &rivals),
                want(&others, &|group| extreme(group, false)),
            ),
            exactly(
                "maxima",
                x.scatter_max_axis(0, &at, &rivals),
                want(&others, &|group| extreme(group, true)),
            ),
        ];
        if inner == 3 {
            let turned = x.transpose().scatter_add_axis(1, &at, terms.transpose()).transpose();
            expectations.push(Expectation::new("sums of columns", Some(turned.into()), sums, rounding)?);
        }
        bench
            .expect(&expectations, &[&base])
            .map_err(|failure| failure.during(format!("{places} x {inner}")))?;
    }
    Ok(())
}

for_type!(Number: combinations = combinations_of);

/// Values of every size are right to the bound, and have the bits that the CPU gives for them in another order.
fn hard_sums_of<T: Sample + Number>(bench: &mut Bench<'_>) -> Outcome {
    let (dtype, count, cpu) = (T::DTYPE, 6000, Engine::cpu()?);
    let [tiny, huge] = bench.random.extreme(dtype, &[count]);
    let sets = [tiny, huge, bench.random.wild(dtype, &[count]), bench.random.tricky(dtype, &[count])];
    for (values, places) in sets.iter().flat_map(|values| [(values, 900), (values, 20_003)]) {
        let (at, zeros) = (indices(bench, places, count), Array::<T>::zeros([places]));
        let mut order = Vec::from_iter(0..count as u32);
        bench.random.shuffle(&mut order);
        let (x, indices, order) =
            (values.to_array().cast::<T>(), Array::from_vec(at.clone()), Array::from_vec(order));
        let sums = zeros.scatter_add(&indices, &x);
        let shuffled = cpu.read(&zeros.scatter_add(&indices.gather(&order), x.gather(&order)))?;

        // Scaled down, the reference's own partial sums cannot overflow.
        let all = groups(&vec![Value::Float(0.0); places], 1, &at, &values.values);
        let largest =
            |group: &[Value]| group.iter().fold(0.0, |most: f64, value| most.max(value.float().abs()));
        let want = Tensor::from_fn(dtype, &[places], |place| {
            let scale = if dtype == DType::F64 && largest(&all[place]) > 1e300 { 65_536.0 } else { 1.0 };
            let scaled = Vec::from_iter(all[place].iter().map(|value| Value::Float(value.float() / scale)));
            Value::Float(total(dtype, &scaled).float() * scale)
        });
        let (rounding, lost) = if dtype == DType::F64 { (5e-16, 1e-30) } else { (1.2e-7, 5e-19) };
        let bound = |(group, sum): (&Vec<Value>, &Value)| {
            Tolerance::Absolute(rounding * sum.float().abs() + lost * largest(group) * group.len() as f64)
        };
        let bounds = all.iter().zip(&want.values).map(bound).collect();
        let near = Expectation::new("sums", Some(sums.clone().into()), want, bounds)?;
        bench.expect(&[near, listing("the same bits", sums, shuffled)], &[])?;
    }
    Ok(())
}

for_type!(Number: hard_sums = hard_sums_of);

pub(super) fn weights(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let (x, weights) =
        (Array::from_vec(vec![0_i32, 3, -1, 3, 9, 1]), Array::from_vec(vec![1_u8, 200, 4, 100, 16, 32]));
    let (bins, halves) = (Bins::even(2, 0, 4), weights.cast::<f32>() / 2.0);
    let (front, at) = (x.head(Array::scalar(4_u32)), x.cast::<u32>());
    // Each of these is lost in an `f32` that holds the first, and their totals carry into every word.
    let many = Array::from_vec(
        [vec![1.0_f32], vec![2_f32.powi(-40); 1 << 17], vec![1.0; 40], vec![-1.0; 40]].concat(),
    );
    let expectations = [
        listing("bincount", x.bincount_weighted(4, &weights), [1, 32, 0, 300]),
        listing("histogram", x.histogram_weighted(&bins, &halves), [16.5, 150.0]),
        listing("two axes", x.histogram2d_weighted(&bins, &x.flip(0), &bins, &halves), [16.5, 0.0, 0.0, 0.0]),
        listing("a length", front.bincount_weighted(4, &halves.head(front.length())), [0.5, 0.0, 0.0, 150.0]),
        listing("dropped", Array::full([2, 2], 1).scatter_add_or_drop(&at, 2), [3, 3, 1, 5]),
        listing(
            "small terms",
            Array::zeros([1]).scatter_add(&Array::zeros(many.shape()?), &many),
            [1.0_f32.next_up()],
        ),
    ];
    bench.expect(&expectations, &[])
}

//! Elementwise work.

use wavefold::{Array, DType, f16};

use super::Outcome;
use super::bench::{Bench, Expectation, edge_sizes, listing};
use crate::compare::may_flush;
use crate::{DTYPES, Failure, Function, Generator, Tensor, Tolerance, Value, reference, with_type};

/// Three operands: every pair of special values, then values that are ordinary, wild, on a boundary, and
/// together at an end of the range.
fn operands(bench: &mut Bench<'_>, dtype: DType) -> [Tensor; 3] {
    let special = Generator::special(dtype);
    let count = special.len();
    [1, count, count + 1].map(|run| {
        let pairs = Tensor::from_fn(dtype, &[count * count], |index| special[index / run % count]);
        let (ordinary, wild) = (bench.random.ordinary(dtype, &[4000]), bench.random.wild(dtype, &[4001]));
        let mut boundaries = Generator::boundaries(dtype);
        bench.random.shuffle(&mut boundaries);
        let boundaries = Tensor::from_fn(dtype, &[boundaries.len()], |index| boundaries[index]);
        let [tiny, huge] = bench.random.extreme(dtype, &[1000]);
        reference::concatenate(&[&pairs, &ordinary, &wild, &boundaries, &tiny, &huge], 0)
    })
}

fn any_may_flush(inputs: &[&Tensor], index: usize) -> bool {
    inputs.iter().any(|input| may_flush(input.dtype, input.values[index].float()))
}

pub(super) fn functions(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let tensors = operands(bench, dtype);
    let arrays = bench.engine.eval(tensors.each_ref().map(Tensor::to_array).iter().collect::<Vec<_>>())?;
    let (tensors, arrays) = (tensors.each_ref(), arrays.iter().collect::<Vec<_>>());
    let expectation = |&function: &Function| {
        let (inputs, label) = (&tensors[..function.arity()], format!("{function:?}"));
        let want = reference::map(function, inputs).ok_or(Failure::Wrong(label.clone()))?;
        let tolerance = |index| match function.may_flush() && any_may_flush(inputs, index) {
            true => Tolerance::Any,
            false => function.tolerance(dtype),
        };
        let tolerances = (0..want.values.len()).map(tolerance).collect();
        Expectation::new(label, function.apply(&arrays[..function.arity()]), want, tolerances)
    };
    let all = Function::ALL.iter().filter(|function| function.accepts(dtype)).map(expectation);
    // A software adapter's time to compile grows faster than the kernel does.
    let together = if dtype.is_float() { 4 } else { Function::ALL.len() };
    all.collect::<Result<Vec<_>, _>>()?.chunks(together).try_for_each(|some| bench.expect(some, &tensors))
}

pub(super) fn casts(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let [input, ..] = operands(bench, dtype);
    let array = bench.engine.eval(&input.to_array())?;
    let mut expectations = Vec::new();
    for &to in DTYPES.iter().filter(|&&to| bench.supports(to)) {
        // Only a change of float width is arithmetic.
        let tolerance = |index| match dtype.is_float() && to.is_float() && to != dtype {
            true if any_may_flush(&[&input], index) => Tolerance::Any,
            true => Tolerance::Rounded,
            false => Tolerance::Exact,
        };
        let want = input.cast(to);
        let tolerances = (0..want.values.len()).map(tolerance).collect();
        expectations.push(Expectation::new(
            format!("cast to {to}"),
            Some(array.cast_to(to)),
            want,
            tolerances,
        )?);
        if to.bytes() == dtype.bytes() && ![to, dtype].contains(&DType::Bool) {
            let bits = with_type!(Number T = dtype => with_type!(Number U = to => array.cast::<T>().bitcast::<U>().into()));
            expectations.push(Expectation::exact(
                format!("bitcast to {to}"),
                bits.flatten(),
                reference::bitcast(&input, to),
            )?);
        }
    }
    bench.expect(&expectations, &[&input])
}

pub(super) fn sizes(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    for size in edge_sizes() {
        let [a, b, one] = [size, size, 1].map(|size| bench.random.ordinary(dtype, &[size]));
        let product = reference::map(Function::Mul, &[&a, &one]).map(|product| product.cast(dtype));
        let want = product.and_then(|product| reference::map(Function::Sub, &[&product, &b]));
        let got = Function::Mul
            .apply(&[&a.to_array(), &one.to_array()])
            .and_then(|product| Function::Sub.apply(&[&product, &b.to_array()]));
        let want = want.ok_or(Failure::Wrong("no reference".to_owned()))?;
        bench.expect(&[Expectation::exact("a * c - b", got, want)?], &[&a, &b, &one])?;
    }
    Ok(())
}

pub(super) fn sources(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    for count in [0, 1, 2, 5, 1000, 70_001] {
        let tensor = |element: &dyn Fn(f64) -> f64| {
            Tensor::from_fn(dtype, &[count], |index| Value::Float(element(index as f64)))
        };
        let line = tensor(&|index| -3.0 + 10.5 * index / (count.max(2) - 1) as f64);
        let ends = |index: usize| {
            if index == 0 || index + 1 == count { Tolerance::Exact } else { Tolerance::Absolute(1e-6) }
        };
        let expectations = [
            Expectation::exact("full", Some(Array::full([count], -2.5_f32).into()), tensor(&|_| -2.5))?,
            Expectation::exact("arange", Some(Array::<f32>::arange(count).into()), tensor(&|index| index))?,
            Expectation::new(
                "linspace",
                Some(Array::linspace(-3.0_f32, 7.5, count).into()),
                line,
                (0..count).map(ends).collect(),
            )?,
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

/// More workgroups than one axis of a dispatch may have, on an array larger than a default buffer.
pub(super) fn many_workgroups(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let limit =
        bench.engine.device().map_or(0, |device| device.limits().max_compute_workgroups_per_dimension);
    let count = (limit.min(65_535) as usize + 2) * 1024 + 3;
    let element = |index: usize| (index as u32).wrapping_mul(2_654_435_761) ^ 5;
    let x = bench.engine.eval(&((Array::<u32>::arange(count) * 2_654_435_761) ^ 5))?;
    let (values, sum) = bench.engine.read((&x, &x.sum()))?;
    if let Some(index) = (0..count).find(|&index| values[index] != element(index)) {
        return Err(Failure::Wrong(format!(
            "at index {index} of {count}: got {}, want {}",
            values[index],
            element(index)
        )));
    }
    let want = (0..count).map(|index| u64::from(element(index))).sum::<u64>();
    crate::compare(&Tensor::from_slice(&sum), &Tensor::from_slice(&[want]), Tolerance::Exact, &[])
}

/// Dividends on both sides of a multiple of the divisor, where an estimated quotient is off by one.
pub(super) fn quotients(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let [divisors, near] = [(); 2].map(|()| bench.random.wild(dtype, &[30_000]));
    for divisors in [Tensor::from_values(dtype, [Value::Int(1_000_003)]), divisors] {
        let dividends = Tensor::from_fn(dtype, &[30_000], |index| {
            let (near, by) = (near.values[index].int(), divisors.values[index % divisors.values.len()].int());
            Value::Int(near - near.checked_rem(by).unwrap_or(0) + index as i128 % 3 - 1).cast(dtype)
        });
        let (inputs, arrays) = ([&dividends, &divisors], [dividends.to_array(), divisors.to_array()]);
        let expectation = |function: Function| {
            let want = reference::map(function, &inputs).ok_or(Failure::Wrong("no reference".to_owned()))?;
            Expectation::exact(format!("{function:?}"), function.apply(&arrays.each_ref()), want)
        };
        let all = [Function::Div, Function::Rem, Function::DivFloor, Function::ModFloor].map(expectation);
        bench.expect(&all.into_iter().collect::<Result<Vec<_>, _>>()?, &inputs)?;
    }
    Ok(())
}

/// Every `f16` keeps its bits through a register, and sums and products with it round as they should.
pub(super) fn halves(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let bits = Vec::from_iter(0..=u16::MAX);
    let x = bench.engine.eval(&Array::from_vec(bits.clone()).bitcast::<f16>())?;
    let (every, other) = (
        Tensor::from_slice(bytemuck::cast_slice::<u16, f16>(&bits)),
        bench.random.wild(dtype, &[bits.len()]),
    );
    let mut all = vec![listing("negated", (-&x).bitcast::<u16>(), bits.iter().map(|bits| bits ^ 0x8000))];
    for function in [Function::Add, Function::Mul] {
        let want =
            reference::map(function, &[&every, &other]).ok_or(Failure::Wrong("no reference".to_owned()))?;
        all.push(Expectation::exact(
            format!("{function:?}"),
            function.apply(&[&x.clone().into(), &other.to_array()]),
            want,
        )?);
    }
    bench.expect(&all, &[&every, &other])
}

/// A power that the type can hold is met exactly.
pub(super) fn exact_powers(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let pairs = (2..400_i64).flat_map(|base| (0..54).map(move |exponent| (base, exponent)));
    let exact = pairs.filter_map(|(base, exponent)| {
        Some((base, exponent, base.checked_pow(exponent).filter(|&power| power <= 1 << 53)?))
    });
    let exact = Vec::from_iter(exact);
    let column =
        |pick: fn(&(i64, u32, i64)) -> i64| Vec::from_iter(exact.iter().map(|each| pick(each) as f64));
    let (bases, exponents) =
        (Array::from_vec(column(|each| each.0)), Array::from_vec(column(|each| each.1.into())));
    let tens = Array::from_vec(Vec::from_iter((0..19).map(|exponent| 10_u64.pow(exponent) as f64)));
    let all = [
        listing("powers", bases.pow(&exponents), column(|each| each.2)),
        listing("logarithms of tens", tens.log10(), (0..19).map(f64::from)),
    ];
    bench.expect(&all, &[])
}

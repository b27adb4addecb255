//! Random expression graphs, fused and step by step, against the reference.
//!
//! Every step has one right answer to the bit, so whole graphs do too.

use wavefold::{AnyArray, Axes, DType};

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::compare::may_flush;
use crate::{
    DTYPES, Failure, Function, Generator, Rearrangement, Statistic, Tensor, Tolerance, Value, reference,
    under_test,
};

const GRAPHS: usize = 5;
const STEPS: usize = 12;
const MAX_ELEMENTS: usize = 12_000;

/// An operation on earlier values of a graph.
#[derive(Debug)]
enum Step {
    Input(DType, Vec<usize>),
    Map(Function, Vec<usize>),
    Cast(usize, DType),
    Rearrange(usize, Rearrangement),
    Concatenate([usize; 2], usize),
    Reduce(usize, Statistic, Vec<usize>),
}

fn rearrangement(random: &mut Generator, shape: &[usize]) -> Rearrangement {
    let axis = random.below(shape.len());
    let size = shape.get(axis).copied().unwrap_or(0);
    match random.below(9) {
        _ if size == 0 => Rearrangement::BroadcastTo([&[3], shape].concat()),
        0 => {
            let mut sizes = shape.to_vec();
            random.shuffle(&mut sizes);
            Rearrangement::Reshape(sizes)
        }
        1 => Rearrangement::BroadcastTo([&[2], shape].concat()),
        2 | 3 => {
            let mut order: Vec<usize> = (0..shape.len()).collect();
            random.shuffle(&mut order);
            Rearrangement::Permute(order)
        }
        4 => Rearrangement::Slice(
            axis,
            random.below(size / 2 + 1)..size - random.below(size / 4),
            random.pick(&[1, 1, 2, -1, -3]),
        ),
        5 => Rearrangement::IndexAxis(axis, random.below(size)),
        6 => Rearrangement::Roll(axis, random.below(9) as isize - 4),
        7 => Rearrangement::Pad(
            shape.iter().map(|_| (random.pick(&[0, 0, 1, 4]), random.pick(&[0, 0, 3]))).collect(),
        ),
        _ => Rearrangement::GatherAxis(axis, (0..size).map(|_| random.below(size + 1) as u32).collect()),
    }
}

/// A step that uses the latest value, and perhaps others. It may turn out not to apply.
fn propose(random: &mut Generator, values: &[Tensor]) -> Step {
    let last = values.len() - 1;
    let Tensor { dtype, shape, .. } = &values[last];
    let alike: Vec<usize> = (0..values.len()).filter(|&other| values[other].dtype == *dtype).collect();
    match random.below(16) {
        0 => Step::Input(
            *dtype,
            shape.iter().skip(random.below(2)).map(|&size| random.pick(&[size, size, 1])).collect(),
        ),
        1 => Step::Cast(last, random.pick(DTYPES)),
        2..=5 => Step::Rearrange(last, rearrangement(random, shape)),
        6 => Step::Concatenate([random.pick(&alike), last], random.below(shape.len())),
        7..=9 => Step::Reduce(
            last,
            random.pick(Statistic::ALL),
            (0..shape.len()).filter(|_| random.below(3) == 0).collect(),
        ),
        _ => {
            let function = random.pick(Function::ALL);
            let mut inputs: Vec<usize> =
                (1..function.arity()).map(|_| random.pick(&alike)).chain([last]).collect();
            random.shuffle(&mut inputs);
            Step::Map(function, inputs)
        }
    }
}

/// The step's one right answer, if it applies and has one.
fn answer(bench: &mut Bench<'_>, step: &Step, values: &[Tensor]) -> Option<Tensor> {
    let result = match step {
        Step::Input(dtype, shape) => bench.random.ordinary(*dtype, shape),
        Step::Map(function, inputs) => {
            let dtype = values[inputs[0]].dtype;
            let inexact = dtype.is_float() && matches!(function.tolerance(dtype), Tolerance::Ulps(_));
            // The sign of a computed NaN is not specified.
            (function.accepts(dtype) && !inexact && *function != Function::Copysign).then_some(())?;
            reference::map(*function, &inputs.iter().map(|&input| &values[input]).collect::<Vec<_>>())?
        }
        Step::Cast(input, dtype) => bench.supports(*dtype).then(|| values[*input].cast(*dtype))?,
        Step::Rearrange(input, how) => reference::rearrange(how, &values[*input]),
        Step::Concatenate(parts, axis) => {
            let [a, b] = parts.map(|part| &values[part]);
            let agree = a.shape.len() == b.shape.len()
                && (0..a.shape.len()).all(|i| i == *axis || a.shape[i] == b.shape[i]);
            (agree && !a.shape.is_empty()).then(|| reference::concatenate(&[a, b], *axis))?
        }
        Step::Reduce(input, statistic, axes) => {
            let input = &values[*input];
            (statistic.accepts(input.dtype) && !axes.is_empty()).then_some(())?;
            let (result, tolerances) = reference::reduce(&[*statistic], input, axes).pop()?;
            // Small whole numbers have the same sum in any order.
            let whole = |value: &Value| value.float().fract() == 0.0 && value.float().abs() < 1000.0;
            let orderless = statistic.plain() == Statistic::Sum && input.values.iter().all(whole);
            (orderless || tolerances.iter().all(|tolerance| *tolerance == Tolerance::Exact))
                .then_some(result)?
        }
    };
    let flushable = result.values.iter().any(|value| may_flush(result.dtype, value.float()));
    let sized = (1..=MAX_ELEMENTS).contains(&result.values.len()) && result.shape.len() <= 5;
    (sized && !flushable).then(|| result.cast(result.dtype))
}

fn describe(step: &Step, answer: &Tensor, arrays: &[AnyArray]) -> Result<AnyArray, Failure> {
    let array = match step {
        Step::Input(..) => Some(answer.to_array()),
        Step::Map(function, inputs) => {
            function.apply(&inputs.iter().map(|&input| &arrays[input]).collect::<Vec<_>>())
        }
        Step::Cast(input, dtype) => Some(arrays[*input].cast_to(*dtype)),
        Step::Rearrange(input, how) => how.apply(&arrays[*input]),
        Step::Concatenate(parts, axis) => under_test::concatenate(&parts.map(|part| &arrays[part]), *axis),
        Step::Reduce(input, statistic, axes) => statistic.apply(&arrays[*input], &Axes::keep(&axes[..])),
    };
    array.ok_or_else(|| Failure::Wrong(format!("{step:?} is not defined")))
}

pub(super) fn random_graphs(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    for _ in 0..GRAPHS {
        let rank = 1 + bench.random.below(3);
        let mut next =
            Step::Input(dtype, (0..rank).map(|_| bench.random.pick(&[1, 3, 4, 8, 17, 20, 36])).collect());
        let (mut steps, mut values, mut fused, mut stepwise) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        while steps.len() < STEPS {
            if let Some(value) = answer(bench, &next, &values) {
                fused.push(describe(&next, &value, &fused)?);
                stepwise.push(bench.engine.eval(&describe(&next, &value, &stepwise)?)?);
                values.push(value);
                steps.push(next);
            }
            next = if values.is_empty() {
                Step::Input(dtype, vec![20, 36])
            } else {
                propose(&mut bench.random, &values)
            };
        }
        let expect = |how: &str, arrays: &[AnyArray], at: usize| {
            Expectation::exact(format!("value {at}, {how}"), Some(arrays[at].clone()), values[at].clone())
        };
        let unfused = (0..STEPS).map(|at| expect("step by step", &stepwise, at));
        let together =
            [STEPS - 1, STEPS / 2, bench.random.below(STEPS)].map(|at| expect("fused", &fused, at));
        let expectations = unfused.chain(together).collect::<Result<Vec<_>, _>>()?;
        bench
            .expect(&expectations, &[&values[0]])
            .map_err(|failure| failure.during(format!("the graph {steps:?}")))?;
    }
    Ok(())
}

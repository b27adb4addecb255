use std::cmp::Ordering;

use wavefold::DType;

use super::exact_quotient;
use super::map::extreme;
use super::rearrange::{coordinates, flat_index};
use crate::Statistic::{self, *};
use crate::{Tensor, Tolerance, Value};

/// For each result, the flat indices of the elements that it is made from, in order.
fn groups(shape: &[usize], axes: &[usize], kept: &[usize]) -> Vec<Vec<usize>> {
    let mut groups = vec![Vec::new(); kept.iter().product()];
    if let [only] = &mut groups[..] {
        only.extend(0..shape.iter().product());
        return groups;
    }
    for index in 0..shape.iter().product() {
        let mut at = coordinates(index, shape);
        axes.iter().for_each(|&axis| at[axis] = 0);
        groups[flat_index(&at, kept)].push(index);
    }
    groups
}

fn kept_shape(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect()
}

/// Each of `statistics` along `axes`, which stay with length 1; and the error that wavefold allows each element.
pub fn reduce(statistics: &[Statistic], input: &Tensor, axes: &[usize]) -> Vec<(Tensor, Vec<Tolerance>)> {
    let shape = kept_shape(&input.shape, axes);
    let rows: Vec<Vec<Value>> = groups(&input.shape, axes, &shape)
        .iter()
        .map(|group| group.iter().map(|&index| input.values[index]).collect())
        .collect();
    let each = |&statistic: &Statistic| {
        let (values, tolerances) = rows.iter().map(|row| of_row(statistic, input.dtype, row)).unzip();
        (Tensor { dtype: statistic.result(input.dtype), shape: shape.clone(), values }, tolerances)
    };
    statistics.iter().map(each).collect()
}

fn of_row(statistic: Statistic, dtype: DType, row: &[Value]) -> (Value, Tolerance) {
    let skips = statistic != statistic.plain();
    let values = || row.iter().copied().filter(|value| !(skips && value.is_nan()));
    let floats = || values().map(Value::float);
    let result = statistic.result(dtype);
    let count = values().count() as f64;
    // The bounds are stated for f32, and scale with the type's precision.
    let precision = if result == DType::F64 { 1e-7 } else { 1.0 };
    let near = |value: f64, bound: f64| (Value::Float(value), Tolerance::Absolute(bound * precision));
    let exact = |value: Value| (value, Tolerance::Exact);
    let best = |side| values().reduce(|a, b| extreme(side, a, b)).unwrap_or(Value::Float(f64::NAN));
    let first = |best: Value| {
        let found = row.iter().position(|&value| value == best || (!skips && value.is_nan()));
        exact(Value::Int(found.map_or(u32::MAX.into(), |index| index as i128)))
    };
    let variance = |freedom: f64| {
        let pivot = values().next().unwrap_or(Value::Int(0));
        let offset = |value: Value| {
            if dtype.is_float() { value.float() - pivot.float() } else { (value.int() - pivot.int()) as f64 }
        };
        let mean = total(values().map(offset)) / count;
        total(values().map(|value| (offset(value) - mean).powi(2))) / (count - freedom).max(0.0)
    };
    let relative = |value: f64, bound: f64| near(value, value.abs() * bound);

    match statistic.plain() {
        Sum if dtype.is_float() => near(total(floats()), 1e-5 * total(floats().map(f64::abs))),
        Sum | CountTrue => exact(Value::Int(values().map(Value::int).sum()).cast(result)),
        Product if dtype.is_float() => relative(floats().product(), 1.2e-7 * count),
        Product => exact(Value::Int(values().map(Value::int).fold(1, i128::wrapping_mul)).cast(result)),
        Min => exact(best(Ordering::Less)),
        Max => exact(best(Ordering::Greater)),
        ArgMin => first(best(Ordering::Less)),
        ArgMax => first(best(Ordering::Greater)),
        Mean => near(total(floats()) / count, 1e-5 * total(floats().map(f64::abs)) / count),
        Var => relative(variance(0.0), 1e-4),
        SampleVar => relative(variance(1.0), 1e-4),
        Std => relative(variance(0.0).sqrt(), 1e-4),
        Norm => relative(total(floats().map(|x| x * x)).sqrt(), 1e-5),
        Any => exact(values().any(|value| value.int() == 1).into()),
        All => exact(values().all(|value| value.int() == 1).into()),
        plain => {
            let divisor = if plain == ExactMean { row.len() as u32 } else { 1 };
            exact(Value::Float(exact_quotient(floats().map(|x| x as f32), divisor).into()))
        }
    }
}

/// Neumaier's compensated sum, so that it can check `f64` sums too.
fn total(terms: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut lost) = (0.0_f64, 0.0);
    for term in terms {
        let next = sum + term;
        lost += if sum.abs() >= term.abs() { (sum - next) + term } else { (term - next) + sum };
        sum = next;
    }
    if sum.is_finite() { sum + lost } else { sum }
}

/// The softmax along `axes`, and the logarithm of the sum of exponentials, with those axes at length 1.
pub fn softmax(input: &Tensor, axes: &[usize]) -> (Tensor, Tensor) {
    let shape = kept_shape(&input.shape, axes);
    let (mut shares, mut logs) = (input.clone(), Vec::new());
    for group in groups(&input.shape, axes, &shape) {
        let value = |&index: &usize| input.values[index].float();
        let top = group.iter().map(value).fold(f64::NEG_INFINITY, f64::max);
        let sum = total(group.iter().map(|index| (value(index) - top).exp()));
        group.iter().for_each(|index| shares.values[*index] = Value::Float((value(index) - top).exp() / sum));
        logs.push(Value::Float(top + sum.ln()));
    }
    (shares, Tensor { dtype: Mean.result(input.dtype), shape, values: logs })
}

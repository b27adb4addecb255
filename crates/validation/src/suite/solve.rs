//! Stacks of small matrices.

use wavefold::{Array, DType, Float};

use super::Outcome;
use super::bench::{Bench, Expectation, for_type};
use crate::{Sample, Tensor, Tolerance, Value, reference};

type Rows = Vec<Vec<f64>>;

/// Far from singular, but with its large entries anywhere, and zeros on many a diagonal.
fn matrix(bench: &mut Bench<'_>, side: usize) -> Rows {
    let mut entry = |large: bool| if large { 1.0 } else { (bench.random.below(3) as f64 - 1.0) / 16.0 };
    let mut rows = Vec::from_iter((0..side).map(|row| Vec::from_iter((0..side).map(|at| entry(at == row)))));
    bench.random.shuffle(&mut rows);
    rows
}

fn tensor(dtype: DType, shape: &[usize], stack: &[Rows]) -> Tensor {
    let values = stack.concat().concat();
    Tensor::from_fn(dtype, shape, |at| Value::Float(values[at]))
}

fn systems_of<T: Sample + Float>(bench: &mut Bench<'_>) -> Outcome {
    let dtype = T::DTYPE;
    let error =
        [(DType::F16, 4e-3), (DType::F32, 2e-6)].iter().find(|own| own.0 == dtype).map_or(1e-14, |own| own.1);
    let cases = [(3001, 3, 1), (700, 4, 2), (5, 1, 1), (0, 2, 2), (70, 8, 3), (9, 2, 11)];
    for (count, side, columns) in cases.into_iter().take(if dtype == DType::F32 { 6 } else { 2 }) {
        let matrices = Vec::from_iter((0..count).map(|_| matrix(bench, side)));
        let mut row = |_| Vec::from_iter((0..columns).map(|_| bench.random.below(33) as f64 / 32.0));
        let sides = Vec::from_iter((0..count).map(|_| Vec::from_iter((0..side).map(&mut row))));
        let unit =
            Vec::from_iter((0..side).map(|row| Vec::from_iter((0..side).map(|at| f64::from(at == row)))));
        let against = |sides: &dyn Fn(usize) -> Rows| -> (Vec<f64>, Vec<Rows>) {
            (0..count).map(|number| reference::solve(matrices[number].clone(), sides(number))).unzip()
        };
        let ((determinants, answers), (_, inverses)) =
            (against(&|at| sides[at].clone()), against(&|_| unit.clone()));
        let (_, of_ones) = against(&|_| vec![vec![1.0]; side]);
        let [a, b] = [(&matrices, side), (&sides, columns)]
            .map(|(stack, width)| tensor(dtype, &[count, side, width], stack).to_array().cast::<T>());
        let near = |what: &str, array: Array<T>, shape: &[usize], want: &[Rows]| {
            let label = format!("{what}, for {count} of side {side}");
            Expectation::new(
                label,
                Some(array.into()),
                tensor(dtype, shape, want),
                vec![Tolerance::Absolute(error)],
            )
        };
        let expectations = [
            near("det", a.det(), &[count], &[vec![determinants]])?,
            near("inv", a.inv(), &[count, side, side], &inverses)?,
            near("solve", a.solve(&b), &[count, side, columns], &answers)?,
            near("solve for a vector", a.solve_or_nan(&Array::ones([side])), &[count, side], &of_ones)?,
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

for_type!(Float: systems = systems_of);

//! Random numbers, which must be the same bits everywhere.

use wavefold::{Array, DType};

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::{Sample, Tensor, Tolerance, Value, reference, with_type};

const COUNT: usize = 20_001;

pub(super) fn values(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let seed = bench.random.bits();
    let tensor =
        |element: &dyn Fn(u32) -> Value| Tensor::from_fn(dtype, &[COUNT], |index| element(index as u32));
    if dtype.is_float() {
        let (width, error) = match dtype {
            DType::F16 => (11, 2e-3),
            DType::F32 => (24, 1e-5),
            _ => (53, 1e-5),
        };
        let uniform = tensor(&|index| {
            Value::Float((reference::random_bits(seed, index, 0) >> (64 - width)) as f64 / 2_f64.powi(width))
        });
        let normal = tensor(&|index| Value::Float(reference::random_normal(seed, index)));
        let got_uniform = with_type!(Float T = dtype => Array::<T>::random_uniform([COUNT], seed).into());
        let got_normal = with_type!(Float T = dtype => Array::<T>::random_normal([COUNT], seed).into());
        let normal = Expectation::new("normal", got_normal, normal, vec![Tolerance::Absolute(error)])?;
        return bench.expect(&[Expectation::exact("uniform", got_uniform, uniform)?, normal], &[]);
    }
    let whole = 1_i128 << (dtype.bytes() * 8);
    let lowest = if dtype.is_signed() { -whole / 2 } else { 0 };
    for (low, span) in [(1, 6), (lowest + 3, whole / 4 * 3 + 1), (lowest, whole)] {
        let want = tensor(&|index| {
            Value::Int(low + reference::random_integer(seed, index, span as u128, dtype.bytes() == 8) as i128)
        });
        let got = with_type!(Integer T = dtype => {
            let [low, high] = [low, low + span - 1].map(|end| T::from_value(Value::Int(end)));
            Array::random_integers([COUNT], low..=high, seed).into()
        });
        bench.expect(&[Expectation::exact(format!("{span} integers from {low}"), got, want)?], &[])?;
    }
    Ok(())
}

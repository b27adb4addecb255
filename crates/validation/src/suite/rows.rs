//! Row reductions that flow back into their rows.

use wavefold::{Axes, DType};

use super::Outcome;
use super::bench::{Bench, Expectation};
use crate::{Statistic, Tensor, Tolerance, Value, reference, with_type};

pub(super) fn fused(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let rounding = if dtype == DType::F16 { 1e-3 } else { 0.0 };
    let near = |want: &Tensor, floor: f64| {
        want.values
            .iter()
            .map(|value| Tolerance::Absolute(value.float().abs() * (1e-5 + rounding) + floor))
            .collect()
    };
    let shapes: &[[usize; 2]] = match dtype {
        DType::F16 => &[[9, 3], [5, 200]],
        _ => &[[700, 4], [300, 3], [40, 33], [9, 128], [3, 1000], [5, 4096], [2, 4099], [2, 16_385], [1, 50]],
    };
    for &[rows, length] in shapes {
        // An offset that would overflow exp, unless the largest value is taken out first.
        let input = bench
            .random
            .ordinary(dtype, &[rows, length])
            .map(dtype, |x| Value::Float(x.float() + 100.0).cast(dtype));
        let weights = bench.random.ordinary(DType::F32, &[length]);
        let (array, x) = (input.to_array(), input.to_array().cast::<f32>());

        let (shares, logs) = reference::softmax(&input, &[1]);
        let softmax = with_type!(Float T = dtype => array.cast::<T>().softmax(1).into());
        let logsumexp = with_type!(Float T = dtype => array.cast::<T>().logsumexp(Axes::keep(1)).into());
        let tolerances = [near(&shares, rounding * 1e-4), near(&logs, 0.0)];
        let [for_shares, for_logs] = tolerances;
        let both = [
            Expectation::new("softmax", softmax, shares, for_shares)?,
            Expectation::new("logsumexp", logsumexp, logs, for_logs)?,
        ];
        bench.expect(&both, &[&input])?;

        let moments = reference::reduce(&[Statistic::Mean, Statistic::Var], &input, &[1]);
        let want = Tensor::from_fn(DType::F32, &[rows, length], |index| {
            let [mean, var] = [0, 1].map(|moment| moments[moment].0.values[index / length].float());
            Value::Float(
                (input.values[index].float() - mean) / (var + 0.5).sqrt()
                    * weights.values[index % length].float(),
            )
        });
        let scale = (x.var_axis(Axes::keep(1)) + 0.5).sqrt();
        let normalised = (&x - x.mean_axis(Axes::keep(1))) / scale * weights.to_array().cast::<f32>();
        let tolerances = near(&want, 2e-4);
        bench.expect(
            &[Expectation::new("layer norm", Some(normalised.into()), want, tolerances)?],
            &[&input],
        )?;
    }
    Ok(())
}

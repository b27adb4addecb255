//! Comparing results with references.

use wavefold::DType;

use crate::{Tensor, Tolerance, Value};

/// Why a check did not pass.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Failure {
    /// The engine returned an error.
    #[error(transparent)]
    Engine(#[from] wavefold::Error),
    /// A result was wrong. The text names the index, the inputs and both values.
    #[error("{0}")]
    Wrong(String),
}

impl Failure {
    /// The same failure, saying what was being checked.
    pub fn during(self, what: impl std::fmt::Display) -> Self {
        Self::Wrong(format!("{what}: {self}"))
    }

    /// The same failure, with the seed that repeats it.
    pub fn seeded(self, seed: u64) -> Self {
        Self::Wrong(format!("{self} (seed {seed})"))
    }
}

/// The bits of precision, and the exponent of the smallest normal number.
fn format(dtype: DType) -> (i32, i32) {
    match dtype {
        DType::F16 => (11, -14),
        DType::F32 => (24, -126),
        _ => (53, -1022),
    }
}

pub(crate) fn last_place(dtype: DType, value: f64) -> f64 {
    let (precision, lowest) = format(dtype);
    let exponent = (value.abs().to_bits() >> 52) as i32 - 1023;
    libm::ldexp(1.0, exponent.max(lowest) + 1 - precision)
}

/// Whether hardware may flush `value` to zero. It never does so to an `f16`, which is held in an `f32`.
pub(crate) fn may_flush(dtype: DType, value: f64) -> bool {
    dtype.is_float() && dtype != DType::F16 && value != 0.0 && value.abs() < libm::ldexp(1.0, format(dtype).1)
}

/// The distance of `got` from the true value `want`, in last places of `want` in `dtype`.
///
/// NaN, infinity and zero must be met exactly, sign included, or the distance is infinite. A subnormal
/// may be flushed to zero. An overflow counts as one place past the largest number.
pub fn ulps(dtype: DType, got: f64, want: f64) -> f64 {
    if got.is_nan() || !want.is_finite() || want == 0.0 {
        return if same(got, want) { 0.0 } else { f64::INFINITY };
    }
    let overflow = libm::ldexp(1.0, 2 - format(dtype).1);
    let (got, want) = (got.clamp(-overflow, overflow), want.clamp(-overflow, overflow));
    let distance = match got == 0.0 && dtype != DType::F16 {
        true => (want.abs() - libm::ldexp(1.0, format(dtype).1)).max(0.0),
        false => (got - want).abs(),
    };
    distance / last_place(dtype, want)
}

fn same(a: f64, b: f64) -> bool {
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

fn is_within(tolerance: Tolerance, dtype: DType, got: Value, want: Value) -> bool {
    let (Value::Float(got), Value::Float(truth)) = (got, want) else {
        return got == want || tolerance == Tolerance::Any;
    };
    same(got, want.cast(dtype).float())
        || match tolerance {
            Tolerance::Rounded => got == 0.0 && may_flush(dtype, truth),
            Tolerance::Ulps(most) => ulps(dtype, got, truth) <= most,
            Tolerance::Absolute(most) => truth.is_finite() && (got - truth).abs() <= most,
            other => other == Tolerance::Any,
        }
}

/// Checks the type, the shape and every element. A failure shows `inputs`: the element at the same
/// index of each that has the result's shape, and the start of any other.
pub fn compare(got: &Tensor, want: &Tensor, tolerance: Tolerance, inputs: &[&Tensor]) -> Result<(), Failure> {
    compare_each(got, want, |_| tolerance, inputs)
}

/// As [`compare`], with a tolerance for each flat index.
pub fn compare_each(
    got: &Tensor,
    want: &Tensor,
    tolerance: impl Fn(usize) -> Tolerance,
    inputs: &[&Tensor],
) -> Result<(), Failure> {
    let kind = |tensor: &Tensor| format!("{}{:?}", tensor.dtype, tensor.shape);
    if kind(got) != kind(want) {
        return Err(Failure::Wrong(format!("got {}, want {}", kind(got), kind(want))));
    }
    let count = want.values.len();
    let mut wrong = (0..count)
        .filter(|&index| !is_within(tolerance(index), want.dtype, got.values[index], want.values[index]));
    let Some(index) = wrong.next() else { return Ok(()) };
    let show = |input: &&Tensor| match input.shape == want.shape {
        true => input.values[index].to_string(),
        false => {
            let start: Vec<String> = input.values.iter().take(4).map(Value::to_string).collect();
            format!("{} starting {}", kind(input), start.join(", "))
        }
    };
    Err(Failure::Wrong(format!(
        "at index {index} of {}: got {}, want {} ({:?}), from the inputs [{}]; {} of {count} are wrong",
        kind(want),
        got.values[index],
        want.values[index],
        tolerance(index),
        inputs.iter().map(show).collect::<Vec<_>>().join("; "),
        wrong.count() + 1,
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_last_places() {
        assert_eq!(ulps(DType::F32, 1.0_f32.next_up().next_up().into(), 1.0), 2.0);
        assert_eq!(ulps(DType::F32, f64::INFINITY, f32::MAX.into()), 1.0);
        assert_eq!(ulps(DType::F32, 0.0, 1e-40), 0.0);
        for (got, want) in
            [(f64::NAN, 1.0), (1.0, f64::NAN), (0.0, -0.0), (1e38, f64::INFINITY), (0.0, 1e-30)]
        {
            assert!(ulps(DType::F32, got, want) > 1e6, "{got} {want}");
        }
    }

    #[test]
    fn a_failure_names_the_index_the_inputs_both_values_and_the_seed() {
        let [input, got, want] =
            [[7.0_f32, 8.0], [1.0, 2.5], [1.0, 2.0]].map(|values| Tensor::from_slice(&values));
        let failure = compare(&got, &want, Tolerance::Ulps(4.0), &[&input]).unwrap_err().seeded(42);
        assert_eq!(
            failure.to_string(),
            "at index 1 of f32[2]: got 2.5, want 2.0 (Ulps(4.0)), from the inputs [8.0]; 1 of 2 are wrong (seed 42)"
        );
    }
}

use wavefold::DType;

use super::exact_quotient;
use crate::Value;

/// The true sum of `values` of `dtype`, rounded as a scatter rounds it: once, or for `f16` first to an `f32`. Integers
/// wrap. A sum of `f64` keeps each rounding error, which is good to about twice its digits.
pub fn total(dtype: DType, values: &[Value]) -> Value {
    match dtype {
        DType::F64 => {
            let (sum, error) = values.iter().fold((0.0, 0.0), |(sum, error), value| {
                let (term, next) = (value.float(), sum + value.float());
                (next, error + (sum - (next - (next - sum))) + (term - (next - sum)))
            });
            Value::Float(if sum.is_finite() { sum + error } else { sum })
        }
        _ if dtype.is_float() => {
            Value::Float(exact_quotient(values.iter().map(|value| value.float() as f32), 1).into())
        }
        _ => Value::Int(values.iter().map(|value| value.int()).sum()),
    }
    .cast(dtype)
}

/// For each element of `base`, which has rows of `inner`, itself and then the `values` whose row's index names its row.
pub fn groups(base: &[Value], inner: usize, indices: &[u32], values: &[Value]) -> Vec<Vec<Value>> {
    let mut groups = Vec::from_iter(base.iter().map(|&own| vec![own]));
    for (at, &value) in values.iter().enumerate() {
        groups[indices[at / inner] as usize * inner + at % inner].push(value);
    }
    groups
}

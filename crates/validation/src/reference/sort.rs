use std::cmp::Ordering;

use crate::Value;

/// The order of an ascending or descending sort: the zeros are equal, and every NaN is last.
pub fn sort_order(a: Value, b: Value, descending: bool) -> Ordering {
    let order = if descending { b.partial_cmp(&a) } else { a.partial_cmp(&b) };
    order.unwrap_or(a.is_nan().cmp(&b.is_nan()))
}

/// The indices that sort `keys` stably.
pub fn argsort(keys: &[Value], descending: bool) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    indices.sort_by(|&a, &b| sort_order(keys[a], keys[b], descending));
    indices
}

/// NumPy's linear quantile. NaN if there is a NaN, or nothing.
pub fn quantile(values: &[Value], q: f64) -> f64 {
    if values.is_empty() || values.iter().any(|value| value.is_nan()) {
        return f64::NAN;
    }
    let (order, place) = (argsort(values, false), q * (values.len() - 1) as f64);
    let [below, above] = [place.floor(), place.ceil()].map(|rank| values[order[rank as usize]].float());
    if below == above { below } else { below + (above - below) * place.fract() }
}

use crate::Value;

/// The bin between sorted `edges` that `value` lies in. The last includes its top edge.
pub fn bin(edges: &[Value], value: Value) -> Option<usize> {
    let inside = value >= *edges.first()? && value <= *edges.last()?;
    inside.then(|| edges.partition_point(|&edge| edge <= value).min(edges.len() - 1) - 1)
}

/// The one of `bins` equal bins from `low` to `high` that an integer lies in, by exact arithmetic.
pub fn even_bin(bins: usize, low: i128, high: i128, value: i128) -> Option<usize> {
    let share =
        || ((value - low) * bins as i128).checked_div(high - low).map_or(bins / 2, |bin| bin as usize);
    (low..=high).contains(&value).then(|| share().min(bins - 1))
}

//! Python's tuples and lists.

use anyhow::{Result, bail, ensure};

use super::Value;

/// The most items, at all depths, in a sequence made by `+` or `*`. A short formula could fill memory.
const MOST_ITEMS: usize = 1024;

fn weight(items: &[Value]) -> usize {
    items.iter().map(|item| 1 + item.items().map_or(0, weight)).sum()
}

/// `items` in the same kind of sequence as `model`.
fn like(model: &Value, items: Vec<Value>) -> Value {
    if matches!(model, Value::List(_)) { Value::List(items) } else { Value::Tuple(items) }
}

/// Python's `+` joins sequences and its `*` repeats one. Nothing if the operator is NumPy's to apply.
pub(super) fn operate(operator: &str, a: &Value, b: &Value) -> Result<Option<Value>> {
    let python = |value: &Value| value.items().is_some() || value.number().is_some();
    if !(python(a) && python(b)) {
        return Ok(None);
    }
    let (first, second, times) = match (operator, a.items(), b.items()) {
        (_, None, None) => return Ok(None),
        ("+", Some(first), Some(second)) => (first, second, 1),
        ("*", Some(items), None) => (items, &[][..], b.integer()?),
        ("*", None, Some(items)) => (items, &[][..], a.integer()?),
        _ => bail!("{operator} is not defined for {} and {}; use array(...)", a.describe(), b.describe()),
    };
    let times = times.clamp(0, MOST_ITEMS as i128 + 1) as usize;
    ensure!(
        (weight(first) + weight(second)) * times <= MOST_ITEMS,
        "+ and * can make a tuple or list of at most {MOST_ITEMS} items; use concatenate, tile or full"
    );
    let items = (0..times).flat_map(|_| first.iter().chain(second)).cloned().collect();
    Ok(Some(like(if a.items().is_some() { a } else { b }, items)))
}

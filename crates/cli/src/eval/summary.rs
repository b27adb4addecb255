//! A result, in a few lines.

use serde_json::{Value, json};
use wavefold::DType;
use wavefold::dynamic::Sample;

use crate::npy::{shape_text, type_name};

/// A larger array shows only its corners.
const SHOWN_WHOLE: usize = 100;
/// `--json` leaves out the values of a larger array.
const JSON_VALUES: usize = 10_000;

/// As Python writes it, with the fewest digits that tell it from its neighbours.
fn element<T: Sample>(value: T) -> String {
    let number = value.value().float();
    let text = match T::DTYPE {
        DType::Bool => if number == 0.0 { "False" } else { "True" }.to_owned(),
        DType::F16 if number.is_finite() => {
            let rounded = (0..5).filter_map(|digits| format!("{number:.digits$e}").parse::<f64>().ok());
            let same = |short: &f64| T::from_value(wavefold::dynamic::Value::Float(*short)) == value;
            format!("{:?}", rounded.into_iter().find(same).unwrap_or(number))
        }
        _ => format!("{value:?}").to_lowercase(),
    };
    let parts = text.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)));
    parts.map(|(digits, power)| format!("{digits}e{power:+03}")).unwrap_or(text)
}

/// `edge` is how many to show at each end of an axis.
fn nested<T: Sample>(shape: &[usize], values: &[T], edge: usize, depth: usize) -> String {
    let Some((&size, rest)) = shape.split_first() else { return element(values[0]) };
    let each = values.len() / size;
    let item = |index: usize| nested(rest, &values[index * each..][..each], edge, depth + 1);
    let items: Vec<String> = match size > 2 * edge {
        true => (0..edge).map(item).chain(["...".to_owned()]).chain((size - edge..size).map(item)).collect(),
        false => (0..size).map(item).collect(),
    };
    let gap = if rest.is_empty() { ", ".to_owned() } else { format!(",\n{}", " ".repeat(depth + 1)) };
    format!("[{}]", items.join(&gap))
}

/// A scalar is its value alone; anything else starts with its type and shape.
pub(super) fn text<T: Sample>(shape: &[usize], values: &[T]) -> String {
    let edge = match shape.len() {
        0 => return element(values[0]),
        _ if values.len() <= SHOWN_WHOLE => SHOWN_WHOLE,
        1 | 2 => 3,
        _ => 1,
    };
    let shown = if values.is_empty() { "[]".to_owned() } else { nested(shape, values, edge, 0) };
    format!("{} {}\n{shown}", type_name(T::DTYPE), shape_text(shape))
}

/// The values are flat. JSON has no NaN or infinity, so those are strings.
pub(super) fn json<T: Sample>(shape: &[usize], values: &[T]) -> Value {
    let value = |&value: &T| {
        let text = element(value).to_lowercase();
        serde_json::from_str(&text).unwrap_or(Value::String(text))
    };
    let values = (values.len() <= JSON_VALUES).then(|| values.iter().map(value).collect::<Vec<Value>>());
    json!({ "dtype": type_name(T::DTYPE), "shape": shape, "values": values })
}

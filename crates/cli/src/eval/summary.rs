//! A result, in a few lines.

use serde_json::{Value, json};
use wavefold::DType;
use wavefold::dynamic::Sample;

use crate::npy::{Type, shape_text};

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

/// A real number, or the two parts of a complex one.
fn number<T: Sample>(parts: &[T]) -> String {
    let (re, im) = (element(parts[0]), parts.get(1).copied().map(element));
    im.map_or(re.clone(), |im| format!("{re}{}{im}j", if im.starts_with('-') { "" } else { "+" }))
}

/// `edge` is how many to show at each end of an axis.
fn nested<T: Sample>(shape: &[usize], values: &[T], edge: usize, depth: usize) -> String {
    let Some((&size, rest)) = shape.split_first() else { return number(values) };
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
pub(super) fn text<T: Sample>(dtype: Type, shape: &[usize], values: &[T]) -> String {
    let edge = match shape.len() {
        0 => return number(values),
        _ if values.len() <= SHOWN_WHOLE * dtype.parts() => SHOWN_WHOLE,
        1 | 2 => 3,
        _ => 1,
    };
    let shown = if values.is_empty() { "[]".to_owned() } else { nested(shape, values, edge, 0) };
    format!("{} {}\n{shown}", dtype.name(), shape_text(shape))
}

/// The values are flat, and a complex one is a pair. JSON has no NaN or infinity, so those are strings.
pub(super) fn json<T: Sample>(dtype: Type, shape: &[usize], values: &[T]) -> Value {
    let value = |&value: &T| {
        let text = element(value).to_lowercase();
        serde_json::from_str(&text).unwrap_or(Value::String(text))
    };
    let item = |parts: &[T]| if dtype.complex { parts.iter().map(value).collect() } else { value(&parts[0]) };
    let values = (values.len() <= JSON_VALUES * dtype.parts())
        .then(|| Vec::from_iter(values.chunks(dtype.parts()).map(item)));
    json!({ "dtype": dtype.name(), "shape": shape, "values": values })
}

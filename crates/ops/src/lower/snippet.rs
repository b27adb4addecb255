//! Small pieces of WGSL that depend only on element types.

use wavefold_ir::Function;

use crate::DType;

/// The WGSL type that holds `dtype` in a register.
pub(super) fn register(dtype: DType) -> &'static str {
    match (dtype.bytes() == 8, dtype.is_float(), dtype.is_signed()) {
        _ if dtype == DType::Bool => "bool",
        (false, true, _) => "f32",
        (true, true, _) => "f64",
        (false, false, true) => "i32",
        (true, false, true) => "i32x2",
        (false, false, false) => "u32",
        (true, false, false) => "u32x2",
    }
}

pub(super) fn listed(items: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(items).join(", ")
}

pub(super) fn each_lane(lane: impl Fn(usize) -> String) -> String {
    [0, 1, 2, 3].map(lane).join(", ")
}

pub(super) fn quad(dtype: DType, lane: impl Fn(usize) -> String) -> String {
    format!("Quad_{}({})", register(dtype), each_lane(lane))
}

pub(super) fn call(function: Function, from: DType, to: DType, arguments: &str) -> String {
    let (source, result) = (register(from), register(to));
    let wide = match function {
        Function::Cast if source == result => arguments.to_owned(),
        Function::Cast if (from, to) == (DType::F64, DType::F16) => format!("to_odd_f32_f64({arguments})"),
        Function::Cast if (from, result) == (DType::U32, "f32") => {
            format!("unsigned_to_f32_u32({arguments})")
        }
        Function::Cast => format!("to_{result}_{source}({arguments})"),
        Function::Bitcast => format!("decode_{to}(encode_{from}({arguments}))"),
        Function::Select => format!("select_{result}({arguments})"),
        _ => format!("{}_{source}({arguments})", function.name()),
    };
    match to {
        _ if !to.is_narrow() || function.stays_narrow(to) => wide,
        DType::F16 if function != Function::Cast => format!("nearest_f16({wide})"),
        _ => format!("decode_{to}(encode_{to}({wide}))"),
    }
}

/// The word that holds element `index` of a narrow type, and the bit at which it starts there.
pub(super) fn narrow_place(dtype: DType, index: &str) -> (String, String) {
    let per_word = 4 / dtype.bytes();
    (format!("{index} / {per_word}u"), format!("({index} % {per_word}u * {}u)", dtype.bytes() * 8))
}

/// The code for one element of an array.
pub(super) fn read_element(array: &str, dtype: DType, index: &str) -> String {
    if dtype.bytes() >= 4 {
        return format!("decode_{dtype}(read_{array}({index}))");
    }
    let (word, shift) = narrow_place(dtype, index);
    format!("decode_{dtype}(read_{array}({word}) >> {shift})")
}

/// The code for the bits of `value`, as two words.
pub(super) fn to_words(dtype: DType, value: &str) -> String {
    if dtype.bytes() == 8 {
        format!("encode_{dtype}({value})")
    } else {
        format!("u32x2(encode_{dtype}({value}), 0u)")
    }
}

/// The code for the value whose bits are the two `words`.
pub(super) fn from_words(dtype: DType, words: &str) -> String {
    format!("decode_{dtype}({words}{})", if dtype.bytes() == 8 { "" } else { ".x" })
}

/// The code for four values, of which those that `values` lacks do not matter.
pub(super) fn padded_quad(dtype: DType, values: &[String]) -> String {
    quad(dtype, |lane| values.get(lane).unwrap_or(&values[0]).clone())
}

/// The name of one of a reducer's functions, or of its `State`, for values of `dtype`.
pub(super) fn reducer_item(reducer: wavefold_ir::Reducer, what: &str, dtype: DType) -> String {
    format!("{}_{what}_{}", if what == "finish" { reducer.name() } else { reducer.stem() }, register(dtype))
}

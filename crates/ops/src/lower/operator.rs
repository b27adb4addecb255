//! What a scan combines its values with.

use std::sync::Arc;

use super::grid::floor_power;
use super::kernel::Kernel;
use super::snippet::{from_words, register, to_words};
use super::target::{MOST_LANES, Target};
use crate::DType;
use wavefold_ir::{Code, Function};

pub(super) enum Operator<'a> {
    Builtin(Function, DType),
    /// The product of floats, which keeps its exponent apart.
    Scaled(DType),
    /// The caller's, on values of this many words.
    Foreign(&'a Arc<Code>, usize),
}

impl Operator<'_> {
    pub(super) fn of(function: Function, dtype: DType) -> Self {
        if function == Function::Mul && dtype.is_float() {
            Self::Scaled(dtype)
        } else {
            Self::Builtin(function, dtype)
        }
    }

    pub(super) fn words(&self) -> usize {
        match self {
            Self::Builtin(_, dtype) => dtype.bytes().div_ceil(4),
            Self::Scaled(dtype) => dtype.bytes() / 4 + 2,
            Self::Foreign(_, words) => *words,
        }
    }

    /// The workgroup memory that a scan takes for each thread, at most.
    pub(super) fn thread_bytes(&self) -> usize {
        let state = match self {
            Self::Builtin(..) | Self::Scaled(_) => 8 * self.words(),
            Self::Foreign(_, words) => 4 * (words + 1),
        };
        state + state.div_ceil(16) + 1
    }

    /// The threads of a workgroup that scans, and keeps little else in its memory.
    pub(super) fn threads(&self, target: &Target) -> usize {
        target.threads.min(floor_power(target.workgroup_bytes / self.thread_bytes()))
    }

    pub(super) fn loop_turns(&self) -> usize {
        if let Self::Foreign(code, _) = self { code.loop_turns() } else { 0 }
    }

    /// Declares what `workgroup/scan.wgsl` needs, and how a value travels as words.
    pub(super) fn declare(&self, kernel: &mut Kernel<'_>, segmented: bool) {
        let each_word = |word: &dyn Fn(usize) -> String| {
            format!("Words({})", (0..self.words()).map(word).collect::<Vec<_>>().join(", "))
        };
        let (value, [neutral, operate, packed, unpacked, shuffled]) = match *self {
            Self::Builtin(function, dtype) => {
                let (value, bits) = (register(dtype), function.neutral(dtype));
                // An infinity cannot be a constant.
                let hidden = if dtype.is_float() && bits != 0 { " | params.zero" } else { "" };
                let shuffle = if dtype == DType::Bool { "flag" } else { value };
                let code = [
                    from_words(dtype, &format!("u32x2({}u{hidden}, {}u)", bits as u32, bits >> 32)),
                    format!("{}_{value}(a, b)", function.name()),
                    each_word(&|word| format!("{}[{word}]", to_words(dtype, "value"))),
                    from_words(dtype, "u32x2(words[0], words[WORDS - 1u])"),
                    format!("shuffle_{shuffle}(value, lane)"),
                ];
                (value.to_owned(), code)
            }
            Self::Scaled(dtype) => {
                let (value, mantissa) = (format!("Scaled_{dtype}"), to_words(dtype, "value.mantissa"));
                let rest = |word| match self.words() - word {
                    1 => "value.high".to_owned(),
                    2 => "value.low".to_owned(),
                    _ => format!("{mantissa}[{word}]"),
                };
                let code = [
                    format!("product_identity_{dtype}()"),
                    format!("product_combine_{dtype}(a, b)"),
                    each_word(&rest),
                    format!(
                        "{value}({}, words[WORDS - 2u], words[WORDS - 1u])",
                        from_words(dtype, "u32x2(words[0], words[1])")
                    ),
                    format!("product_shuffle_{dtype}(value, lane)"),
                ];
                (value, code)
            }
            Self::Foreign(code, _) => {
                kernel.include(code);
                // Two workgroups may publish one total, half a word at a time, so they must agree to the bit.
                // A compiler could round each copy of the caller's code differently if it saw into its neighbours.
                let hidden = each_word(&|word| format!("words[{word}] | params.zero"));
                kernel.line("hide(words: Words) -> Words", format!("return {hidden};"));
                let code = [
                    format!("hide({}())", code.symbol("wavefold_first")),
                    format!("hide({}(hide(a), hide(b)))", code.symbol("wavefold_join")),
                    "value".to_owned(),
                    "words".to_owned(),
                    each_word(&|word| format!("subgroupShuffle(value[{word}], lane)")),
                ];
                ("Words".to_owned(), code)
            }
        };
        let (shuffled, flag) = match kernel.target.subgroups {
            true => (shuffled, "subgroupShuffle(u32(flag), lane) != 0u"),
            false => ("value".to_owned(), "flag"),
        };
        match (kernel.target.subgroups, kernel.target.known_lanes) {
            (true, 1) => kernel.constant("LANE_STEPS", MOST_LANES.ilog2() as usize),
            (_, lanes) => kernel.turns("LANE_STEPS", lanes.ilog2() as usize),
        }
        kernel.flag("FEW_SUBGROUPS", kernel.target.known_lanes.pow(2) >= kernel.target.threads);
        kernel.turns("WORDS", self.words());
        kernel.add(format!("alias Words = array<u32, WORDS>;\nalias Value = {value};"));
        kernel.line("neutral() -> Value", format!("return {neutral};"));
        kernel.line("operate(a: Value, b: Value) -> Value", format!("return {operate};"));
        kernel.line("to_words(value: Value) -> Words", format!("return {packed};"));
        kernel.line("from_words(words: Words) -> Value", format!("return {unpacked};"));
        kernel.line("shuffle_value(value: Value, lane: u32) -> Value", format!("return {shuffled};"));
        kernel.line("shuffle_flag(flag: bool, lane: u32) -> bool", format!("return {flag};"));
        kernel.flag("SEGMENTED", segmented);
        kernel.flag("COMMUTES", !segmented && !matches!(self, Self::Foreign(..)));
    }
}

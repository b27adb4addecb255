//! Writing elements to a vertex.

use super::emit::{Lanes, Variable, each_lane, from_words, narrow_place, register};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use crate::DType;
use crate::graph::Id;

/// The statements that store `value` at `at`. Unless that is aligned or a single index, the function
/// must have `room`: how many lanes exist.
pub(super) fn statements(
    kernel: &mut Kernel<'_>,
    id: Id,
    at: &Variable,
    value: &Variable,
    reach: Reach,
) -> Vec<String> {
    let dtype = kernel.graph[id].dtype;
    let quads = at.lanes == Lanes::Run { aligned: true };
    let access = if quads || dtype.bytes() >= 4 { Access::Write } else { Access::WriteBits };
    let array = kernel.bind_vertex(id, access, quads, reach);
    let bits = |lane| format!("encode_{dtype}({})", value.lane(lane));
    if quads {
        return vec![format!(
            "write_{array}({} / 4u, pack_{}({}));",
            at.name,
            dtype.bytes() * 8,
            each_lane(bits)
        )];
    }
    let write = |lane| match access {
        Access::Write => format!("write_{array}({}, {});", at.lane(lane), bits(lane)),
        _ => {
            let ((word, shift), mask) = (narrow_place(dtype, &at.lane(lane)), (1 << (dtype.bytes() * 8)) - 1);
            format!("write_{array}({word}, {mask}u << {shift}, {} << {shift});", bits(lane))
        }
    };
    let others = if at.lanes == Lanes::Same { 0..0 } else { 1..4 };
    [write(0)]
        .into_iter()
        .chain(others.map(|lane| format!("if room > {lane}u {{ {} }}", write(lane))))
        .collect()
}

/// How a function is given the element to store.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Value(DType),
    Words,
}

/// Declares `name(at, value)`, which stores one element of a vertex, or nothing if none is wanted.
pub(super) fn declare_one(kernel: &mut Kernel<'_>, name: &str, id: Option<Id>, given: Given, reach: Reach) {
    let same = |name: String| Variable { name, lanes: Lanes::Same };
    let lines = id.map_or(Vec::new(), |id| {
        let value = if let Given::Words = given {
            from_words(kernel.graph[id].dtype, "value")
        } else {
            "value".to_owned()
        };
        statements(kernel, id, &same("at".to_owned()), &same(value), reach)
    });
    let parameter = if let Given::Value(dtype) = given { register(dtype) } else { "u32x2" };
    kernel.function(&format!("{name}(at: u32, value: {parameter})"), lines);
}

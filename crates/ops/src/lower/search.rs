//! Searches in a sorted table, which fuse like any function.

use wavefold_shaders::kernels;

use super::kernel::Kernel;
use super::link::instantiate;
use super::operand::{Access, Reach};
use super::snippet::{read_element, register};
use crate::DType::{self, U32};
use crate::MAX_ELEMENTS;
use wavefold_ir::{Function, Id, Layout, Op, Rewriter, Search, Vertex};

/// A search for every index in turn is made in full only for one in so many.
const APART: usize = 32;

/// Those few searches bound the others, which then take a step or two, however unevenly the entries lie.
pub(super) fn in_order(new: &mut Rewriter, vertex: &Vertex) -> Option<Id> {
    let (Op::Search(Search::Left | Search::Right), &[values, length, table]) =
        (&vertex.op, &vertex.inputs[..])
    else {
        return None;
    };
    (new.graph[values].op == Op::Iota && vertex.count <= MAX_ELEMENTS - APART).then_some(())?;
    let groups = vertex.count.div_ceil(APART);
    let numbers = new.push(Op::Iota, &[], U32, groups + 1);
    let length = new.push(Op::View(Layout::of([(groups + 1, 0)])), &[length], U32, groups + 1);
    let inputs = [new.with(Function::Mul, numbers, APART), length, table];
    let found = new.push(vertex.op.clone(), &inputs, U32, groups + 1);
    let found = new.stored(found);
    let [start, end] = [0, 1].map(|offset| {
        let layout = Layout { offset, ..Layout::of([(groups, 1), (APART, 0)]) };
        let each = new.push(Op::View(layout), &[found], U32, groups * APART);
        new.slice(each, 0, vertex.count)
    });
    Some(new.add(Vertex { inputs: vec![values, end, start, table], ..vertex.clone() }))
}

/// Returns the name of a function of a value, and the code for its second argument. `limits` has the table's length,
/// and perhaps where to start.
pub(super) fn declare(
    kernel: &mut Kernel<'_>,
    how: Search,
    table: Id,
    limits: &[String],
) -> (String, String) {
    let dtype = kernel.graph[table].dtype;
    let (array, entry) = (kernel.bind_vertex(table, Access::Read, false, Reach::Anywhere), register(dtype));
    if !kernel.mentions(&format!("alias Entry_{array} ")) {
        // How far an even edge may be from its ideal place: as a share of its size, and outright.
        let (rounding, slack) = match dtype {
            DType::F64 => ("0x1p-50", "0.0"),
            _ if dtype.is_float() => ("0x1p-21", "0.0"),
            _ => ("0.0", "1.0"),
        };
        kernel.add(format!("alias Entry_{array} = {entry};\nconst ROUNDING_{array} = {rounding};\nconst SLACK_{array} = {slack};"));
        kernel.line(
            &format!("entry_{array}(index: u32) -> {entry}"),
            format!("return {};", read_element(&array, dtype, "index")),
        );
        let pair = format!("a: {entry}, b: {entry}");
        kernel.line(
            &format!("precedes_{array}({pair}) -> bool"),
            format!("return key_less_{entry}(rank_{entry}(a), rank_{entry}(b));"),
        );
        let gap = if dtype == DType::Bool {
            "f32(a) - f32(b)".to_owned()
        } else {
            format!("f32(difference_{entry}(a, b))")
        };
        kernel.line(&format!("gap_{array}({pair}) -> f32"), format!("return {gap};"));
        kernel.add(instantiate(kernels::SEARCH, &array));
    }
    let (length, start) = (&limits[0], limits.get(1).map_or("0u", String::as_str));
    let (name, bounds) = match how {
        Search::Left => ("left", format!("vec2({start}, {length})")),
        Search::Right => ("right", format!("vec2({start}, {length})")),
        Search::Bin => ("bin", length.clone()),
        Search::EvenBin => ("even_bin", format!("ruler_{array}({length})")),
    };
    (format!("{name}_{array}"), bounds)
}

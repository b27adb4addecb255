//! Rewrites each sort as the passes that this device will run, which are then scheduled like any other
//! vertices: so the first pass fuses with what feeds it, and buffers are reused as they fall free.

use super::Target;
use super::sort::{DIGIT_BITS, Tiling, row_slots};
use crate::DType;
use crate::graph::{Digit, Function, Graph, Id, Op, Order, Vertex};

/// Appends the passes of `sort`, whose inputs are already in `vertices`. The last is its result.
fn expand_sort(vertices: &mut Vec<Vertex>, sort: &Vertex, order: Order, target: &Target) {
    let (rows, keys_dtype) = (sort.count / order.length, vertices[sort.inputs[0]].dtype);
    let mut push = |op, inputs, dtype, count, limit| {
        vertices.push(Vertex { op, inputs, dtype, count, limit });
        vertices.len() - 1
    };
    // A lone row is left out, so that kernels for one-dimensional arrays do not depend on the length.
    if rows > 1 && order.length <= row_slots(target) {
        let sources = push(Op::SortRows(order), vec![sort.inputs[0]], DType::U32, sort.count, None);
        push(Op::Take, vec![sort.inputs[sort.inputs.len() - 1], sources], sort.dtype, sort.count, None);
        return;
    }
    let tile = Tiling::of(target, sort.inputs.len() > 1 || keys_dtype.bytes() == 8).tile();
    let table = (rows * order.length.div_ceil(tile)) << DIGIT_BITS;
    let mut moving = sort.inputs.clone();
    for shift in (0..order.bits).step_by(DIGIT_BITS) {
        let digit = Digit { order, shift, tile };
        let counts = push(Op::CountDigits(digit), vec![moving[0]], DType::U32, table, sort.limit);
        let starts = push(
            Op::Scan { function: Function::Add, exclusive: true },
            vec![counts],
            DType::U32,
            table,
            None,
        );
        let keys = push(
            Op::ScatterDigits(digit),
            [&moving[..], &[starts]].concat(),
            keys_dtype,
            sort.count,
            sort.limit,
        );
        moving[0] = keys;
        if let Some(payload) = moving.get_mut(1) {
            *payload = push(Op::Twin, vec![keys], sort.dtype, sort.count, None);
        }
    }
}

/// The graph without sorts, and for each of its vertices the one in `graph` that it comes from.
pub(crate) fn expand(graph: &Graph, target: &Target) -> (Graph, Vec<Id>) {
    let (mut vertices, mut origins, mut renamed) = (Vec::new(), Vec::new(), Vec::<Id>::new());
    for (id, vertex) in graph.vertices.iter().enumerate() {
        let inputs = vertex.inputs.iter().map(|&input| renamed[input]).collect();
        let vertex = Vertex {
            inputs,
            limit: vertex.limit.map(|limit| renamed[limit]),
            op: vertex.op.clone(),
            ..*vertex
        };
        match vertex.op {
            Op::Sort(order) => expand_sort(&mut vertices, &vertex, order, target),
            _ => vertices.push(vertex),
        }
        origins.resize(vertices.len(), id);
        renamed.push(vertices.len() - 1);
    }
    (Graph { vertices, outputs: graph.outputs.iter().map(|&output| renamed[output]).collect() }, origins)
}

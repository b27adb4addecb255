//! Rewrites the graph into what suits this device. Each sort becomes its passes, which are then scheduled like any
//! other vertices: so the first pass fuses with what feeds it, and buffers are reused as they fall free.

use foldhash::HashMap;
use wavefold_ir::{
    Budget, Digit, Function, Graph, Id, Op, Order, Primitive, Rewriter, SHORT, SortPass, Split, Vertex,
};

use super::sort::{DIGIT_BITS, KeyTiles, row_slots};
use super::target::Target;
use crate::DType;

/// A matrix product with fewer results also shares out its terms, to fill a large GPU.
const ENOUGH_RESULTS: usize = 1 << 20;

/// Appends the passes of `sort`, whose inputs are already in `vertices`. Returns each input, sorted.
fn expand_sort(vertices: &mut Vec<Vertex>, sort: &Vertex, order: Order, target: &Target) -> Vec<Id> {
    let (rows, keys_dtype) = (sort.count / order.length, vertices[sort.inputs[0]].dtype);
    let mut push = |op, inputs, dtype, count, live_count| {
        vertices.push(Vertex { op, inputs, dtype, count, live_count });
        vertices.len() - 1
    };
    // A lone row is left out, so that kernels for one-dimensional arrays do not depend on the length.
    if rows > 1 && order.length <= row_slots(target) {
        let sources = push(SortPass::Rows(order).into(), vec![sort.inputs[0]], DType::U32, sort.count, None);
        let take = |(&input, dtype)| push(Op::Take, vec![input, sources], dtype, sort.count, None);
        return sort.inputs.iter().zip([keys_dtype, sort.dtype]).map(take).collect();
    }
    let tile = KeyTiles::of(target, sort.inputs.len() > 1 || keys_dtype.bytes() == 8, sort.count).tile();
    let table = (rows * order.length.div_ceil(tile)) << DIGIT_BITS;
    let mut moving = sort.inputs.clone();
    for shift in (0..order.bits).step_by(DIGIT_BITS) {
        let digit = Digit { order, shift, tile };
        let counts = push(SortPass::Count(digit).into(), vec![moving[0]], DType::U32, table, sort.live_count);
        let starts = push(
            Primitive::Scan { function: Function::Add, exclusive: true }.into(),
            vec![counts],
            DType::U32,
            table,
            None,
        );
        let keys = push(
            SortPass::Scatter(digit).into(),
            [&moving[..], &[starts]].concat(),
            keys_dtype,
            sort.count,
            sort.live_count,
        );
        moving[0] = keys;
        if let Some(payload) = moving.get_mut(1) {
            *payload = push(Op::ExtraResult(1), vec![keys], sort.dtype, sort.count, None);
        }
    }
    moving
}

fn without_sorts(graph: &Graph, target: &Target) -> Rewriter {
    // A sort by some keys sorts the keys too, so a sort of those alone is left to it.
    let mut carriers: HashMap<(Order, Id, Option<Id>), Id> = HashMap::default();
    for (id, vertex) in graph.vertices.iter().enumerate().rev() {
        if let (&Op::Primitive(Primitive::Sort(order)), &[keys, _]) = (&vertex.op, &vertex.inputs[..]) {
            carriers.insert((order, keys, vertex.live_count), id);
        }
    }
    let carrier = |vertex: &Vertex| match (&vertex.op, &vertex.inputs[..]) {
        (&Op::Primitive(Primitive::Sort(order)), &[keys]) => {
            carriers.get(&(order, keys, vertex.live_count)).copied()
        }
        _ => None,
    };

    let (mut vertices, mut origins) = (Vec::new(), Vec::new());
    // For each vertex, what it has become: for a sort, its keys and then any payload.
    let mut renamed: Vec<Vec<Id>> = vec![Vec::new(); graph.vertices.len()];
    let mut opened = vec![false; graph.vertices.len()];
    let mut pending: Vec<Id> = (0..graph.vertices.len()).rev().collect();
    while let Some(&id) = pending.last() {
        let vertex = &graph[id];
        let waiting = |other: &Id| renamed[*other].is_empty();
        // The carrier comes first, unless its payload is made from the sorted keys themselves.
        let carrier = carrier(vertex);
        let first_visit = !std::mem::replace(&mut opened[id], true);
        let ahead = carrier.filter(|carrier| first_visit && !opened[*carrier]);
        if let Some(needed) =
            vertex.inputs.iter().copied().chain(vertex.live_count).chain(ahead).find(waiting)
        {
            pending.push(needed);
            continue;
        }
        pending.pop();
        if !waiting(&id) {
            continue;
        }
        let result = |id: Id| renamed[id][renamed[id].len() - 1];
        let inputs = vertex.inputs.iter().copied().map(result).collect();
        let vertex =
            Vertex { inputs, live_count: vertex.live_count.map(result), op: vertex.op.clone(), ..*vertex };
        renamed[id] = match (&vertex.op, carrier.and_then(|carrier| renamed[carrier].first())) {
            (_, Some(&keys)) => vec![keys],
            (&Op::Primitive(Primitive::Sort(order)), _) => expand_sort(&mut vertices, &vertex, order, target),
            _ => {
                vertices.push(vertex);
                vec![vertices.len() - 1]
            }
        };
        origins.resize(vertices.len(), Some(id));
    }
    let outputs = graph.outputs.iter().filter_map(|&output| renamed[output].last().copied()).collect();
    Rewriter { graph: Graph { vertices, outputs }, origins }
}

pub(super) fn expand(graph: &Graph, target: &Target, budget: &Budget) -> Rewriter {
    let is_held =
        |Split { outer, length, inner }| length <= SHORT || (outer > 1 && inner == 1 && length <= budget.row);
    let most = SHORT.min(budget.buffers - 2);
    let suited = without_sorts(graph, target).then(|new, vertex| {
        let other = new.split_terms(&vertex, ENOUGH_RESULTS).or_else(|| new.transpose_join(&vertex, most));
        other.or_else(|| new.sum_online(&vertex, |split| !is_held(split))).unwrap_or_else(|| new.add(vertex))
    });
    suited.then(|new, vertex| new.group_join(&vertex, most).unwrap_or_else(|| new.add(vertex)))
}

//! Turns each sort into its passes, which are then scheduled like any other vertices: so the first pass fuses with what
//! feeds it, and buffers are reused as they fall free.

use foldhash::HashMap;
use wavefold_ir::{Digit, Function, Id, Op, Order, Primitive, Rewriter, SortPass, Vertex};

use super::sort::{DIGIT_BITS, KeyTiles, WAYS, run_slots};
use super::target::{Extent, Target};
use crate::DType;

/// Up to this many keys, a few merges take less time than the many dispatches of radix passes.
const MOST_MERGED: usize = 1 << 18;
/// Where a single radix pass would do, it is faster on rows longer than this.
const SHORT_ROW: usize = 1024;
/// Where rows straddle chunks, the keys, the payload and a result take two bindings each. With fewer, a sort moves
/// the columns' numbers, and the payload follows them.
const STRADDLING_BINDINGS: usize = 6;

/// Appends the passes of `sort`, whose inputs are already in `new`. Returns each input, sorted.
fn expand_sort(new: &mut Rewriter, sort: &Vertex, order: Order, target: &Target) -> Vec<Id> {
    let (dtype, slots) = (new.graph[sort.inputs[0]].dtype, run_slots(target));
    let pass = |new: &mut Rewriter, pass: SortPass, inputs: Vec<Id>| {
        let keys = new.add(Vertex { op: pass.into(), inputs, dtype, ..*sort });
        let payload =
            sort.inputs.get(1).map(|_| new.push(Op::ExtraResult(1), &[keys], sort.dtype, sort.count));
        Vec::from_iter([keys].into_iter().chain(payload))
    };
    let merges = sort.count <= MOST_MERGED.min(target.chunk_bytes as usize / 8);
    // A first merge and a last one may differ.
    let (length, compares) = match target.as_if.filter(|_| sort.count == order.length) {
        None => (order.length, order.length <= slots || merges),
        Some(Extent::Short) => (1, true),
        Some(Extent::Middling) => (slots * WAYS * WAYS, true),
        Some(Extent::Long | Extent::Vast | Extent::Utmost) => (order.length, false),
    };
    if compares && (order.bits > DIGIT_BITS || length <= SHORT_ROW) {
        if let &[keys, payload] = &sort.inputs[..]
            && order.length <= slots
            && target.bindings < STRADDLING_BINDINGS
            && sort.count * 8 > target.chunk_bytes as usize
        {
            let rows = sort.count / order.length;
            let columns = new.coordinates(order.length, [(rows, 0), (order.length, 1)]);
            let keys = new.add(Vertex {
                op: SortPass::Runs(order).into(),
                inputs: vec![keys, columns],
                dtype,
                ..*sort
            });
            let columns = new.push(Op::ExtraResult(1), &[keys], DType::U32, sort.count);
            return vec![
                keys,
                new.push(Op::Take { rows, inner: 1 }, &[payload, columns], sort.dtype, sort.count),
            ];
        }
        let runs = std::iter::successors(Some(slots), |run| Some(run * WAYS)).take_while(|&run| run < length);
        return runs.fold(pass(new, SortPass::Runs(order), sort.inputs.clone()), |moving, run| {
            pass(new, SortPass::Merge(order, run), [&moving[..], &moving[..1]].concat())
        });
    }
    let tile = KeyTiles::of(target, &new.graph, &sort.inputs).tile();
    let count = (sort.count / order.length * order.length.div_ceil(tile)) << DIGIT_BITS;
    (0..order.bits).step_by(DIGIT_BITS).fold(sort.inputs.clone(), |moving, shift| {
        let (digit, inputs) = (Digit { order, shift, tile }, vec![moving[0]]);
        let counts =
            new.add(Vertex { op: SortPass::Count(digit).into(), inputs, dtype: DType::U32, count, ..*sort });
        let sums = Primitive::Scan { function: Function::Add, exclusive: true, along: None };
        let starts = new.push(sums, &[counts], DType::U32, count);
        pass(new, SortPass::Scatter(digit), [&moving[..], &[starts]].concat())
    })
}

pub(super) fn without_sorts(Rewriter { graph, origins }: &Rewriter, target: &Target) -> Rewriter {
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

    let mut new = Rewriter::default();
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
            (&Op::Primitive(Primitive::Sort(order)), _) => expand_sort(&mut new, &vertex, order, target),
            _ => {
                let same = new.add(vertex);
                new.origins[same] = origins[id];
                vec![same]
            }
        };
    }
    new.graph.outputs = graph.outputs.iter().filter_map(|&output| renamed[output].last().copied()).collect();
    new
}

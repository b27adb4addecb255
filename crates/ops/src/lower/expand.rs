//! Rewrites the graph into what suits this device. Each sort becomes its passes, which are then scheduled like any
//! other vertices: so the first pass fuses with what feeds it, and buffers are reused as they fall free.

use foldhash::HashMap;
use wavefold_ir::{
    Budget, Digit, Function, Graph, Id, Op, Order, Primitive, Rewriter, SHORT, SortPass, Split, Vertex,
};

use super::scan_axis::Slabs;
use super::sort::{DIGIT_BITS, KeyTiles, WAYS, run_slots};
use super::target::{Extent, Target};
use super::{fft, scatter, search, segments, select, sort_segments};
use crate::DType;

/// A matrix product with fewer results also shares out its terms, to fill a large GPU.
const ENOUGH_RESULTS: usize = 1 << 20;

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

fn without_sorts(Rewriter { graph, origins }: &Rewriter, target: &Target) -> Rewriter {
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

/// Whether it would take other kernels if its flat arrays were of another [`Extent`].
pub(crate) fn goes_by_extent(graph: &Graph) -> bool {
    graph.vertices.iter().any(|vertex| match vertex.op.primitive() {
        Some(Primitive::Sort(order) | Primitive::SortSegments(order)) => order.length == vertex.count,
        Some(Primitive::Loop(body)) => goes_by_extent(&body.graph),
        primitive => matches!(primitive, Some(Primitive::Put | Primitive::Scan { .. })),
    })
}

pub(super) fn expand(graph: &Graph, target: &Target, budget: &Budget) -> Rewriter {
    let is_held =
        |Split { outer, length, inner }| length <= SHORT || (outer > 1 && inner == 1 && length <= budget.row);
    let most = SHORT.min(budget.buffers - 2);
    let chosen = Rewriter::apply(graph, |new, vertex| {
        let other = new.scan_rows(&vertex, |split| Slabs::new(split, target).is_some());
        let other =
            other.or_else(|| segments::expand(new, &vertex, target)).or_else(|| new.scan_segments(&vertex));
        let other = other
            .or_else(|| sort_segments::expand(new, &vertex, target))
            .or_else(|| new.sort_segments(&vertex));
        let sorts = target
            .as_if
            .map_or(new.puts_few(&vertex), |extent| matches!(extent, Extent::Short | Extent::Middling));
        other
            .or_else(|| {
                let grouped = if sorts { None } else { scatter::grouped(new, &vertex, target) };
                new.put(grouped.as_ref().unwrap_or(&vertex), sorts)
            })
            .or_else(|| fft::expand(new, &vertex, target))
            .or_else(|| select::expand(new, &vertex, target))
            .unwrap_or_else(|| new.add(vertex))
    });
    let suited = without_sorts(&chosen, target).then(|new, vertex| {
        let other = new.split_terms(&vertex, ENOUGH_RESULTS).or_else(|| new.transpose_join(&vertex, most));
        let other = other.or_else(|| search::in_order(new, &vertex));
        other.or_else(|| new.sum_online(&vertex, |split| !is_held(split))).unwrap_or_else(|| new.add(vertex))
    });
    suited.then(|new, vertex| new.group_join(&vertex, most).unwrap_or_else(|| new.add(vertex)))
}

//! Weighs recomputing each vertex against storing it, from the outputs down.
//!
//! Only ratios of sizes enter, so that a larger array is cut in the same places.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::graph::{Graph, Id, Layout, Op, Primitive, Vertex};
use crate::nest::{Role, SHORT};

/// The weight of the arithmetic that takes as long as moving a byte.
const WEIGHT_PER_BYTE: f64 = 2.0;
/// The weight that a pass does for nothing while it waits for memory. A scalar is computed once for many elements.
const IDLE_WEIGHT: f64 = 6.0;
const IDLE_WEIGHT_OF_SCALARS: f64 = 64.0;
/// What a value with several users counts for in each. If it takes more, it is stored in its own right.
const SHARED_WEIGHT: f64 = 3.0;
/// A thread may reduce this many values alone. A longer chain would pass the bound on rounding.
const LONGEST_FOLD: usize = 256;
/// A matrix product reads a factor once for about this many lines of the other.
const TILE_SIDE: usize = 128;

/// One way in which a vertex is needed.
#[derive(Clone, Copy)]
struct Use {
    /// How many stored vertices lie between here and the outputs. Those that are equally far often share a stage.
    level: usize,
    /// Stands for the views on the way from that stage.
    path: u64,
    /// How often each element is computed.
    times: f64,
    /// Whether the stage writes out short axes, so that what is broadcast along them is computed once.
    unrolls: bool,
    /// Whether the stage mostly waits for memory.
    idles: bool,
    /// Whether the elements go on to be reduced.
    reduced: bool,
}

impl Use {
    const OUTPUT: Self = Self { level: 0, path: 0, times: 1.0, unrolls: true, idles: true, reduced: false };

    fn through(self, view: (Id, usize), times: f64) -> Self {
        Self { path: FixedState::default().hash_one((self.path, view)), times: self.times * times, ..self }
    }
}

/// How often a view repeats each element, if it only repeats them and along axes that are short.
fn short_repeats(layout: &Layout, source: &Vertex) -> Option<f64> {
    let repeats: i64 = layout.dims.iter().filter(|dim| dim.stride == 0).map(|dim| dim.size).product();
    let only_repeats = source.count > 1 && layout.count() / repeats == source.count as i64;
    (only_repeats && (2..=SHORT as i64).contains(&repeats)).then_some(repeats as f64)
}

/// For each vertex, the count of the largest array that it is computed from.
fn largest_sources(graph: &Graph, roles: &[Role]) -> Vec<usize> {
    let mut sources: Vec<usize> = Vec::with_capacity(roles.len());
    for (vertex, &role) in graph.vertices.iter().zip(roles) {
        let inputs = vertex.inputs.iter().map(|&input| sources[input]).max().unwrap_or(0);
        sources.push(if role == Role::Fused { inputs } else { vertex.count });
    }
    sources
}

/// About the weight of one element of each vertex.
fn costs(graph: &Graph, roles: &[Role]) -> Vec<f64> {
    let distinct = |vertex: &Vertex| {
        let mut inputs = vertex.inputs.clone();
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    };
    let (mut users, mut costs) = (vec![0_usize; roles.len()], Vec::<f64>::with_capacity(roles.len()));
    graph.vertices.iter().flat_map(distinct).for_each(|input| users[input] += 1);
    for (vertex, &role) in graph.vertices.iter().zip(roles) {
        let share = |id: Id| if users[id] > 1 { costs[id].min(SHARED_WEIGHT) } else { costs[id] };
        let inputs: f64 = distinct(vertex).into_iter().map(share).sum();
        costs.push(match &vertex.op {
            _ if role != Role::Fused => 1.0,
            Op::Map(function) => inputs + function.weight(graph[vertex.inputs[0]].dtype) as f64,
            Op::Call(code, _) => inputs + code.weight as f64,
            Op::Search(_) => inputs + IDLE_WEIGHT_OF_SCALARS,
            Op::Take { .. } => inputs + SHARED_WEIGHT,
            Op::View(layout) => inputs / short_repeats(layout, &graph[vertex.inputs[0]]).unwrap_or(1.0),
            Op::Join { .. } => 1.0 + inputs / vertex.inputs.len() as f64,
            Op::Reduce(_, split) if split.length > SHORT => SHARED_WEIGHT,
            Op::Reduce(reducer, split) | Op::Slide(reducer, split, _) => {
                (inputs + reducer.weight() as f64) * split.length as f64
            }
            Op::Scalar
            | Op::Constant(_)
            | Op::Literal(_)
            | Op::Iota
            | Op::Roll { .. }
            | Op::Pad(..)
            | Op::Write(_)
            | Op::Stored => inputs,
            Op::Input
            | Op::Borrowed(_)
            | Op::Texture(_)
            | Op::Table(_)
            | Op::Check
            | Op::ExtraResult(_)
            | Op::Primitive(_) => 1.0,
        });
    }
    costs
}

/// The role that a vertex has whoever uses it, or else `Fused`.
fn own_role(vertex: &Vertex) -> Role {
    match vertex.op {
        Op::Input
        | Op::Borrowed(_)
        | Op::Texture(_)
        | Op::Table(_)
        | Op::Check
        | Op::ExtraResult(_)
        | Op::Primitive(_) => Role::Apart,
        Op::Stored => Role::Stored,
        // One result is left out, so that kernels for one-dimensional arrays do not depend on the length.
        Op::Reduce(reducer, split)
            if split.length > LONGEST_FOLD || split.results() == 1 || !reducer.nests() =>
        {
            Role::Apart
        }
        Op::Join { .. } if vertex.inputs.len() > SHORT => Role::Apart,
        Op::Scalar
        | Op::Constant(_)
        | Op::Literal(_)
        | Op::Iota
        | Op::Map(_)
        | Op::Call(..)
        | Op::Search(_)
        | Op::Write(_) => Role::Fused,
        Op::View(_) | Op::Roll { .. } | Op::Pad(..) | Op::Join { .. } | Op::Take { .. } => Role::Fused,
        Op::Reduce(..) | Op::Slide(..) => Role::Fused,
    }
}

/// The role that a vertex has in place of `role` once it must be in memory.
pub(super) fn stored(vertex: &Vertex, role: Role) -> Role {
    match vertex.op {
        _ if role != Role::Fused => role,
        Op::Reduce(_, split) if split.length > SHORT => Role::Apart,
        _ => Role::Stored,
    }
}

/// What a use of `id` is to its input with this number.
fn passed_on(graph: &Graph, id: Id, number: usize, own: Use) -> Use {
    let (vertex, input) = (&graph[id], &graph[graph[id].inputs[number]]);
    let repeats = vertex.count as f64 / input.count.max(1) as f64;
    match &vertex.op {
        Op::View(layout) if own.unrolls && short_repeats(layout, input).is_some() => own,
        Op::View(_) | Op::Roll { .. } | Op::Pad(..) => own.through((id, 0), repeats),
        Op::Take { .. } if number == 0 => Use { unrolls: false, ..own.through((id, 0), repeats) },
        // The two parts of a complex number are computed together.
        Op::Join { rows } if own.unrolls && vertex.count == 2 * rows => own.through((id, 0), 1.0),
        Op::Join { .. } => own.through((id, number), 1.0),
        Op::Reduce(..) => Use { reduced: true, ..own },
        Op::Primitive(Primitive::Matmul(product)) => {
            let [factor, other] = [number, 1 - number].map(|at| &product.factors[at]);
            let read = factor.batches.count() as f64 * factor.side as f64 * product.terms as f64;
            let times = read / input.count as f64 * other.side.div_ceil(TILE_SIDE) as f64;
            Use { unrolls: false, idles: false, ..own.through((id, number), times) }
        }
        Op::Primitive(Primitive::Fft(_)) => own.through((id, 0), 1.0),
        Op::Primitive(_) => Use { unrolls: false, ..own.through((id, 0), 1.0) },
        Op::Map(_)
        | Op::Call(..)
        | Op::Search(_)
        | Op::Take { .. }
        | Op::Slide(..)
        | Op::Check
        | Op::Stored
        | Op::ExtraResult(_)
        | Op::Write(_) => own,
        Op::Input
        | Op::Borrowed(_)
        | Op::Texture(_)
        | Op::Table(_)
        | Op::Scalar
        | Op::Constant(_)
        | Op::Literal(_)
        | Op::Iota => own,
    }
}

/// The role of each vertex, before any kernel's limits are thought of.
pub(super) fn roles(graph: &Graph) -> Vec<Role> {
    let mut roles: Vec<Role> = graph.vertices.iter().map(own_role).collect();
    for id in graph.vertices.iter().flat_map(Vertex::lookups) {
        roles[id] = stored(&graph[id], roles[id]);
    }
    let (costs, sources) = (costs(graph, &roles), largest_sources(graph, &roles));
    let (mut uses, mut wanted) = (vec![Vec::<Use>::new(); roles.len()], vec![false; roles.len()]);
    graph.outputs.iter().for_each(|&id| wanted[id] = true);
    for (id, vertex) in graph.vertices.iter().enumerate().rev() {
        let mut own = std::mem::take(&mut uses[id]);
        own.extend(wanted[id].then_some(Use::OUTPUT));
        own.sort_by(|a, b| (a.level, a.path).cmp(&(b.level, b.path)).then(b.times.total_cmp(&a.times)));
        own.dedup_by_key(|each| (each.level, each.path));

        let times: f64 = own.iter().map(|each| each.times).sum();
        let idle = if vertex.count == 1 { IDLE_WEIGHT_OF_SCALARS } else { IDLE_WEIGHT };
        let spare = own.iter().filter(|each| each.idles).map(|each| each.times * idle).fold(0.0, f64::max);
        let moved = if wanted[id] { 1.0 } else { 2.0 } * vertex.dtype.bytes() as f64;
        // What a broadcast has blown up is better computed twice.
        let vast = vertex.count > 1 << 24 && vertex.count / SHORT > sources[id] && times < SHORT as f64;
        let stores = match vertex.op {
            // What lies behind a view is the thing to store.
            Op::View(_) | Op::Roll { .. } | Op::Pad(..) | Op::Write(_) => false,
            // A loop within a thread saves storing what a broadcast has blown up. It would read an array badly.
            Op::Reduce(_, split) if split.length > SHORT => {
                let blown_up = vertex.inputs.iter().all(|&input| sources[input] <= split.count() / 4);
                let nested = matches!(own[..], [Use { times: ..1.01, reduced: true, unrolls: true, .. }]);
                wanted[id] || !(blown_up && nested)
            }
            _ => !vast && (times - 1.0) * costs[id] > moved * WEIGHT_PER_BYTE + spare,
        };
        if stores && !vertex.inputs.is_empty() {
            roles[id] = stored(vertex, roles[id]);
        }
        if roles[id] != Role::Fused {
            own = Vec::from_iter(own.last().map(|furthest| Use { level: furthest.level + 1, ..Use::OUTPUT }));
        }
        // Views of views can have any number of paths. A few say as much.
        if own.len() > 4 * SHORT {
            own[0].times += own.split_off(4 * SHORT).iter().map(|each| each.times).sum::<f64>();
        }
        for (number, &input) in vertex.inputs.iter().enumerate() {
            uses[input].extend(own.iter().map(|&each| passed_on(graph, id, number, each)));
        }
        vertex.live_count.into_iter().for_each(|live_count| uses[live_count].push(Use::OUTPUT));
    }
    roles
}

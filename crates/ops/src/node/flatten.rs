//! From shared nodes to a flat graph.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use wavefold_ir::{Graph, Id, Op, Vertex};

use super::{Node, Payload};

/// The graph that computes `outputs`, and each vertex's payload.
pub(crate) fn flatten<'a>(outputs: &[&'a Arc<Node>]) -> (Graph, Vec<&'a Payload>) {
    let (graph, nodes) = flatten_up_to(outputs, |_| false);
    (graph, nodes.into_iter().map(|node| &node.payload).collect())
}

/// The same with each vertex's node, and with inputs in place of the nodes that are `outside`.
pub(crate) fn flatten_up_to<'a>(
    outputs: &[&'a Arc<Node>],
    outside: impl Fn(&Node) -> bool,
) -> (Graph, Vec<&'a Arc<Node>>) {
    // Every call comes through here, and growing these would be most of a small graph's time.
    const ROOM: usize = 28;
    let (mut vertices, mut nodes) = (Vec::with_capacity(ROOM), Vec::with_capacity(ROOM));
    let mut visited: HashMap<*const Node, Id> = HashMap::with_capacity(ROOM);
    let mut computed: HashMap<Vertex, Id> = HashMap::with_capacity(ROOM);
    let mut stack: Vec<(&Arc<Node>, bool)> = Vec::with_capacity(ROOM);
    stack.extend(outputs.iter().rev().map(|&node| (node, false)));
    while let Some((node, inputs_done)) = stack.pop() {
        if visited.contains_key(&Arc::as_ptr(node)) {
            continue;
        }
        if outside(node) {
            visited.insert(Arc::as_ptr(node), vertices.len());
            let (dtype, count) = (node.dtype, node.count);
            vertices.push(Vertex { op: Op::Input, inputs: Vec::new(), dtype, count, live_count: None });
            nodes.push(node);
            continue;
        }
        if !inputs_done && !node.inputs.is_empty() {
            stack.push((node, true));
            stack.extend(node.inputs.iter().chain(&node.live_count).rev().map(|input| (input, false)));
            continue;
        }
        let inputs = node.inputs.iter().map(|input| visited[&Arc::as_ptr(input)]).collect();
        let live_count = node.live_count.as_ref().map(|live_count| visited[&Arc::as_ptr(live_count)]);
        let vertex = Vertex { op: node.op.clone(), inputs, dtype: node.dtype, count: node.count, live_count };
        let id = match node.payload {
            Payload::None => *computed.entry(vertex.clone()).or_insert(vertices.len()),
            _ => vertices.len(),
        };
        if id == vertices.len() {
            vertices.push(vertex);
            nodes.push(node);
        }
        visited.insert(Arc::as_ptr(node), id);
    }
    let outputs = outputs.iter().map(|&node| visited[&Arc::as_ptr(node)]).collect();
    (Graph { vertices, outputs }, nodes)
}

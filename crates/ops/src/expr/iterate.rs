//! Loops over whole arrays. A step is described once, from stand-ins for the state.

use std::sync::Arc;

use foldhash::HashSet;
use wavefold_ir::Function::Maximum;
use wavefold_ir::{Body, Graph, Op, Primitive, SHORT, Vertex};

use super::{Built, Expr, marks_of};
use crate::DType::U32;
use crate::MAX_ELEMENTS;
use crate::node::{Caller, Mark, Node, Payload, flatten_up_to};

/// What a step gives: the next states, and whether to go on if the loop can stop.
pub(crate) type Next = (Vec<Expr>, Option<Expr>);

/// One array that a step hands on to the next.
struct Carried {
    first: Arc<Node>,
    stand_in: Arc<Node>,
    next: Arc<Node>,
}

fn node(op: impl Into<Op>, inputs: &[&Arc<Node>], like: &Node, payload: Payload) -> Node {
    Node::new(op.into(), inputs.iter().copied().cloned().collect(), like.dtype, like.count, payload)
}

/// The serial numbers of the nodes behind `outputs` that are made from a stand-in.
fn changing<'a>(carried: &[Carried], outputs: impl Iterator<Item = &'a Arc<Node>>) -> HashSet<u64> {
    let mut changing = HashSet::from_iter(carried.iter().map(|each| each.stand_in.serial));
    let (oldest, mut pending) = (changing.iter().copied().min().unwrap_or(u64::MAX), Vec::from_iter(outputs));
    let (mut seen, mut newer) = (HashSet::default(), Vec::new());
    while let Some(node) = pending.pop() {
        if node.serial > oldest && seen.insert(node.serial) {
            newer.push(node);
            pending.extend(node.sources());
        }
    }
    newer.sort_by_key(|node| node.serial);
    for node in newer {
        if node.inputs.iter().chain(&node.live_count).any(|input| changing.contains(&input.serial)) {
            changing.insert(node.serial);
        }
    }
    changing
}

/// Copies each output that is a source, or is another output too: a step writes each to a buffer of its own.
fn separate_outputs(graph: &mut Graph) {
    for number in 0..graph.outputs.len() {
        let id = graph.outputs[number];
        if graph[id].op.is_source() || graph.outputs[..number].contains(&id) {
            graph.outputs[number] = graph.vertices.len();
            graph.vertices.push(Vertex { op: Op::Stored, inputs: vec![id], live_count: None, ..graph[id] });
        }
    }
}

/// The loop's node. Work that is the same in every step is done once, before it, unless it costs nothing to repeat.
fn enclose(carried: &[Carried], goes_on: Option<&Arc<Node>>, most: usize) -> Arc<Node> {
    let outputs = Vec::from_iter(carried.iter().map(|each| &each.next).chain(goes_on));
    let changing = changing(carried, outputs.iter().copied());
    let largest = carried.iter().map(|each| each.first.count).max().unwrap_or(0);
    let vast = largest.saturating_mul(SHORT).clamp(1 << 24, MAX_ELEMENTS);
    let outside = |node: &Node| match node.op {
        Op::Input => true,
        Op::Scalar | Op::Constant(_) | Op::Literal(_) | Op::Iota => false,
        _ if changing.contains(&node.serial) || node.op.is_view() => false,
        Op::Map(_) | Op::Slide(..) => node.count <= vast,
        _ => node.count <= MAX_ELEMENTS,
    };
    let (mut graph, nodes) = flatten_up_to(&outputs, outside);
    separate_outputs(&mut graph);

    let state = |id: usize| carried.iter().position(|each| Arc::ptr_eq(&each.stand_in, nodes[id]));
    let (mut inputs, mut given, mut scalars) = (Vec::new(), vec![None; graph.vertices.len()], 0);
    for op in [Op::Scalar, Op::Input] {
        scalars = inputs.len();
        for id in (0..nodes.len()).filter(|&id| graph[id].op == op && state(id).is_none()) {
            given[id] = Some(inputs.len());
            inputs.push(nodes[id].clone());
        }
    }
    (0..nodes.len()).for_each(|id| given[id] = given[id].or(state(id).map(|state| inputs.len() + state)));
    inputs.extend(carried.iter().map(|each| each.first.clone()));
    let body = Body { graph, given, scalars, states: carried.len(), most };
    Arc::new(Node::new(Primitive::Loop(Arc::new(body)).into(), inputs, U32, 1, Payload::None))
}

/// Fails unless a step has left the states as it found them, but for their values.
fn check_step(before: &[Expr], (after, goes_on): &Next) -> Built<()> {
    if before.len() != after.len() {
        Err(format!(
            "a step must return as many arrays as it is given, {}, not {}",
            before.len(),
            after.len()
        ))?;
    }
    for (number, (before, after)) in before.iter().zip(after).enumerate() {
        let (old, new) = (before.shape()?, after.shape()?);
        if old != new {
            Err(format!(
                "a step must keep the state's shape, but array {number} of it goes from {old:?} to {new:?}"
            ))?;
        }
        match (before.length()?, after.length()?) {
            (None, None) => {}
            (Some(old), Some(new)) if old.same_as(new) => {}
            _ => Err(format!(
                "a step must keep the state's shape, but it changes the length of array {number} on the device; \
                 `resize` it, and keep its `length` as another array of the state"
            ))?,
        }
    }
    match goes_on.as_ref().map(Expr::get).transpose()? {
        Some(flag) if flag.node.count != 1 || flag.length.is_some() => Err(format!(
            "whether to go on must be one value, not an array of shape {:?}; use `any` or `all`",
            flag.shape
        ))?,
        _ => Ok(()),
    }
}

impl Expr {
    /// With `node` in place of its own, unless it is empty.
    fn standing_on(&self, node: impl FnOnce(&Node) -> Arc<Node>) -> Self {
        self.changed(|shaped| {
            if shaped.node.count > 0 {
                shaped.node = node(&shaped.node);
            }
        })
    }

    /// The states after `most` steps, or after the first that says not to go on; and the number of steps.
    pub(crate) fn iterate(
        first: &[Self],
        most: usize,
        location: Caller,
        step: impl FnOnce(Vec<Self>) -> Next,
    ) -> Built<(Vec<Self>, Self)> {
        let stand_in = |like: &Node| Arc::new(node(Op::Input, &[], like, Payload::State(location)));
        let before = Vec::from_iter(first.iter().map(|state| state.standing_on(stand_in)));
        let next = step(before.clone());
        check_step(&before, &next)?;
        if most > u32::MAX as usize {
            Err(format!("a loop may take at most {} steps, not {most}", u32::MAX))?;
        }
        let (mut carried, goes_on) = (Vec::new(), next.1.as_ref().map(Self::get).transpose()?);
        for ((first, before), after) in first.iter().zip(&before).zip(&next.0) {
            let own = |array: &Self| Built::Ok(array.get()?.node.clone());
            carried.push(Carried {
                first: own(&first.settled())?,
                stand_in: own(before)?,
                next: own(after)?,
            });
        }
        carried.retain(|each| each.first.count > 0);
        if most == 0 || (carried.is_empty() && goes_on.is_none()) {
            return Ok((first.to_vec(), Self::index(most)));
        }

        // A mark that a step can leave is one more state, which only grows.
        let (states, goes_on) = (carried.len(), goes_on.map(|flag| &flag.node));
        let marks = marks_of(carried.iter().map(|each| &each.next).chain(goes_on));
        let changing = changing(&carried, marks.iter().map(|mark| &mark.node));
        let (varying, mut marks): (Vec<Mark>, Vec<Mark>) =
            marks.into_iter().partition(|mark| changing.contains(&mark.node.serial));
        for Mark { node: word, .. } in &varying {
            let stand_in = stand_in(word);
            let next = Arc::new(node(Op::Map(Maximum), &[&stand_in, word], word, Payload::None));
            carried.push(Carried { first: Self::index(0).get()?.node.clone(), stand_in, next });
        }

        let whole = enclose(&carried, goes_on, most);
        let result = |number: usize| {
            node(Op::ExtraResult(number + 1), &[&whole], &carried[number].first, Payload::None)
        };
        marks.extend(
            (states..).zip(varying).map(|(number, mark)| Mark { node: Arc::new(result(number)), ..mark }),
        );
        let mut results = (0..states).map(|number| Arc::new(result(number).marked(marks.iter().cloned())));
        let last = first
            .iter()
            .map(|state| state.standing_on(|own| results.next().unwrap_or_else(|| stand_in(own))));
        Ok((last.collect(), Self::index(0).standing_on(|_| Arc::new(whole.copy().marked(marks.clone())))))
    }
}

//! Turns a graph into another with the same results. Each backend rewrites it into what suits its own algorithms.

use crate::DType;
use crate::graph::Function::{Exp, Sub};
use crate::graph::{Graph, Id, Layout, Op, Primitive, Product, Reducer, Split, Vertex};

/// The terms of one part of a matrix product: enough to pay for storing it, and few enough to bound the rounding
/// error and a thread's loop.
const PART_LENGTH: std::ops::RangeInclusive<usize> = 512..=1 << 14;
/// Runs shorter than this waste most of each cache line that they are written to.
const NARROW: usize = 32;

/// The new graph so far.
#[derive(Default)]
pub struct Rewriter {
    pub graph: Graph,
    /// For each of its vertices that has a payload, the vertex of the old graph whose that is.
    pub origins: Vec<Option<Id>>,
}

impl Rewriter {
    /// `rule` is given each vertex, with its inputs renamed, and adds whatever is to stand for it. It must add
    /// a vertex that has a payload first.
    pub fn apply(old: &Graph, mut rule: impl FnMut(&mut Self, Vertex) -> Id) -> Self {
        let (mut new, mut renamed) = (Self::default(), Vec::<Id>::with_capacity(old.vertices.len()));
        for (id, vertex) in old.vertices.iter().enumerate() {
            let (first, inputs) =
                (new.origins.len(), vertex.inputs.iter().map(|&input| renamed[input]).collect());
            let live_count = vertex.live_count.map(|live_count| renamed[live_count]);
            renamed.push(rule(&mut new, Vertex { inputs, live_count, op: vertex.op.clone(), ..*vertex }));
            new.origins.get_mut(first).into_iter().for_each(|origin| *origin = Some(id));
        }
        new.graph.outputs = old.outputs.iter().map(|&output| renamed[output]).collect();
        new
    }

    /// Rewrites it again.
    pub fn then(&self, rule: impl FnMut(&mut Self, Vertex) -> Id) -> Self {
        let mut new = Self::apply(&self.graph, rule);
        new.origins.iter_mut().for_each(|origin| *origin = origin.and_then(|id| self.origins[id]));
        new
    }

    pub fn add(&mut self, vertex: Vertex) -> Id {
        self.graph.vertices.push(vertex);
        self.origins.push(None);
        self.origins.len() - 1
    }

    pub fn push(&mut self, op: impl Into<Op>, inputs: &[Id], dtype: DType, count: usize) -> Id {
        self.add(Vertex { op: op.into(), inputs: inputs.to_vec(), dtype, count, live_count: None })
    }

    /// Shares out the terms of a matrix product that has fewer than `enough` results, or very many terms.
    pub fn split_terms(&mut self, vertex: &Vertex, enough: usize) -> Option<Id> {
        let Some(Primitive::Matmul(product)) = vertex.op.primitive() else { return None };
        let [rows, columns] = product.factors.each_ref().map(|factor| factor.side);
        let wanted =
            enough.div_ceil(product.sheets().saturating_mul(rows.max(32).saturating_mul(columns.max(32))));
        let part_length = product
            .terms
            .div_ceil(wanted)
            .next_power_of_two()
            .clamp(*PART_LENGTH.start(), *PART_LENGTH.end());
        let parted = Product { part_length, ..Product::clone(product) };
        let split = Split { outer: product.sheets(), length: parted.parts(), inner: rows * columns };
        let count = vertex.count.saturating_mul(split.length);
        let sums = self.push(Primitive::Matmul(Box::new(parted)), &vertex.inputs, vertex.dtype, count);
        Some(match split.length {
            1 => sums,
            _ => self.push(Op::Reduce(Reducer::Sum, split), &[sums], vertex.dtype, vertex.count),
        })
    }

    /// A join of more than `most` narrow parts of one size lays them end to end, and transposes that.
    pub fn transpose_join(&mut self, vertex: &Vertex, most: usize) -> Option<Id> {
        let (&Op::Join { rows: rows @ 2.. }, parts) = (&vertex.op, vertex.inputs.len()) else { return None };
        let each = vertex.count / parts;
        if parts <= most
            || each / rows >= NARROW
            || vertex.inputs.iter().any(|&id| self.graph[id].count != each)
        {
            return None;
        }
        let flat = self.push(Op::Join { rows: 1 }, &vertex.inputs, vertex.dtype, vertex.count);
        let layout = Layout::of([(rows, each / rows), (parts, each), (each / rows, 1)]);
        Some(self.push(Op::View(layout), &[flat], vertex.dtype, vertex.count))
    }

    /// A join of more than `most` parts joins that many at a time, so that each kernel has several to do.
    pub fn group_join(&mut self, vertex: &Vertex, most: usize) -> Option<Id> {
        (matches!(vertex.op, Op::Join { .. }) && vertex.inputs.len() > most).then_some(())?;
        let group = |parts: &[Id]| match *parts {
            [only] => only,
            _ => self.push(
                vertex.op.clone(),
                parts,
                vertex.dtype,
                parts.iter().map(|&id| self.graph[id].count).sum(),
            ),
        };
        let inputs = vertex.inputs.chunks(most).map(group).collect();
        Some(self.add(Vertex { inputs, ..vertex.clone() }))
    }

    /// The sum of `exp(x - max(x))` need not wait for the maximum, if it rescales as it goes: the online
    /// normaliser of Milakov and Gimelshein (2018). It takes more arithmetic, so `pays` says where to use it.
    pub fn sum_online(&mut self, vertex: &Vertex, pays: impl Fn(Split) -> bool) -> Option<Id> {
        let graph = &self.graph;
        let inputs_of = |id: Id, op: Op| (graph[id].op == op).then(|| &graph[id].inputs[..]);
        let (&Op::Reduce(Reducer::Sum, split), &[powers]) = (&vertex.op, &vertex.inputs[..]) else {
            return None;
        };
        let &[values, tops] = inputs_of(inputs_of(powers, Op::Map(Exp))?[0], Op::Map(Sub))? else {
            return None;
        };
        let spread = Layout::of([(split.outer, split.inner), (split.length, 0), (split.inner, 1)]);
        let top = inputs_of(tops, Op::View(spread))?[0];
        let matches =
            inputs_of(top, Op::Reduce(Reducer::Max, split))? == [values] && graph[top].live_count.is_none();
        (matches && vertex.dtype == DType::F32 && vertex.live_count.is_none() && pays(split))
            .then(|| self.push(Op::Reduce(Reducer::ExpSum, split), &[values], vertex.dtype, vertex.count))
    }
}

//! Turns a graph into another with the same results. Each backend rewrites it into what suits its own algorithms.

use crate::DType::{self, Bool, U32};
use crate::graph::Function::{self, Cast, Eq, Exp, Le, Lt, Sub};
use crate::graph::{
    Dim, Graph, Id, Layout, Op, Order, Primitive, Product, Reducer, Search, Split, Tally, Vertex,
};

/// The terms of one part of a matrix product: enough to pay for storing it, and few enough to bound the rounding
/// error and a thread's loop.
const PART_LENGTH: std::ops::RangeInclusive<usize> = 512..=1 << 14;
/// Runs shorter than this waste most of each cache line that they are written to.
const NARROW: usize = 32;
/// Sorting what a scatter puts spares it two passes over a word for each place. That pays within these bounds.
const PLACES_PER_PUT: usize = 64;
const MOST_SORTED_PUTS: usize = 1 << 18;
const FEWEST_SORTED_PLACES: usize = 1 << 20;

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

    pub fn map(&mut self, function: Function, inputs: &[Id]) -> Id {
        let Vertex { dtype, count, .. } = self.graph[inputs[inputs.len() - 1]];
        self.push(
            Op::Map(function),
            inputs,
            if matches!(function, Eq | Lt | Le) { Bool } else { dtype },
            count,
        )
    }

    /// `function` of some integers and a number.
    pub fn with(&mut self, function: Function, indices: Id, number: usize) -> Id {
        let number =
            self.push(Op::Constant(number as u64), &[], self.graph[indices].dtype, self.graph[indices].count);
        self.map(function, &[indices, number])
    }

    pub fn stored(&mut self, id: Id) -> Id {
        self.push(Op::Stored, &[id], self.graph[id].dtype, self.graph[id].count)
    }

    pub fn slice(&mut self, id: Id, start: i64, count: usize) -> Id {
        let layout = Layout::new([Dim { size: count as i64, stride: 1 }], start);
        self.push(Op::View(layout), &[id], self.graph[id].dtype, count)
    }

    /// The indices below `end` that these sizes and strides give.
    pub fn coordinates(&mut self, end: usize, dims: [(usize, usize); 2]) -> Id {
        let all = self.push(Op::Iota, &[], U32, end);
        self.push(Op::View(Layout::of(dims)), &[all], U32, dims[0].0 * dims[1].0)
    }

    /// Each matrix of `[length, inner]`, transposed.
    fn turned(&mut self, id: Id, outer: usize, [length, inner]: [usize; 2]) -> Id {
        let layout = Layout::of([(outer, length * inner), (inner, 1), (length, inner)]);
        self.push(Op::View(layout), &[id], self.graph[id].dtype, self.graph[id].count)
    }

    /// A scan along an axis becomes one along rows, with a head at the start of each, unless the backend takes its
    /// `columns` as they lie.
    pub fn scan_rows(&mut self, vertex: &Vertex, columns: impl Fn(Split) -> bool) -> Option<Id> {
        if let (Op::ExtraResult(_), Some(&turned)) = (&vertex.op, vertex.inputs.first())
            && let Op::View(_) = self.graph[turned].op
        {
            return Some(self.add(Vertex { inputs: self.graph[turned].inputs.clone(), ..vertex.clone() }));
        }
        let &Primitive::Scan { function, exclusive, along: Some(split) } = vertex.op.primitive()? else {
            return None;
        };
        let (Split { outer, length, inner }, mut values) = (split, vertex.inputs[0]);
        if inner > 1 {
            (!columns(split)).then_some(())?;
            let turned = self.turned(values, outer, [length, inner]);
            values = self.stored(turned);
        }
        let column = self.coordinates(length, [(split.results(), 0), (length, 1)]);
        let inputs = [values, self.with(Eq, column, 0)];
        let along = Some(Split { outer: split.results(), length, inner: 1 });
        let totals =
            self.push(Primitive::Scan { function, exclusive, along }, &inputs, vertex.dtype, vertex.count);
        Some(if inner > 1 { self.turned(totals, outer, [inner, length]) } else { totals })
    }

    /// Whether a vertex puts so few values that it pays to sort them.
    pub fn puts_few(&self, vertex: &Vertex) -> bool {
        let few =
            |&places: &Id| self.graph[places].count <= (vertex.count / PLACES_PER_PUT).min(MOST_SORTED_PUTS);
        vertex.count >= FEWEST_SORTED_PLACES && vertex.inputs.get(1).is_some_and(few)
    }

    /// Either sorts what is to be put, or finds who writes last to each place and then gathers. Neither depends on timing.
    pub fn put(&mut self, vertex: &Vertex, sorts: bool) -> Option<Id> {
        let (Primitive::Put, &[base, places, values]) = (vertex.op.primitive()?, &vertex.inputs[..]) else {
            return None;
        };
        let (dtype, length) = (vertex.dtype, self.graph[places].count);
        if sorts && vertex.live_count.is_none() {
            let (order, positions) =
                (Order { descending: false, bits: 32, length }, self.push(Op::Iota, &[], U32, length));
            let [sorted, positions] = [&[places][..], &[places, positions]]
                .map(|inputs| self.push(Primitive::Sort(order), inputs, U32, length));
            let inputs = [base, sorted, self.push(Op::TAKE, &[values, positions], dtype, length)];
            return Some(self.push(Primitive::PutSorted, &inputs, dtype, vertex.count));
        }
        let writers =
            self.add(Vertex { op: Tally::LAST.into(), inputs: vec![places], dtype: U32, ..*vertex });
        let inputs = [values, self.with(Sub, writers, 1)];
        let choice = [
            self.push(Op::Map(Cast), &[writers], Bool, vertex.count),
            self.push(Op::TAKE, &inputs, dtype, vertex.count),
            base,
        ];
        Some(self.map(Function::Select, &choice))
    }

    /// For each of `count` elements, one more than the number of its segment.
    pub fn segment_numbers(&mut self, bounds: Id, count: usize, live_count: Option<Id>) -> Id {
        let entries = self.push(Op::Constant(self.graph[bounds].count as u64), &[], U32, count);
        let inputs = vec![self.push(Op::Iota, &[], U32, count), entries, bounds];
        self.add(Vertex { op: Op::Search(Search::Right), inputs, dtype: U32, count, live_count })
    }

    /// Sorts `indices` by their `keys` and then, stably, by their segments' `numbers`. The segments' lengths do not matter.
    pub fn sort_twice(&mut self, sort: &Vertex, order: Order, [keys, indices, numbers]: [Id; 3]) -> Id {
        let mut step = |op: Op, inputs: [Id; 2]| self.add(Vertex { op, inputs: inputs.to_vec(), ..*sort });
        let by_key = step(Primitive::Sort(order).into(), [keys, indices]);
        let segments = step(Op::TAKE, [numbers, by_key]);
        let bits = self.graph[sort.inputs[1]].count.ilog2() as usize + 1;
        let op = Primitive::Sort(Order { descending: false, bits, ..order }).into();
        self.add(Vertex { op, inputs: vec![segments, by_key], ..*sort })
    }

    pub fn sort_segments(&mut self, vertex: &Vertex) -> Option<Id> {
        let (&Primitive::SortSegments(order), &[keys, bounds]) = (vertex.op.primitive()?, &vertex.inputs[..])
        else {
            return None;
        };
        let inputs = [
            keys,
            self.push(Op::Iota, &[], U32, vertex.count),
            self.segment_numbers(bounds, vertex.count, vertex.live_count),
        ];
        Some(self.sort_twice(vertex, order, inputs))
    }

    /// A segment's total is the last of its running totals.
    pub fn scan_segments(&mut self, vertex: &Vertex) -> Option<Id> {
        let (&Primitive::Segments(function), &[values, offsets]) =
            (vertex.op.primitive()?, &vertex.inputs[..])
        else {
            return None;
        };
        let count = self.graph[values].count;
        let starts = self.push(Tally::LAST, &[offsets], U32, count);
        let inputs = vec![values, self.push(Op::Map(Cast), &[starts], Bool, count)];
        let op = Primitive::Scan { function, exclusive: false, along: None }.into();
        let (running, ends) =
            (self.add(Vertex { op, inputs, count, ..*vertex }), self.slice(offsets, 1, vertex.count));
        let inputs = [running, self.with(Sub, ends, 1)];
        Some(self.push(Op::TAKE, &inputs, vertex.dtype, vertex.count))
    }

    /// Shares out the terms of a matrix product that has fewer than `enough` results, or very many terms.
    pub fn split_terms(&mut self, vertex: &Vertex, enough: usize) -> Option<Id> {
        let Some(Primitive::Matmul(product)) = vertex.op.primitive() else { return None };
        let [rows, columns] = product.factors.each_ref().map(|factor| factor.side);
        let results = product.sheets().saturating_mul(rows.max(32).saturating_mul(columns.max(32)));
        let wanted = ((enough + results / 2) / results).max(1);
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

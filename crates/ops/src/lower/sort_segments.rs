//! Sorts segments by their lengths: the short ones on chip, a class at a time, and the long ones by radix passes.

use wavefold_core::Result;
use wavefold_ir::Function::{Add, Cast, Lt, Minimum, Mul, Select, Shl, Sub};
use wavefold_ir::{
    Id, Layout, Op, Order, Primitive, Reducer, Rewriter, Search, SortPass, Split, Tally, Vertex,
};
use wavefold_shaders::{kernels, workgroup};

use super::grid::{Pass, fold};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::sort::{declare_network, run_slots};
use super::step::Step;
use super::target::Target;
use crate::DType::{Bool, U32};

/// The keys, three tables and the result.
const BINDINGS: usize = 5;

/// For each key of a segment of at most `slots`, the index that its place takes.
fn short_ones(new: &mut Rewriter, sort: &Vertex, order: Order, lengths: Id, slots: usize) -> Id {
    let (segments, classes) = (new.graph[lengths].count, slots.ilog2() as usize + 1);
    let inputs = [new.push(Op::Constant(1), &[], U32, classes), new.push(Op::Iota, &[], U32, classes)];
    let inputs = [lengths, new.push(Op::Constant(classes as u64), &[], U32, segments), new.map(Shl, &inputs)];
    let class = new.push(Op::Search(Search::Left), &inputs, U32, segments);
    let by_class = Order { descending: false, bits: classes.ilog2() as usize + 1, length: segments };
    let inputs = [class, new.push(Op::Iota, &[], U32, segments)];
    let listed = new.push(Primitive::Sort(by_class), &inputs, U32, segments);
    let (keys, indices) = (sort.inputs[0], new.push(Op::Iota, &[], U32, sort.count));
    let inputs = [keys, indices, listed, sort.inputs[1], new.push(Tally::COUNT, &[class], U32, classes)];
    let op = SortPass::Segments(order).into();
    let sorted = new.add(Vertex { op, inputs: inputs.to_vec(), dtype: new.graph[keys].dtype, ..*sort });
    new.push(Op::ExtraResult(1), &[sorted], U32, sort.count)
}

/// A workgroup may take any segment, so this takes keys that fit one binding.
pub(super) fn expand(new: &mut Rewriter, sort: &Vertex, target: &Target) -> Option<Id> {
    let (&Primitive::SortSegments(order), &[keys, bounds]) = (sort.op.primitive()?, &sort.inputs[..]) else {
        return None;
    };
    let (count, segments, slots) = (sort.count, new.graph[bounds].count - 1, run_slots(target));
    (count.max(segments + 1) * 8 <= target.chunk_bytes as usize && target.bindings > BINDINGS)
        .then_some(())?;
    let ends = [1, 0].map(|start| new.slice(bounds, start, segments));
    let lengths = new.map(Sub, &ends);
    let short = short_ones(new, sort, order, lengths, slots);

    // Unless some segment is long, the rest runs over no elements.
    let longest = new.push(
        Op::Reduce(Reducer::Max, Split { outer: 1, length: segments, inner: 1 }),
        &[lengths],
        U32,
        1,
    );
    let inputs = [new.with(Lt, longest, slots + 1)];
    let none = new.push(Op::Map(Cast), &inputs, U32, 1);
    let all = sort.live_count.unwrap_or_else(|| new.push(Op::Constant(count as u64), &[], U32, 1));
    let inputs = [new.with(Sub, none, 1), all];
    let searched = Some(new.map(Minimum, &inputs));
    let numbers = new.segment_numbers(bounds, count, searched);
    let inputs = [lengths, new.with(Sub, numbers, 1)];
    let inputs =
        [new.push(Op::Constant(slots as u64), &[], U32, count), new.push(Op::TAKE, &inputs, U32, count)];
    let is_long = new.add(Vertex {
        op: Op::Map(Lt),
        inputs: inputs.to_vec(),
        dtype: Bool,
        count,
        live_count: searched,
    });
    let over = |new: &mut Rewriter, op: Op, inputs: &[Id], live_count| {
        let dtype = if op == Op::TAKE { new.graph[inputs[0]].dtype } else { U32 };
        new.add(Vertex { op, inputs: inputs.to_vec(), dtype, count, live_count })
    };
    let (indices, ones) =
        (new.push(Op::Iota, &[], U32, count), new.push(Op::Map(Cast), &[is_long], U32, count));
    let indices = over(new, Primitive::Filter.into(), &[indices, is_long], searched);
    let found = Some(new.push(Op::ExtraResult(1), &[indices], U32, 1));
    let inputs = [over(new, Op::TAKE, &[keys, indices], found), indices, numbers];
    let long = new.sort_twice(&Vertex { live_count: found, ..sort.clone() }, order, inputs);
    let before =
        over(new, Primitive::Scan { function: Add, exclusive: true, along: None }.into(), &[ones], searched);

    // With none, every index below is 0, and so nothing more is read from memory.
    let inputs = [new.push(Op::Constant(1), &[], U32, 1), none];
    let any = new.map(Sub, &inputs);
    let inputs = [
        new.push(Op::View(Layout::of([(count, 0)])), &[any], U32, count),
        new.push(Op::Iota, &[], U32, count),
    ];
    let (some, at) = (inputs[0], new.map(Mul, &inputs));
    let [ones, before] = [ones, before].map(|of| new.push(Op::TAKE, &[of, at], U32, count));
    let takes_long = new.map(Mul, &[ones, some]);
    let choice = [new.with(Lt, takes_long, 1), short, new.push(Op::TAKE, &[long, before], U32, count)];
    Some(new.map(Select, &choice))
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, order: Order) -> Result<Step> {
    let (stage, vertex, slots) = (kernel.stage, &kernel.graph[id], run_slots(kernel.target));
    declare_network(&mut kernel, id, order);
    for (name, &table) in ["listed_at", "bound_at", "in_class"].iter().zip(&vertex.inputs[2..]) {
        let array = kernel.bind_vertex(table, Access::Read, false, Reach::Anywhere);
        kernel.reader(name, &array);
    }
    // Padding less than doubles a segment, or makes an empty one 1; and each class may leave a workgroup part full.
    let (count, segments) = (vertex.count, kernel.graph[vertex.inputs[2]].count);
    let [x, y] = fold((2 * count + segments) / slots + slots.ilog2() as usize + 1);
    let pass = Pass {
        parameters: vec![("count", count)],
        grid: [x, y, 1],
        spans: Box::new(move |_| [0..count, 0..0, 0..0]),
    };
    kernel.finish(
        stage.titled("sort segments"),
        &[kernels::SORT_SEGMENTS, workgroup::NETWORK],
        &[pass],
        count,
    )
}

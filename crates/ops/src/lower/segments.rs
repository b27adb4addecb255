//! The totals of segments, in one pass over their values.

use wavefold_core::Result;
use wavefold_ir::Function::{self, Div, Lt, Mul, Select, Sub};
use wavefold_ir::{Id, Op, Primitive, Rewriter, Search, Vertex};
use wavefold_shaders::{kernels, workgroup};

use super::grid::linear_pass;
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::operator::Operator;
use super::quads::{Run, declare_load};
use super::step::Step;
use super::store::{self, Given};
use super::target::Target;
use crate::DType::U32;
use crate::MAX_ELEMENTS;

/// The quads that a thread takes.
const QUADS: usize = 4;
/// The values, the offsets, where each tile starts among those, and two results.
const BINDINGS: usize = 5;

/// Each tile totals its parts of segments. A short scan then gives each what the tiles before have left over for it.
/// A tile may end any segment, so this takes offsets and totals that fit one binding.
pub(super) fn expand(new: &mut Rewriter, vertex: &Vertex, target: &Target) -> Option<Id> {
    let (&Primitive::Segments(function), &[values, offsets]) = (vertex.op.primitive()?, &vertex.inputs[..])
    else {
        return None;
    };
    let (dtype, segments, count) = (vertex.dtype, vertex.count, new.graph[values].count);
    let tile = 4 * QUADS * Operator::Builtin(function, dtype).threads(target);
    let tiles = count.div_ceil(tile);
    let fits = (segments.max(tiles) + 1) * dtype.bytes().max(4) <= target.chunk_bytes as usize;
    // A product of floats keeps its exponent apart, which no array between the kernels could hold.
    let plain = matches!(Operator::of(function, dtype), Operator::Builtin(..));
    (fits && plain && target.bindings > BINDINGS && count <= MAX_ELEMENTS - tile).then_some(())?;

    let numbers = new.push(Op::Iota, &[], U32, tiles + 1);
    let inputs = [
        new.with(Mul, numbers, tile),
        new.push(Op::Constant(segments as u64 + 1), &[], U32, tiles + 1),
        offsets,
    ];
    let passed = new.push(Op::Search(Search::Right), &inputs, U32, tiles + 1);
    let op = Primitive::SegmentParts { function, tile }.into();
    let parts = new.add(Vertex { op, inputs: vec![values, offsets, passed], ..*vertex });
    let sides = [0, 1].map(|start| new.slice(passed, start, tiles));
    let inputs = [new.push(Op::ExtraResult(1), &[parts], dtype, tiles), new.map(Lt, &sides)];
    let left_over =
        new.push(Primitive::Scan { function, exclusive: false, along: None }, &inputs, dtype, tiles);

    let [starts, ends] = [0, 1].map(|start| new.slice(offsets, start, segments));
    let lasts = new.with(Sub, ends, 1);
    let [first_tile, last_tile] = [starts, lasts].map(|indices| new.with(Div, indices, tile));
    let inputs = [left_over, new.with(Sub, last_tile, 1)];
    let earlier = new.push(Op::TAKE, &inputs, dtype, segments);
    let choice = [new.map(Lt, &[first_tile, last_tile]), new.map(function, &[earlier, parts]), parts];
    Some(new.map(Select, &choice))
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, function: Function, tile: usize) -> Result<Step> {
    let (stage, vertex) = (kernel.stage, &kernel.graph[id]);
    let count = stage.kind.count(kernel.graph);
    declare_load(&mut kernel, Run::ALIGNED, 1);
    kernel.line("state_of(item: Item, at: u32, lane: u32) -> State", "return State(item.m0[lane], false);");
    Operator::Builtin(function, vertex.dtype).declare(&mut kernel, true);
    for (name, &table) in ["offset_at", "passed_by"].iter().zip(&vertex.inputs[1..]) {
        let array = kernel.bind_vertex(table, Access::Read, false, Reach::Anywhere);
        kernel.reader(name, &array);
    }
    for (number, name) in ["store_part", "store_rest"].into_iter().enumerate() {
        store::declare_one(
            &mut kernel,
            name,
            stage.output(number),
            Given::Value(vertex.dtype),
            Reach::Anywhere,
        );
    }
    kernel.constant("WORKGROUP", tile / (4 * QUADS));
    kernel.turns("QUADS", QUADS);
    kernel.turns("QUAD", 4);
    let mut pass = linear_pass(count, tile);
    pass.parameters.extend([("tiles", count.div_ceil(tile)), ("segments", vertex.count)]);
    let files = [kernels::SEGMENTS, kernel.target.entry(), workgroup::SCAN];
    kernel.finish(stage.titled(&format!("segments({})", function.name())), &files, &[pass], count)
}

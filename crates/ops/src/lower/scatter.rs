//! Scatters: grouping many values by their places, and putting a few sorted ones.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::grid::{Domain, linear_pass};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::quads::{Run, declare_epilogue, declare_load};
use super::snippet::{read_element, register};
use super::sort::DIGIT_BITS;
use super::step::Step;
use super::target::{Extent, Target};
use crate::DType::U32;
use wavefold_ir::Function::{Or, Shl, Shr};
use wavefold_ir::{Id, Order, Primitive, Rewriter, Vertex};

/// A word for each of so many places outgrows the cache of a large GPU.
const UNCACHED: usize = 1 << 24;

/// The same scatter, with its values grouped by the top digit of their places, if they are many and may lie far apart.
/// Each group's places then stay in the cache. A radix pass is stable, so the same value wins.
pub(super) fn grouped(new: &mut Rewriter, put: &Vertex, target: &Target) -> Option<Vertex> {
    let (Primitive::Put, &[base, places, values]) = (put.op.primitive()?, &put.inputs[..]) else {
        return None;
    };
    let (length, bytes) = (new.graph[places].count, put.dtype.bytes());
    // Within the sort's own limits, it costs nothing but time and a copy.
    let fits = length.max(put.count) * bytes <= target.chunk_bytes as usize && bytes >= 4;
    let many = put.count.min(4 * length) >= UNCACHED.min(target.chunk_bytes as usize / 8);
    (fits && target.as_if.map_or(many, |extent| extent >= Extent::Vast) && put.live_count.is_none())
        .then_some(())?;
    let rotated = |new: &mut Rewriter, words: Id, by: usize| {
        let halves = [new.with(Shr, words, by), new.with(Shl, words, 32 - by)];
        new.map(Or, &halves)
    };
    let shift = (put.count.max(2 << DIGIT_BITS) - 1).ilog2() as usize + 1 - DIGIT_BITS;
    let (keys, order) = (rotated(new, places, shift), Order { descending: false, bits: DIGIT_BITS, length });
    let values = new.push(Primitive::Sort(order), &[keys, values], put.dtype, length);
    let keys = new.push(Primitive::Sort(order), &[keys], U32, length);
    Some(Vertex { inputs: vec![base, rotated(new, keys, 32 - shift), values], ..put.clone() })
}

pub(super) fn lower_sorted(mut kernel: Kernel<'_>, id: Id) -> Result<Step> {
    let (stage, graph, threads) = (kernel.stage, kernel.graph, kernel.target.threads);
    let (vertex, light) = (&graph[id], stage.body.work().max(stage.epilogue.work()) <= kernel.target.light());
    declare_load(&mut kernel, Run::ALIGNED, 1);
    let signature = "store(at: u32, room: u32, values: Quad)";
    declare_epilogue(&mut kernel, signature, (id, Domain::Body), Run::ALIGNED, |lane| {
        format!("values[{lane}]")
    });
    for (name, &table) in ["place_at", "value_at"].iter().zip(&vertex.inputs[1..]) {
        let (array, dtype) =
            (kernel.bind_vertex(table, Access::Read, false, Reach::Anywhere), graph[table].dtype);
        kernel.line(
            &format!("{name}(at: u32) -> {}", register(dtype)),
            format!("return {};", read_element(&array, dtype, "at")),
        );
    }
    let quads = if light { 4 } else { 1 };
    kernel.add(format!("alias Quad = Quad_{};", register(vertex.dtype)));
    kernel.constant("WORKGROUP", threads);
    kernel.turns("QUADS", quads);
    kernel.turns("QUAD", 4);
    let mut pass = linear_pass(vertex.count, threads * quads * 4);
    pass.parameters.push(("places", graph[vertex.inputs[1]].count));
    kernel.finish(stage.titled("put"), &[kernels::PUT], &[pass], vertex.count)
}

//! The key at one place in each row's order.

use wavefold_core::Result;
use wavefold_ir::{Id, Layout, Op, Order, Primitive, Rewriter, Vertex};
use wavefold_shaders::{kernels, workgroup};

use super::grid::{Domain, Pass, Tiles, fold, unfold};
use super::kernel::Kernel;
use super::operand::Reach;
use super::quads::{Run, declare_load};
use super::snippet::to_words;
use super::sort::SUMS;
use super::step::Step;
use super::store::{self, Given};
use super::target::Target;

/// The most quads of a row that a thread takes.
const MOST_QUADS: usize = 512;
/// With fewer rows than one for each this many of their keys, most of a GPU would be idle.
const KEYS_PER_ROW: usize = 2048;

/// Rows that do not suit a workgroup each are sorted.
pub(super) fn expand(new: &mut Rewriter, vertex: &Vertex, target: &Target) -> Option<Id> {
    let &Primitive::Select { length, rank } = vertex.op.primitive()? else { return None };
    let longest = (4 * MOST_QUADS * target.threads).min(target.window_bytes as usize / 16);
    (length > longest.min(vertex.count.saturating_mul(KEYS_PER_ROW))).then_some(())?;
    let order = Order { descending: false, bits: vertex.dtype.bytes() * 8, length };
    let sorted = new.push(Primitive::Sort(order), &vertex.inputs, vertex.dtype, vertex.count * length);
    let layout = Layout { offset: rank as i64, ..Layout::of([(vertex.count, length)]) };
    Some(new.push(Op::View(layout), &[sorted], vertex.dtype, vertex.count))
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, length: usize, rank: usize) -> Result<Step> {
    let (stage, Vertex { dtype, count: rows, .. }) = (kernel.stage, &kernel.graph[id]);
    declare_load(&mut kernel, Run::Quad { aligned: length.is_multiple_of(4) }, 1);
    kernel.line(
        "key_of(item: Item, lane: u32) -> u32x2",
        format!("return {};", to_words(*dtype, "item.m0[lane]")),
    );
    store::declare_one(&mut kernel, "store", Some(id), Given::Words, Reach::Span(Domain::Results, 1));
    SUMS.declare(&mut kernel, false);
    kernel.constant("BITS", dtype.bytes() * 8);
    kernel.constant("WORKGROUP", kernel.target.threads);
    let [x, y] = fold(*rows);
    let spans = Box::new(move |[x, y, _]: &Tiles| {
        [unfold(x, y, length, rows * length), unfold(x, y, 1, *rows), 0..0]
    });
    let pass = Pass {
        parameters: vec![("rows", *rows), ("length", length), ("rank", rank)],
        grid: [x, y, 1],
        spans,
    };
    let files = [kernels::SELECT, kernel.target.entry(), workgroup::SCAN];
    kernel.finish(stage.titled("select"), &files, &[pass], rows * length)
}

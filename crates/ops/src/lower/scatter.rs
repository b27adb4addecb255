//! Finding the last writer of each place in a scatter.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::grid::linear_pass;
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::quads::{Run, declare_load};
use super::step::Step;
use wavefold_ir::Id;

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id) -> Result<Step> {
    let stage = kernel.stage;
    let (graph, threads) = (kernel.graph, kernel.target.threads);
    let count = graph[graph[id].inputs[0]].count;

    declare_load(&mut kernel, Run::ALIGNED, 1);
    let array = kernel.bind_vertex(id, Access::Atomic, false, Reach::Anywhere);
    kernel.line("claim(place: u32, writer: u32)", format!("raise_{array}(place, writer);"));
    kernel.constant("WORKGROUP", threads);
    let mut pass = linear_pass(count, threads * 4);
    pass.parameters.push(("places", graph[id].count));
    kernel.finish(stage.titled("scatter"), &[kernels::SCATTER], &[pass], count)
}

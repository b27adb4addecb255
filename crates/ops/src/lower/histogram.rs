//! Counting the elements in each bin.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::grid::linear_pass;
use super::grid::{Domain, floor_power};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::quads::{Run, declare_load};
use super::reduce::most_turns;
use super::step::Step;
use crate::tuning::Knob;
use wavefold_ir::Id;

/// One for each bank of workgroup memory.
const MAX_COPIES: usize = 32;

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id) -> Result<Step> {
    let stage = kernel.stage;
    let (graph, target) = (kernel.graph, kernel.target);
    let (bins, count) = (graph[id].count, graph[graph[id].inputs[0]].count);
    declare_load(&mut kernel, Run::ALIGNED, 1);
    let array = kernel.bind_vertex(id, Access::Atomic, false, Reach::Anywhere);
    kernel.line("add_count(bin: u32, amount: u32)", format!("add_{array}(bin, amount);"));

    let most = target.workgroup_bytes / 4;
    let knob = |knob| target.knob(knob, count);
    let cells = [knob(Knob::HistogramCells), 4096, most]
        .into_iter()
        .map(|cells| cells.min(most))
        .find(|&cells| bins <= cells)
        .unwrap_or(1);
    let threads = target.widest(1).min(knob(Knob::HistogramThreads));
    let unroll = if stage.body.work() > 2 * kernel.target.light() { 1 } else { knob(Knob::HistogramQuads) };
    for (name, value) in [("WORKGROUP", threads), ("CELLS", cells)] {
        kernel.constant(name, value);
    }

    kernel.turns("UNROLL", unroll);

    // A workgroup takes enough elements to pay for clearing its cells and adding them to the total.
    let longest = (threads * 4 * most_turns(16 * stage.body.loop_turns())).min(kernel.window(Domain::Body));
    let tile = floor_power(count / knob(Knob::HistogramGroups))
        .max(floor_power(cells) * 2)
        .min(longest)
        .max(threads * 4 * unroll);
    let mut pass = linear_pass(count, tile);
    let copies = floor_power(cells / bins).min(MAX_COPIES);
    pass.parameters.extend([("bins", bins), ("copies", copies), ("tile_length", tile)]);
    kernel.finish(stage.titled("histogram"), &[kernels::HISTOGRAM], &[pass], count)
}

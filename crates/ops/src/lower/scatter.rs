//! Finding the last writer of each place in a scatter.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::Step;
use super::emit::{Emitter, Lanes};
use super::grid::Domain;
use super::kernel::Kernel;
use super::map::linear_pass;
use super::operand::{Access, Reach};
use crate::graph::Id;
use crate::schedule::Stage;

pub(super) fn lower(mut kernel: Kernel<'_>, stage: &Stage, id: Id) -> Result<Step> {
    let (graph, threads) = (kernel.graph, kernel.target.threads);
    let count = graph[graph[id].inputs[0]].count;

    Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: true }).declare_load(
        &mut kernel,
        "at: u32",
        &stage.streams,
    );
    let array = kernel.bind_vertex(id, Access::Atomic, false, Reach::Anywhere);
    kernel.line("claim(place: u32, writer: u32)", format!("raise_{array}(place, writer);"));
    kernel.constant("WORKGROUP", threads);
    let mut pass = linear_pass(count, threads * 4);
    pass.parameters.push(("places", graph[id].count));
    kernel.finish("scatter".to_owned(), &[kernels::SCATTER], &[pass], count)
}

//! Scatters: finding the last writer of each place, or else putting a few sorted values.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::grid::{Domain, linear_pass};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::quads::{Run, declare_epilogue, declare_load};
use super::snippet::{read_element, register};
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

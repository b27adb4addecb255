//! Running totals.

use wavefold_core::Result;
use wavefold_shaders::{kernels, workgroup};

use super::Step;
use super::emit::{Emitter, Lanes, Variable, register, titled};
use super::grid::Domain;
use super::kernel::Kernel;
use super::look_back::{Board, declare_scan};
use crate::graph::{Function, Id};
use crate::schedule::Stage;

pub(super) fn lower(
    mut kernel: Kernel<'_>,
    stage: &Stage,
    id: Id,
    function: Function,
    exclusive: bool,
) -> Result<Step> {
    let (dtype, count, segmented) = (kernel.graph[id].dtype, kernel.graph[id].count, stage.streams.len() > 1);
    let mut emitter = Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: true });
    emitter.declare_load(&mut kernel, "at: u32", &stage.streams);
    emitter.store(&mut kernel, id, &Variable { name: "totals".to_owned(), lanes: Lanes::Free });
    kernel.function("store(at: u32, totals: Values)", emitter.lines);
    kernel.add(format!("alias Values = Quad_{};", register(dtype)));
    kernel.line(
        "heads_of(item: Item) -> Quad_bool",
        if segmented { "return item.m1;" } else { "return Quad_bool();" },
    );
    kernel.flag("EXCLUSIVE", exclusive);
    declare_scan(&mut kernel, function, dtype, segmented);
    let board = Board::declare(&mut kernel, &stage.body, count, dtype, 0, 1)?;
    let name = titled(
        &format!("{}scan({})", if segmented { "segmented " } else { "" }, function.name()),
        &stage.body,
    );
    let files = [kernels::SCAN, kernel.entry(), workgroup::LOOK_BACK, workgroup::SCAN];
    kernel.finish(name, &files, &[board.pass(0)], count)
}

//! Keeping the elements that a mask marks.

use wavefold_core::Result;
use wavefold_shaders::{kernels, workgroup};

use super::grid::{Domain, Pass, Tiles};
use super::kernel::Kernel;
use super::look_back::Board;
use super::operand::{Access, Reach};
use super::operator::Operator;
use super::quads::{Run, declare_load};
use super::snippet::register;
use super::step::Step;
use super::store::{self, Given};
use crate::DType;
use wavefold_ir::{Function, Id};

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id) -> Result<Step> {
    let stage = kernel.stage;
    let (dtype, count, target) = (kernel.graph[id].dtype, kernel.graph[id].count, kernel.target);
    declare_load(&mut kernel, Run::ALIGNED, 2);
    let [kept, total] = [0, 1].map(|number| stage.output(number));
    store::declare_one(&mut kernel, "store", kept, Given::Value(dtype), Reach::Span(Domain::Results, 1));
    store::declare_one(&mut kernel, "store_count", total, Given::Value(DType::U32), Reach::Anywhere);
    kernel.add(format!("alias Kept = {};", register(dtype)));
    let operator = Operator::Builtin(Function::Add, DType::U32);
    operator.declare(&mut kernel, false);

    let page = target.chunk_bytes as usize / dtype.bytes();
    let running_count = (target.paged && kept.is_some() && count > page).then(|| kernel.places());
    let noting = running_count.map(|_| format!("write_{}(0u, total);", kernel.bind_words(1, Access::Write)));
    kernel.line("note_count(total: u32)", noting.unwrap_or_default());

    // Any tile may write anywhere before itself, so each sweep fills only as many chunks as it can bind.
    let places = match kept.is_some() && running_count.is_none() {
        true => {
            (target.sweep_chunks() * target.window_bytes / dtype.bytes() as u64).min(count as u64) as usize
        }
        false => count,
    };
    let sweeps = count.div_ceil(places);
    let board = Board::declare(&mut kernel, count, (&operator, false), dtype.bytes().max(4), sweeps)?;
    let pass = |sweep: usize| {
        let Pass { mut parameters, grid, spans } = board.pass(sweep);
        let (first, end) = (sweep * places, count.min((sweep + 1) * places));
        parameters.extend([
            ("first_place", first),
            ("end_place", end),
            ("ring", if running_count.is_some() { page - 1 } else { u32::MAX as usize }),
        ]);
        let spans = Box::new(move |tiles: &Tiles| {
            let [body, ..] = spans(tiles);
            let written = if body.is_empty() || running_count.is_some() { body.clone() } else { first..end };
            [body, written, 0..0]
        });
        Pass { parameters, grid, spans }
    };
    let files = [
        kernels::FILTER,
        kernel.target.entry(),
        workgroup::LOOK_BACK,
        workgroup::TILE,
        workgroup::TILE_TOTAL,
        workgroup::SCAN,
    ];
    let passes: Vec<_> = (0..sweeps).map(pass).collect();
    Ok(Step { running_count, ..kernel.finish(stage.titled("filter"), &files, &passes, count)? })
}

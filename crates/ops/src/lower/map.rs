//! Elementwise work.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::Step;
use super::emit::{Emitter, Lanes, widest_load};
use super::grid::{Domain, Pass, Tiles, fold, unfold};
use super::kernel::Kernel;
use crate::schedule::Stage;
use crate::tuning::Knob;

/// A pass in which each workgroup takes the next `tile` of `count` elements.
pub(super) fn linear_pass<'a>(count: usize, tile: usize) -> Pass<'a> {
    let [x, y] = fold(count.div_ceil(tile));
    let spans = Box::new(move |[x, y, _]: &Tiles| [unfold(x, y, tile, count), 0..0, 0..0]);
    Pass { parameters: vec![("count", count)], grid: [x, y, 1], spans }
}

pub(super) fn lower(mut kernel: Kernel<'_>, stage: &Stage, count: usize) -> Result<Step> {
    Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned: true }).declare_transform(
        &mut kernel,
        "at: u32",
        &stage.stores,
    );
    let unroll = match stage.limit {
        _ if stage.body.weight() > kernel.target.light() => 1,
        // Workgroups past the real length start only to stop, so fewer are better.
        Some(_) => 4,
        None => {
            (4 * kernel.target.knob(Knob::MapQuads, count) / widest_load(&kernel, &stage.body)).clamp(1, 8)
        }
    };
    let threads = kernel.target.widest(1).min(kernel.target.knob(Knob::MapThreads, count));
    kernel.constant("WORKGROUP", threads);
    kernel.constant("UNROLL", unroll);
    let name = format!("map({})", stage.body.summary().join(", "));
    kernel.finish(name, &[kernels::MAP], &[linear_pass(count, threads * 4 * unroll)], count)
}

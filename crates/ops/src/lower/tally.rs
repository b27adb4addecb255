//! Totals of the terms that name each place.

use wavefold_core::Result;
use wavefold_ir::{Function, Id, Tally};
use wavefold_shaders::kernels;

use super::grid::{Domain, Pass, Tiles, cover, floor_power, fold, unfold};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::quads::{Run, declare_load};
use super::reduce::most_turns;
use super::step::Step;
use crate::tuning::Knob;

/// One for each bank of workgroup memory.
const MAX_COPIES: usize = 32;
/// A narrower strip of columns would use too little of each sector that it reads.
const NARROWEST: usize = 8;
/// The smallest workgroup takes this many at once.
const WIDEST: usize = 128;

/// The columns that a workgroup takes, and the cells that it gathers their totals in, if they fit any of `sizes`.
fn strip(tally: Tally, places: usize, sizes: [usize; 4]) -> (usize, Option<usize>) {
    let Tally { words, inner, .. } = tally;
    let within = |cells: usize| {
        let narrower = floor_power(cells / (places * words)).min(WIDEST);
        let cuts = inner.is_multiple_of(4) && (NARROWEST..inner).contains(&narrower);
        let width = if places * inner * words <= cells { Some(inner) } else { cuts.then_some(narrower) };
        width.map(|width| (width, Some(cells)))
    };
    sizes.into_iter().find_map(within).unwrap_or((inner, None))
}

fn declare_terms(kernel: &mut Kernel<'_>, id: Id, tally: Tally) {
    let (graph, raises) = (kernel.graph, tally.function == Function::Maximum);
    declare_load(kernel, Run::ALIGNED, graph[id].inputs.len());
    let words = match graph[id].inputs.get(1).map(|&terms| graph[terms].dtype.bytes()) {
        None if raises => "at + 1u, 0u, 0u",
        None => "1u, 0u, 0u",
        Some(4) => "item.m1[lane], 0u, 0u",
        Some(_) => "item.m1[lane], u32(i32(item.m1[lane].y) >> 31u)",
    };
    kernel.line("term_of(item: Item, lane: u32, at: u32) -> Total", format!("return Total({words});"));
    let (array, verb) = (
        kernel.bind_vertex(id, Access::Atomic, false, Reach::Anywhere),
        if raises { "raise" } else { "add" },
    );
    kernel.line("change(cell: u32, word: u32) -> u32", format!("return {verb}_{array}(cell, word);"));
    kernel.reader("peek", &array);
    kernel.flag("RAISES", raises);
    // Positions grow, so nearly every one raises its total. Few of any other terms do.
    kernel.flag("PEEKS", graph[id].inputs.len() > 1);
}

pub(super) fn lower(mut kernel: Kernel<'_>, id: Id, tally: Tally) -> Result<Step> {
    let (stage, graph, target, Tally { words, inner, .. }) =
        (kernel.stage, kernel.graph, kernel.target, tally);
    let (places, count) = (graph[id].count / (words * inner), graph[graph[id].inputs[0]].count);
    declare_terms(&mut kernel, id, tally);

    let (has_terms, knob) = (graph[id].inputs.len() > 1, |knob| target.knob(knob, count));
    // A scatter's places seldom repeat, and may have been grouped for the cache. So it goes a quad a thread, in order.
    let in_order = tally == Tally::LAST && !has_terms;
    let most = if in_order { 0 } else { target.workgroup_bytes / 4 };
    let sizes = [knob(Knob::HistogramCells), 4096, 6144, most].map(|cells| cells.min(most));
    let (width, cells) = strip(tally, places, sizes);
    let threads = if in_order { target.threads } else { target.widest(1).min(knob(Knob::HistogramThreads)) };
    let heavy = in_order || stage.body.work() > 2 * target.light();
    let unroll = if heavy { 1 } else { knob(Knob::HistogramQuads) };
    kernel.constant("WORKGROUP", threads);
    kernel.constant("CELLS", cells.unwrap_or(1));
    for (name, turns) in
        [("UNROLL", unroll), ("QUAD", 4), ("WORDS", words), ("RUNS", if inner > 1 { 4 } else { 1 })]
    {
        kernel.turns(name, turns);
    }
    let gathers = has_terms || !(in_order || cells.is_some());
    for (name, value) in [("ROWS", inner > 1), ("ON_CHIP", cells.is_some()), ("GATHERS", gathers)] {
        kernel.flag(name, value);
    }

    // A workgroup takes enough elements to pay for clearing its cells and adding them to the totals.
    let (strips, cells) = (inner.div_ceil(width), cells.unwrap_or(1));
    let longest = (threads * 4 * most_turns(16 * stage.body.loop_turns()))
        .min(floor_power(kernel.window(Domain::Body) / strips));
    let wanted = floor_power(count / knob(Knob::HistogramGroups)).max(floor_power(cells) * 2);
    let tile = if in_order { 0 } else { wanted.min(longest) }.max(threads * 4 * unroll);
    let columns_again = (width << 2) >> width.trailing_zeros().min(2);
    let stride = Some(threads * 4 / columns_again * columns_again).filter(|&stride| stride >= threads * 2);
    let tiles = (count / inner * width).div_ceil(tile) * strips;
    let spans = Box::new(move |[x, y, _]: &Tiles| {
        let own = unfold(x, y, 1, tiles);
        let stretches = own.start / strips..own.end.div_ceil(strips);
        [cover(&stretches, if strips == 1 { tile } else { tile / width * inner }, count), 0..0, 0..0]
    });
    let parameters = vec![
        ("count", count),
        ("places", places),
        ("inner", inner),
        ("width", width),
        ("strips", strips),
        ("stride", stride.unwrap_or(threads * 4)),
        ("copies", floor_power(cells / (places * width * words)).min(MAX_COPIES)),
        ("tile_length", tile),
    ];
    let ([x, y], name) = (fold(tiles), stage.titled(tally.name(has_terms)));
    kernel.finish(name, &[kernels::TALLY], &[Pass { parameters, grid: [x, y, 1], spans }], count)
}

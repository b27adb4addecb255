//! Reductions: how threads share the work depends on the shape, and the code does not.

use wavefold_core::Result;
use wavefold_ir::Split;
use wavefold_shaders::kernels;

use super::grid::{Domain, Pass, Tiles, cover, flat, floor_power, fold, unfold};
use super::kernel::Kernel;
use super::operand::{Access, Operand, Reach};
use super::state;
use super::step::{Memory, Step};
use super::terms::Terms;
use crate::tuning::Knob;

/// The most times that one state absorbs a quad. It bounds a sum's rounding error, and `exact_sum`'s window.
const MAX_ABSORBS: usize = 64;
/// Some drivers silently stop a thread after 65,535 loop turns in all. Functions may have this many.
const LOOP_ALLOWANCE: usize = 40_000;

/// Terms that take no memory of their own should not leave more than this in partial states.
const SPARE_BYTES: usize = 4 << 20;

/// A reduction as its threads see it.
#[derive(Clone, Copy)]
struct Seats {
    outer: usize,
    turns: usize,
    inner: usize,
}

/// How its first pass is laid out. `team_step` and `team_span` are the kernel's parameters.
struct Teams {
    team_step: usize,
    team_span: usize,
    /// The turns that each thread takes of one part.
    absorbs: usize,
}

/// How often a thread may load and absorb, when each time takes `loop_turns`.
pub(super) fn most_turns(loop_turns: usize) -> usize {
    floor_power(LOOP_ALLOWANCE / (loop_turns + 1)).min(MAX_ABSORBS)
}

impl Teams {
    /// A team along each row: wide enough that its loads coalesce, and no wider than keeps it busy.
    fn rows(
        Seats { outer, turns, .. }: Seats,
        [threads, full_device]: [usize; 2],
        most_absorbs: usize,
    ) -> Self {
        let wanted = (turns / most_absorbs.min(16)).max(8).max(full_device / outer);
        let team_span = wanted.min(turns).next_power_of_two().min(threads);
        let absorbs = match turns.div_ceil(team_span) {
            few @ ..=16 => few.next_power_of_two(),
            _ => floor_power(outer.saturating_mul(turns) / full_device).max(4),
        };
        Self { team_step: 1, team_span, absorbs: absorbs.min(most_absorbs) }
    }

    /// Threads side by side first, then down the rows. A part has at most `longest` turns, and there are no more
    /// than `most_parts` if that can be helped.
    fn columns(
        Seats { outer, turns, inner }: Seats,
        [threads, full_device]: [usize; 2],
        most_absorbs: usize,
        [longest, most_parts]: [usize; 2],
    ) -> Self {
        let (side, seats) = (inner.next_power_of_two().min(threads), outer * inner);
        let busy = if seats >= full_device && side == threads {
            1
        } else {
            floor_power(turns.min(longest) / 2).min(threads / side.min(64))
        };
        let down = busy
            .max(turns.div_ceil(most_absorbs.saturating_mul(most_parts)).next_power_of_two())
            .min(threads)
            .min(longest);
        let team_step = side.min(threads / down);
        let absorbs = match turns.div_ceil(down) {
            few @ ..=8 => few.next_power_of_two(),
            _ => floor_power(seats.saturating_mul(turns) / full_device)
                .max(2)
                .max(turns.div_ceil(down.saturating_mul(most_parts))),
        };
        Self {
            team_step,
            team_span: team_step * down,
            absorbs: absorbs.min(most_absorbs).min(longest / down),
        }
    }
}

/// Binds scratch for `count` partial states, each padded so that a chunk holds a whole number.
fn declare_partials(kernel: &mut Kernel<'_>, count: usize) {
    let bytes = kernel.stage.state_bytes.next_power_of_two();
    let place = Memory::Scratch(count as u64 * bytes as u64);
    let array = kernel.bind(Operand::new(
        place,
        Access::ReadAndWrite,
        ("Partial", bytes),
        (count, bytes),
        Reach::Span(Domain::Partials, 1),
    ));
    kernel.add(format!("struct Partial {{ @size({bytes}) state: State }}"));
    kernel.function("read_partial(index: u32) -> State", [format!("return read_{array}(index).state;")]);
    kernel.function(
        "write_partial(index: u32, state: State)",
        [format!("write_{array}(index, Partial(state));")],
    );
}

/// The pass that merges the `parts` of each of `results`.
fn merging_pass<'a>(
    results: usize,
    parts: usize,
    team_span: usize,
    threads: usize,
    parameters: Vec<(&'static str, usize)>,
) -> Pass<'a> {
    let [y, z] = fold(results.div_ceil(threads / team_span));
    let spans = Box::new(move |[_, y, z]: &Tiles| {
        let merged = unfold(y, z, threads / team_span, results);
        [0..0, merged.clone(), flat(&merged, &(0..parts), parts)]
    });
    Pass { parameters, grid: [1, y, z], spans }
}

pub(super) fn lower(mut kernel: Kernel<'_>, split: Split) -> Result<Step> {
    let (graph, stage, target, results) = (kernel.graph, kernel.stage, kernel.target, split.results());
    let (knob, whole) = (|knob| target.knob(knob, split.count()), results == 1);
    let threads = if whole && stage.state_bytes < 64 {
        target.widest(stage.state_bytes).min(knob(Knob::ReduceThreads))
    } else {
        target.threads.min(knob(Knob::AxisThreads))
    };
    let device = [threads, knob(if whole { Knob::ReduceSpread } else { Knob::AxisSpread }) << 10];
    let large = stage.loads.iter().filter(|&&id| graph[id].bytes() > target.chunk_bytes);
    let window = large.map(|&id| target.window_bytes as usize / graph[id].dtype.bytes()).min();

    let [entry, block, tree] = state::declare(&mut kernel);
    let terms = Terms::choose(&kernel, window);
    let (width, depth, streams, program) = (terms.width(), terms.depth, terms.streams, &terms.frame.program);
    let seats @ Seats { outer, turns, inner } =
        Seats { outer: terms.frame.extents[0], turns: terms.frame.extents[1], inner: terms.frame.extents[2] };
    log::debug!(
        "{} takes {width} results at each of {:?} seats",
        state::name("reduce", stage),
        terms.frame.extents
    );
    let heavy = program.work() > 4 * target.light();
    kernel.flag("HEAVY", heavy);
    let unroll = if !heavy && stage.state_bytes < 64 {
        floor_power(4 * knob(Knob::ReduceQuads) / (width * kernel.widest_load())).min(8)
    } else {
        1
    };
    let mut most_absorbs = most_turns(program.loop_turns());
    state::declare_epilogue(&mut kernel, &terms.places);
    terms.declare(&mut kernel);
    let settled = (0..stage.reductions.len()).map(|number| state::settle(stage, number));
    kernel.function("finish(at: u32, state: State)", settled.chain(["conclude(at);".to_owned()]));
    // One workgroup merges all of a whole array's partial states, so it needs more of their bytes in flight.
    let merge_unroll = floor_power(if whole { 64 } else { 16 } / stage.state_bytes);
    for (name, value) in [("WORKGROUP", threads), ("UNROLL", unroll), ("MERGE_UNROLL", merge_unroll)] {
        kernel.constant(name, value);
    }

    let longest = floor_power(window.unwrap_or(usize::MAX) / (inner * width * depth));
    let teams = if inner == 1 {
        most_absorbs = most_absorbs.min(floor_power(longest / threads));
        if whole {
            // Short parts leave less of the device idle while the last ones run. So there are as many
            // as the merge can load at once.
            most_absorbs = most_absorbs.min(floor_power(turns / (threads * threads * merge_unroll)).max(16));
        }
        Teams::rows(seats, device, most_absorbs)
    } else {
        // Where arithmetic is the limit, the last long parts would leave most of the device idle.
        let (most_parts, spread) = match streams {
            true => (usize::MAX, 4),
            false => ((SPARE_BYTES / (results * stage.state_bytes)).max(1), 16),
        };
        Teams::columns(seats, [threads, spread * device[1] / width], most_absorbs, [longest, most_parts])
    };
    let (Teams { team_step, team_span, absorbs }, teams) = (&teams, threads / teams.team_span);
    let (team_step, part) = (*team_step, team_span / team_step * absorbs);
    let parts = turns.div_ceil(part);
    declare_partials(&mut kernel, if parts > 1 { parts * results } else { 0 });

    let parameters = |merging: bool, team_step: usize, team_span: usize| {
        let names = [
            "merging",
            "team_step",
            "team_span",
            "outer",
            "length",
            "inner",
            "results",
            "parts",
            "part_length",
        ];
        names
            .into_iter()
            .zip([
                merging.into(),
                team_step,
                team_span,
                outer,
                split.length,
                inner,
                results,
                parts,
                part * depth,
            ])
            .collect()
    };
    let spans = Box::new(move |[x, y, z]: &Tiles| {
        let (outers, inners) = (cover(z, teams, outer), cover(x, team_step, inner));
        let body = flat(&flat(&outers, &cover(y, part, turns), turns), &inners, inner);
        let (body, own) =
            (cover(&body, width * depth, usize::MAX), cover(&flat(&outers, &inners, inner), width, results));
        if parts == 1 { [body, own, 0..0] } else { [body, 0..0, flat(&own, y, parts)] }
    });
    let first = Pass {
        parameters: parameters(false, team_step, *team_span),
        grid: [inner.div_ceil(team_step), parts, outer.div_ceil(teams)],
        spans,
    };
    let mergers = floor_power(parts / 2).min(threads);
    let second =
        (parts > 1).then(|| merging_pass(results, parts, mergers, threads, parameters(true, 1, mergers)));
    let name = state::name(if inner == 1 { "reduce" } else { "reduce columns" }, stage);
    kernel.finish(
        name,
        &[kernels::REDUCE, entry, block, tree],
        &Vec::from_iter([first].into_iter().chain(second)),
        split.count(),
    )
}

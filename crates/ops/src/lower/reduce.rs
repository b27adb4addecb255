//! Reductions: how threads share the work depends on the shape, and the code does not.

use wavefold_core::Result;
use wavefold_shaders::kernels;

use super::emit::{Emitter, Lanes, quad, widest_load};
use super::grid::{Domain, Pass, Tiles, cover, flat, floor_power, fold, unfold};
use super::kernel::Kernel;
use super::operand::{Access, Operand, Reach};
use super::{Place, Step, state};
use crate::graph::Split;
use crate::schedule::{Stage, Value};
use crate::tuning::Knob;

/// The most times that one state absorbs a quad. It bounds a sum's rounding error, and `exact_sum`'s window.
const MAX_ABSORBS: usize = 64;
/// Some drivers silently stop a thread after 65,535 loop turns in all. Functions may have this many.
const LOOP_ALLOWANCE: usize = 40_000;

/// How a reduction's first pass is laid out. The names are those of the kernel's parameters.
struct Shape {
    near: usize,
    far: usize,
    part_length: usize,
}

/// How often a thread may load and absorb, when it takes up to sixteen elements each time, and each
/// element takes `loop_turns`.
pub(super) fn most_turns(loop_turns: usize) -> usize {
    floor_power(LOOP_ALLOWANCE / (16 * loop_turns + 1)).min(MAX_ABSORBS)
}

impl Shape {
    /// A team along each row: wide enough that its loads coalesce, and no wider than keeps it busy.
    fn rows(split: Split, [threads, full_device]: [usize; 2], most_absorbs: usize) -> Self {
        let quads = split.length.div_ceil(4);
        let wanted = (quads / 16).max(8).max(full_device / split.outer);
        let far = wanted.min(quads).next_power_of_two().min(threads);
        let absorbs = match quads.div_ceil(far) {
            few @ ..=16 => few.next_power_of_two(),
            _ => floor_power(split.outer * quads / full_device).max(4),
        };
        Self { near: 1, far, part_length: far * 4 * absorbs.min(most_absorbs) }
    }

    /// Threads side by side first, then down the rows. A part's rows must fit one `window`.
    fn columns(split: Split, [threads, full_device]: [usize; 2], most_absorbs: usize, window: usize) -> Self {
        let quads = split.inner.div_ceil(4);
        let longest = floor_power(window / split.inner);
        let side = quads.next_power_of_two().min(threads);
        let down = floor_power(split.length.min(longest) / 8).min(threads / side.min(64));
        let near = side.min(threads / down);
        let absorbs = match split.length.div_ceil(4 * down) {
            few @ ..=8 => few.next_power_of_two(),
            _ => floor_power(split.outer * quads * split.length / (4 * full_device)).max(2),
        };
        Self { near, far: near * down, part_length: (down * 4 * absorbs.min(most_absorbs)).min(longest) }
    }
}

/// Declares `Item`, `load` and `absorb`, and for columns `lane_of`.
fn declare_input(kernel: &mut Kernel<'_>, stage: &Stage, split: Split) {
    let mut values: Vec<Value> = stage
        .reductions
        .iter()
        .flat_map(|reduction| [reduction.value].into_iter().chain(reduction.mask))
        .collect();
    values.sort_unstable();
    values.dedup();
    let aligned = split.results() == 1 || if split.inner == 1 { split.length } else { split.inner } % 4 == 0;
    Emitter::new(&stage.body, Domain::Body, Lanes::Run { aligned }).declare_load(kernel, "at: u32", &values);

    let field = |value: Value| format!("item.m{}", values.partition_point(|&other| other < value));
    let absorbs = stage.reductions.iter().enumerate().map(|(number, reduction)| {
        state::absorb(stage, number, &field(reduction.value), reduction.mask.map(field).as_deref())
    });
    let lines =
        ["var next = state;".to_owned()].into_iter().chain(absorbs).chain(["return next;".to_owned()]);
    kernel.function("absorb(state: State, item: Item, valid: vec4<bool>, index: vec4<u32>) -> State", lines);
    if split.inner > 1 {
        let column = |(field, &value): (usize, &Value)| {
            quad(stage.body.instrs[value].1, |row| format!("rows[{row}].m{field}[lane]"))
        };
        let columns: Vec<String> = values.iter().enumerate().map(column).collect();
        kernel.function(
            "lane_of(rows: array<Item, 4>, lane: u32) -> Item",
            [format!("return Item({});", columns.join(", "))],
        );
    }
}

/// Binds scratch for `count` partial states, each padded so that a chunk holds a whole number.
fn declare_partials(kernel: &mut Kernel<'_>, stage: &Stage, count: usize) {
    let bytes = stage.state_bytes().next_power_of_two();
    let array = kernel.bind(Operand {
        place: Place::Scratch(count as u64 * bytes as u64),
        access: Access::ReadAndWrite,
        cell: "Partial".to_owned(),
        cell_bytes: bytes,
        element_bytes: bytes,
        count,
        skipped: 0,
        reaches: vec![Reach::From(Domain::Partials, Vec::new())],
    });
    kernel.add(format!("struct Partial {{ @size({bytes}) state: State }}"));
    kernel.function("read_partial(index: u32) -> State", [format!("return read_{array}(index).state;")]);
    kernel.function(
        "write_partial(index: u32, state: State)",
        [format!("write_{array}(index, Partial(state));")],
    );
}

fn passes<'a>(split: Split, shape: &Shape, threads: usize) -> Vec<Pass<'a>> {
    let (Split { outer, length, inner }, &Shape { near, far, part_length }) = (split, shape);
    let (results, parts, teams) = (split.results(), length.div_ceil(part_length), threads / far);
    let parameters = |merging: bool, near: usize, far: usize| {
        let names = ["merging", "near", "far", "outer", "length", "inner", "results", "parts", "part_length"];
        names
            .into_iter()
            .zip([merging.into(), near, far, outer, length, inner, results, parts, part_length])
            .collect()
    };
    // The first pass writes either results or partial states.
    let written = move |body, results, part: &_| match parts {
        1 => [body, results, 0..0],
        _ => [body, 0..0, flat(&results, part, parts)],
    };

    let first = if inner == 1 {
        let [y, z] = fold(outer.div_ceil(teams));
        let spans = Box::new(move |[x, y, z]: &Tiles| {
            let rows = unfold(y, z, teams, outer);
            written(flat(&rows, &cover(x, part_length, length), length), rows, x)
        });
        Pass { parameters: parameters(false, near, far), grid: [parts, y, z], spans }
    } else {
        let spans = Box::new(move |[x, y, z]: &Tiles| {
            let (outers, columns) = (cover(z, teams, outer), cover(x, near * 4, inner));
            let rows = flat(&outers, &cover(y, part_length, length), length);
            written(flat(&rows, &columns, inner), flat(&outers, &columns, inner), y)
        });
        let grid = [inner.div_ceil(near * 4), parts, outer.div_ceil(teams)];
        Pass { parameters: parameters(false, near, far), grid, spans }
    };
    if parts == 1 {
        return vec![first];
    }

    let far = floor_power(parts / 2).min(threads);
    let [y, z] = fold(results.div_ceil(threads / far));
    let spans = Box::new(move |[_, y, z]: &Tiles| {
        let merged = unfold(y, z, threads / far, results);
        [0..0, merged.clone(), flat(&merged, &(0..parts), parts)]
    });
    vec![first, Pass { parameters: parameters(true, 1, far), grid: [1, y, z], spans }]
}

pub(super) fn lower(mut kernel: Kernel<'_>, stage: &Stage, split: Split) -> Result<Step> {
    let (target, whole) = (kernel.target, split.results() == 1);
    let knob = |knob| target.knob(knob, split.count());
    let threads = if whole && stage.state_bytes() < 64 {
        target.widest(stage.state_bytes()).min(knob(Knob::ReduceThreads))
    } else {
        target.threads.min(knob(Knob::AxisThreads))
    };
    let full_device = knob(if whole { Knob::ReduceSpread } else { Knob::AxisSpread }) << 10;
    let [entry, block, tree] = state::declare(&mut kernel, stage);
    declare_input(&mut kernel, stage, split);
    let settled = (0..stage.reductions.len()).map(|number| state::settle(stage, number));
    let finish: Vec<String> = settled.chain(state::epilogue(&mut kernel, stage)).collect();
    kernel.function("finish(at: u32, state: State)", finish);
    kernel.constant("WORKGROUP", threads);
    // One workgroup merges all of a whole array's partial states, so it needs more of their bytes in flight.
    let merge_unroll = floor_power(if whole { 64 } else { 16 } / stage.state_bytes());
    kernel.constant("MERGE_UNROLL", merge_unroll);

    let most_absorbs = most_turns(stage.body.loop_turns());
    let window = kernel.window(Domain::Body);
    let (shape, kind, share) = if split.inner == 1 {
        let bytes = 4 * knob(Knob::ReduceQuads);
        let light = stage.body.weight() <= kernel.target.light() && stage.state_bytes() < 64;
        kernel.constant(
            "UNROLL",
            if light { (bytes / widest_load(&kernel, &stage.body)).clamp(1, 8) } else { 1 },
        );
        let mut most_absorbs = most_absorbs.min(floor_power(window / (4 * threads)));
        if whole {
            // Short parts leave less of the device idle while the last ones run. So there are as many
            // as the merge can load at once.
            let parts = threads * merge_unroll;
            most_absorbs = most_absorbs.min(floor_power(split.length / (4 * threads * parts)).max(16));
        }
        (Shape::rows(split, [threads, full_device], most_absorbs), "reduce", kernels::REDUCE_ROWS)
    } else {
        (
            Shape::columns(split, [threads, full_device], most_absorbs, window),
            "reduce columns",
            kernels::REDUCE_COLUMNS,
        )
    };
    let parts = split.length.div_ceil(shape.part_length);
    declare_partials(&mut kernel, stage, if parts > 1 { parts * split.results() } else { 0 });
    let files = [kernels::REDUCE, share, entry, block, tree];
    kernel.finish(state::name(kind, stage), &files, &passes(split, &shape, threads), split.count())
}

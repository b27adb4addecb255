//! The kernels of a sort. Short runs are sorted on chip, and a few of those are merged. Anything longer takes radix
//! passes, which count, scan and then scatter, so no workgroup waits for another.

use std::ops::Range;

use wavefold_core::{Result, raise};
use wavefold_shaders::{kernels, workgroup};

use super::grid::{Domain, Pass, Tiles, cover, flat, fold, linear_pass, unfold};
use super::kernel::Kernel;
use super::operand::{Access, Reach};
use super::operator::Operator;
use super::quads::{Run, declare_load, declare_load_words};
use super::snippet::{from_words, read_element, register, to_words};
use super::step::Step;
use super::store::{self, Given};
use super::target::MOST_SWEEPS;
use super::target::Target;
use crate::DType;
use crate::tuning::Knob;
use wavefold_ir::{Digit, Function, Graph, Id, Order};

pub(super) const DIGIT_BITS: usize = 8;
const DIGITS: usize = 1 << DIGIT_BITS;
pub(super) const SUMS: Operator<'_> = Operator::Builtin(Function::Add, DType::U32);
/// Each team of 16 threads has a cell for each digit, which is as much as 16 keys a thread.
const CELLS_PER_THREAD: usize = DIGITS / 16;

/// The threads of a scatter, and the keys that each takes.
pub(super) struct KeyTiles {
    threads: usize,
    keys: usize,
}

impl KeyTiles {
    /// The largest tile that fits, since longer runs of one digit are written faster. `moving` is the keys, and any payload.
    pub(super) fn of(target: &Target, graph: &Graph, moving: &[Id]) -> Self {
        let wide = moving.iter().any(|&id| graph[id].dtype.bytes() == 8);
        let knobs = if wide || moving.len() > 1 {
            [Knob::PairThreads, Knob::PairKeys]
        } else {
            [Knob::SortThreads, Knob::SortKeys]
        };
        let [most, keys] = knobs.map(|knob| target.knob(knob, graph[moving[0]].count));
        // 64-bit values leave registers for only one piece.
        let keys = if wide { CELLS_PER_THREAD } else { keys };
        let choices = [256, 128, 64].map(|threads| Self { threads, keys });
        let fits = |tiling: &Self| {
            tiling.threads <= target.widest(1).min(most) && tiling.bytes() <= target.workgroup_bytes
        };
        choices.into_iter().find(fits).unwrap_or(Self { threads: 32, keys: 16 })
    }

    pub(super) fn tile(&self) -> usize {
        self.threads * self.keys
    }

    fn bytes(&self) -> usize {
        (self.threads + 1) * (CELLS_PER_THREAD * 4 + SUMS.thread_bytes()) + DIGITS * 4
    }
}

/// The keys that a thread sorts in its registers, and the sorted runs that one pass merges.
const HELD: usize = 16;
pub(super) const WAYS: usize = 4;

/// The keys that one workgroup sorts on chip.
pub(super) fn run_slots(target: &Target) -> usize {
    target.threads * HELD
}

/// The code for a key that goes up where `key` goes in this order, or back again.
fn mirrored(dtype: DType, order: Order, key: String) -> String {
    if order.descending { format!("mirror_{}({key})", register(dtype)) } else { key }
}

/// Declares how the keys, which are the first input, are ranked. Returns their type.
fn declare_ranks(kernel: &mut Kernel<'_>, id: Id, order: Order) -> DType {
    let dtype = kernel.graph[kernel.graph[id].inputs[0]].dtype;
    let (name, key) = (register(dtype), mirrored(dtype, order, from_words(dtype, "key")));
    let rank = to_words(dtype.sort_key(), &format!("sort_key_{name}({key})"));
    kernel.line("rank_of(key: u32x2) -> u32x2", format!("return {rank};"));
    kernel.flag("WIDE_KEYS", dtype.bytes() == 8);
    dtype
}

/// Declares that, and the loads of single keys and of any payload that is wanted, whose type it returns.
fn declare_items(kernel: &mut Kernel<'_>, id: Id, order: Order) -> Option<DType> {
    let dtype = declare_ranks(kernel, id, order);
    declare_load_words(kernel, "load_key", 0, dtype);
    let carried = kernel.stage.output(1).map(|payload| kernel.graph[payload].dtype);
    match carried {
        Some(dtype) => declare_load_words(kernel, "load_payload", 1, dtype),
        None => kernel.line("load_payload(at: u32) -> u32x2", "return u32x2();"),
    }
    carried
}

/// The results' domain is that of the rows that the tiles lie in; the partials' is those rows' tables.
fn radix_pass<'a>(count: usize, Digit { order: Order { bits, length, .. }, shift, tile }: Digit) -> Pass<'a> {
    let tiles = length.div_ceil(tile);
    let [x, y] = fold(tiles);
    let spans = Box::new(move |[x, y, z]: &Tiles| match unfold(x, y, tile, length) {
        keys if keys.is_empty() => [0..0, 0..0, 0..0],
        keys => [
            flat(z, &keys, length),
            flat(z, &(0..length), length),
            flat(z, &(0..tiles * DIGITS), tiles * DIGITS),
        ],
    });
    let mask = (1 << (bits - shift).min(DIGIT_BITS)) - 1;
    Pass {
        parameters: vec![("length", length), ("tiles", tiles), ("shift", shift), ("mask", mask)],
        grid: [x, y, count / length],
        spans,
    }
}

pub(super) fn lower_count(mut kernel: Kernel<'_>, id: Id, digit: Digit) -> Result<Step> {
    let stage = kernel.stage;
    let count = kernel.graph[kernel.graph[id].inputs[0]].count;
    let aligned = count == digit.order.length || digit.order.length.is_multiple_of(4);
    declare_load(&mut kernel, Run::Quad { aligned }, 1);
    let key = to_words(declare_ranks(&mut kernel, id, digit.order), "item.m0[lane]");
    kernel.line("key_of(item: Item, lane: u32) -> u32x2", format!("return {key};"));
    store::declare_one(
        &mut kernel,
        "store",
        Some(id),
        Given::Value(DType::U32),
        Reach::Span(Domain::Partials, 1),
    );
    kernel.constant("WORKGROUP", kernel.target.widest(1).min((digit.tile / 16).max(32)));
    kernel.constant("TILE", digit.tile);
    kernel.finish(
        stage.titled("sort count"),
        &[kernels::SORT_COUNT, kernels::SORT_DIGIT],
        &[radix_pass(count, digit)],
        count,
    )
}

pub(super) fn lower_scatter(mut kernel: Kernel<'_>, id: Id, digit: Digit) -> Result<Step> {
    let stage = kernel.stage;
    let (vertex, target) = (&kernel.graph[id], kernel.target);
    let (count, [keys, payload]) = (vertex.count, [0, 1].map(|number| stage.output(number)));
    let tiling = KeyTiles::of(target, kernel.graph, vertex.streams());
    if tiling.bytes() > target.workgroup_bytes {
        return Err(raise::limit(
            "a sort",
            "max_compute_workgroup_storage_size",
            tiling.bytes() as u64,
            target.workgroup_bytes as u64,
        ));
    }
    let carried = declare_items(&mut kernel, id, digit.order);
    kernel.flag("HAS_PAYLOAD", payload.is_some());
    kernel.flag("WIDE_PAYLOAD", carried.is_some_and(|dtype| dtype.bytes() == 8));

    let table = vertex.inputs[vertex.inputs.len() - 1];
    let starts = kernel.bind_vertex(table, Access::Read, false, Reach::Span(Domain::Partials, 1));
    kernel.reader("start_of", &starts);
    // A key may go anywhere in its row, so each sweep keeps those that land in the chunks that it binds.
    let widest = [keys, payload].into_iter().flatten().map(|id| kernel.graph[id].dtype.bytes() as u64).max();
    let places = (target.sweep_chunks() * target.chunk_bytes / widest.unwrap_or(4)) as usize;
    let places = Some(places).filter(|&places| target.sweeps && digit.order.length <= places * MOST_SWEEPS);
    for (name, id) in [("key", keys), ("payload", payload)] {
        let (put, reach) = (format!("put_{name}"), Reach::Span(Domain::Results, 1));
        store::declare_one(&mut kernel, &put, id, Given::Words, reach);
        let kept = if places.is_some() { "at - params.first_place < params.places" } else { "true" };
        kernel.line(
            &format!("store_{name}(at: u32, value: u32x2)"),
            format!("if {kept} {{ {put}(at, value); }}"),
        );
    }
    SUMS.declare(&mut kernel, false);
    for (name, value) in [("WORKGROUP", tiling.threads), ("TILE", tiling.tile())] {
        kernel.constant(name, value);
    }
    kernel.turns("SHARE", CELLS_PER_THREAD);
    kernel.turns("KEYS", tiling.keys);
    kernel.turns("COLUMN_DIGITS", DIGITS / tiling.threads);
    kernel.flag("ONE_PIECE", tiling.keys == CELLS_PER_THREAD);
    let files = [kernels::SORT_SCATTER, kernels::SORT_DIGIT, kernel.target.entry(), workgroup::SCAN];
    let passes = match places {
        Some(places) => {
            (0..count).step_by(places).map(|first| sweep(count, digit, first..first + places)).collect()
        }
        None => vec![radix_pass(count, digit)],
    };
    kernel.finish(stage.titled("sort scatter"), &files, &passes, count)
}

/// The part of a pass that fills `places`.
fn sweep<'a>(count: usize, digit: Digit, places: Range<usize>) -> Pass<'a> {
    let Pass { mut parameters, grid, spans } = radix_pass(count, digit);
    parameters.extend([("first_place", places.start), ("places", places.len())]);
    let spans = Box::new(move |tiles: &Tiles| {
        let [keys, rows, table] = spans(tiles);
        let written = rows.start.max(places.start)..rows.end.min(places.end);
        if written.is_empty() { [0..0, 0..0, 0..0] } else { [keys, written, table] }
    });
    Pass { parameters, grid, spans }
}

/// Declares what a kernel that compares keys needs. Its results go where `reach` says.
fn declare_comparing(kernel: &mut Kernel<'_>, id: Id, order: Order, reach: &Reach) {
    declare_items(kernel, id, order);
    let mask = u64::MAX >> (64 - order.bits);
    let [low, high] = [mask, mask >> 32].map(|word| kernel.parameter(word as i64));
    kernel.line("masked_rank(key: u32x2) -> u32x2", format!("return rank_of(key) & u32x2({low}, {high});"));
    for (number, name) in ["store_key", "store_payload"].into_iter().enumerate() {
        store::declare_one(kernel, name, kernel.stage.output(number), Given::Words, reach.clone());
    }
    kernel.constant("WORKGROUP", kernel.target.threads);
}

/// Declares what `workgroup/network.wgsl` needs, but for its runs.
pub(super) fn declare_network(kernel: &mut Kernel<'_>, id: Id, order: Order) {
    declare_comparing(kernel, id, order, &Reach::Span(Domain::Body, 1));
    let (stage, dtype) = (kernel.stage, kernel.graph[kernel.graph[id].inputs[0]].dtype);
    let bare = stage.output(1).is_none() && dtype.bytes() == 4 && order.bits == 32;
    let key = mirrored(dtype, order, format!("unorder_{}(order)", register(dtype)));
    let key = if bare { to_words(dtype, &key) } else { "u32x2()".to_owned() };
    kernel.line("key_in_order(order: u32) -> u32x2", format!("return {key};"));
    kernel.flag("BARE", bare);
    kernel.flag("FLOAT_KEYS", dtype.is_float());
    let batch = if stage.body.work() > kernel.target.light() { 1 } else { HELD / 4 };
    let steps = HELD.ilog2() as usize;
    for (name, turns) in [("KEYS", HELD), ("PAIRS", HELD / 2), ("STEPS", steps), ("BATCH", batch)] {
        kernel.turns(name, turns);
    }
}

pub(super) fn lower_runs(mut kernel: Kernel<'_>, id: Id, order: Order) -> Result<Step> {
    let stage = kernel.stage;
    let (count, length, slots) = (kernel.graph[id].count, order.length, run_slots(kernel.target));
    declare_network(&mut kernel, id, order);
    let (rows, runs, padded) =
        (count / length, length.div_ceil(slots), length.min(slots).next_power_of_two());
    let tiles = rows.div_ceil(slots / padded) * runs;
    let [x, y] = fold(tiles);
    let spans = Box::new(move |[x, y, _]: &Tiles| {
        let tiles = unfold(x, y, 1, tiles);
        let rows = cover(&(tiles.start / runs..tiles.end.div_ceil(runs)), slots / padded, rows);
        [flat(&rows, &(0..length), length), 0..0, 0..0]
    });
    let parameters =
        vec![("rows", rows), ("length", length), ("runs", runs), ("levels", padded.ilog2() as usize)];
    kernel.finish(
        stage.titled("sort runs"),
        &[kernels::SORT_RUNS, workgroup::NETWORK],
        &[Pass { parameters, grid: [x, y, 1], spans }],
        count,
    )
}

pub(super) fn lower_merge(mut kernel: Kernel<'_>, id: Id, order: Order, run: usize) -> Result<Step> {
    let (stage, vertex) = (kernel.stage, &kernel.graph[id]);
    declare_comparing(&mut kernel, id, order, &Reach::Anywhere);
    let keys = kernel.bind_vertex(vertex.inputs[0], Access::Read, false, Reach::Anywhere);
    let key = to_words(vertex.dtype, &read_element(&keys, vertex.dtype, "at"));
    kernel.line("key_at(at: u32) -> u32x2", format!("return {key};"));
    let mut pass = linear_pass(vertex.count, kernel.target.threads);
    pass.parameters.extend([("length", order.length), ("run", run)]);
    kernel.finish(stage.titled("sort merge"), &[kernels::SORT_MERGE], &[pass], vertex.count)
}

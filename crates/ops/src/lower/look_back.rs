//! What the kernels that scan have in common.

use wavefold_core::{Result, raise};

use super::Place;
use super::emit::{from_words, register, to_words};
use super::grid::{Domain, Pass};
use super::kernel::Kernel;
use super::map::{LIGHT, linear_pass};
use super::operand::{Access, Operand, Reach};
use super::target::knob;
use crate::DType;
use crate::graph::Function;
use crate::schedule::Program;

/// The board's levels, each of which a quarter of the workgroup reads.
const LEVELS: u32 = 4;
/// A tile asks this often for an earlier one's total before it computes that itself.
const POLLS: usize = 32;

/// The workgroup memory that a scan takes for each thread, at most.
pub(super) fn scan_bytes(dtype: DType) -> usize {
    2 * dtype.bytes().max(4) + 2
}

/// Declares what `workgroup/scan.wgsl` needs.
pub(super) fn declare_scan(kernel: &mut Kernel<'_>, function: Function, dtype: DType, segmented: bool) {
    let value = register(dtype);
    let bits = function.neutral(dtype);
    // An infinity cannot be a constant.
    let hidden = if dtype.is_float() && bits != 0 { " ^ params.zero" } else { "" };
    let words = format!("u32x2({}u{hidden}, {}u)", bits as u32, bits >> 32);
    kernel.add(format!("alias Value = {value};"));
    kernel.line("neutral() -> Value", format!("return {};", from_words(dtype, &words)));
    kernel.line("operate(a: Value, b: Value) -> Value", format!("return {}_{value}(a, b);", function.name()));
    kernel.line("to_words(value: Value) -> u32x2", format!("return {};", to_words(dtype, "value")));
    kernel.line("from_words(words: u32x2) -> Value", format!("return {};", from_words(dtype, "words")));
    let (value, flag) = match kernel.target.subgroups {
        true if dtype == DType::Bool => {
            ("shuffle_flag(value, lane)".to_owned(), "subgroupShuffle(u32(flag), lane) != 0u")
        }
        true => (format!("shuffle_{value}(value, lane)"), "subgroupShuffle(u32(flag), lane) != 0u"),
        false => ("value".to_owned(), "flag"),
    };
    kernel.line("shuffle_value(value: Value, lane: u32) -> Value", format!("return {value};"));
    kernel.line("shuffle_flag(flag: bool, lane: u32) -> bool", format!("return {flag};"));
    kernel.flag("SEGMENTED", segmented);
}

/// How a kernel that looks back is tiled.
pub(super) struct Board {
    count: usize,
    tile: usize,
    sweeps: usize,
    window_tiles: usize,
}

impl Board {
    /// Declares the tiling and the board, for `sweeps` over `count` elements with totals of `dtype`.
    /// Each element takes `staged` bytes of workgroup memory. Call it once the other arrays are bound.
    pub(super) fn declare(
        kernel: &mut Kernel<'_>,
        body: &Program,
        count: usize,
        dtype: DType,
        staged: usize,
        sweeps: usize,
    ) -> Result<Self> {
        let target = kernel.target;
        let window = kernel.window(Domain::Body);
        let threads = target.widest(scan_bytes(dtype) + 4 * staged).min(knob("WF_SCAN_THREADS", 256));
        let room = (target.workgroup_bytes / threads - scan_bytes(dtype)) / (4 * staged).max(1);
        let wanted =
            if body.weight() > LIGHT { 1 } else { knob("WF_SCAN_QUADS", 4) * 4 / dtype.bytes().max(4) };
        let quads = 1 << wanted.min(room).min(window / (4 * threads)).max(1).ilog2();
        let (tile, radix) = (threads * quads * 4, threads / LEVELS as usize);
        let tiles = count.div_ceil(tile);
        if tiles as u64 > (radix as u64).pow(LEVELS) {
            let what = format!("scanning {count} elements");
            return Err(raise::limit(what, "max_compute_invocations_per_workgroup", 256, threads as u64));
        }

        let halves = dtype.bytes().max(4) / 2;
        let words = sweeps + (tiles + (LEVELS as usize - 1) * (tiles / radix + 1)) * halves;
        let array = kernel.bind(Operand {
            place: Place::Scratch(words as u64 * 4),
            access: Access::Atomic,
            cell: "u32".to_owned(),
            cell_bytes: 4,
            element_bytes: 4,
            count: words,
            reaches: vec![Reach::Anywhere],
        });
        kernel.line("read_board(at: u32) -> u32", format!("return read_{array}(at);"));
        kernel.line("write_board(at: u32, word: u32)", format!("write_{array}(at, word);"));
        kernel.line("add_board(at: u32, word: u32) -> u32", format!("return add_{array}(at, word);"));
        for (name, value) in
            [("WORKGROUP", threads), ("QUADS", quads), ("HALVES", halves), ("POLLS", knob("WF_POLLS", POLLS))]
        {
            kernel.constant(name, value);
        }
        kernel.flag("STALLS", target.stalls);
        Ok(Self { count, tile, sweeps, window_tiles: (window / tile).max(1) })
    }

    pub(super) fn pass<'a>(&self, sweep: usize) -> Pass<'a> {
        let mut pass = linear_pass(self.count, self.tile);
        let tiles = self.count.div_ceil(self.tile);
        pass.parameters.extend([
            ("tiles", tiles),
            ("sweep", sweep),
            ("sweeps", self.sweeps),
            ("window_tiles", self.window_tiles),
        ]);
        pass
    }
}

//! The tiles of a kernel that scans, and the board on which they pass on their totals.

use wavefold_core::{Result, raise};

use super::grid::linear_pass;
use super::grid::{Domain, Pass, floor_power};
use super::kernel::Kernel;
use super::operand::Access;
use super::operator::Operator;
use super::reduce::most_turns;
use crate::tuning::Knob;

/// The board's levels, and the most entries of one level that make one of the next.
const LEVELS: u32 = 4;
const MAX_RADIX: usize = 32;
/// A short array has smaller tiles, so that there are about this many.
const MIN_TILES: usize = 256;
/// A tile asks this often for an earlier one's total before it computes that itself.
const POLLS: usize = 256;
const SCAN: [Knob; 4] = [Knob::ScanThreads, Knob::ScanQuads, Knob::ScanTile, Knob::ScanLead];
const FILTER: [Knob; 4] = [Knob::FilterThreads, Knob::FilterQuads, Knob::FilterTile, Knob::FilterLead];

/// Whether the work on each element is too much to write out for several quads.
pub(super) fn is_heavy(kernel: &Kernel<'_>, operator: &Operator<'_>) -> bool {
    kernel.stage.body.work().max(kernel.stage.epilogue.work()) > kernel.target.light()
        || !matches!(operator, Operator::Builtin(..))
}

/// The most loop turns that an element takes.
pub(super) fn loop_turns(kernel: &Kernel<'_>, operator: &Operator<'_>) -> usize {
    kernel.stage.body.loop_turns() + kernel.stage.epilogue.loop_turns() + operator.loop_turns()
}

/// How a kernel that looks back is tiled.
pub(super) struct Board {
    count: usize,
    tile: usize,
    parts: usize,
    sweeps: usize,
    lead: usize,
}

impl Board {
    /// Declares the tiling and the board, for `sweeps` over `count` elements.
    /// Each element of a part takes `staged` bytes of workgroup memory. Call it once the other arrays are bound.
    pub(super) fn declare(
        kernel: &mut Kernel<'_>,
        count: usize,
        (operator, segmented): (&Operator<'_>, bool),
        staged: usize,
        sweeps: usize,
    ) -> Result<Self> {
        let target = kernel.target;
        let window = kernel.window(Domain::Body).min(kernel.window(Domain::Results));
        let [threads, of_part, of_tile, lead_kib] =
            (if staged == 0 { SCAN } else { FILTER }).map(|knob| target.knob(knob, count));
        let threads = operator.threads(target).min(threads);
        let room = (target.workgroup_bytes / threads - operator.thread_bytes()) / (4 * staged).max(1);
        let quads = floor_power(if is_heavy(kernel, operator) {
            1
        } else {
            of_part.min(room).min(4 / (operator.words() + usize::from(segmented)))
        });
        let radix = (threads / LEVELS as usize).min(MAX_RADIX);
        let fewest = (count / (4 * threads)).div_ceil(radix.pow(LEVELS)).next_power_of_two();
        // A workgroup reads up to three tiles, and one more to stand in for a late one.
        let most = (most_turns(16 * loop_turns(kernel, operator)) / 2)
            .min(window / (4 * threads))
            .min(count / (4 * threads * MIN_TILES));
        let parts = floor_power(fewest.max(of_tile).min(most) / quads);
        let tile = threads * quads * parts * 4;
        let tiles = count.div_ceil(tile);
        if tiles as u64 > (radix as u64).pow(LEVELS) {
            let what = format!("scanning {count} elements");
            return Err(raise::limit(what, "max_compute_invocations_per_workgroup", 256, threads as u64));
        }

        let halves = 2 * operator.words();
        let entries = tiles + (LEVELS as usize - 1) * (tiles / radix + 1);
        let words = sweeps + entries * halves;
        let array = kernel.bind_words(words, Access::Atomic);
        kernel.reader("read_board", &array);
        kernel.line("write_board(at: u32, word: u32)", format!("write_{array}(at, word);"));
        kernel.line("add_board(at: u32, word: u32) -> u32", format!("return add_{array}(at, word);"));
        for (name, value) in [("WORKGROUP", threads), ("RADIX", radix), ("POLLS", POLLS)] {
            kernel.constant(name, value);
        }
        kernel.turns("QUADS", quads);
        kernel.flag("STALLS", target.stalls);
        // With stalls forced, short arrays too have tiles that others total.
        let ahead = if target.stalls { 3 * tile } else { (lead_kib << 10) / kernel.widest_load() };
        let lead = (ahead / tile).max(1);
        Ok(Self { count, tile, parts, sweeps, lead })
    }

    pub(super) fn pass<'a>(&self, sweep: usize) -> Pass<'a> {
        let mut pass = linear_pass(self.count, self.tile);
        let tiles = self.count.div_ceil(self.tile);
        pass.parameters.extend([
            ("tiles", tiles),
            ("parts", self.parts),
            ("sweep", sweep),
            ("sweeps", self.sweeps),
            ("lead", self.lead),
        ]);
        pass
    }
}

//! The tiles of a scan along an axis, where a workgroup can take whole rows or columns and so needs no board.

use wavefold_core::{Result, raise};
use wavefold_ir::Split;

use super::grid::{Domain, Pass, Tiles, flat, fold, linear_pass, unfold};
use super::kernel::Kernel;
use super::look_back::{is_heavy, loop_turns};
use super::operator::Operator;
use super::reduce::most_turns;
use super::target::Target;

/// So many workgroups fill a large GPU.
const ENOUGH_TILES: usize = 512;
/// A workgroup that takes no more steps than this is done soon, even if it is alone.
const FEW_STEPS: usize = 8;
/// Each step adds to a running total, and so to its rounding error.
const MOST_STEPS: usize = 64;
/// The rows that a thread holds, and the most threads that lie one under another.
const DEPTH: usize = 8;
const MOST_LAYERS: usize = 32;
/// Narrower columns leave most of a cache line unused.
const FEWEST_COLUMNS: usize = 16;
/// The largest value of a built-in operator.
const VALUE_BYTES: usize = 16;

/// Declares the tiling of a scan along rows, unless they are too long or too few.
pub(super) fn rows_pass<'a>(
    kernel: &mut Kernel<'_>,
    split: Split,
    operator: &Operator<'_>,
) -> Option<Pass<'a>> {
    let (threads, count) = (operator.threads(kernel.target), split.count());
    let (part, whole_quads) =
        (4 * threads, split.length << 2_u32.saturating_sub(split.length.trailing_zeros()));
    let most = most_turns(4 * loop_turns(kernel, operator)).min(kernel.window(Domain::Body) / part / 2);
    let wanted = (count / part / ENOUGH_TILES).clamp(1, 4).min(most) * part;
    let tile = (wanted / whole_quads).max(1) * whole_quads;
    let parts = tile.div_ceil(part);
    (parts <= most.min(if count / tile >= ENOUGH_TILES { MOST_STEPS } else { FEW_STEPS })).then_some(())?;
    kernel.constant("WORKGROUP", threads);
    // Nothing is waited for, so many light workgroups do better than a few with more loads in flight.
    kernel.turns("QUADS", 1);
    let mut pass = linear_pass(count, tile);
    pass.parameters.push(("tile", tile));
    Some(pass)
}

/// How the threads of a workgroup lie over columns.
pub(super) struct Slabs {
    threads: usize,
    across: usize,
    tiles: usize,
}

impl Slabs {
    /// Unless the columns are too narrow, too long or too few.
    pub(super) fn new(Split { outer, length, inner }: Split, target: &Target) -> Option<Self> {
        let threads = target.threads.min(target.widest(4 * VALUE_BYTES));
        let layers = length.div_ceil(DEPTH).next_power_of_two().min(MOST_LAYERS).min(threads / 8);
        let (across, steps) = (threads / layers, length.div_ceil(layers * DEPTH));
        let tiles = inner.div_ceil(4 * across);
        let most = if outer * tiles >= ENOUGH_TILES / 8 { MOST_STEPS } else { FEW_STEPS };
        let fills = inner >= FEWEST_COLUMNS.max(across / 2);
        (fills && steps <= most && length * inner <= target.window_bytes as usize / 8).then_some(Self {
            threads,
            across,
            tiles,
        })
    }
}

pub(super) fn columns_pass<'a>(
    kernel: &mut Kernel<'_>,
    split: Split,
    operator: &Operator<'_>,
) -> Result<Pass<'a>> {
    let (Split { outer, length, inner }, target) = (split, kernel.target);
    let too_much = |needed: usize| raise::limit("a scan of columns", "a thread's work", needed as u64, 0);
    let Slabs { threads, across, tiles } = Slabs::new(split, target).ok_or_else(|| too_much(length))?;
    // With less fusion there are no loops.
    let turns = 4 * length.div_ceil(threads / across).next_multiple_of(DEPTH) * loop_turns(kernel, operator);
    if most_turns(turns) == 1 {
        return Err(too_much(turns));
    }
    kernel.constant("WORKGROUP", threads);
    kernel.turns("DEPTH", if is_heavy(kernel, operator) { DEPTH / 4 } else { DEPTH / operator.words() });
    let [x, y] = fold(tiles);
    let spans = Box::new(move |[x, y, z]: &Tiles| {
        [flat(&(z.start * length..z.end * length), &unfold(x, y, 4 * across, inner), inner), 0..0, 0..0]
    });
    let parameters = vec![("length", length), ("inner", inner), ("across", across), ("tiles", tiles)];
    Ok(Pass { parameters, grid: [x, y, outer], spans })
}

//! Elementwise work.

use wavefold_base::Result;

use super::machine::{Inputs, Machine, pieces};
use super::routine::{LONG_ROW, Routine};
use super::shared::Shared;
use super::walk::Rectangle;
use super::workers::{Workers, task_size};

/// Transposed inputs are read in tiles of at least this many rows, so that each cache line is used whole.
const TILE_ROWS: usize = 64;

/// Stores the routine's values for `count` positions, which are whole rows or lie within one.
pub(super) fn run(
    (routine, tiled): (&Routine, bool),
    inputs: Inputs<'_>,
    count: usize,
    outputs: Vec<&mut [u8]>,
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    let (height, width) = (count.div_ceil(routine.width), routine.width.min(count).max(1));
    let columns = width.min(if tiled { routine.block / TILE_ROWS.min(height) } else { routine.block });
    let rows = if width >= LONG_ROW && !tiled { 1 } else { routine.block / columns };
    let across = width.min((task_size(count) / rows.min(height.max(1))).next_multiple_of(columns));
    let down = (task_size(count) / across).max(1).next_multiple_of(rows);
    let (outputs, wide) = (Vec::from_iter(outputs.into_iter().map(Shared::new)), width.div_ceil(across));
    let work = |task: usize| {
        let (top, left) = (task / wide * down, task % wide * across);
        let (mut machine, right) =
            (Machine::new(routine, inputs, rows.min(height) * columns), width.min(left + across));
        let seams = routine.seams.iter().copied().filter(|seam| (left + 1..right).contains(seam));
        for (left, right) in [left].into_iter().chain(seams.clone()).zip(seams.chain([right])) {
            // A margin is taken many rows at a time.
            let is_margin = !routine.seams.is_empty() && right - left < LONG_ROW.min(columns);
            let rows = if is_margin { rows.min(height) * columns / (right - left) } else { rows };
            for rows in pieces(top..height.min(top + down), rows) {
                for columns in pieces(left..right, columns) {
                    machine.enter([Rectangle { rows: rows.clone(), columns }].into_iter());
                    // SAFETY: each task has its own rows and columns.
                    unsafe { machine.store(&outputs) };
                }
            }
        }
    };
    workers.each(0..height.div_ceil(down) * wide, work, drop)
}

/// Writes the lanes of the routine's first kept value, which are of `size`, to `out`.
pub(super) fn keep(
    routine: &Routine,
    inputs: Inputs<'_>,
    size: usize,
    out: &mut [u8],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    let (count, each) = (out.len() / size, task_size(out.len() / size));
    let work = |(task, out): (std::ops::Range<usize>, &mut [u8])| {
        let mut machine = Machine::new(routine, inputs, task.len());
        for (block, out) in pieces(task, routine.block).zip(out.chunks_mut(routine.block * size)) {
            machine.run(block);
            out.copy_from_slice(machine.kept(0));
        }
    };
    workers.each(pieces(0..count, each).zip(out.chunks_mut(each * size)), work, drop)
}

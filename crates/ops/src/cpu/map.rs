//! Elementwise work.

use wavefold_core::Result;

use super::crew::{Crew, task_size};
use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;

/// Transposed inputs are read in tiles of this many rows, so that each cache line is used whole.
const TILE_ROWS: usize = 32;
const TILE_COLUMNS: usize = 128;

/// Writes the routine's stored values for `count` positions, each to one of `outputs`.
pub(super) fn run(
    routine: &Routine,
    inputs: Inputs<'_>,
    count: usize,
    outputs: Vec<&mut [u8]>,
    crew: &mut Crew<'_, '_>,
) -> Result<()> {
    let pitch = routine.pitch().filter(|&pitch| pitch > TILE_COLUMNS);
    let usual = task_size(count);
    let size = pitch.map_or(usual, |pitch| pitch.saturating_mul(TILE_ROWS.max(usual / pitch)));
    let mut outputs: Vec<_> = outputs
        .into_iter()
        .zip(&routine.finals)
        .map(|(out, step)| out.chunks_mut(size * step.size))
        .collect();
    let tasks = pieces(0..count, size)
        .map(|task| (task, outputs.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>()));
    let work = |(task, mut outputs): (std::ops::Range<usize>, Vec<&mut [u8]>)| {
        let mut machine = Machine::new(routine, inputs, task.len());
        let (width, step) = pitch.map_or((task.len(), routine.block), |pitch| (pitch, TILE_COLUMNS));
        for columns in pieces(0..width, step) {
            for first in (task.start + columns.start..task.end).step_by(width) {
                machine.run(first..task.end.min(first + columns.len()));
                outputs
                    .iter_mut()
                    .enumerate()
                    .for_each(|(number, out)| machine.store(number, out, first - task.start));
            }
        }
    };
    crew.each(tasks, work, drop)
}

/// Writes the lanes of the routine's first kept value, which are of `size`, to `out`.
pub(super) fn keep(
    routine: &Routine,
    inputs: Inputs<'_>,
    size: usize,
    out: &mut [u8],
    crew: &mut Crew<'_, '_>,
) -> Result<()> {
    let (count, each) = (out.len() / size, task_size(out.len() / size));
    let work = |(task, out): (std::ops::Range<usize>, &mut [u8])| {
        let mut machine = Machine::new(routine, inputs, task.len());
        for (block, out) in pieces(task, routine.block).zip(out.chunks_mut(routine.block * size)) {
            machine.run(block);
            out.copy_from_slice(machine.kept(0));
        }
    };
    crew.each(pieces(0..count, each).zip(out.chunks_mut(each * size)), work, drop)
}

//! Counting the elements that name each place, and finding the last that does.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::cast_slice;
use wavefold_base::Result;

use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::workers::{TASK, Workers};

/// Up to this many bins, each task counts on its own first.
const PRIVATE_BINS: usize = TASK / 4;

/// Runs `task` on stretches of `count` positions, with a cell for each of `out`, which start as zeros.
fn with_cells(
    count: usize,
    out: &mut [u32],
    workers: &mut Workers<'_, '_>,
    task: impl Fn(Range<usize>, &[AtomicU32]) + Sync + Send,
) -> Result<()> {
    let cells: Vec<AtomicU32> = out.iter().map(|_| AtomicU32::new(0)).collect();
    workers.each(pieces(0..count, TASK), |positions| task(positions, &cells), drop)?;
    out.iter_mut().zip(cells).for_each(|(out, cell)| *out = cell.into_inner());
    Ok(())
}

/// Gives `visit` each block of the places that the routine keeps, with its first position.
fn places(
    routine: &Routine,
    inputs: Inputs<'_>,
    positions: Range<usize>,
    mut visit: impl FnMut(usize, &[u32]),
) {
    let mut machine = Machine::new(routine, inputs, positions.len());
    for block in pieces(positions, routine.block) {
        machine.run(block.clone());
        visit(block.start, cast_slice(machine.kept(0)));
    }
}

pub(super) fn count(
    routine: &Routine,
    inputs: Inputs<'_>,
    count: usize,
    out: &mut [u32],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    with_cells(count, out, workers, |positions, cells| {
        let add = |bin: usize, amount: usize| {
            cells.get(bin).filter(|_| amount > 0).map(|cell| cell.fetch_add(amount as u32, Relaxed))
        };
        let mut own = vec![0_u32; if cells.len() <= PRIVATE_BINS { cells.len() } else { 0 }];
        places(routine, inputs, positions, |_, bins| match own.is_empty() {
            true => bins.chunk_by(u32::eq).for_each(|run| _ = add(run[0] as usize, run.len())),
            false => bins
                .iter()
                .for_each(|&bin| own.get_mut(bin as usize).into_iter().for_each(|count| *count += 1)),
        });
        own.iter().enumerate().for_each(|(bin, &amount)| _ = add(bin, amount as usize));
    })
}

/// For each place, one more than the last position that names it, or 0.
pub(super) fn last_writers(
    routine: &Routine,
    inputs: Inputs<'_>,
    count: usize,
    out: &mut [u32],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    with_cells(count, out, workers, |positions, cells| {
        places(routine, inputs, positions, |first, named| {
            for (writer, &place) in (first as u32 + 1..).zip(named) {
                cells.get(place as usize).map(|cell| cell.fetch_max(writer, Relaxed));
            }
        });
    })
}

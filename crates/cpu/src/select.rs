//! The key at one place in each row's order.

use bytemuck::{Pod, cast_slice};
use wavefold_base::Result;

use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::workers::{TASK, Workers};

/// The routine keeps the keys, in rows of `length`.
pub(super) fn run<K: Pod + Ord + Send>(
    routine: &Routine,
    inputs: Inputs<'_>,
    [length, rank]: [usize; 2],
    out: &mut [K],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    let rows = (TASK / length).max(1);
    let work = |(task, out): (usize, &mut [K])| {
        let (mut machine, mut keys) =
            (Machine::new(routine, inputs, length), Vec::<K>::with_capacity(length));
        for (row, out) in (task * rows..).zip(out) {
            keys.clear();
            for block in pieces(row * length..(row + 1) * length, routine.block) {
                machine.run(block);
                keys.extend_from_slice(cast_slice(machine.kept(0)));
            }
            *out = *keys.select_nth_unstable(rank).1;
        }
    };
    workers.each(out.chunks_mut(rows).enumerate(), work, drop)
}

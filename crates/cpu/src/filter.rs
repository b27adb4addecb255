//! Keeping the elements that a mask marks.

use bytemuck::{Pod, cast_slice_mut};
use wavefold_base::Result;

use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::scan::WAVE;
use super::simd::BLOCK;
use super::workers::{TASK, Workers};

/// The routine stores the values and keeps the mask. Returns how many of `count` are marked, and packs
/// them into `out` if they are wanted.
pub(super) fn run<B: Pod + Send + Sync>(
    routine: &Routine,
    inputs: Inputs<'_>,
    count: usize,
    out: Option<&mut [u8]>,
    workers: &mut Workers<'_, '_>,
) -> Result<usize> {
    let (mut rest, mut total) = (out.map(cast_slice_mut::<u8, B>), 0);
    let mut scratch = vec![Vec::new(); WAVE.min(count.div_ceil(TASK))];
    workers.waves(pieces(0..count, TASK), WAVE, |workers, wave, tasks| {
        let survivors =
            workers.share(wave.into_iter().zip(&mut scratch).collect(), tasks, |(task, packed)| {
                let (mut machine, mut values, mut end) =
                    (Machine::new(routine, inputs, task.len()), [B::zeroed(); BLOCK], 0);
                packed.resize(task.len(), B::zeroed());
                for block in pieces(task, routine.block) {
                    machine.run(block);
                    machine.write(0, cast_slice_mut(&mut values));
                    // Every value is written, and only a marked one is not written over: there is no branch to guess.
                    for (&value, &marked) in values.iter().zip(machine.kept(0)) {
                        packed[end] = value;
                        end += usize::from(marked != 0);
                    }
                }
                &packed[..end]
            });
        total += survivors.iter().map(|packed| packed.len()).sum::<usize>();
        let copies = survivors
            .into_iter()
            .filter_map(|packed| Some((rest.as_mut()?.split_off_mut(..packed.len())?, packed)));
        workers.share(copies.collect(), tasks, |(out, packed)| out.copy_from_slice(packed));
    })?;
    Ok(total)
}

//! Small systems of equations, by Gauss-Jordan elimination with partial pivoting.

use std::ops::{Div, Mul, Neg, Sub};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use wavefold_base::Result;

use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::workers::{TASK, Workers};

pub(super) trait Real:
    Pod
    + Send
    + PartialOrd
    + From<f32>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    fn size(self) -> Self {
        if self < Self::zeroed() { -self } else { self }
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// Leaves only the diagonal of the coefficients. Returns whether it has swapped rows an odd number of times.
fn eliminate<T: Real>(rows: &mut [T], side: usize, width: usize) -> bool {
    let mut flipped = false;
    for step in 0..side {
        let size = |row: usize| rows[row * width + step].size();
        let best = (step..side).fold(step, |best, row| if size(best) < size(row) { row } else { best });
        (step..width).for_each(|column| rows.swap(step * width + column, best * width + column));
        flipped ^= best != step;
        let pivot = rows[step * width + step];
        for row in (0..side).filter(|&row| row != step && pivot != T::zeroed()) {
            let times = rows[row * width + step] / pivot;
            for column in step + 1..width {
                rows[row * width + column] = rows[row * width + column] - times * rows[step * width + column];
            }
        }
    }
    flipped
}

/// The routine keeps the systems. `results` are the pivots and the answers, if they are wanted.
pub(super) fn run<T: Real>(
    routine: &Routine,
    inputs: Inputs<'_>,
    [systems, side, columns]: [usize; 3],
    results: [Option<&mut [u8]>; 2],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    let (width, [mut pivots, mut answers]) =
        (side + columns, results.map(|out| out.map(cast_slice_mut::<u8, T>).unwrap_or_default()));
    let tasks = pieces(0..systems, (TASK / (side * side * width)).max(1)).map(|task| {
        let pivots = pivots.split_off_mut(..task.len() * side).unwrap_or_default();
        (answers.split_off_mut(..task.len() * side * columns).unwrap_or_default(), pivots, task)
    });
    let work = |(answers, pivots, task): (&mut [T], &mut [T], std::ops::Range<usize>)| {
        let positions = task.start * side * width..task.end * side * width;
        let (mut machine, mut all) = (Machine::new(routine, inputs, positions.len()), Vec::<T>::new());
        for block in pieces(positions, routine.block) {
            machine.run(block);
            all.extend_from_slice(cast_slice(machine.kept(0)));
        }
        let (mut pivots, mut answers) = (pivots.iter_mut(), answers.iter_mut());
        for rows in all.chunks_mut(side * width) {
            let flipped = eliminate(rows, side, width);
            let singular = (0..side).any(|row| rows[row * width + row] == T::zeroed());
            for (number, row) in rows.chunks(width).enumerate() {
                let pivot = row[number];
                pivots
                    .next()
                    .into_iter()
                    .for_each(|out| *out = if flipped && number == 0 { -pivot } else { pivot });
                for (&above, out) in row[side..].iter().zip(&mut answers) {
                    *out = if singular { f32::NAN.into() } else { above / pivot };
                }
            }
        }
    };
    workers.each(Vec::from_iter(tasks).into_iter(), work, drop)
}

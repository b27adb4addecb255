//! Reductions of `[outer, length, inner]` along the middle.

use std::any::Any;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_core::Result;

use super::ahead::fetch_after;
use super::crew::{Crew, TASK, task_size};
use super::folds::{ArgMax, Deviation, Exact, Fold, Max, NarrowSum, Product, Sum};
use super::lane::{lane_type, with_lane};
use super::machine::{Inputs, Machine, pieces};
use super::routine::{BLOCK, Routine};
use super::simd;
use crate::DType;
use crate::graph::{Reducer, Split};
use crate::schedule::Reduction;

/// A task has at least this many rows of its columns, so that its states cost little beside them.
const MIN_ROWS: usize = 128;
/// Shorter runs are not worth a vectorised loop.
const MIN_RUN: usize = 16;

/// Where a block's first value lies: in which state's stretch, and at which index and column of it. The
/// rest follow in row-major order, in rows of `width` and stretches of `length` rows.
#[derive(Clone, Copy)]
struct Cursor {
    state: usize,
    index: usize,
    column: usize,
    width: usize,
    length: usize,
}

/// The states of one reduction, for some of its results.
trait Tally: Any + Send {
    fn take(&mut self, values: &[u8], mask: Option<&[u8]>, at: Cursor);
    fn join(&mut self, later: &dyn Any);
    fn finish(&self, out: &mut [u8]);
}

impl<F: Fold> Tally for Vec<F> {
    fn take(&mut self, values: &[u8], mask: Option<&[u8]>, mut at: Cursor) {
        let (values, mut done) = (cast_slice::<u8, F::Value>(values), 0);
        while done < values.len() {
            // A run goes down one column if that is all there is, and otherwise along a row. A fold keeps
            // narrow totals within it, so it is at most a block.
            let down = at.width == 1;
            let rest =
                (if down { at.length - at.index } else { at.width - at.column }).min(values.len() - done);
            let count = rest.min(BLOCK);
            let (run, states, index) =
                (&values[done..][..count], &mut self[at.state + at.column..], at.index as u32);
            if count < rest {
                fetch_after(cast_slice(run));
            }
            match mask.map(|mask| &mask[done..]) {
                None if count >= MIN_RUN && down => states[0].take_all(run, index),
                None if count >= MIN_RUN => {
                    simd::update(states, run, |state, value| state.take(value, index))
                }
                mask => {
                    for (step, &value) in
                        run.iter().enumerate().filter(|(step, _)| mask.is_none_or(|mask| mask[*step] != 0))
                    {
                        if down {
                            states[0].take(value, index + step as u32)
                        } else {
                            states[step].take(value, index)
                        }
                    }
                }
            }
            (done, at.column, at.index) = (done + count, 0, at.index + if down { count } else { 1 });
            if at.index == at.length {
                (at.state, at.index) = (at.state + at.width, 0);
            }
        }
    }

    fn join(&mut self, later: &dyn Any) {
        self.iter_mut()
            .zip(later.downcast_ref::<Self>().into_iter().flatten())
            .for_each(|(state, later)| state.join(*later));
    }

    fn finish(&self, out: &mut [u8]) {
        cast_slice_mut(out).iter_mut().zip(self).for_each(|(out, state)| *out = state.finish());
    }
}

/// Makes this many empty states.
type Start = fn(usize) -> Box<dyn Tally>;

/// A reduction, ready to run.
pub(super) struct Folder {
    start: Start,
    pub(super) cycles: f64,
    /// The size of a result, in its lanes.
    pub(super) size: usize,
    masked: bool,
}

impl Folder {
    pub(super) fn new(&Reduction { reducer, dtype, mask, .. }: &Reduction) -> Self {
        fn of<F: Fold>() -> (Start, f64) {
            (|count| Box::new(vec![F::empty(); count]), F::CYCLES)
        }
        let (start, cycles) = match reducer {
            Reducer::Sum => with_lane!(T = dtype => of::<Sum<T>>()),
            Reducer::NarrowSum => of::<NarrowSum>(),
            Reducer::ExactSum => of::<Exact<false>>(),
            Reducer::ExactMean => of::<Exact<true>>(),
            Reducer::Product => with_lane!(T = dtype => of::<Product<T>>()),
            Reducer::Max => with_lane!(T = dtype => of::<Max<T>>()),
            Reducer::ArgMax => with_lane!(T = dtype => of::<ArgMax<T>>()),
            Reducer::Deviation if dtype == DType::F64 => of::<Deviation<f64, f64>>(),
            Reducer::Deviation => with_lane!(T = dtype => of::<Deviation<T, f32>>()),
        };
        let (size, masked) = (lane_type(reducer.result(dtype)).bytes(), mask.is_some());
        Self { start, cycles: cycles + if masked { 4.0 } else { 0.0 }, size, masked }
    }
}

/// The routine keeps each folder's values and then any mask. Each folder's results go to one of `outputs`.
pub(super) fn run(
    routine: &Routine,
    inputs: Inputs<'_>,
    folders: &[Folder],
    split: Split,
    mut outputs: Vec<&mut [u8]>,
    crew: &mut Crew<'_, '_>,
) -> Result<()> {
    let Split { outer, length, inner } = split;
    let columns = inner.min(routine.block);
    let rows = (task_size(split.count()) / columns).max(MIN_ROWS);
    let outers = if columns == inner { (TASK / (length.max(1) * inner)).max(1) } else { 1 };
    let (across, parts) = (inner.div_ceil(columns), length.div_ceil(rows).max(1));
    let cut = |number: usize, size: usize, end: usize| (number * size).min(end)..end.min((number + 1) * size);
    let tasks = (0..outer.div_ceil(outers) * across * parts).map(|task| {
        [
            cut(task / parts / across, outers, outer),
            cut(task % parts, rows, length),
            cut(task / parts % across, columns, inner),
        ]
    });
    let work = |[outers, rows, columns]: [Range<usize>; 3]| {
        let (results, width) = (outers.len() * columns.len(), columns.len());
        let mut tallies: Vec<_> = folders.iter().map(|folder| (folder.start)(results)).collect();
        let first = (outers.start * length + rows.start) * inner + columns.start;
        // The task is one stretch of positions, unless it has only some of each row.
        let (stretches, each) = if width == inner { (1, results * rows.len()) } else { (rows.len(), width) };
        let mut machine = None;
        for stretch in (0..stretches).filter(|_| each > 0) {
            let start = first + stretch * inner;
            let at = |offset: usize| {
                let row = rows.start + stretch + offset / width;
                Cursor {
                    state: row / length * width,
                    index: row % length,
                    column: offset % width,
                    width,
                    length,
                }
            };
            if let Some(values) = inputs.kept_in_place(routine, start..start + each) {
                tallies[0].take(values, None, at(0));
                continue;
            }
            let machine = machine.get_or_insert_with(|| Machine::new(routine, inputs, results * rows.len()));
            for block in pieces(0..each, routine.block) {
                machine.run(start + block.start..start + block.end);
                if block.end < each {
                    machine.expect_next();
                }
                let (mut kept, at) = ((0..).map(|number| machine.kept(number)), at(block.start));
                for (tally, folder) in tallies.iter_mut().zip(folders) {
                    let values = kept.next().unwrap_or_default();
                    tally.take(values, if folder.masked { kept.next() } else { None }, at);
                }
            }
        }
        (tallies, outers.start * inner + columns.start, rows)
    };
    let mut totals = Vec::new();
    crew.each(tasks, work, |(tallies, result, rows)| {
        if rows.start == 0 {
            totals = tallies;
        } else {
            totals.iter_mut().zip(&tallies).for_each(|(total, later)| total.join(&**later));
        }
        for ((total, out), folder) in
            totals.iter().zip(&mut outputs).zip(folders).filter(|_| rows.end == length)
        {
            total.finish(&mut out[result * folder.size..]);
        }
    })
}

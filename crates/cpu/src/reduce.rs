//! Reductions of `[outer, length, inner]` along the middle.

use std::ops::Range;

use wavefold_base::Result;
use wavefold_ir::Split;

use super::machine::{Inputs, Machine, pieces};
use super::reducing::{Cursor, Reducing};
use super::routine::Routine;
use super::workers::{TASK, Workers, task_size};

/// A task has at least this many rows of its columns, so that its states cost little beside them.
const MIN_ROWS: usize = 128;

/// The routine keeps each reduction's values and then any mask. Each one's results go to one of `outputs`.
pub(super) fn run(
    routine: &Routine,
    inputs: Inputs<'_>,
    reducers: &[Reducing],
    split: Split,
    mut outputs: Vec<&mut [u8]>,
    workers: &mut Workers<'_, '_>,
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
        let mut all_states: Vec<_> = reducers.iter().map(|reducer| (reducer.start)(results)).collect();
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
                all_states[0].take(values, None, at(0));
                continue;
            }
            let machine = machine.get_or_insert_with(|| Machine::new(routine, inputs, results * rows.len()));
            for block in pieces(0..each, routine.block) {
                machine.run(start + block.start..start + block.end);
                if block.end < each {
                    machine.expect_next();
                }
                let (mut kept, at) = ((0..).map(|number| machine.kept(number)), at(block.start));
                for (states, reducer) in all_states.iter_mut().zip(reducers) {
                    let values = kept.next().unwrap_or_default();
                    states.take(values, if reducer.masked { kept.next() } else { None }, at);
                }
            }
        }
        (all_states, outers.start * inner + columns.start, rows)
    };
    let mut totals = Vec::new();
    workers.each(tasks, work, |(all_states, result, rows)| {
        if rows.start == 0 {
            totals = all_states;
        } else {
            totals.iter_mut().zip(&all_states).for_each(|(total, later)| total.join(&**later));
        }
        for ((total, out), reducer) in
            totals.iter().zip(&mut outputs).zip(reducers).filter(|_| rows.end == length)
        {
            total.finish(&mut out[result * reducer.size..]);
        }
    })
}

//! Follows an index over a block, and cuts the block where the index stops moving evenly: at the edge of a roll, say.

use std::ops::Range;

use wavefold_ir::{Atom, AtomId, Index, Indices, Value};

use super::space::{COLUMN, ROW};

/// Part of a block. Its lanes go along each row in turn.
#[derive(Clone, PartialEq)]
pub(super) struct Rectangle {
    pub(super) rows: Range<usize>,
    pub(super) columns: Range<usize>,
}

/// Some lanes, over which an index moves by fixed steps.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    /// The first lane, and how many lanes apart its rows are.
    pub(super) lane: usize,
    pub(super) pitch: usize,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// The index at the first lane, and its steps.
    pub(super) first: i64,
    pub(super) down: i64,
    pub(super) along: i64,
}

impl Patch {
    /// Whether every index lies below `count`.
    pub(super) fn lies_within(&self, count: usize) -> bool {
        let steps = [(self.down, self.rows), (self.along, self.columns)]
            .map(|(step, count)| step.saturating_mul(count as i64 - 1));
        let end = |pick: fn(i64, i64) -> i64| {
            steps.iter().fold(self.first, |end, &step| end.saturating_add(pick(step, 0)))
        };
        end(i64::min) >= 0 && end(i64::max) < count as i64
    }

    /// For each of its lines: the first lane and the step between lanes, the first index and its step, and the length.
    /// They run down it where that makes them longer, or keeps them closer together in memory.
    pub(super) fn lines(&self) -> impl Iterator<Item = ([usize; 2], [i64; 2], usize)> {
        let closer = self.down != 0 && self.down.abs() < self.along.abs() && self.rows >= 8;
        let (mut lanes, mut steps, mut counts) =
            ([self.pitch, 1], [self.down, self.along], [self.rows, self.columns]);
        if closer || (self.columns < 8 && self.rows > self.columns) {
            (lanes, steps, counts) = ([1, self.pitch], [self.along, self.down], [self.columns, self.rows]);
        }
        (0..counts[0]).map(move |line| {
            (
                [self.lane + line * lanes[0], lanes[1]],
                [self.first.wrapping_add(steps[0].wrapping_mul(line as i64)), steps[1]],
                counts[1],
            )
        })
    }

    /// Makes it one row, if its rows follow each other in the lanes and in the index.
    fn straightened(self) -> Self {
        match self.columns {
            _ if self.pitch != self.columns => self,
            1 => Self { rows: 1, columns: self.rows, along: self.down, ..self },
            _ if self.down == self.along.wrapping_mul(self.columns as i64) => {
                Self { rows: 1, columns: self.rows * self.columns, ..self }
            }
            _ => self,
        }
    }
}

/// The stretch of an array that `patches` take all the lanes from, if there is one.
pub(super) fn stretch(patches: &[Patch]) -> Option<Range<usize>> {
    let (start, mut lanes) = (usize::try_from(patches.first()?.first).ok()?, 0);
    for patch in patches {
        let follows = patch.rows == 1 && patch.lane == lanes && patch.first == (start + lanes) as i64;
        lanes += (follows && (patch.along == 1 || patch.columns == 1)).then_some(patch.columns)?;
    }
    Some(start..start + lanes)
}

/// A value, its step along one axis, and for how many points it keeps to that step.
#[derive(Clone, Copy)]
struct Line {
    value: i64,
    step: i64,
    run: usize,
}

/// For how many points a value that starts within `range` and moves by `step` stays in it.
pub(super) fn stay(value: i64, step: i64, range: Range<i64>) -> usize {
    let room = if step > 0 { (range.end - 1).abs_diff(value) } else { value.abs_diff(range.start) };
    room.checked_div(step.unsigned_abs())
        .and_then(|steps| usize::try_from(steps).ok()?.checked_add(1))
        .unwrap_or(usize::MAX)
}

struct Point<'a> {
    indices: &'a Indices,
    at: &'a mut [i64],
}

impl Point<'_> {
    fn atom(&self, atom: AtomId, axis: usize, data: &dyn Fn(Value) -> i64) -> Line {
        let of = |index: Index| self.line(&self.indices[index].terms, self.indices[index].offset, axis, data);
        match self.indices[atom] {
            Atom::Axis(own) => Line { value: self.at[own], step: i64::from(own == axis), run: usize::MAX },
            Atom::Data(value) => {
                let moves = self.indices.axes_of(atom) >> axis & 1 == 1;
                Line { value: data(value), step: 0, run: if moves { 1 } else { usize::MAX } }
            }
            Atom::Bent(index, margin) => {
                let Line { value, step, run } = of(index);
                let (piece, times, offset) = margin.piece(value);
                let run = run.min(stay(value, step, piece));
                Line { value: value.wrapping_mul(times).wrapping_add(offset), step: step * times, run }
            }
            Atom::Inside(index, _) => of(index),
            kind @ (Atom::Div(index, n)
            | Atom::Mod(index, n)
            | Atom::Carry(index, n)
            | Atom::Wrap(index, n)) => {
                let Line { value, step, run } = of(index);
                // Most are a roll's, which need no division.
                let (quotient, rest) = match value {
                    0.. if value - n < n => {
                        (i64::from(value >= n), if value >= n { value - n } else { value })
                    }
                    _ => (value.div_euclid(n), value.rem_euclid(n)),
                };
                let (stride, creep) = if step.abs() < n { (0, step) } else { (step / n, step % n) };
                let run = run.min(stay(rest, creep, 0..n));
                match kind {
                    Atom::Div(..) | Atom::Carry(..) => Line { value: quotient, step: stride, run },
                    _ => Line { value: rest, step: creep, run },
                }
            }
        }
    }

    fn line(&self, terms: &[(AtomId, i64)], offset: i64, axis: usize, data: &dyn Fn(Value) -> i64) -> Line {
        terms.iter().fold(Line { value: offset, step: 0, run: usize::MAX }, |sum, &(atom, times)| {
            let Line { value, step, run } = self.atom(atom, axis, data);
            Line {
                value: sum.value.wrapping_add(value.wrapping_mul(times)),
                step: sum.step.wrapping_add(step.wrapping_mul(times)),
                run: sum.run.min(run),
            }
        })
    }

    /// The line of `terms` from `start` along an axis, up to `end` at most.
    fn from(
        &mut self,
        terms: &[(AtomId, i64)],
        axis: usize,
        start: usize,
        end: usize,
        data: &dyn Fn(Value) -> i64,
    ) -> Line {
        self.at[axis] = start as i64;
        let line = self.line(terms, 0, axis, data);
        Line { run: line.run.min(end - start), ..line }
    }
}

/// What an index comes to over a block.
#[derive(Default)]
pub(super) struct Trail {
    pub(super) patches: Vec<Patch>,
    /// The last row at which it was worked out, and how it goes on from there.
    known: Option<(usize, Line)>,
}

/// An index, as the terms that stay the same along a row and those that do not.
#[derive(Clone)]
pub(super) struct Walk {
    rows: Vec<(AtomId, i64)>,
    columns: Vec<(AtomId, i64)>,
    offset: i64,
    /// Whether the second kind differ from row to row too.
    tangled: bool,
    /// Whether it depends on no other axis than those two.
    steady: bool,
    /// Its steps down the rows and along them, if it depends on nothing else.
    even: Option<[i64; 2]>,
}

impl Walk {
    pub(super) fn new(indices: &Indices, index: Index) -> Self {
        let data = indices.depends_on_data(index);
        let moves = |atom: AtomId, axis: usize| data || indices.axes_of(atom) >> axis & 1 == 1;
        let (columns, rows): (Vec<(AtomId, i64)>, Vec<_>) =
            indices[index].terms.iter().copied().partition(|term| moves(term.0, COLUMN));
        let even =
            indices[index].terms.iter().all(|term| matches!(indices[term.0], Atom::Axis(ROW | COLUMN)));
        let even = even.then(|| [ROW, COLUMN].map(|axis| indices.slope(index, axis)));
        Self {
            tangled: columns.iter().any(|term| moves(term.0, ROW)),
            rows,
            columns,
            offset: indices[index].offset,
            steady: indices.axes(index) >> (COLUMN + 1) == 0,
            even,
        }
    }

    /// Replaces the patches with those of `block`. `at` has the other axes, and `data` gives a value's lane.
    pub(super) fn cut(
        &self,
        indices: &Indices,
        block: &[Rectangle],
        at: &mut [i64],
        data: &dyn Fn(Value, usize) -> i64,
        Trail { patches, known }: &mut Trail,
    ) {
        let (mut point, mut corner) = (Point { indices, at }, 0);
        patches.clear();
        for Rectangle { rows, columns } in block {
            let (pitch, mut row) = (columns.len(), rows.start);
            if let Some([down, along]) = self.even {
                let first = self
                    .offset
                    .wrapping_add(down.wrapping_mul(row as i64))
                    .wrapping_add(along.wrapping_mul(columns.start as i64));
                patches.push(
                    Patch { lane: corner, pitch, rows: rows.len(), columns: pitch, first, down, along }
                        .straightened(),
                );
                row = rows.end;
            }
            while row < rows.end {
                let (start, line) = match *known {
                    Some((start, line)) if self.steady && row.wrapping_sub(start) < line.run => (start, line),
                    _ => *known.insert((row, point.from(&self.rows, ROW, row, usize::MAX, &|_| 0))),
                };
                point.at[ROW] = row as i64;
                let value = line.value.wrapping_add(line.step.wrapping_mul((row - start) as i64));
                let down = Line {
                    value,
                    run: (line.run - (row - start)).min(if self.tangled { 1 } else { rows.end - row }),
                    ..line
                };
                let mut column = columns.start;
                while column < columns.end {
                    let lane = corner + (row - rows.start) * pitch + column - columns.start;
                    let along =
                        point.from(&self.columns, COLUMN, column, columns.end, &|value| data(value, lane));
                    let first = self.offset.wrapping_add(down.value).wrapping_add(along.value);
                    let patch = Patch {
                        lane,
                        pitch,
                        rows: down.run,
                        columns: along.run,
                        first,
                        down: down.step,
                        along: along.step,
                    };
                    patches.push(patch.straightened());
                    column += along.run;
                }
                row += down.run;
            }
            corner += rows.len() * pitch;
        }
    }
}

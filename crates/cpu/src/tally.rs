//! Totals of the terms that name each place.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::cast_slice;
use wavefold_base::Result;
use wavefold_ir::{Function, Tally};

use super::machine::{Inputs, Machine, pieces};
use super::routine::Routine;
use super::workers::{TASK, Workers};

/// Up to this many totals, each task gathers its own first.
const PRIVATE: usize = TASK / 4;

pub(super) struct Terms<'a> {
    /// It keeps the places, and the terms if they are `given`.
    pub(super) routine: &'a Routine,
    pub(super) inputs: Inputs<'a>,
    pub(super) count: usize,
    pub(super) how: Tally,
    pub(super) given: bool,
}

/// Adds to a total whose words are `apart`. What each word held tells whether it carried.
fn add(words: &[AtomicU32], apart: usize, mut rest: i128) {
    for word in words.iter().step_by(apart) {
        let amount = rest as u32;
        let carries = amount != 0 && word.fetch_add(amount, Relaxed).overflowing_add(amount).1;
        rest = (rest >> 32) + i128::from(carries);
    }
}

impl Terms<'_> {
    pub(super) fn run(&self, out: &mut [u32], workers: &mut Workers<'_, '_>) -> Result<()> {
        out.fill(0);
        // SAFETY: the two types have the same size and alignment, and nothing else uses `out` meanwhile.
        let cells = unsafe { &*(std::ptr::from_mut(out) as *const [AtomicU32]) };
        let totals = cells.len() / self.how.words;
        let raise = |at: usize, term: u32| {
            if term > cells[at].load(Relaxed) {
                cells[at].fetch_max(term, Relaxed);
            }
        };
        let (add, plus) = (|at: usize, term: i128| add(&cells[at..], totals, term), u32::wrapping_add);
        let (word, narrow) =
            (|terms: &[u32], lane: usize, _| terms[lane], |at, term: u32| add(at, term.into()));
        let task = |span| match (self.how.function == Function::Add, self.given) {
            (false, false) => self.gather(span, totals, |_: &[u32], _, at| at as u32 + 1, u32::max, raise),
            (false, true) => self.gather(span, totals, word, u32::max, raise),
            (true, false) => self.gather(span, totals, |_: &[u32], _, _| 1, plus, narrow),
            (true, true) if self.how.words == 1 => self.gather(span, totals, word, plus, narrow),
            (true, true) => {
                self.gather(span, totals, |terms: &[i64], lane, _| terms[lane].into(), |a, b| a + b, add)
            }
        };
        workers.each(pieces(0..self.count, TASK), task, drop)
    }

    /// Gives `visit` the number of the total that each element goes to, and its term. `term` is given a block of those,
    /// a lane of that, and the position.
    fn each<K: bytemuck::Pod, T>(
        &self,
        positions: Range<usize>,
        term: impl Fn(&[K], usize, usize) -> T,
        mut visit: impl FnMut(usize, T),
    ) {
        let (mut machine, inner) = (Machine::new(self.routine, self.inputs, positions.len()), self.how.inner);
        for block in pieces(positions, self.routine.block) {
            machine.run(block.clone());
            let terms = if self.given { cast_slice(machine.kept(1)) } else { &[] };
            let places =
                cast_slice::<u8, u32>(machine.kept(0)).iter().map(|&place| place as usize).enumerate();
            if inner == 1 {
                places.for_each(|(lane, place)| visit(place, term(terms, lane, block.start + lane)));
                continue;
            }
            for ((lane, place), column) in places.zip((0..inner).cycle().skip(block.start % inner)) {
                visit(
                    place.saturating_mul(inner).saturating_add(column),
                    term(terms, lane, block.start + lane),
                );
            }
        }
    }

    /// Merges the terms for each total if there are few `totals`, and otherwise each run of them for one, before it
    /// has them deposited.
    fn gather<K: bytemuck::Pod, T: Copy + Default + PartialEq>(
        &self,
        positions: Range<usize>,
        totals: usize,
        term: impl Fn(&[K], usize, usize) -> T,
        merge: impl Fn(T, T) -> T,
        deposit: impl Fn(usize, T),
    ) {
        let deposit = |(at, total): (usize, T)| {
            if at < totals && total != T::default() {
                deposit(at, total);
            }
        };
        if totals <= PRIVATE {
            let mut own = vec![T::default(); totals];
            let few = &mut own[..];
            self.each(positions, term, |at, term| {
                few.get_mut(at).into_iter().for_each(|own| *own = merge(*own, term))
            });
            return own.into_iter().enumerate().for_each(deposit);
        }
        let mut run = (0, T::default());
        self.each(positions, term, |at, term| match at == run.0 {
            true => run.1 = merge(run.1, term),
            false => deposit(std::mem::replace(&mut run, (at, term))),
        });
        deposit(run);
    }
}

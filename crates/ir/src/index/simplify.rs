//! Arithmetic on indices. Division is towards minus infinity.

use super::{Atom, AtomId, Index, Indices, Sum};
use crate::graph::{Layout, Margin};

const WORD: i64 = 1 << 32;

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a.wrapping_abs() } else { gcd(b, a % b) }
}

impl Indices {
    /// Each of `parts` times the number beside it, and `offset`.
    pub fn sum(&mut self, parts: &[(Index, i64)], mut offset: i64) -> Index {
        let mut terms = Vec::new();
        for &(part, times) in parts {
            terms.extend(self[part].terms.iter().map(|&(atom, own)| (atom, own.wrapping_mul(times))));
            offset = offset.wrapping_add(self[part].offset.wrapping_mul(times));
        }
        let sum = self.intern(terms, offset);
        // A quotient times the divisor, and the remainder, are the dividend.
        let terms = &self[sum].terms;
        let whole = terms.iter().find_map(|&(remainder, times)| {
            let (of, n, quotient) = match self[remainder] {
                Atom::Mod(of, n) => (of, n, Atom::Div(of, n)),
                Atom::Wrap(of, n) => (of, n, Atom::Carry(of, n)),
                _ => return None,
            };
            let quotient = (self.known(quotient)?, times.wrapping_mul(n));
            terms.contains(&quotient).then_some((of, times, [remainder, quotient.0]))
        });
        let Some((of, times, gone)) = whole else { return sum };
        let others = terms.iter().copied().filter(|term| !gone.contains(&term.0)).collect();
        let others = self.intern(others, offset);
        self.sum(&[(others, 1), (of, times)], 0)
    }

    /// `index` as `step * coarse + fine`, with `fine` from 0 up to `step`: the largest step above 1 that divides `n`.
    fn factor(&mut self, index: Index, n: i64) -> Option<(i64, Index, Index)> {
        let Sum { mut terms, offset } = self[index].clone();
        terms.sort_by_key(|term| std::cmp::Reverse(term.1.unsigned_abs()));
        let mut step = n;
        for cut in 1..=terms.len() {
            step = Some(gcd(step, terms[cut - 1].1)).filter(|&step| step > 1)?;
            let (low, high) = self.range_of(&terms[cut..], offset);
            let carried = low.div_euclid(step);
            if high.div_euclid(step) == carried {
                let fine = terms.split_off(cut);
                let coarse = terms.into_iter().map(|(atom, times)| (atom, times / step)).collect();
                return Some((
                    step,
                    self.intern(coarse, carried),
                    self.intern(fine, offset - carried * step),
                ));
            }
        }
        None
    }

    /// The quotient and the remainder.
    pub fn divide(&mut self, index: Index, n: i64) -> (Index, Index) {
        if n == 1 {
            return (index, self.constant(0));
        }
        let Sum { terms, offset } = self[index].clone();
        let (whole, rest): (Vec<(AtomId, i64)>, Vec<_>) = terms.into_iter().partition(|term| term.1 % n == 0);
        let (low, high) = self.range_of(&rest, offset);
        let (carried, high) = (low.div_euclid(n), high - low.div_euclid(n) * n);
        let whole = self.intern(whole.into_iter().map(|(atom, times)| (atom, times / n)).collect(), carried);
        let rest = self.intern(rest, offset - carried * n);
        if high < n {
            return (whole, rest);
        }
        let (quotient, remainder) = match self.factor(rest, n) {
            Some((step, coarse, fine)) => {
                let (quotient, remainder) = self.divide(coarse, n / step);
                (quotient, self.sum(&[(remainder, step), (fine, 1)], 0))
            }
            None if high < 2 * n => (self.atom(Atom::Carry(rest, n)), self.atom(Atom::Wrap(rest, n))),
            // A dividend must stay within a word.
            None if high >= WORD && self.range(index).1 < WORD => {
                return (self.atom(Atom::Div(index, n)), self.atom(Atom::Mod(index, n)));
            }
            None => (self.atom(Atom::Div(rest, n)), self.atom(Atom::Mod(rest, n))),
        };
        (self.sum(&[(whole, 1), (quotient, 1)], 0), remainder)
    }

    /// The row and the column of `index`, in `rows` rows of `width`. The rows have no end.
    pub fn row_and_column(&mut self, index: Index, rows: usize, width: usize) -> (Index, Index) {
        if rows == 1 { (self.constant(0), index) } else { self.divide(index, width as i64) }
    }

    /// The place that is `ahead` of `index`, in a ring of `n`.
    pub(crate) fn round(&mut self, index: Index, ahead: i64, n: i64) -> Index {
        // Going round one ring twice is going round it once.
        let (mut parts, mut others) = (Vec::new(), Vec::new());
        for &(atom, times) in &self[index].terms {
            match self[atom] {
                Atom::Wrap(of, ring) if ring.wrapping_mul(times) == n => parts.push((of, times)),
                _ => others.push((atom, times)),
            }
        }
        parts.push((self.intern(others, self[index].offset), 1));
        let moved = self.sum(&parts, ahead);
        self.divide(moved, n).1
    }

    /// The place within an axis that stands for `index` along its padded form.
    pub(crate) fn bend(&mut self, mut index: Index, mut margin: Margin) -> Index {
        let (Margin { border, before, size }, (low, high)) = (margin, self.range(index));
        match border.period(size) {
            _ if size == 1 => return self.constant(0),
            Some(period) if before - low >= size || high - before >= 2 * size - 1 => {
                (index, margin.before) = (self.round(index, -before, period), 0);
            }
            _ => {}
        }
        let (low, high) = self.range(index);
        match margin.piece(low) {
            (stretch, times, offset) if stretch.contains(&high) => self.sum(&[(index, times)], offset),
            _ => self.atom(Atom::Bent(index, margin)),
        }
    }

    /// `index`, which is from 0 up to `n` wherever it matters.
    pub fn inside(&mut self, index: Index, n: usize) -> Index {
        let (n, (low, high)) = (n.max(1) as i64, self.range(index));
        if low >= 0 && high < n {
            return index;
        }
        let Some((step, coarse, fine)) = self.factor(index, n) else {
            return self.atom(Atom::Inside(index, n));
        };
        let coarse = self.inside(coarse, (n / step) as usize);
        self.sum(&[(coarse, step), (fine, 1)], 0)
    }

    /// A simpler index and its seams, which it passes when `index` passes each of `seams`.
    pub(crate) fn coarsen(&mut self, index: Index, seams: Vec<i64>) -> (Index, Vec<i64>) {
        let (first, plain) = (seams[0], self.plain(index));
        let common = seams.iter().fold(0, |common, &seam| gcd(common, seam - first));
        // A promise narrows a range, but hides the steps that the index takes.
        let factored = [index, plain].into_iter().find_map(|index| {
            let from_first = self.sum(&[(index, 1)], -first);
            self.factor(from_first, common)
        });
        let Some((step, coarse, _)) = factored else { return (index, seams) };
        let below = (first + step - 1) / step;
        (self.sum(&[(coarse, 1)], below), seams.iter().map(|seam| (seam - first) / step + below).collect())
    }

    /// Where `layout` takes `index`. Its outermost dimension has no end.
    pub fn through(&mut self, layout: &Layout, mut index: Index) -> Index {
        let mut parts = Vec::with_capacity(layout.dims.len());
        for dim in layout.dims[1..].iter().rev() {
            let (quotient, remainder) = self.divide(index, dim.size);
            parts.push((remainder, dim.stride));
            index = quotient;
        }
        parts.push((index, layout.dims[0].stride));
        self.sum(&parts, layout.offset)
    }

    /// Whether each dividend in it fits a word.
    pub(crate) fn divides_words(&self, index: Index) -> bool {
        let mut fits = true;
        self.visit(index, &mut |atom| {
            if let Atom::Div(of, n) | Atom::Mod(of, n) = self[atom] {
                fits &= self.range(of).1.max(n) < WORD;
            }
        });
        fits
    }
}

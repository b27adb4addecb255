//! The values that an index takes within a box of its axes: what a dispatch must have bound.

use std::ops::Range;

use super::{Atom, Index, Indices};

/// Past this many stretches, the nearest two become one.
const MOST_STRETCHES: usize = 8;

/// From the least value to the greatest.
type Stretch = (i64, i64);

fn tidy(mut stretches: Vec<Stretch>) -> Vec<Stretch> {
    stretches.retain(|(low, high)| low <= high);
    stretches.sort_unstable();
    stretches.dedup_by(|later, first| {
        later.0 <= first.1.saturating_add(1) && {
            first.1 = first.1.max(later.1);
            true
        }
    });
    while stretches.len() > MOST_STRETCHES {
        let gap = |&at: &usize| stretches[at].0.saturating_sub(stretches[at - 1].1);
        let nearest = (1..stretches.len()).min_by_key(gap).unwrap_or(1);
        stretches[nearest - 1].1 = stretches.remove(nearest).1;
    }
    stretches
}

impl Indices {
    fn stretches_of(&self, atom: Atom, axes: &[Range<i64>]) -> Vec<Stretch> {
        const NONE: Stretch = (1, 0);
        let each = |of: Index, image: &dyn Fn(i64, i64) -> [Stretch; 2]| {
            tidy(self.stretches(of, axes).into_iter().flat_map(|(low, high)| image(low, high)).collect())
        };
        match atom {
            Atom::Axis(axis) if axis < axes.len() => tidy(vec![(axes[axis].start, axes[axis].end - 1)]),
            Atom::Axis(_) | Atom::Data(_) => {
                Vec::from_iter(self.known(atom).map(|atom| self.range_of(&[(atom, 1)], 0)))
            }
            Atom::Div(of, n) => each(of, &|low, high| [(low.div_euclid(n), high.div_euclid(n)), NONE]),
            Atom::Mod(of, n) => each(of, &|low, high| match (low.rem_euclid(n), high.rem_euclid(n)) {
                _ if high.saturating_sub(low) >= n => [(0, n - 1), NONE],
                (first, last) if first <= last => [(first, last), NONE],
                (first, last) => [(first, n - 1), (0, last)],
            }),
            Atom::Carry(of, n) => each(of, &|low, high| [(i64::from(low >= n), i64::from(high >= n)), NONE]),
            Atom::Wrap(of, n) => {
                each(of, &|low, high| [(low, high.min(n - 1)), (low.max(n) - n, high.saturating_sub(n))])
            }
            Atom::Bent(of, margin) => {
                let image = |(low, high): Stretch, place: i64| {
                    let (piece, times, offset) = margin.piece(place);
                    let (low, high) = (low.max(piece.start), high.min(piece.end - 1));
                    let [a, b] = [low, high].map(|end| end.saturating_mul(times).saturating_add(offset));
                    if low > high { NONE } else { (a.min(b).max(0), a.max(b).min(margin.size - 1)) }
                };
                let places = [margin.before - 1, margin.before, margin.before + margin.size];
                let whole = self.stretches(of, axes).into_iter();
                tidy(whole.flat_map(|stretch| places.map(|place| image(stretch, place))).collect())
            }
            Atom::Inside(of, n) => each(of, &|low, high| [(low.max(0), high.min(n - 1)), NONE]),
        }
    }

    fn stretches(&self, index: Index, axes: &[Range<i64>]) -> Vec<Stretch> {
        let mut sums = vec![(self[index].offset, self[index].offset)];
        for &(atom, times) in &self[index].terms {
            let mut grown = Vec::new();
            for (low, high) in self.stretches_of(self[atom], axes) {
                let [a, b] = [low, high].map(|end| end.saturating_mul(times));
                let add = |sum: &Stretch| (sum.0.saturating_add(a.min(b)), sum.1.saturating_add(a.max(b)));
                grown.extend(sums.iter().map(add));
            }
            sums = tidy(grown);
        }
        sums
    }

    /// A few ranges that hold each value of `index` while its first axes are within `axes`.
    pub fn bounds(&self, index: Index, axes: &[Range<i64>]) -> Vec<Range<i64>> {
        self.stretches(index, axes).into_iter().map(|(low, high)| low..high.saturating_add(1)).collect()
    }
}

//! Where indices are kept, with what is known of each.

use foldhash::HashMap;

use crate::graph::Margin;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AtomId(u32);

/// One bit for each axis.
pub type AxisSet = u128;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    /// The coordinate along the axis with this number.
    Axis(usize),
    /// The `u32` value of the program's instruction with this number.
    Data(usize),
    Div(Index, i64),
    Mod(Index, i64),
    /// The quotient and the remainder of an index that is under twice the divisor, which need no division.
    /// Only a promise may say so, and so another use of the same index may need a real one.
    Carry(Index, i64),
    Wrap(Index, i64),
    /// The place within an axis that stands for a place along its padded form, whose margins are shorter than
    /// the axis.
    Bent(Index, Margin),
    /// The index itself, with a promise that wherever the result is used it is from 0 up to this.
    /// [`Indices::plain`] takes the promises out.
    Inside(Index, i64),
}

impl Atom {
    /// The index that it is a function of, and the number.
    pub fn operands(self) -> Option<(Index, i64)> {
        match self {
            Self::Axis(_) | Self::Data(_) => None,
            Self::Div(of, n)
            | Self::Mod(of, n)
            | Self::Carry(of, n)
            | Self::Wrap(of, n)
            | Self::Inside(of, n) => Some((of, n)),
            Self::Bent(of, margin) => Some((of, margin.size)),
        }
    }

    /// The same function of another index.
    fn of(mut self, other: Index) -> Self {
        match &mut self {
            Self::Axis(_) | Self::Data(_) => {}
            Self::Div(of, _)
            | Self::Mod(of, _)
            | Self::Carry(of, _)
            | Self::Wrap(of, _)
            | Self::Bent(of, _)
            | Self::Inside(of, _) => *of = other,
        }
        self
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// In the order of their atoms. None is zero.
    pub terms: Vec<(AtomId, i64)>,
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, Default)]
struct Facts {
    low: i64,
    high: i64,
    axes: AxisSet,
    /// The atoms that evaluating it visits, counting a shared one each time.
    size: usize,
    data: bool,
}

/// Far past any real index, and safe to add to.
const FAR: i128 = 1 << 61;

#[derive(Clone, Debug, Default)]
pub struct Indices {
    sums: Vec<(Sum, Facts)>,
    atoms: Vec<(Atom, Facts)>,
    numbered_sums: HashMap<Sum, Index>,
    numbered_atoms: HashMap<Atom, AtomId>,
    axes: usize,
}

impl std::ops::Index<Index> for Indices {
    type Output = Sum;

    fn index(&self, index: Index) -> &Sum {
        &self.sums[index.0 as usize].0
    }
}

impl std::ops::Index<AtomId> for Indices {
    type Output = Atom;

    fn index(&self, atom: AtomId) -> &Atom {
        &self.atoms[atom.0 as usize].0
    }
}

impl Indices {
    fn facts(&self, index: Index) -> Facts {
        self.sums[index.0 as usize].1
    }

    fn facts_of(&self, terms: &[(AtomId, i64)], offset: i64) -> Facts {
        let (mut facts, mut low, mut high) = (Facts::default(), i128::from(offset), i128::from(offset));
        for &(atom, times) in terms {
            let own = self.atoms[atom.0 as usize].1;
            let [a, b] = [own.low, own.high].map(|end| i128::from(end) * i128::from(times));
            (low, high) = (low.saturating_add(a.min(b)), high.saturating_add(a.max(b)));
            (facts.axes, facts.data) = (facts.axes | own.axes, facts.data | own.data);
            facts.size = facts.size.saturating_add(own.size);
        }
        Facts { low: low.clamp(-FAR, FAR) as i64, high: high.clamp(-FAR, FAR) as i64, ..facts }
    }

    /// The least and the greatest value of some terms and an offset.
    pub fn range_of(&self, terms: &[(AtomId, i64)], offset: i64) -> (i64, i64) {
        let Facts { low, high, .. } = self.facts_of(terms, offset);
        (low, high)
    }

    pub fn range(&self, index: Index) -> (i64, i64) {
        (self.facts(index).low, self.facts(index).high)
    }

    /// The axes that it depends on, through data too.
    pub fn axes(&self, index: Index) -> AxisSet {
        self.facts(index).axes
    }

    pub fn axes_of(&self, atom: AtomId) -> AxisSet {
        self.atoms[atom.0 as usize].1.axes
    }

    pub fn depends_on_data(&self, index: Index) -> bool {
        self.facts(index).data
    }

    pub(crate) fn size(&self, index: Index) -> usize {
        self.facts(index).size
    }

    pub fn axis_count(&self) -> usize {
        self.axes
    }

    /// Gives `visit` each atom that it is made of, however deep, and some of them twice.
    pub fn visit(&self, index: Index, visit: &mut impl FnMut(AtomId)) {
        for &(atom, _) in &self[index].terms {
            visit(atom);
            self[atom].operands().into_iter().for_each(|(of, _)| self.visit(of, visit));
        }
    }

    /// The sum as it is, but for gathering like terms.
    pub(super) fn intern(&mut self, mut terms: Vec<(AtomId, i64)>, offset: i64) -> Index {
        terms.sort_unstable();
        terms.dedup_by(|later, first| {
            later.0 == first.0 && {
                first.1 = first.1.wrapping_add(later.1);
                true
            }
        });
        terms.retain(|term| term.1 != 0);
        let facts = self.facts_of(&terms, offset);
        *self.numbered_sums.entry(Sum { terms, offset }).or_insert_with_key(|sum| {
            self.sums.push((sum.clone(), facts));
            Index(self.sums.len() as u32 - 1)
        })
    }

    fn leaf(&mut self, atom: Atom, facts: Facts) -> Index {
        let atom = *self.numbered_atoms.entry(atom).or_insert_with(|| {
            self.atoms.push((atom, facts));
            AtomId(self.atoms.len() as u32 - 1)
        });
        self.lone(atom)
    }

    pub(crate) fn lone(&mut self, atom: AtomId) -> Index {
        self.intern(vec![(atom, 1)], 0)
    }

    pub(super) fn known(&self, atom: Atom) -> Option<AtomId> {
        self.numbered_atoms.get(&atom).copied()
    }

    /// A function of an index, as it is.
    pub(super) fn atom(&mut self, atom: Atom) -> Index {
        let (inner, n) = atom.operands().map_or((Facts::default(), 1), |(of, n)| (self.facts(of), n));
        let (low, high) = match atom {
            Atom::Div(..) => (inner.low.div_euclid(n), inner.high.div_euclid(n)),
            Atom::Carry(..) => (i64::from(inner.low >= n), i64::from(inner.high >= n)),
            Atom::Inside(..) => (inner.low.clamp(0, n - 1), inner.high.clamp(0, n - 1)),
            // Only a lane that nobody uses lies outside.
            Atom::Wrap(..) => (inner.low.min(0), (inner.high - n).max(n - 1)),
            Atom::Mod(..) | Atom::Bent(..) | Atom::Axis(_) | Atom::Data(_) => (0, n - 1),
        };
        self.leaf(atom, Facts { low, high, size: inner.size.saturating_add(1), ..inner })
    }

    /// The coordinate along a new axis. Axes are numbered as they are made.
    pub fn axis(&mut self, extent: usize) -> Index {
        self.axes += 1;
        let axes = 1 << (self.axes - 1).min(AxisSet::BITS as usize - 1);
        self.leaf(
            Atom::Axis(self.axes - 1),
            Facts { high: extent.max(1) as i64 - 1, axes, ..Facts::default() },
        )
    }

    /// The value of an instruction, which depends on `axes` and is at most `high`.
    pub(crate) fn data(&mut self, value: usize, axes: AxisSet, high: i64) -> Index {
        self.leaf(Atom::Data(value), Facts { high, axes, data: true, ..Facts::default() })
    }

    pub fn constant(&mut self, value: i64) -> Index {
        self.intern(Vec::new(), value)
    }

    /// The same index without its promises, which only simplifying needs.
    pub fn plain(&mut self, index: Index) -> Index {
        if self.size(index) == 0 {
            return index;
        }
        let Sum { terms: old, mut offset } = self[index].clone();
        let mut terms = Vec::with_capacity(old.len());
        for (atom, times) in old {
            let Some((of, _)) = self[atom].operands() else {
                terms.push((atom, times));
                continue;
            };
            let of = self.plain(of);
            let new = if let Atom::Inside(..) = self[atom] { of } else { self.atom(self[atom].of(of)) };
            terms.extend(self[new].terms.iter().map(|&(atom, own)| (atom, own.wrapping_mul(times))));
            offset = offset.wrapping_add(self[new].offset.wrapping_mul(times));
        }
        self.intern(terms, offset)
    }

    /// How far it usually moves for a step along an axis.
    pub fn slope(&self, index: Index, axis: usize) -> i64 {
        let own = |&(atom, times): &(AtomId, i64)| match self[atom] {
            Atom::Axis(number) => i64::from(number == axis) * times,
            Atom::Data(_) => 0,
            Atom::Div(of, n) | Atom::Carry(of, n) => (self.slope(of, axis) / n).wrapping_mul(times),
            Atom::Mod(of, _) | Atom::Wrap(of, _) | Atom::Bent(of, _) | Atom::Inside(of, _) => {
                self.slope(of, axis).wrapping_mul(times)
            }
        };
        self[index].terms.iter().map(own).fold(0, i64::wrapping_add)
    }
}

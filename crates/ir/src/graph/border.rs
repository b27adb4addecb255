//! What lies beyond the ends of an axis.

/// Takes each place, however far outside an axis, to one within it. The examples extend `a b c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Border {
    /// `a a | a b c | c c`
    Clamp,
    /// `b c | a b c | a b`
    Wrap,
    /// `b a | a b c | c b`
    Reflect,
    /// `c b | a b c | b a`
    Mirror,
}

impl Border {
    /// After how many places it repeats on an axis of `size`, if it does.
    pub fn period(self, size: i64) -> Option<i64> {
        match self {
            Self::Clamp => None,
            Self::Wrap => Some(size),
            Self::Reflect => Some(2 * size),
            Self::Mirror => Some((2 * size - 2).max(1)),
        }
    }

    /// What it makes of places before the axis, within it and after it, each as a factor and an offset. That holds for
    /// a margin that is shorter than the axis.
    fn pieces(self, size: i64) -> [(i64, i64); 3] {
        let [before, after] = match self {
            Self::Clamp => [(0, 0), (0, size - 1)],
            Self::Wrap => [(1, size), (1, -size)],
            Self::Reflect => [(-1, -1), (-1, 2 * size - 1)],
            Self::Mirror => [(-1, 0), (-1, 2 * size - 2)],
        };
        [before, (1, 0), after]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Clamp => "clamp",
            Self::Wrap => "wrap",
            Self::Reflect => "reflect",
            Self::Mirror => "mirror",
        }
    }
}

/// An axis of `size` that starts after `before` places of a longer one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Margin {
    pub border: Border,
    pub before: i64,
    pub size: i64,
}

impl Margin {
    /// The stretch of the longer axis that `place` lies in, with the factor and the offset that take it to the shorter.
    pub fn piece(self, place: i64) -> (std::ops::Range<i64>, i64, i64) {
        let ends = [i64::MIN, self.before, self.before + self.size, i64::MAX];
        let number = usize::from(place >= ends[1]) + usize::from(place >= ends[2]);
        let (times, offset) = self.border.pieces(self.size)[number];
        (ends[number]..ends[number + 1], times, offset - times * self.before)
    }
}

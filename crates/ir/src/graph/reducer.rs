//! The reducers.

use crate::DType;

/// A way to reduce many elements to one. Each is a file in `shaders/operators`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    Sum,
    NarrowSum,
    ExactSum,
    ExactMean,
    Product,
    Max,
    ArgMax,
    /// The sum of squared deviations from the mean. For 64-bit integers, over 2^40.
    Deviation,
    /// The sum of `exp(x - max(x))` over `f32` values, in one pass.
    ExpSum,
    /// The sum of the values times their weights, which stand where others have a mask. A value whose weight is
    /// zero is left out. It only [slides](super::Op::Slide).
    Weighted,
}

impl Reducer {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::NarrowSum => "narrow_sum",
            Self::ExactSum => "exact_sum",
            Self::ExactMean => "exact_mean",
            Self::Product => "product",
            Self::Max => "max",
            Self::ArgMax => "argmax",
            Self::Deviation => "deviation",
            Self::ExpSum => "exp_sum",
            Self::Weighted => "weighted",
        }
    }

    /// The file whose state it gathers; only its `finish` goes by its own name.
    pub fn stem(self) -> &'static str {
        if self == Self::ExactMean { Self::ExactSum.name() } else { self.name() }
    }

    pub fn result(self, input: DType) -> DType {
        match self {
            Self::NarrowSum => input.sum(),
            Self::ArgMax => DType::U32,
            Self::Deviation => input.real(),
            Self::Sum | Self::ExactSum | Self::ExactMean | Self::Product | Self::Max | Self::ExpSum => input,
            Self::Weighted => input,
        }
    }

    /// What each value counts towards a kernel's size, as a function's weight does.
    pub fn weight(self) -> usize {
        match self {
            Self::Sum | Self::NarrowSum | Self::Weighted => 1,
            Self::Max | Self::ArgMax => 2,
            Self::Deviation | Self::Product | Self::ExpSum => 5,
            Self::ExactSum | Self::ExactMean => 8,
        }
    }

    /// Whether its state is small enough to be gathered in the midst of other work.
    pub fn nests(self) -> bool {
        !matches!(self, Self::ExactSum | Self::ExactMean)
    }
}

//! Rearrangements as values, so that one description drives both the engine and its reference.

/// A way to move an array's elements, named after the method of [`Array`](wavefold::Array).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rearrangement {
    /// To this shape.
    Reshape(Vec<usize>),
    /// To this shape.
    BroadcastTo(Vec<usize>),
    /// Into this order of axes.
    Permute(Vec<usize>),
    /// An axis, a range of it, and the step to take through that.
    Slice(usize, std::ops::Range<usize>, isize),
    /// An axis and an index.
    IndexAxis(usize, usize),
    /// An axis and a shift.
    Roll(usize, isize),
    /// These widths of ones.
    Pad(Vec<(usize, usize)>),
    /// An axis, and these indices along it.
    GatherAxis(usize, Vec<u32>),
}

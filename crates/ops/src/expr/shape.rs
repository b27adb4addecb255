//! The lengths of an array's axes.

use std::fmt;
use std::ops::Deref;

use super::Built;
use crate::MAX_ELEMENTS;

/// The most dimensions that an array may have.
pub const MAX_DIMENSIONS: usize = 8;

/// The most elements of an array that is never stored. Each axis has at most [`MAX_ELEMENTS`].
const MOST_UNSTORED: u64 = 1 << 48;

/// A shape that an array may have. It allocates nothing, since small jobs spend their time describing arrays.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    sizes: [usize; MAX_DIMENSIONS],
    rank: usize,
}

impl Shape {
    pub(super) fn new(shape: &[usize]) -> Built<Self> {
        Self::within(shape, MAX_ELEMENTS as u64)
    }

    /// For an array that need not be stored.
    pub(super) fn unstored(shape: &[usize]) -> Built<Self> {
        let long = shape.iter().any(|&size| size > MAX_ELEMENTS);
        if long { Self::new(shape) } else { Self::within(shape, MOST_UNSTORED) }
    }

    fn within(shape: &[usize], most: u64) -> Built<Self> {
        let (mut sizes, rank) = ([0; MAX_DIMENSIONS], shape.len());
        if rank > MAX_DIMENSIONS {
            Err(format!("the shape {shape:?} has {rank} dimensions, and the most is {MAX_DIMENSIONS}"))?;
        }
        // An empty array's other axes count too, since reducing it can leave them.
        let filled = shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.max(1)));
        if filled.is_none_or(|count| count as u64 > most) {
            Err(format!("the shape {shape:?} has too many elements; the most is {most}"))?;
        }
        sizes[..rank].copy_from_slice(shape);
        Ok(Self { sizes, rank })
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self[..].fmt(formatter)
    }
}

/// The number of elements of `shape`, if an array may have that shape.
pub(crate) fn count_of(shape: &[usize]) -> Built<usize> {
    Ok(Shape::new(shape)?.iter().product())
}

//! An array that many threads write at once, each to elements of its own.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, cast_slice};

use super::ahead;
use super::walk::Patch;

/// The processor follows longer lines by itself.
const TILE_BYTES: usize = 512;

pub(super) struct Shared<'a> {
    start: *mut u8,
    bytes: usize,
    borrowed: PhantomData<&'a mut [u8]>,
}

// SAFETY: it has the only access to its bytes, and each of its methods asks that no two threads touch the same ones.
unsafe impl Sync for Shared<'_> {}

impl<'a> Shared<'a> {
    pub(super) fn new(bytes: &'a mut [u8]) -> Self {
        Self { start: bytes.as_mut_ptr(), bytes: bytes.len(), borrowed: PhantomData }
    }

    /// Gives `fill` some of the bytes, unless they pass the end.
    ///
    /// # Safety
    /// No other thread may touch those bytes meanwhile.
    pub(super) unsafe fn fill(&self, bytes: Range<usize>, fill: impl FnOnce(&mut [u8])) {
        if bytes.start <= bytes.end && bytes.end <= self.bytes {
            // SAFETY: they lie within the borrowed slice, and the caller has them to itself.
            fill(unsafe { std::slice::from_raw_parts_mut(self.start.add(bytes.start), bytes.len()) });
        }
    }

    /// Writes each of `lanes` at its index. A patch that passes either end is left out.
    ///
    /// # Safety
    /// No other thread may touch the elements at those indices meanwhile.
    pub(super) unsafe fn scatter<T: Pod>(&self, patches: &[Patch], lanes: &[u8]) {
        let (lanes, count) = (cast_slice::<u8, T>(lanes), self.bytes / size_of::<T>());
        for ([lane, apart], [first, step], length) in
            patches.iter().filter(|patch| patch.lies_within(count)).flat_map(Patch::lines)
        {
            // SAFETY: each index of the patch lies within the borrowed slice, and the caller has those to itself.
            unsafe {
                let place = self.start.cast::<T>().offset(first as isize);
                // The next block of a tile lies just after each line.
                ahead::fetch(
                    place.wrapping_add(length).cast(),
                    if step == 1 { length * size_of::<T>() } else { 0 }.min(TILE_BYTES),
                );
                match (apart, step) {
                    (1, 1) => place.cast::<u8>().copy_from_nonoverlapping(
                        lanes[lane..][..length].as_ptr().cast(),
                        length * size_of::<T>(),
                    ),
                    _ => (0..length).for_each(|at| {
                        place.offset(at as isize * step as isize).write_unaligned(lanes[lane + at * apart])
                    }),
                }
            }
        }
    }
}

//! Fetches the next block's memory a little at a time, while this block is computed. A routine touches
//! memory only in its first and last loops, so the processor would otherwise wait there and idle the bus
//! in between.

pub(super) const LINE: usize = 64;
/// About as many cache lines as a core can wait for at once.
const BURST: usize = 20;

#[derive(Default)]
pub(super) struct Ahead {
    /// The address of each array's next block, and the size of its elements.
    streams: Vec<(*const u8, usize)>,
    /// The positions that have been fetched.
    done: usize,
}

fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has SSE, and a prefetch of any address changes nothing that can be seen.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(address.cast());
    }
    let _ = address;
}

/// Fetches the first lines after `block`, so that the bus has work while a loop over it ends.
pub(super) fn fetch_after(block: &[u8]) {
    const LINES: usize = 16;
    fetch(block.as_ptr_range().end, LINES * LINE);
}

/// Fetches `bytes` from `start` on, wherever that is.
pub(super) fn fetch(start: *const u8, bytes: usize) {
    (0..bytes).step_by(LINE).for_each(|offset| prefetch(start.wrapping_add(offset)));
}

impl Ahead {
    /// Notes that the array with this number is next wanted `gap` bytes after `block`.
    pub(super) fn follow(&mut self, number: usize, block: &[u8], gap: usize, size: usize) {
        self.streams.resize(self.streams.len().max(number + 1), (block.as_ptr(), 0));
        self.streams[number] = (block.as_ptr_range().end.wrapping_add(gap), size);
    }

    pub(super) fn restart(&mut self) {
        self.done = 0;
    }

    /// How many bursts it takes to fetch this many positions.
    pub(super) fn bursts(&self, positions: usize) -> usize {
        (positions * self.streams.iter().map(|stream| stream.1).sum::<usize>()).div_ceil(BURST * LINE)
    }

    pub(super) fn fetch(&mut self, positions: usize) {
        for &(start, size) in &self.streams {
            let lines = (self.done * size).div_ceil(LINE)..((self.done + positions) * size).div_ceil(LINE);
            lines.for_each(|line| prefetch(start.wrapping_add(line * LINE)));
        }
        self.done += positions;
    }
}

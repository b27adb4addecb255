//! Host memory, reused: the system takes longer to hand out new pages than a pass over them takes.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, Weak};

use wavefold_base::{Result, lock, raise};

/// The allocator serves smaller requests as fast.
const MIN_POOLED: usize = 64 << 10;
/// Idle memory may reach this, or the size of a new request if that is more, before new memory displaces it.
const IDLE_ALLOWANCE: usize = 256 << 20;

/// The longest idle first.
type Idle = Mutex<Vec<Vec<u64>>>;

#[derive(Default)]
pub struct Pool(Arc<Idle>);

/// Bytes with unspecified values, aligned for any element. Dropping it gives them back.
pub struct Buffer {
    words: Vec<u64>,
    bytes: usize,
    idle: Weak<Idle>,
}

/// They are quicker to hand out, and a pass across rows finds their addresses in the cache.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(words: &mut [u64]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = words.as_ptr().align_offset(HUGE_PAGE);
    if let Some(rest) = words.get_mut(skipped..).filter(|rest| size_of_val(*rest) >= HUGE_PAGE) {
        // SAFETY: the range is ours, and this advice leaves its contents as they are.
        unsafe {
            libc::madvise(
                rest.as_mut_ptr().cast(),
                size_of_val(rest) / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &mut [u64]) {}

impl Pool {
    pub fn take(&self, bytes: usize) -> Result<Buffer> {
        let (count, mut home) = (bytes.div_ceil(8), Weak::new());
        if bytes >= MIN_POOLED {
            home = Arc::downgrade(&self.0);
            let mut idle = lock(&self.0);
            if let Some(at) =
                idle.iter().rposition(|words| (count..=count + count / 4).contains(&words.len()))
            {
                return Ok(Buffer { words: idle.remove(at), bytes, idle: home });
            }
            let mut excess = idle
                .iter()
                .map(|words| words.len() * 8)
                .sum::<usize>()
                .saturating_sub(IDLE_ALLOWANCE.max(bytes));
            idle.retain(|words| {
                let kept = excess == 0;
                excess = excess.saturating_sub(words.len() * 8);
                kept
            });
        }
        let refused = |()| raise::out_of_memory(format!("allocating {bytes} bytes on the host"));
        let mut words = bytemuck::allocation::try_zeroed_vec(count).map_err(refused)?;
        ask_for_huge_pages(&mut words);
        Ok(Buffer { words, bytes, idle: home })
    }

    pub fn copy(&self, bytes: &[u8]) -> Result<Buffer> {
        let mut buffer = self.take(bytes.len())?;
        super::Sink::Bytes(&mut buffer).put(0, bytes);
        Ok(buffer)
    }

    pub fn trim(&self) {
        lock(&self.0).clear();
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if let Some(idle) = self.idle.upgrade() {
            lock(&idle).push(std::mem::take(&mut self.words));
        }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.bytes]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.bytes]
    }
}

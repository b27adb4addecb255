//! Device buffers, reused: creating and first touching one takes far longer than a kernel over it.
//!
//! A dropped lease can be handed out again at once, although the GPU may still be using its buffer,
//! because the engine's work goes through one stream and runs in the order in which it was recorded. Work
//! in a host's encoder holds its leases until it has run.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::wgpu::BufferUsages;

use crate::context::Context;
use crate::{Result, Stats, lock, wgpu};

/// Idle memory may reach this, or the memory in use if that is more, before new buffers displace it.
const IDLE_ALLOWANCE: u64 = 256 << 20;

const USAGE: BufferUsages = BufferUsages::STORAGE
    .union(BufferUsages::UNIFORM)
    .union(BufferUsages::COPY_SRC)
    .union(BufferUsages::COPY_DST);

pub(crate) struct Pool {
    state: Mutex<State>,
    budget: u64,
    usage: BufferUsages,
}

#[derive(Default)]
struct State {
    /// By size, then by when each was returned.
    idle: BTreeMap<(u64, u64), (u64, wgpu::Buffer)>,
    clock: u64,
    idle_bytes: u64,
    used_bytes: u64,
    peak_bytes: u64,
}

impl State {
    fn claim(&mut self, bytes: u64) {
        self.used_bytes += bytes;
        self.peak_bytes = self.peak_bytes.max(self.used_bytes);
    }

    /// Frees the longest-idle buffers until at most `keep` bytes are idle. True if any went.
    fn shrink_to(&mut self, keep: u64) -> bool {
        if self.idle_bytes <= keep {
            return false;
        }
        let mut keys: Vec<(u64, u64)> = self.idle.keys().copied().collect();
        keys.sort_unstable_by_key(|&(_, returned)| returned);
        for key in keys {
            if self.idle_bytes > keep {
                self.idle.remove(&key);
                self.idle_bytes -= key.0;
            }
        }
        true
    }
}

/// A buffer on loan from the pool, with unspecified contents. Dropping it gives the buffer back.
pub(crate) struct Lease {
    pub(crate) buffer: wgpu::Buffer,
    /// Never shared by two buffers of one pool.
    pub(crate) id: u64,
    pool: Arc<Pool>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let size = self.buffer.size();
        let state = &mut *lock(&self.pool.state);
        state.clock += 1;
        state.used_bytes -= size;
        state.idle_bytes += size;
        state.idle.insert((size, state.clock), (self.id, self.buffer.clone()));
    }
}

/// Rounds up to one of eight sizes an octave, so that nearby requests share buffers.
fn size_class(bytes: u64) -> u64 {
    bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(256))
}

impl Pool {
    pub(crate) fn new(budget: Option<u64>, mappable: BufferUsages) -> Self {
        Self { state: Mutex::default(), budget: budget.unwrap_or(u64::MAX), usage: USAGE | mappable }
    }

    /// What the budget has left, unless that is less than `bytes`.
    pub(crate) fn admit(&self, bytes: u64) -> Result<u64> {
        self.room(&lock(&self.state), bytes)
    }

    fn room(&self, state: &State, requested: u64) -> Result<u64> {
        let room = self.budget - state.used_bytes;
        if requested > room {
            return Err(crate::raise::over_budget(requested, state.used_bytes, self.budget));
        }
        Ok(room)
    }

    /// Lends a buffer of at least `bytes`. Calls `on_free` if idle buffers were freed to make room.
    pub(crate) fn lease(
        self: &Arc<Self>,
        context: &Context,
        bytes: u64,
        on_free: impl FnOnce(),
    ) -> Result<Lease> {
        let mut state = lock(&self.state);
        let room = self.room(&state, bytes)?;
        let size = Some(size_class(bytes)).filter(|&class| class <= room).unwrap_or(bytes);
        let newest = state.idle.range((size, 0)..=(size, u64::MAX)).next_back().map(|(key, _)| *key);
        if let Some((id, buffer)) = newest.and_then(|key| state.idle.remove(&key)) {
            state.idle_bytes -= size;
            state.claim(size);
            return Ok(Lease { buffer, id, pool: self.clone() });
        }

        let keep = IDLE_ALLOWANCE.max(state.used_bytes + size).min(room - size);
        if state.shrink_to(keep) {
            on_free();
        }
        let buffer = context.create_buffer("wavefold array", size, self.usage)?;
        state.clock += 1;
        state.claim(size);
        Ok(Lease { buffer, id: state.clock, pool: self.clone() })
    }

    /// Frees every idle buffer, and starts the peak afresh.
    pub(crate) fn trim(&self) {
        let mut state = lock(&self.state);
        state.shrink_to(0);
        state.peak_bytes = state.used_bytes;
    }

    pub(crate) fn stats(&self) -> Stats {
        let State { used_bytes, peak_bytes, idle_bytes, .. } = *lock(&self.state);
        Stats { used_bytes, peak_bytes, idle_bytes, ..Stats::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn classes_waste_at_most_an_eighth_and_keep_powers_of_two() {
        for bytes in (4096..1 << 22).step_by(997) {
            assert!((bytes..=bytes + bytes / 8).contains(&size_class(bytes)));
        }
        assert!((8..40).all(|bits| size_class(1 << bits) == 1 << bits));
    }
}

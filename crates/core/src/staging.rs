//! The mappable buffers that transfers pass through, reused and bounded in total.

use std::sync::{Arc, Mutex};

use crate::wgpu::{BufferUsages, MapMode};

use crate::context::Context;
use crate::{Result, lock, wgpu};

/// The staging buffers of one direction. Idle upload buffers are mapped; idle download buffers are not.
pub(crate) struct Ring {
    mode: MapMode,
    state: Mutex<State>,
    /// The largest piece of a transfer.
    pub(crate) slot_bytes: u64,
    limit: u64,
}

#[derive(Default)]
struct State {
    idle: Vec<wgpu::Buffer>,
    /// Of idle buffers and lent ones.
    bytes: u64,
}

/// A staging buffer on loan. Unless it is recycled, dropping it frees the buffer.
pub(crate) struct Slot {
    pub(crate) buffer: wgpu::Buffer,
    ring: Arc<Ring>,
}

impl Slot {
    /// Gives the buffer back, in the state that idle buffers of its ring are in.
    pub(crate) fn recycle(self) {
        let mut state = lock(&self.ring.state);
        if state.bytes <= self.ring.limit {
            state.idle.push(self.buffer.clone());
            state.bytes += self.buffer.size();
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        lock(&self.ring.state).bytes -= self.buffer.size();
    }
}

impl Ring {
    /// Two slots, so that the host fills one while the other is copied. The size was fastest on an H100.
    pub(crate) fn uploads() -> Arc<Self> {
        Self::new(MapMode::Write, 64 << 20, 2)
    }

    /// A third slot keeps a copy queued while the host drains one. The size was fastest on an H100.
    pub(crate) fn downloads() -> Arc<Self> {
        Self::new(MapMode::Read, 32 << 20, 3)
    }

    fn new(mode: MapMode, slot_bytes: u64, slots: u64) -> Arc<Self> {
        Arc::new(Self { mode, state: Mutex::default(), slot_bytes, limit: slot_bytes * slots })
    }

    /// Lends a buffer of at least `bytes`, or nothing if the ring is full. With `insist` a full ring
    /// grows for the moment, so that no transfer ever waits for another caller to give a slot back.
    pub(crate) fn take(
        self: &Arc<Self>,
        context: &Context,
        bytes: u64,
        insist: bool,
    ) -> Result<Option<Slot>> {
        let size = bytes.next_power_of_two().max(4096);
        let mut state = lock(&self.state);
        if let Some(position) = state.idle.iter().rposition(|buffer| buffer.size() == size) {
            return Ok(Some(Slot { buffer: state.idle.remove(position), ring: self.clone() }));
        }
        while state.bytes + size > self.limit && !state.idle.is_empty() {
            state.bytes -= state.idle.remove(0).size();
        }
        if state.bytes + size > self.limit && !insist {
            return Ok(None);
        }
        let usage = match self.mode {
            MapMode::Write => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            MapMode::Read => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        let buffer = context.create_buffer("wavefold staging", size, usage)?;
        state.bytes += size;
        Ok(Some(Slot { buffer, ring: self.clone() }))
    }

    pub(crate) fn bytes(&self) -> u64 {
        lock(&self.state).bytes
    }

    /// Frees the idle buffers.
    pub(crate) fn trim(&self) {
        let state = &mut *lock(&self.state);
        state.bytes -= state.idle.drain(..).map(|buffer| buffer.size()).sum::<u64>();
    }
}

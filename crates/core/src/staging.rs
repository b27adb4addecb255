//! The mappable buffers that transfers pass through, reused and bounded in total.

use std::sync::{Arc, Mutex};

use crate::wgpu::{BufferUsages, MapMode};

use crate::context::Context;
use crate::odometer::RECEIPT_BYTES;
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

    /// Gives an upload buffer back once the work that has been submitted has finished with it.
    pub(crate) fn remap(self) {
        self.buffer.clone().map_async(MapMode::Write, .., move |mapped| {
            if mapped.is_ok() {
                self.recycle();
            }
        });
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
    pub(crate) fn downloads(max_buffer_size: u64) -> Arc<Self> {
        Self::new(MapMode::Read, (1 << (max_buffer_size - RECEIPT_BYTES).ilog2()).min(32 << 20), 3)
    }

    /// For the parameters of the batches that are in flight.
    pub(crate) fn parameters() -> Arc<Self> {
        Self::new(MapMode::Write, 64 << 10, 16)
    }

    fn new(mode: MapMode, slot_bytes: u64, slots: u64) -> Arc<Self> {
        let mut ring = Self { mode, state: Mutex::default(), slot_bytes, limit: 0 };
        ring.limit = ring.size_for(slot_bytes) * slots;
        Arc::new(ring)
    }

    fn size_for(&self, bytes: u64) -> u64 {
        bytes.next_power_of_two().max(4096) + if self.mode == MapMode::Read { RECEIPT_BYTES } else { 0 }
    }

    /// Lends a buffer for at least `bytes`, or nothing if the ring is full.
    pub(crate) fn take(self: &Arc<Self>, context: &Context, bytes: u64) -> Result<Option<Slot>> {
        let mut state = lock(&self.state);
        let idle = self.find(&mut state, bytes);
        if idle.is_some() || state.bytes + self.size_for(bytes) > self.limit {
            return Ok(idle);
        }
        self.grow(&mut state, context, bytes).map(Some)
    }

    /// As [`take`](Self::take), but a full ring grows for the moment, so that no transfer ever waits for
    /// another caller to give a slot back.
    pub(crate) fn insist(self: &Arc<Self>, context: &Context, bytes: u64) -> Result<Slot> {
        let mut state = lock(&self.state);
        self.find(&mut state, bytes).map_or_else(|| self.grow(&mut state, context, bytes), Ok)
    }

    /// An idle buffer of the right size. If there is none, it frees others to make room for one.
    fn find(self: &Arc<Self>, state: &mut State, bytes: u64) -> Option<Slot> {
        let size = self.size_for(bytes);
        if let Some(position) = state.idle.iter().rposition(|buffer| buffer.size() == size) {
            return Some(Slot { buffer: state.idle.remove(position), ring: self.clone() });
        }
        while state.bytes + size > self.limit && !state.idle.is_empty() {
            state.bytes -= state.idle.remove(0).size();
        }
        None
    }

    fn grow(self: &Arc<Self>, state: &mut State, context: &Context, bytes: u64) -> Result<Slot> {
        let usage = match self.mode {
            MapMode::Write => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
            MapMode::Read => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
        };
        let buffer = context.create_buffer("wavefold staging", self.size_for(bytes), usage)?;
        state.bytes += buffer.size();
        Ok(Slot { buffer, ring: self.clone() })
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

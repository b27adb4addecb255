//! Reading results through an encoder that somebody else submits, at any time or never.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use crate::context::Context;
use crate::staging::Slot;
use crate::transfer::{Piece, pieces};
use crate::{Gpu, Result, Storage, raise, wgpu};

/// A staging buffer that the reader shares with the encoder's callback. The last of them gives it back.
struct Parcel {
    /// Not strong, since the queue keeps the callback.
    context: Weak<Context>,
    slot: Option<Slot>,
    mapped: OnceLock<Result<(), wgpu::BufferAsyncError>>,
}

impl Drop for Parcel {
    fn drop(&mut self) {
        match (self.slot.take(), self.mapped.get()) {
            (Some(slot), Some(Ok(()))) => {
                let unmap = |context: Arc<Context>| {
                    context.guard("unmapping a staging buffer", || slot.buffer.unmap())
                };
                if let Some(Ok(())) = self.context.upgrade().map(unmap) {
                    slot.recycle();
                }
            }
            (Some(slot), None) => slot.recycle(),
            _ => {}
        }
    }
}

/// The number of the source that holds the stamp.
const RECEIPT: usize = usize::MAX;

/// Bytes on their way to the host.
pub struct Readback {
    context: Arc<Context>,
    /// Each with the number of its source, and its place there.
    parcels: Vec<(Arc<Parcel>, usize, Range<usize>)>,
    /// A random number that the encoder copies too. wgpu maps the buffers even if it refuses the
    /// submission, and then they hold whatever they did before.
    stamp: u64,
}

impl Gpu {
    /// Encodes copies of the first bytes of each storage, which the caller keeps until they have run.
    pub fn read_back(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        sources: &[(&Storage, u64)],
    ) -> Result<Readback> {
        let pieces = sources.iter().enumerate().flat_map(|(source, &(storage, bytes))| {
            pieces(storage, bytes, &self.downloads).map(move |piece| (source, piece))
        });
        self.read_pieces(encoder, pieces)
    }

    pub(crate) fn read_pieces(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        pieces: impl Iterator<Item = (usize, Piece)>,
    ) -> Result<Readback> {
        let (mut parcels, stamp) = (Vec::new(), RandomState::new().hash_one(()));
        let seat = self.twice(|| self.stream.uniforms.seat(&self.context, size_of_val(&stamp), false))?;
        self.context.guard("writing a stamp", || {
            seat.write(&self.context, &bytemuck::cast::<u64, [u32; 2]>(stamp))
        })?;
        let receipt = Piece { part: seat.front(size_of_val(&stamp) as u64), range: 0..size_of_val(&stamp) };
        encoder.on_submitted_work_done(move || drop(seat));
        for (source, Piece { part, range }) in pieces.chain([(RECEIPT, receipt)]) {
            let slot = self.twice(|| self.downloads.take(&self.context, part.bytes(), true))?;
            let slot = slot.ok_or_else(|| raise::out_of_memory("taking a staging buffer"))?;
            let buffer = slot.buffer.clone();
            let parcel = Arc::new(Parcel {
                context: Arc::downgrade(&self.context),
                slot: Some(slot),
                mapped: OnceLock::new(),
            });
            parcels.push((parcel.clone(), source, range));
            encoder.copy_buffer_to_buffer(&part.buffer, part.offset, &buffer, 0, part.bytes());
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |result| {
                parcel.mapped.get_or_init(|| result);
            });
        }
        Ok(Readback { context: self.context.clone(), parcels, stamp })
    }
}

impl Readback {
    pub(crate) fn settled(&self) -> bool {
        self.parcels.iter().all(|(parcel, ..)| parcel.mapped.get().is_some())
    }

    /// Whether every byte has come. It polls the device, and never waits.
    pub fn arrived(&mut self) -> Result<bool> {
        if !self.settled() {
            self.context.poll(wgpu::PollType::Poll)?;
        }
        for (parcel, ..) in &mut self.parcels {
            let alone = Arc::get_mut(parcel).is_some();
            match parcel.mapped.get() {
                Some(Ok(())) => {}
                Some(Err(error)) => return Err(self.context.lose(error)),
                None if alone => {
                    return Err(self
                        .context
                        .failure("reading a result", "its encoder was dropped without being submitted"));
                }
                None => return Ok(false),
            }
        }
        if !self.context.has_heard_all() {
            return Ok(false);
        }
        self.context.check()?;
        let mut stamped = false;
        self.visit(|source| source == RECEIPT, |_, _, bytes| stamped = bytes == self.stamp.to_ne_bytes())?;
        if stamped {
            Ok(true)
        } else {
            Err(self.context.failure("reading a result", "wgpu refused the submission that it was in"))
        }
    }

    /// Once it has [`arrived`](Self::arrived), gives `sink` each piece with its source's number and its offset.
    pub fn deliver(&self, sink: impl FnMut(usize, usize, &[u8])) -> Result<()> {
        self.visit(|source| source != RECEIPT, sink)
    }

    fn visit(&self, wanted: impl Fn(usize) -> bool, mut sink: impl FnMut(usize, usize, &[u8])) -> Result<()> {
        for (parcel, source, range) in self.parcels.iter().filter(|(_, source, _)| wanted(*source)) {
            if let Some(slot) = &parcel.slot {
                let view = slot.buffer.get_mapped_range(..).map_err(|error| self.context.lose(error))?;
                sink(*source, range.start, &view[..range.len()]);
            }
        }
        Ok(())
    }
}

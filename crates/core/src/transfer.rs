//! Moving bytes between host and device in pieces, so that the host works on one piece while the
//! GPU copies another.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::wgpu::{BufferAsyncError, COPY_BUFFER_ALIGNMENT, MapMode, WriteOnly};
use rayon::prelude::*;

use crate::staging::{Ring, Slot};
use crate::stream::Epilogue;
use crate::{Chunk, Command, Gpu, Result, Storage, Wait, raise};

/// The share of a large copy that one thread takes at a time: one core cannot fill a PCIe link.
pub const PARALLEL_COPY_BYTES: usize = 512 << 10;

/// A request to read the start of a storage.
pub struct Download<'a> {
    /// What to read.
    pub storage: &'a Storage,
    /// How much of it.
    pub bytes: u64,
    /// Is given each piece in order, with its offset in bytes. Pieces hold whole elements.
    #[allow(clippy::type_complexity)]
    pub sink: Box<dyn FnMut(usize, &[u8]) + Send + 'a>,
}

/// A stretch of a storage that lies in one chunk and fits one slot.
pub(crate) struct Piece {
    /// It is rounded up to whole words.
    pub(crate) part: Chunk,
    /// Its place in the whole storage.
    pub(crate) range: Range<usize>,
}

/// A piece on its way to the host.
struct Arrival {
    request: usize,
    piece: Piece,
    slot: Slot,
    mapped: Arc<OnceLock<Result<(), BufferAsyncError>>>,
}

fn fill(target: WriteOnly<'_, [u8]>, source: &[u8]) {
    // Arrays, because wgpu 30 lets no other thread have a slice.
    let (shares, mut rest) = target.into_chunks::<PARALLEL_COPY_BYTES>();
    let (whole, last) = source.split_at(source.len() - rest.len());
    rest.copy_from_slice(last);
    let shares: Vec<_> = shares.into_iter().zip(whole.chunks(PARALLEL_COPY_BYTES)).collect();
    shares.into_par_iter().for_each(|(target, share)| WriteOnly::<[u8]>::from(target).copy_from_slice(share));
}

impl Gpu {
    pub(crate) fn pieces<'a>(
        &self,
        storage: &'a Storage,
        bytes: u64,
        ring: &Ring,
    ) -> impl Iterator<Item = Piece> + use<'a> {
        let chunk_bytes = self.chunk_bytes();
        let step = ring.slot_bytes.min(chunk_bytes);
        (0..bytes).step_by(step as usize).map(move |start| {
            let (chunk, end) = (&storage.chunks[(start / chunk_bytes) as usize], (start + step).min(bytes));
            let copied = (end - start).next_multiple_of(COPY_BUFFER_ALIGNMENT);
            Piece {
                part: Chunk::part(&chunk.buffer, start % chunk_bytes, copied),
                range: start as usize..end as usize,
            }
        })
    }

    /// Copies `bytes` to new storage. Returns once they have left the slice; the copy may still be running.
    pub async fn upload(&self, wait: Wait, bytes: &[u8]) -> Result<Storage> {
        let storage = self.allocate(wait, bytes.len() as u64).await?;
        for piece in self.pieces(&storage, bytes.len() as u64, &self.uploads) {
            let size = piece.part.bytes();
            let slot = self.upload_slot(wait, size).await?;
            {
                let view = slot.buffer.get_mapped_range_mut(..size);
                let mut view = view.map_err(|error| self.context.lose(error))?;
                fill(view.slice(..piece.range.len()), &bytes[piece.range.clone()]);
            }
            self.context.guard("unmapping a staging buffer", || slot.buffer.unmap())?;

            let copy = Command::copy(&Chunk::part(&slot.buffer, 0, size), &piece.part, size);
            let remap: Epilogue = Box::new(move |encoder| {
                encoder.map_buffer_on_submit(&slot.buffer.clone(), MapMode::Write, .., move |mapped| {
                    if mapped.is_ok() {
                        slot.recycle();
                    }
                });
            });
            self.stream.record(copy, size, Some(remap))?;
            self.context.counters.uploaded_bytes.add(piece.range.len() as u64);
            self.stream.pace_copy(wait, size).await?;
        }
        Ok(storage)
    }

    /// Upload slots come back as their submissions finish, so this waits for one at a time.
    async fn upload_slot(&self, wait: Wait, size: u64) -> Result<Slot> {
        let mut insist = false;
        loop {
            if let Some(slot) = self.uploads.take(&self.context, size, insist)? {
                return Ok(slot);
            }
            self.stream.flush()?;
            match self.stream.progress.in_flight() {
                0 => insist = true,
                count => self.stream.progress.drain(wait, count as u64 - 1).await?,
            }
        }
    }

    /// Reads several storages. Small ones share a single round trip.
    pub async fn download(&self, wait: Wait, requests: &mut [Download<'_>]) -> Result<()> {
        let mut arrivals = VecDeque::new();
        for request in 0..requests.len() {
            for piece in self.pieces(requests[request].storage, requests[request].bytes, &self.downloads) {
                let size = piece.part.bytes();
                let slot = loop {
                    let slot = self.downloads.take(&self.context, size, arrivals.is_empty())?;
                    if let Some(slot) = slot {
                        break slot;
                    }
                    if let Some(oldest) = arrivals.pop_front() {
                        self.receive(wait, oldest, requests).await?;
                    }
                };
                arrivals.push_back(self.send_for(request, piece, slot)?);
                self.stream.pace_copy(wait, size).await?;
            }
        }
        for arrival in arrivals {
            self.receive(wait, arrival, requests).await?;
        }
        self.context.check()
    }

    fn send_for(&self, request: usize, piece: Piece, slot: Slot) -> Result<Arrival> {
        let bytes = piece.part.bytes();
        let copy = Command::copy(&piece.part, &Chunk::part(&slot.buffer, 0, bytes), bytes);
        let mapped = Arc::new(OnceLock::new());
        let (buffer, outcome) = (slot.buffer.clone(), mapped.clone());
        let map: Epilogue = Box::new(move |encoder| {
            encoder.map_buffer_on_submit(&buffer, MapMode::Read, ..bytes, move |result| {
                outcome.get_or_init(|| result);
            });
        });
        self.stream.record(copy, bytes, Some(map))?;
        Ok(Arrival { request, piece, slot, mapped })
    }

    async fn receive(&self, wait: Wait, arrival: Arrival, requests: &mut [Download<'_>]) -> Result<()> {
        let Arrival { request, piece, slot, mapped } = arrival;
        self.stream.flush()?;
        self.stream.progress.until(wait, || mapped.get().is_some()).await?;
        if let Some(Err(error)) = mapped.get() {
            return Err(self.context.lose(error));
        }
        {
            let view = slot.buffer.get_mapped_range(..piece.part.bytes());
            let view = view.map_err(|error| raise::backend("reading a result", error))?;
            (requests[request].sink)(piece.range.start, &view[..piece.range.len()]);
        }
        self.context.guard("unmapping a staging buffer", || slot.buffer.unmap())?;
        self.context.counters.downloaded_bytes.add(piece.range.len() as u64);
        slot.recycle();
        Ok(())
    }
}

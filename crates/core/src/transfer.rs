//! Moving bytes between host and device in pieces, so that the host works on one piece while the
//! GPU copies another.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::wgpu::{BufferAsyncError, COPY_BUFFER_ALIGNMENT, MapMode, WriteOnly};
use rayon::prelude::*;

use crate::staging::{Ring, Slot};
use crate::stream::Epilogue;
use crate::{Chunk, Command, Gpu, Result, Storage, Wait};

/// The share of a large copy that one thread takes at a time: one core cannot fill a PCIe link.
pub const PARALLEL_COPY_BYTES: usize = 512 << 10;

/// A stretch of a storage that lies in one chunk and fits one slot.
pub(crate) struct Piece {
    /// It is rounded up to whole words.
    pub(crate) part: Chunk,
    /// Its place in the whole storage.
    pub(crate) range: Range<usize>,
}

/// A piece on its way to the host.
struct Arrival<T> {
    tag: T,
    piece: Piece,
    slot: Slot,
    mapped: Arc<OnceLock<Result<(), BufferAsyncError>>>,
}

/// Downloads that are under way, in order, each with a tag that says what it is for.
pub struct Inbox<T>(VecDeque<Arrival<T>>);

impl<T> Default for Inbox<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

/// Is given each piece of each download, in order, with its tag and its offset. Pieces hold whole elements.
pub trait Deliver<T>: FnMut(T, usize, &[u8]) {}

impl<T, F: FnMut(T, usize, &[u8])> Deliver<T> for F {}

pub(crate) fn fill(target: WriteOnly<'_, [u8]>, source: &[u8]) {
    // Arrays, because wgpu 30 lets no other thread have a slice.
    let (shares, mut rest) = target.into_chunks::<PARALLEL_COPY_BYTES>();
    let (whole, last) = source.split_at(source.len() - rest.len());
    rest.copy_from_slice(last);
    let shares: Vec<_> = shares.into_iter().zip(whole.chunks(PARALLEL_COPY_BYTES)).collect();
    shares.into_par_iter().for_each(|(target, share)| WriteOnly::<[u8]>::from(target).copy_from_slice(share));
}

/// The first `bytes` of one of the pool's storages, in pieces for `ring`.
pub(crate) fn pieces<'a>(
    storage: &'a Storage,
    bytes: u64,
    ring: &Ring,
) -> impl Iterator<Item = Piece> + use<'a> {
    let step = ring.slot_bytes.min(storage.chunks[0].bytes());
    (0..bytes).step_by(step as usize).map(move |start| {
        let end = (start + step).min(bytes);
        Piece {
            part: storage.part(start, (end - start).next_multiple_of(COPY_BUFFER_ALIGNMENT)),
            range: start as usize..end as usize,
        }
    })
}

impl Gpu {
    /// Copies `bytes` to new storage. Returns once they have left the slice; the copy may still be running.
    pub async fn upload(&self, wait: Wait, bytes: &[u8]) -> Result<Storage> {
        let storage = self.allocate(wait, bytes.len() as u64).await?;
        if self.sharing.writes(bytes.len() as u64) {
            return self.write_in_place(wait, &storage, bytes).await.map(|()| storage);
        }
        for piece in pieces(&storage, bytes.len() as u64, &self.uploads) {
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
            if let Some(slot) = self.persist(wait, || self.uploads.take(&self.context, size, insist)).await? {
                return Ok(slot);
            }
            self.stream.flush()?;
            match self.stream.progress.in_flight() {
                0 => insist = true,
                count => self.stream.progress.drain(wait, count as u64 - 1).await?,
            }
        }
    }

    /// Sends for the first `bytes` of `storage`. To make room it may `deliver` earlier downloads.
    pub async fn fetch<T: Copy>(
        &self,
        wait: Wait,
        inbox: &mut Inbox<T>,
        (storage, bytes): (&Storage, u64),
        tag: T,
        deliver: &mut impl Deliver<T>,
    ) -> Result<()> {
        for piece in pieces(storage, bytes, &self.downloads) {
            let size = piece.part.bytes();
            let slot = loop {
                let insist = inbox.0.is_empty();
                if let Some(slot) =
                    self.persist(wait, || self.downloads.take(&self.context, size, insist)).await?
                {
                    break slot;
                }
                if let Some(oldest) = inbox.0.pop_front() {
                    self.receive(wait, oldest, deliver).await?;
                }
            };
            inbox.0.push_back(self.send_for(tag, piece, slot)?);
            self.stream.pace_copy(wait, size).await?;
        }
        Ok(())
    }

    /// Waits for all that has been sent for. Small downloads share a single round trip.
    pub async fn collect<T>(
        &self,
        wait: Wait,
        inbox: &mut Inbox<T>,
        deliver: &mut impl Deliver<T>,
    ) -> Result<()> {
        while let Some(arrival) = inbox.0.pop_front() {
            self.receive(wait, arrival, deliver).await?;
        }
        self.context.check()
    }

    fn send_for<T>(&self, tag: T, piece: Piece, slot: Slot) -> Result<Arrival<T>> {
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
        Ok(Arrival { tag, piece, slot, mapped })
    }

    async fn receive<T>(&self, wait: Wait, arrival: Arrival<T>, deliver: &mut impl Deliver<T>) -> Result<()> {
        let Arrival { tag, piece, slot, mapped } = arrival;
        self.stream.flush()?;
        self.stream.progress.until(wait, || mapped.get().is_some()).await?;
        if let Some(Err(error)) = mapped.get() {
            return Err(self.context.lose(error));
        }
        {
            let view = slot.buffer.get_mapped_range(..piece.part.bytes());
            let view = view.map_err(|error| self.context.lose(error))?;
            deliver(tag, piece.range.start, &view[..piece.range.len()]);
        }
        self.context.guard("unmapping a staging buffer", || slot.buffer.unmap())?;
        self.context.counters.downloaded_bytes.add(piece.range.len() as u64);
        slot.recycle();
        Ok(())
    }
}

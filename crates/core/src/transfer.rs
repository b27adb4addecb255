//! Moving bytes between host and device in pieces, so that the host works on one piece while the
//! GPU copies another.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use crate::wgpu::{COPY_BUFFER_ALIGNMENT, MapMode, WriteOnly};
use rayon::prelude::*;

use crate::parcel::Parcel;
use crate::staging::{Ring, Slot};
use crate::stream::Epilogue;
use crate::{Chunk, Command, Gpu, PARALLEL_COPY_BYTES, Result, Storage, Wait};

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
    range: Range<usize>,
    parcel: Parcel,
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
            self.record_with(copy, size, Some(Box::new(|_| slot.remap())))?;
            self.context.counters.uploaded_bytes.add(piece.range.len() as u64);
            self.stream.pace_copy(wait, size).await?;
        }
        Ok(storage)
    }

    /// Upload slots come back as their submissions finish, so this waits for one at a time.
    async fn upload_slot(&self, wait: Wait, size: u64) -> Result<Slot> {
        loop {
            if let Some(slot) = self.persist(wait, || self.uploads.take(&self.context, size)).await? {
                return Ok(slot);
            }
            let latest = self.stream.flush()?;
            match self.stream.progress.in_flight() {
                0 => return self.persist(wait, || self.uploads.insist(&self.context, size)).await,
                count => self.stream.progress.drain(wait, latest, count as u64 - 1).await?,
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
                if let Some(slot) = self.persist(wait, || self.downloads.take(&self.context, size)).await? {
                    break slot;
                }
                match inbox.0.pop_front() {
                    Some(oldest) => self.receive(wait, oldest, deliver).await?,
                    None => break self.persist(wait, || self.downloads.insist(&self.context, size)).await?,
                }
            };
            inbox.0.push_back(Arrival { tag, parcel: self.send_for(&piece.part, slot)?, range: piece.range });
            self.stream.pace_copy(wait, size).await?;
        }
        Ok(())
    }

    /// Waits for the first few words of `storage`.
    pub async fn read_words<const N: usize>(&self, wait: Wait, storage: &Storage) -> Result<[u32; N]> {
        let (mut inbox, mut words) = (Inbox::default(), [0; N]);
        let mut deliver = |(), _, bytes: &[u8]| bytemuck::cast_slice_mut(&mut words).copy_from_slice(bytes);
        self.fetch(wait, &mut inbox, (storage, 4 * N as u64), (), &mut deliver).await?;
        self.collect(wait, &mut inbox, &mut deliver).await?;
        Ok(words)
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

    fn send_for(&self, part: &Chunk, slot: Slot) -> Result<Parcel> {
        let (parcel, courier) = Parcel::new(&self.context, slot);
        let map: Epilogue = Box::new(move |receipt| {
            let (buffer, mapped) = courier.send(receipt);
            buffer.map_async(MapMode::Read, .., mapped);
        });
        self.record_with(Command::download(part, parcel.buffer()), part.bytes(), Some(map)).map(|()| parcel)
    }

    /// Submits a download of nothing, unless all that has been recorded is known to have run.
    pub(crate) fn send_for_receipt(&self) -> Result<Option<Parcel>> {
        self.stream.flush()?;
        if self.stream.receipt() == self.context.proven.load(Relaxed) {
            return Ok(None);
        }
        let slot = self.twice(|| self.downloads.insist(&self.context, 0))?;
        let parcel = self.send_for(&self.stream.seat.front(0), slot)?;
        self.stream.flush().map(|_| Some(parcel))
    }

    /// Waits for a parcel of the stream's.
    pub(crate) async fn accept(&self, wait: Wait, parcel: &Parcel) -> Result<()> {
        self.stream.flush()?;
        let mapping = self.stream.progress.until(wait, &parcel.mapped).await?;
        parcel.vouch(&self.context, parcel.fate(&self.context, mapping)?)
    }

    async fn receive<T>(&self, wait: Wait, arrival: Arrival<T>, deliver: &mut impl Deliver<T>) -> Result<()> {
        let Arrival { tag, range, parcel } = arrival;
        self.accept(wait, &parcel).await?;
        self.context.counters.downloaded_bytes.add(range.len() as u64);
        parcel.open(&self.context, range.len(), |bytes| deliver(tag, range.start, bytes))
    }
}

//! Reading results through an encoder that somebody else submits, at any time or never.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use crate::command::Encoding;
use crate::context::Context;
use crate::odometer::Count;
use crate::parcel::{Fate, Parcel};
use crate::staging::Slot;
use crate::transfer::{Piece, pieces};
use crate::uniforms::Seat;
use crate::{Command, Gpu, Result, Storage, Wait, wgpu};

/// A parcel, and its fate once that is known.
struct Awaited(Parcel, Option<Fate>);

impl Awaited {
    fn fate(&mut self, context: &Context) -> Result<Option<Fate>> {
        if self.1.is_none() {
            self.1 = self.0.mapped.try_receive().map(|mapping| self.0.fate(context, mapping)).transpose()?;
        }
        Ok(self.1)
    }
}

/// Bytes on their way to the host.
pub struct Readback {
    context: Arc<Context>,
    /// Each with the number of its source, and its place there.
    parcels: Vec<(Awaited, usize, Range<usize>)>,
    /// The receipt for the engine's own earlier work, which may have made the inputs.
    audit: Option<Awaited>,
}

/// The first bytes of each source, with its number.
pub(crate) fn pieces_of<'a>(
    gpu: &'a Gpu,
    sources: &'a [(&Storage, u64)],
) -> impl Iterator<Item = (usize, Piece)> {
    sources.iter().enumerate().flat_map(|(source, &(storage, bytes))| {
        pieces(storage, bytes, &gpu.downloads).map(move |piece| (source, piece))
    })
}

impl Gpu {
    /// Encodes copies of the first bytes of each storage, which the caller keeps until they have run.
    pub fn read_back(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        sources: &[(&Storage, u64)],
    ) -> Result<Readback> {
        Readback::encode(self, encoder, (&self.stream.seat, None), pieces_of(self, sources), |_| ())
    }

    /// Makes the buffers that `readbacks` of this many words each need, so that those create none.
    pub fn reserve_readbacks(&self, readbacks: usize, words: usize) -> Result<()> {
        self.twice(|| self.stream.uniforms.seat(&self.context, 8, true))?;
        let slots = (0..readbacks * words).map(|_| self.twice(|| self.downloads.insist(&self.context, 4)));
        slots.collect::<Result<Vec<_>>>().map(|slots| slots.into_iter().for_each(Slot::recycle))
    }
}

impl Readback {
    /// Has `work` encode commands, and then encodes copies of `pieces` to the host. The odometer starts at a
    /// random number, since nobody knows which encoders have been submitted.
    pub(crate) fn encode(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        (seat, queries): (&Seat, Option<&wgpu::QuerySet>),
        pieces: impl Iterator<Item = (usize, Piece)>,
        work: impl FnOnce(&mut Encoding<'_>),
    ) -> Result<Self> {
        let (context, uniforms) = (&gpu.context, &gpu.stream.uniforms);
        let mut count = Count { total: RandomState::new().hash_one(()) as u32, no_copies: true };
        let start = gpu.twice(|| uniforms.seat(context, 8, false))?;
        context.guard("writing an odometer", || start.write(context, &[count.total, 1]))?;

        let mut pieces: Vec<_> = pieces.collect();
        if pieces.is_empty() {
            pieces.push((0, Piece { part: start.front(0), range: 0..0 }));
        }
        let (mut parcels, mut couriers, mut downloads) = (Vec::new(), Vec::new(), Vec::new());
        for (source, Piece { part, range }) in pieces {
            let (parcel, courier) =
                Parcel::new(context, gpu.twice(|| gpu.downloads.insist(context, part.bytes()))?);
            downloads.push(Command::download(&part, parcel.buffer()));
            parcels.push((Awaited(parcel, None), source, range));
            couriers.push(courier);
        }
        context.guard("encoding a plan", || {
            gpu.guest_odometer.restart(encoder, &start.front(8));
            let odometer = Some((&gpu.guest_odometer, &mut count));
            let mut encoding =
                Encoding { context, encoder, seat: (seat, uniforms.alignment), queries, odometer };
            work(&mut encoding);
            encoding.encode(&downloads);
        })?;
        encoder.on_submitted_work_done(move || drop(start));
        for (buffer, mapped) in couriers.into_iter().map(|courier| courier.send(count.total)) {
            encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., mapped);
        }
        Ok(Self { context: context.clone(), parcels, audit: None })
    }

    /// Sees that it does not arrive if any work that the engine has submitted so far fails.
    pub fn audit(&mut self, gpu: &Gpu) -> Result<()> {
        self.audit = gpu.send_for_receipt()?.map(|parcel| Awaited(parcel, None));
        Ok(())
    }

    /// Waits for it, once its encoder has been submitted.
    pub(crate) async fn wait(&mut self, gpu: &Gpu, wait: Wait) -> Result<()> {
        for (Awaited(parcel, fate), ..) in &mut self.parcels {
            *fate = Some(parcel.fate(&self.context, gpu.stream.progress.until(wait, &parcel.mapped).await?)?);
        }
        self.has_arrived().map(drop)
    }

    /// Whether every byte has come. It polls the device, and never waits.
    pub fn arrived(&mut self) -> Result<bool> {
        if self.has_arrived()? {
            return Ok(true);
        }
        self.context.poll(wgpu::PollType::Poll)?;
        self.has_arrived()
    }

    /// As [`arrived`](Self::arrived), as of the last time that anybody polled the device or submitted work.
    pub fn has_arrived(&mut self) -> Result<bool> {
        let context = &*self.context;
        for (parcel, ..) in &mut self.parcels {
            let reason = match parcel.fate(context)? {
                None => return context.check().map(|()| false),
                Some(Fate::Whole) => continue,
                Some(Fate::NeverSent) => "its encoder was dropped without being submitted",
                Some(Fate::Spoilt) => {
                    "wgpu refused the submission that it was in, or that failed on the device"
                }
            };
            return Err(context.failure("reading a result", reason));
        }
        if let Some(audit) = &mut self.audit {
            let Some(fate) = audit.fate(context)? else { return context.check().map(|()| false) };
            audit.0.vouch(context, fate)?;
            self.audit = None;
        }
        context.check().map(|()| context.has_heard_all())
    }

    /// Once it has [`arrived`](Self::arrived), gives `sink` each piece with its source's number and its offset.
    pub fn deliver(&self, mut sink: impl FnMut(usize, usize, &[u8])) -> Result<()> {
        self.parcels.iter().try_for_each(|(Awaited(parcel, _), source, range)| {
            parcel.open(&self.context, range.len(), |bytes| sink(*source, range.start, bytes))
        })
    }
}

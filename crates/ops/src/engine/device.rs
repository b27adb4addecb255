//! The GPU's side of an engine: runs a job with its arrays whole on the device, or else streams it.

use std::sync::Arc;

use wavefold_core::{Error, Gpu, Inbox, Result, Wait, wgpu};

use super::kernels::Kernels;
use super::paging;
use super::prepared::{PAGED_BINDINGS, Prepared};
use super::run::{Call, Destination, Run};
use crate::lower::Target;
use crate::node::Payload;
use crate::tuning::Key;
use wavefold_cpu::{Pool, Sink};

/// A page is as large as a staging buffer if there is room, and never smaller than any chunk may be.
const PAGE_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=64 << 20;
/// Room for the pages that a dispatch binds, and for small arrays and scratch beside them.
const PAGES: u64 = PAGED_BINDINGS as u64 + 4;
/// Host inputs of more than this are streamed even without a budget, if that sends each only once.
const LARGE_INPUTS: u64 = 1 << 30;

pub(crate) struct Device {
    pub(crate) gpu: Gpu,
    /// With the default settings.
    pub(crate) target: Target,
}

impl Device {
    pub(crate) fn kind(&self) -> wgpu::DeviceType {
        self.gpu.device().adapter_info().device_type
    }

    /// What a tuning profile must have been made for.
    pub(crate) fn key(&self) -> Key {
        Key::new(&self.gpu.device().adapter_info(), self.target.summary())
    }

    /// The kernels for the largest pages that there is room for, if the job can be streamed.
    fn paged(&self, prepared: &Prepared) -> Option<(u64, Arc<Kernels>)> {
        let most = (self.gpu.admit(PAGES * PAGE_BYTES.start()).ok()? / PAGES)
            .min(*PAGE_BYTES.end())
            .min(self.gpu.chunk_bytes());
        let bytes = 1 << most.ilog2();
        Some((bytes, prepared.paged(&self.target, bytes).ok()?))
    }

    async fn stream(
        &self,
        (page_bytes, kernels): (u64, Arc<Kernels>),
        payloads: &[&Payload],
        pool: &Pool,
        call: &mut Call<'_, '_>,
    ) -> Result<Vec<Payload>> {
        log::debug!("streaming in pages of {page_bytes} bytes");
        let run = Run::new(&kernels.lowered, &self.gpu, call.wait, payloads, &mut call.destination);
        let targets = call.targets.as_deref_mut().unwrap_or_default();
        let mut results = paging::run(&kernels, run, page_bytes, (pool, targets), &mut call.meter).await?;
        for result in results.iter_mut().filter(|_| call.targets.is_none()) {
            if let Payload::Host(data) = result {
                *result = Payload::Device(Arc::new(self.gpu.upload(call.wait, data.bytes()).await?));
            }
        }
        Ok(results)
    }

    async fn whole_or_streamed(
        &self,
        prepared: &Prepared,
        payloads: &[&Payload],
        pool: &Pool,
        call: &mut Call<'_, '_>,
    ) -> Result<Vec<Payload>> {
        let (kernels, graph, reading) =
            (prepared.kernels(&self.target)?, &prepared.graph, call.targets.is_some());
        let on_host = |id: &usize| matches!(payloads[*id], Payload::Host(_));
        let host_bytes = || (0..payloads.len()).filter(on_host).map(|id| graph[id].bytes()).sum::<u64>();
        if reading
            && host_bytes() > LARGE_INPUTS
            && kernels.lowered.tasks.len() == 1
            && let Some(paged) = self.paged(prepared)
        {
            return self.stream(paged, payloads, pool, call).await;
        }
        let run = Run::new(&kernels.lowered, &self.gpu, call.wait, payloads, &mut call.destination);
        let error = match async { run.whole(&kernels.lowered, kernels.pipelines(&self.gpu)?).await }.await {
            Err(error @ (Error::OverBudget { .. } | Error::OutOfMemory { .. })) => error,
            done => return done,
        };
        // The results of `eval` stay on the device, and so must fit; and a plan holds all that it uses.
        let results = graph.outputs.iter().map(|&id| graph[id].bytes()).sum();
        let fits =
            reading || (self.gpu.admit(results).is_ok() && !matches!(call.destination, Destination::Tape(_)));
        let paged = self.paged(prepared).filter(|_| fits).ok_or(error)?;
        call.destination.restart();
        self.stream(paged, payloads, pool, call).await
    }

    pub(super) async fn run(
        &self,
        prepared: &Prepared,
        payloads: &[&Payload],
        pool: &Pool,
        call: &mut Call<'_, '_>,
    ) -> Result<Vec<Payload>> {
        let streams = !matches!(call.destination, Destination::Tape(_));
        let borrowed = || payloads.iter().filter_map(|payload| Some(payload.storage()?.borrowed()?.0));
        // Work on a host's data goes at once, so that it keeps its place among the host's submissions.
        let textures = || {
            payloads
                .iter()
                .any(|payload| payload.storage().is_some_and(|storage| storage.resource().is_some()))
        };
        let at_once = streams && (borrowed().next().is_some() || textures());
        if at_once {
            self.gpu.try_out(borrowed())?;
        }
        if matches!(&call.destination, Destination::Tape(tape) if tape.lasts) {
            prepared.compile_for_any_length(&self.gpu, &self.target)?;
        }
        let results = self.whole_or_streamed(prepared, payloads, pool, call).await;
        if at_once {
            self.gpu.flush()?;
        }
        if streams {
            self.gpu.pace(call.wait).await?;
        }
        results
    }

    /// Copies the first bytes of each of `sources` that is on the device to the sink beside it.
    pub(super) async fn download(
        &self,
        wait: Wait,
        sources: &mut [(Payload, usize)],
        sinks: &mut [Sink<'_>],
    ) -> Result<()> {
        let (mut inbox, mut deliver) =
            (Inbox::default(), |sink: usize, offset, bytes: &[u8]| sinks[sink].put(offset, bytes));
        for (sink, (payload, bytes)) in sources.iter_mut().enumerate() {
            let (Payload::Device(storage), bytes) = (payload, *bytes as u64) else { continue };
            match Arc::get_mut(storage).filter(|_| self.gpu.reads_in_place(bytes)) {
                Some(own) => {
                    self.gpu
                        .read_in_place(wait, own, bytes, |offset, piece| deliver(sink, offset, piece))
                        .await?
                }
                None => self.gpu.fetch(wait, &mut inbox, (storage, bytes), sink, &mut deliver).await?,
            }
        }
        self.gpu.collect(wait, &mut inbox, &mut deliver).await
    }
}

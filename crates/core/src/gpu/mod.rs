mod caches;

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use caches::Recipe;

use crate::adapter::Extras;
use crate::context::Context;
use crate::odometer::Odometer;
use crate::pool::Pool;
use crate::sharing::Sharing;
use crate::staging::Ring;
use crate::stream::{Epilogue, Stream, UNIFORM_BYTES};
use crate::traits::subgroup_sizes;
use crate::turn::Turn;
use crate::{
    Cache, Chunk, Command, DeviceOptions, Dispatch, Error, Pace, Pipeline, Recording, Result, Stats, Storage,
    Traits, Wait, adapter, lock, raise, wgpu,
};

/// Chunks are powers of two, so that the chunks of arrays of different types line up.
const CHUNK_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=1 << 30;

/// Google's vendor number, which as a software adapter is SwiftShader.
const GOOGLE: u32 = 0x1ae0;

const SENTINEL: &str = "wavefold sentinel";

/// One device with its memory, its compiled kernels and its stream of commands.
pub struct Gpu {
    pub(crate) context: Arc<Context>,
    pub(crate) stream: Arc<Stream>,
    pub(crate) uploads: Arc<Ring>,
    pub(crate) downloads: Arc<Ring>,
    parameters: Arc<Ring>,
    /// For the work in a host's encoders.
    pub(crate) guest_odometer: Odometer,
    /// Stays mapped, so that wgpu refuses any submission that has it.
    sentinel: wgpu::Buffer,
    pub(crate) sharing: Sharing,
    pool: Arc<Pool>,
    pipelines: Mutex<Cache<String, Arc<Pipeline>>>,
    /// By the ids of the pipeline and its buffers. Cleared when the pool frees a buffer, which a bind
    /// group would keep alive.
    bind_groups: Mutex<Cache<Vec<u64>, wgpu::BindGroup>>,
    /// None are kept under a budget.
    tables: Option<Mutex<Cache<Recipe, Arc<Storage>>>>,
    traits: Traits,
    /// The counts of the engine's own work when it was opened.
    unasked: Stats,
}

impl Drop for Gpu {
    /// Whoever lets go of the queue last waits for its work. Were that the polling thread, the process
    /// could end first, and take a driver's libraries from under it.
    fn drop(&mut self) {
        self.stream.progress.poller.stop();
    }
}

impl Gpu {
    /// Opens a device of its own.
    pub async fn open(options: &DeviceOptions) -> Result<Self> {
        let (device, queue, extras) = adapter::open(options).await?;
        Self::new(Context::own(device, queue), false, extras, options)
    }

    /// Shares a host's device.
    pub async fn guest(device: &wgpu::Device, queue: &wgpu::Queue, options: &DeviceOptions) -> Result<Self> {
        let extras = adapter::extras_of(device, options).await;
        Self::new(Context::guest(device.clone(), queue.clone()), true, extras, options)
    }

    fn new(
        mut context: Context,
        guest: bool,
        Extras { cooperative, fxc }: Extras,
        options: &DeviceOptions,
    ) -> Result<Self> {
        (context.saboteur, context.dropper) = (options.saboteur, options.dropper);
        let limits = context.device.limits();
        let (largest, limit) = (limits.max_storage_buffer_binding_size, "max_storage_buffer_binding_size")
            .min((limits.max_buffer_size, "max_buffer_size"));
        if largest < *CHUNK_BYTES.start() {
            return Err(raise::limit("wavefold", limit, *CHUNK_BYTES.start(), largest));
        }
        let info = context.device.adapter_info();
        if fxc {
            log::warn!(
                "{} compiles with FXC, which is slow and has no subgroups; put Microsoft's dxcompiler.dll beside \
                 the program, or turn on wgpu's feature static-dxc",
                info.name
            );
        }
        let traits = Traits {
            limits,
            features: context.device.features(),
            subgroup_sizes: subgroup_sizes(
                info.backend,
                info.vendor,
                [info.subgroup_min_size, info.subgroup_max_size],
            ),
            chunk_bytes: (1 << largest.ilog2()).min(*CHUNK_BYTES.end()),
            cooperative,
            pace: Pace::of(info.device_type, guest),
            compiles_slowly: fxc || (info.vendor, info.device_type) == (GOOGLE, wgpu::DeviceType::Cpu),
            compiles_late: info.device_type == wgpu::DeviceType::Cpu,
            in_browser: info.backend == wgpu::Backend::BrowserWebGpu,
        };
        let (sharing, context) = (Sharing::of(&context.device), Arc::new(context));
        let stream = Stream::new(context.clone(), traits.pace)?;
        Ok(Self {
            guest_odometer: stream.odometer.another(&context)?,
            sentinel: context.create_buffer(
                SENTINEL,
                8,
                wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            )?,
            stream,
            context,
            uploads: Ring::uploads(),
            downloads: Ring::downloads(traits.limits.max_buffer_size),
            parameters: Ring::parameters(),
            sharing,
            pool: Arc::new(Pool::new(options.budget, sharing.0)),
            pipelines: Mutex::new(Cache::new(512)),
            bind_groups: Mutex::new(Cache::new(512)),
            tables: options.budget.is_none().then(|| Mutex::new(Cache::new(32))),
            unasked: Stats::default(),
            traits,
        })
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.context.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.context.queue
    }

    /// The size of a full chunk of a [`Storage`]: a power of two that fits one binding.
    pub fn chunk_bytes(&self) -> u64 {
        self.traits.chunk_bytes
    }

    /// What kernels must be fitted to.
    pub fn traits(&self) -> &Traits {
        &self.traits
    }

    /// Begins a call, which may come from a host's callback. Fails once the device has been lost.
    pub fn check(&self) -> Result<()> {
        Turn::pass();
        self.stream.progress.pass_on_panic();
        self.context.check()
    }

    /// Whether `storage` may be on this device. wgpu refuses a texture of another when that is bound.
    pub fn owns(&self, storage: &Storage) -> bool {
        storage.pool.as_ref().is_none_or(|pool| Arc::ptr_eq(&self.pool, pool))
    }

    /// What the memory budget has left, unless that is less than `bytes`.
    pub fn admit(&self, bytes: u64) -> Result<u64> {
        self.pool.admit(bytes)
    }

    /// Makes `attempt`. If the device is out of memory, this frees what it can and tries once more.
    pub(crate) async fn persist<T>(&self, wait: Wait, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory { .. }) => {
                // A buffer's memory is free only when the work that uses it has run.
                self.trim();
                self.finish(wait).await?;
                attempt()
            }
            result => result,
        }
    }

    /// As [`persist`](Self::persist), for a call that must not wait.
    pub(crate) fn twice<T>(&self, attempt: impl Fn() -> Result<T>) -> Result<T> {
        match attempt() {
            Err(Error::OutOfMemory { .. }) => {
                self.trim();
                self.context.poll(wgpu::PollType::Poll)?;
                attempt()
            }
            result => result,
        }
    }

    /// Storage with unspecified contents.
    pub async fn allocate(&self, wait: Wait, bytes: u64) -> Result<Storage> {
        self.persist(wait, || self.try_allocate(bytes)).await
    }

    fn try_allocate(&self, bytes: u64) -> Result<Storage> {
        self.context.check()?;
        let padded = bytes.max(1).next_multiple_of(Storage::PADDING);
        self.pool.admit(padded)?;
        let lease = |start: u64| {
            let size = self.traits.chunk_bytes.min(padded - start);
            self.pool.lease(&self.context, size, || lock(&self.bind_groups).clear()).map(Chunk::leased)
        };
        let chunks =
            (0..padded).step_by(self.traits.chunk_bytes as usize).map(lease).collect::<Result<_>>()?;
        Ok(Storage { chunks, pool: Some(self.pool.clone()), resource: None })
    }

    /// Some whole words of a host's buffer. A binding cannot start just anywhere, so the storage may
    /// start earlier: this also returns by how many bytes.
    pub fn borrow(&self, buffer: &wgpu::Buffer, range: Range<u64>) -> (Storage, u64) {
        let skipped = range.start % u64::from(self.device().limits().min_storage_buffer_offset_alignment);
        let part = |start: u64| Chunk::part(buffer, start, self.traits.chunk_bytes.min(range.end - start));
        let chunks =
            (range.start - skipped..range.end).step_by(self.traits.chunk_bytes as usize).map(part).collect();
        (Storage { chunks, pool: Some(self.pool.clone()), resource: None }, skipped)
    }

    /// A buffer for the host to keep.
    pub fn create_buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.twice(|| self.context.create_buffer("wavefold result", bytes, usage))
    }

    /// Fails if work on these buffers of the host's would be refused, as when one is mapped. Found
    /// later, that would spoil a whole batch.
    ///
    /// Only a submission finds that out. This one is made to fail in any case, so that it runs none of the host's
    /// callbacks, whose errors the guard would take. A browser would give its verdict too late.
    pub fn try_out<'a>(&self, buffers: impl Iterator<Item = &'a wgpu::Buffer>) -> Result<()> {
        if cfg!(target_family = "wasm") {
            return Ok(());
        }
        let touch = |buffers: Vec<&wgpu::Buffer>, state| {
            let mut encoder = self.context.encoder();
            let transitions = buffers.into_iter().map(|buffer| wgpu::BufferTransition { buffer, state });
            encoder.transition_resources(transitions, std::iter::empty());
            encoder.finish()
        };
        let refusal = self.context.guard("using a wrapped buffer", || {
            self.context.queue.submit([
                touch(buffers.collect(), wgpu::BufferUses::STORAGE_READ_ONLY),
                touch(vec![&self.sentinel], wgpu::BufferUses::COPY_SRC),
            ]);
        });
        match refusal {
            Err(Error::Backend { reason, .. }) if reason.contains(SENTINEL) => Ok(()),
            other => other,
        }
    }

    /// Appends a command whose effort is as in [`Pace`]. Follow it with [`pace`](Self::pace).
    pub fn record(&self, command: Command, effort: u64) -> Result<()> {
        self.record_with(command, effort, None)
    }

    pub(crate) fn record_with(
        &self,
        command: Command,
        effort: u64,
        epilogue: Option<Epilogue>,
    ) -> Result<()> {
        let room = || self.twice(|| self.parameters.insist(&self.context, UNIFORM_BYTES as u64));
        self.stream.record(command, effort, epilogue, room)
    }

    /// Submits what has been recorded if it is worth a submission, and waits if too much is in flight.
    pub async fn pace(&self, wait: Wait) -> Result<()> {
        self.stream.pace(wait).await
    }

    /// Runs a dispatch alone and returns its time on the GPU, if the device has timestamps.
    pub async fn time(&self, wait: Wait, dispatch: Dispatch) -> Result<Option<Duration>> {
        let recording = Recording::new(self, vec![dispatch.into()], Vec::new(), true)?;
        Ok(recording.run_timed(self, wait).await?.pop().flatten())
    }

    /// Submits everything recorded.
    pub fn flush(&self) -> Result<()> {
        self.stream.flush().map(drop)
    }

    /// Submits everything recorded, and waits until it has run.
    pub async fn finish(&self, wait: Wait) -> Result<()> {
        self.stream.progress.drain(wait, self.stream.flush()?, 0).await
    }

    /// Forgets what has been done so far, which was not the caller's work.
    pub fn start_afresh(&mut self) {
        self.trim();
        self.unasked = self.stats();
    }

    /// Frees the memory that is kept for reuse.
    pub fn trim(&self) {
        self.tables.iter().for_each(|tables| lock(tables).clear());
        self.pool.trim();
        lock(&self.bind_groups).clear();
        self.rings().into_iter().for_each(Ring::trim);
    }

    fn rings(&self) -> [&Ring; 3] {
        [&self.uploads, &self.downloads, &self.parameters]
    }

    /// What the device holds and has done.
    pub fn stats(&self) -> Stats {
        let counters = &self.context.counters;
        Stats {
            staging_bytes: self.rings().into_iter().map(Ring::bytes).sum(),
            uploaded_bytes: counters.uploaded_bytes.get() - self.unasked.uploaded_bytes,
            downloaded_bytes: counters.downloaded_bytes.get() - self.unasked.downloaded_bytes,
            buffers_created: counters.buffers_created.get() - self.unasked.buffers_created,
            pipelines_compiled: counters.pipelines_compiled.get() - self.unasked.pipelines_compiled,
            dispatches: counters.dispatches.get() - self.unasked.dispatches,
            submissions: counters.submissions.get() - self.unasked.submissions,
            ..self.pool.stats()
        }
    }
}

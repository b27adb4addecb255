use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::context::Context;
use crate::pool::Pool;
use crate::sharing::Sharing;
use crate::staging::Ring;
use crate::stream::Stream;
use crate::{
    Cache, Chunk, Command, Cooperative, DeviceOptions, Dispatch, Error, Interface, Pace, Pipeline, Recording,
    Result, Stats, Storage, Traits, Wait, adapter, lock, raise, version, wgpu,
};

/// Chunks are powers of two, so that the chunks of arrays of different types line up.
const CHUNK_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=1 << 30;

/// Google's vendor number, which as a software adapter is SwiftShader.
const GOOGLE: u32 = 0x1ae0;

/// A kernel that reads no array, and its parameters: all that its result depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recipe(u64, Vec<u32>);

impl Recipe {
    /// That of `pipeline` with `parameters`.
    pub fn new(pipeline: &Pipeline, parameters: Vec<u32>) -> Self {
        Self(pipeline.id, parameters)
    }
}

/// One device with its memory, its compiled kernels and its stream of commands.
pub struct Gpu {
    pub(crate) context: Arc<Context>,
    pub(crate) stream: Arc<Stream>,
    pub(crate) uploads: Arc<Ring>,
    pub(crate) downloads: Arc<Ring>,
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
        self.stream.progress.stop_polling();
    }
}

impl Gpu {
    /// Opens a device of its own.
    pub async fn open(options: &DeviceOptions) -> Result<Self> {
        let (device, queue, cooperative) = adapter::open(options).await?;
        Self::new(Context::own(device, queue), false, cooperative, options)
    }

    /// Shares a host's device.
    pub async fn guest(device: &wgpu::Device, queue: &wgpu::Queue, options: &DeviceOptions) -> Result<Self> {
        let cooperative = adapter::cooperative_of(device, options).await;
        Self::new(Context::guest(device.clone(), queue.clone()), true, cooperative, options)
    }

    fn new(
        mut context: Context,
        guest: bool,
        cooperative: Option<Cooperative>,
        options: &DeviceOptions,
    ) -> Result<Self> {
        context.saboteur = options.saboteur;
        let limits = context.device.limits();
        let (largest, limit) = (limits.max_storage_buffer_binding_size, "max_storage_buffer_binding_size")
            .min((limits.max_buffer_size, "max_buffer_size"));
        if largest < *CHUNK_BYTES.start() {
            return Err(raise::limit("wavefold", limit, *CHUNK_BYTES.start(), largest));
        }
        let info = context.device.adapter_info();
        let traits = Traits {
            limits,
            features: context.device.features(),
            subgroup_sizes: [info.subgroup_min_size, info.subgroup_max_size],
            chunk_bytes: (1 << largest.ilog2()).min(*CHUNK_BYTES.end()),
            cooperative,
            pace: Pace::of(info.device_type, guest),
            compiles_slowly: (info.vendor, info.device_type) == (GOOGLE, wgpu::DeviceType::Cpu),
            in_browser: info.backend == wgpu::Backend::BrowserWebGpu,
        };
        let (sharing, context) = (Sharing::of(&context.device), Arc::new(context));
        Ok(Self {
            stream: Stream::new(context.clone(), traits.pace)?,
            context,
            uploads: Ring::uploads(),
            downloads: Ring::downloads(),
            sharing,
            pool: Arc::new(Pool::new(options.budget, sharing.0)),
            pipelines: Mutex::new(Cache::new(512)),
            bind_groups: Mutex::new(Cache::new(512)),
            tables: options.budget.is_none().then(|| Mutex::new(Cache::new(16))),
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

    /// Fails once the device has been lost.
    pub fn check(&self) -> Result<()> {
        self.context.check()
    }

    /// Whether `storage` is on this device.
    pub fn owns(&self, storage: &Storage) -> bool {
        Arc::ptr_eq(&self.pool, &storage.pool)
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
        Ok(Storage { chunks, pool: self.pool.clone() })
    }

    /// Some whole words of a host's buffer. A binding cannot start just anywhere, so the storage may
    /// start earlier: this also returns by how many bytes.
    pub fn borrow(&self, buffer: &wgpu::Buffer, range: Range<u64>) -> (Storage, u64) {
        let skipped = range.start % u64::from(self.device().limits().min_storage_buffer_offset_alignment);
        let part = |start: u64| Chunk::part(buffer, start, self.traits.chunk_bytes.min(range.end - start));
        let chunks =
            (range.start - skipped..range.end).step_by(self.traits.chunk_bytes as usize).map(part).collect();
        (Storage { chunks, pool: self.pool.clone() }, skipped)
    }

    /// A buffer for the host to keep.
    pub fn create_buffer(&self, bytes: u64, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        self.twice(|| self.context.create_buffer("wavefold result", bytes, usage))
    }

    /// Fails if work on these buffers of the host's would be refused, as when one is mapped. Found
    /// later, that would spoil a whole batch.
    pub fn try_out<'a>(&self, buffers: impl Iterator<Item = &'a wgpu::Buffer>) -> Result<()> {
        self.context.guard("using a wrapped buffer", || {
            let mut encoder = self.context.encoder();
            let state = wgpu::BufferUses::STORAGE_READ_ONLY;
            encoder.transition_resources(
                buffers.map(|buffer| wgpu::BufferTransition { buffer, state }),
                std::iter::empty(),
            );
            version::submit(&self.context.queue, encoder.finish());
        })
    }

    /// The pipeline for `source`, compiled unless the same text was compiled lately.
    pub fn pipeline(&self, label: &str, source: &str, interface: Interface) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = lock(&self.pipelines).get(source) {
            return Ok(pipeline);
        }
        let parameters = &self.stream.uniforms.layout;
        let pipeline =
            Arc::new(self.twice(|| Pipeline::compile(&self.context, parameters, label, source, interface))?);
        lock(&self.pipelines).insert(source.to_owned(), pipeline.clone());
        Ok(pipeline)
    }

    /// Prepares a launch of `pipeline` on `buffers`, which are in the order of its bindings.
    pub fn dispatch(
        &self,
        pipeline: &Arc<Pipeline>,
        buffers: &[&Chunk],
        parameters: Vec<u32>,
        groups: [u32; 3],
    ) -> Result<Dispatch> {
        // One that holds a host's buffer is not kept, since it would keep that alive.
        let ids = buffers.iter().map(|chunk| Some(chunk.lease.as_ref()?.id));
        let key: Option<Vec<u64>> = ids.chain([Some(pipeline.id)]).collect();
        let cached = key.as_ref().and_then(|key| lock(&self.bind_groups).get(key));
        let bindings = match cached {
            Some(bindings) => bindings,
            None => {
                let entries: Vec<_> = (0..)
                    .zip(buffers)
                    .map(|(binding, chunk)| wgpu::BindGroupEntry { binding, resource: chunk.binding() })
                    .collect();
                let label = Some(pipeline.label.as_str());
                let descriptor =
                    wgpu::BindGroupDescriptor { label, layout: &pipeline.layout, entries: &entries };
                let bindings = self.twice(|| {
                    self.context.guard("binding buffers", || self.device().create_bind_group(&descriptor))
                })?;
                if let Some(key) = key {
                    lock(&self.bind_groups).insert(key, bindings.clone());
                }
                bindings
            }
        };
        Ok(Dispatch { pipeline: pipeline.clone(), bindings, parameters, groups })
    }

    /// What was [kept](Self::keep_table) for `recipe`, if that was lately.
    pub fn table(&self, recipe: &Recipe) -> Option<Arc<Storage>> {
        lock(self.tables.as_ref()?).get(recipe)
    }

    /// Keeps a small result whose dispatch has been recorded, and which nothing will write again.
    pub fn keep_table(&self, recipe: Recipe, storage: Arc<Storage>) {
        if let Some(tables) = &self.tables {
            lock(tables).insert(recipe, storage);
        }
    }

    /// Appends a command whose effort is as in [`Pace`]. Follow it with [`pace`](Self::pace).
    pub fn record(&self, command: Command, effort: u64) -> Result<()> {
        self.stream.record(command, effort, None)
    }

    /// Submits what has been recorded if it is worth a submission, and waits if too much is in flight.
    pub async fn pace(&self, wait: Wait) -> Result<()> {
        self.stream.pace(wait).await
    }

    /// Runs a dispatch alone and returns its time on the GPU, if the device has timestamps.
    pub async fn time(&self, wait: Wait, dispatch: Dispatch) -> Result<Option<Duration>> {
        let mut encoder = self.context.encoder();
        let recording = Recording::new(self, vec![dispatch.into()], Vec::new(), true)?;
        let mut timing = recording.encode_timed(self, &mut encoder)?;
        self.stream.submit_apart(encoder)?;
        self.stream.progress.until(wait, || timing.readback.settled()).await?;
        timing.readback.arrived()?;
        Ok(timing.times()?.pop())
    }

    /// Submits everything recorded.
    pub fn flush(&self) -> Result<()> {
        self.stream.flush()
    }

    /// Submits everything recorded, and waits until it has run.
    pub async fn finish(&self, wait: Wait) -> Result<()> {
        self.stream.flush()?;
        self.stream.progress.drain(wait, 0).await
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
        self.uploads.trim();
        self.downloads.trim();
    }

    /// What the device holds and has done.
    pub fn stats(&self) -> Stats {
        let counters = &self.context.counters;
        Stats {
            staging_bytes: self.uploads.bytes() + self.downloads.bytes(),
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

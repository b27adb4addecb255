use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::command::{Action, Stopwatch};
use crate::context::Context;
use crate::pool::Pool;
use crate::staging::Ring;
use crate::stream::Stream;
use crate::{
    Cache, Command, DeviceOptions, Dispatch, Download, Error, Interface, Lease, Pipeline, Result, Stats,
    Storage, Wait, adapter, lock, raise,
};

/// Chunks are powers of two, so that the chunks of arrays of different types line up.
const CHUNK_BYTES: std::ops::RangeInclusive<u64> = 64 << 10..=1 << 30;

/// One device with its memory, its compiled kernels and its stream of commands.
pub struct Gpu {
    pub(crate) context: Arc<Context>,
    pub(crate) stream: Arc<Stream>,
    pub(crate) uploads: Arc<Ring>,
    pub(crate) downloads: Arc<Ring>,
    pool: Arc<Pool>,
    pipelines: Mutex<Cache<String, Arc<Pipeline>>>,
    /// By the ids of the pipeline and its buffers. Cleared when the pool frees a buffer, which a bind
    /// group would keep alive.
    bind_groups: Mutex<Cache<Vec<u64>, wgpu::BindGroup>>,
    stopwatch: Mutex<Option<Arc<Stopwatch>>>,
    chunk_bytes: u64,
}

impl Gpu {
    /// Opens a device of its own.
    pub async fn open(options: &DeviceOptions) -> Result<Self> {
        let (device, queue) = adapter::open(options).await?;
        let limits = device.limits();
        let (largest, limit) = (limits.max_storage_buffer_binding_size, "max_storage_buffer_binding_size")
            .min((limits.max_buffer_size, "max_buffer_size"));
        if largest < *CHUNK_BYTES.start() {
            return Err(raise::limit("wavefold", limit, *CHUNK_BYTES.start(), largest));
        }
        let context = Arc::new(Context::own(device, queue));
        Ok(Self {
            stream: Stream::new(context.clone())?,
            context,
            uploads: Ring::uploads(),
            downloads: Ring::downloads(),
            pool: Arc::new(Pool::new(options.budget)),
            pipelines: Mutex::new(Cache::new(512)),
            bind_groups: Mutex::new(Cache::new(512)),
            stopwatch: Mutex::default(),
            chunk_bytes: (1 << largest.ilog2()).min(*CHUNK_BYTES.end()),
        })
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.context.device
    }

    /// The size of a full chunk of a [`Storage`]: a power of two that fits one binding.
    pub fn chunk_bytes(&self) -> u64 {
        self.chunk_bytes
    }

    /// Whether `storage` is on this device.
    pub fn owns(&self, storage: &Storage) -> bool {
        storage.chunks.iter().all(|chunk| self.pool.lent(chunk))
    }

    /// Storage with unspecified contents. If the device is out of memory, this frees what it can and
    /// tries once more.
    pub async fn allocate(&self, wait: Wait, bytes: u64) -> Result<Storage> {
        match self.try_allocate(bytes) {
            Err(Error::OutOfMemory { .. }) => {
                self.trim();
                self.finish(wait).await?;
                self.try_allocate(bytes)
            }
            result => result,
        }
    }

    fn try_allocate(&self, bytes: u64) -> Result<Storage> {
        self.context.check()?;
        let padded = bytes.max(1).next_multiple_of(Storage::PADDING);
        self.pool.admit(padded)?;
        let lease = |start: u64| {
            let size = self.chunk_bytes.min(padded - start);
            self.pool.lease(&self.context, size, || lock(&self.bind_groups).clear())
        };
        let chunks = (0..padded).step_by(self.chunk_bytes as usize).map(lease).collect::<Result<_>>()?;
        Ok(Storage { chunks })
    }

    /// The pipeline for `source`, compiled unless the same text was compiled lately.
    pub fn pipeline(&self, label: &str, source: &str, interface: Interface) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = lock(&self.pipelines).get(source) {
            return Ok(pipeline);
        }
        let parameters = &self.stream.uniforms.layout;
        let pipeline = Arc::new(Pipeline::compile(&self.context, parameters, label, source, interface)?);
        lock(&self.pipelines).insert(source.to_owned(), pipeline.clone());
        Ok(pipeline)
    }

    /// Prepares a launch of `pipeline` on `buffers`, which are in the order of its bindings.
    pub fn dispatch(
        &self,
        pipeline: &Arc<Pipeline>,
        buffers: &[&Lease],
        parameters: Vec<u32>,
        groups: [u32; 3],
    ) -> Result<Dispatch> {
        let key: Vec<u64> = buffers.iter().map(|lease| lease.id).chain([pipeline.id]).collect();
        let cached = lock(&self.bind_groups).get(&key);
        let bindings = match cached {
            Some(bindings) => bindings,
            None => {
                let entries: Vec<_> = (0..)
                    .zip(buffers)
                    .map(|(binding, lease)| wgpu::BindGroupEntry {
                        binding,
                        resource: lease.buffer.as_entire_binding(),
                    })
                    .collect();
                let label = Some(pipeline.label.as_str());
                let descriptor =
                    wgpu::BindGroupDescriptor { label, layout: &pipeline.layout, entries: &entries };
                let bindings =
                    self.context.guard("binding buffers", || self.device().create_bind_group(&descriptor))?;
                lock(&self.bind_groups).insert(key, bindings.clone());
                bindings
            }
        };
        Ok(Dispatch { pipeline: pipeline.clone(), bindings, parameters, groups })
    }

    /// Appends a command that reads and writes about `traffic` bytes. Follow it with [`pace`](Self::pace).
    pub fn record(&self, command: Command, traffic: u64) -> Result<()> {
        self.stream.record(command, traffic, None)
    }

    /// Submits what has been recorded if it is worth a submission, and waits if too much is in flight.
    pub async fn pace(&self, wait: Wait) -> Result<()> {
        self.stream.pace(wait).await
    }

    /// Runs a dispatch alone and returns its time on the GPU, if the device has timestamps.
    pub async fn time(&self, wait: Wait, dispatch: Dispatch) -> Result<Option<Duration>> {
        if !self.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            self.record(dispatch.into(), 0)?;
            return Ok(None);
        }
        let stopwatch = match &mut *lock(&self.stopwatch) {
            Some(stopwatch) => stopwatch.clone(),
            none => none.insert(Arc::new(Stopwatch::new(&self.context)?)).clone(),
        };
        let storage = self.allocate(wait, Stopwatch::BYTES).await?;
        self.record(Command(Action::Timed(dispatch, stopwatch, storage.chunks[0].buffer.clone())), 0)?;
        let mut ticks = [0_u64; 2];
        let sink = Box::new(|_, bytes: &[u8]| ticks = bytemuck::pod_read_unaligned(bytes));
        self.download(wait, &mut [Download { storage: &storage, bytes: Stopwatch::BYTES, sink }]).await?;
        let nanoseconds =
            ticks[1].saturating_sub(ticks[0]) as f64 * f64::from(self.context.queue.get_timestamp_period());
        Ok(Some(Duration::from_nanos(nanoseconds as u64)))
    }

    /// Submits everything recorded, and waits until it has run.
    pub async fn finish(&self, wait: Wait) -> Result<()> {
        self.stream.flush()?;
        self.stream.progress.drain(wait, 0).await
    }

    /// Frees the memory that is kept for reuse.
    pub fn trim(&self) {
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
            uploaded_bytes: counters.uploaded_bytes.get(),
            downloaded_bytes: counters.downloaded_bytes.get(),
            buffers_created: counters.buffers_created.get(),
            pipelines_compiled: counters.pipelines_compiled.get(),
            dispatches: counters.dispatches.get(),
            submissions: counters.submissions.get(),
            ..self.pool.stats()
        }
    }
}

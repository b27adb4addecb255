//! The engine's public calls. Each that waits is written once, as a future, for both ways of waiting.

mod arrange;
mod builder;
mod device;
mod gate;
mod guest;
mod kernels;
mod later;
mod marks;
#[cfg(feature = "ndarray")]
mod ndarray;
mod on_host;
mod outputs;
mod paging;
mod paint;
mod plan;
mod prepared;
mod report;
mod results;
mod run;
mod runner;
mod self_check;
pub mod testing;
mod values;
mod view;
mod whole;
mod writes;

use std::fmt;
use std::ops::ControlFlow;
use std::panic::Location;
use std::sync::Arc;

pub use builder::{EngineBuilder, adapters, adapters_async};
use bytemuck::Pod;
pub(crate) use device::Device;
pub use later::Later;
pub use outputs::{Outputs, Readable};
pub use plan::{Plan, PlanBuilder};
pub use report::KernelReport;
use results::{Wanted, check_slice, exprs};
pub(crate) use run::Destination;
use runner::{Policy, Runner};
use wavefold_core::block_on;
use wavefold_core::{Gpu, Result, Stats, Wait, raise, wgpu};

use crate::expr::Expr;
use crate::tuning::Settings;
use crate::{AnyArray, Array, Element, Estimate, Item, Progress, Structs, Tuning};
use wavefold_base::Watcher;

/// Computes arrays on a GPU, on the CPU, or on whichever is faster.
///
/// An engine keeps the device's memory pool and compiled kernels, so make one and share it: a clone
/// is another handle to the same engine, and any thread may use it. The first call with a new kind of
/// expression compiles its kernels. New data never compiles anything, nor do new scalars
/// unless they decide whether an index or a total must be checked.
///
/// Every call that may wait has an `_async` twin, which completes under any executor. Work on the CPU
/// still happens within the poll that reaches it.
///
/// Dropping the last handle waits for the work on the engine's own device. If a handle lasts until the
/// process ends, as a `static` does, call [`wait`](Self::wait) first: a driver may crash if it is at work then.
///
/// ```
/// use wavefold::Engine;
///
/// let engine = Engine::gpu()?;
/// let x = engine.upload(&[3.0_f32, 1.0, 2.0])?;
/// assert_eq!(engine.read(&(&x * 2.0))?, [6.0, 2.0, 4.0]);
/// assert_eq!(engine.scalar((&x.min(), &x.argmax()))?, (1.0, 0));
/// # Ok::<(), wavefold::Error>(())
/// ```
#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Runner>, pub(crate) Option<Arc<Watcher>>);

impl Engine {
    fn on(runner: Runner) -> Self {
        Self(Arc::new(runner), None)
    }

    /// An engine that keeps to a device which another has, and shares its arrays.
    pub(crate) fn beside(device: &Arc<Device>, settings: Settings) -> Self {
        Self::on(Runner::new(Some(device.clone()), Policy::Gpu, None, settings))
    }

    pub(crate) fn compile(&self, job: &[AnyArray]) -> Result<()> {
        self.0.compile(&Wanted::together(&exprs(&Vec::from_iter(job)))?.nodes())
    }

    /// An engine that runs each job where it should be faster, counting transfers: see [`estimate`](Self::estimate).
    ///
    /// What the GPU cannot do goes to the CPU. With no adapter, or only a software one, all that can runs on
    /// the CPU. Float results may round differently on the two.
    pub fn new() -> Result<Self> {
        Self::builder().auto()
    }

    /// As [`new`](Self::new), without blocking.
    pub async fn new_async() -> Result<Self> {
        Self::builder().auto_async().await
    }

    /// An engine on the CPU alone, with rayon's threads. It has every operation and type, but cannot run
    /// [`Wgsl`](crate::Wgsl) or use wgpu's buffers.
    pub fn cpu() -> Result<Self> {
        Self::builder().cpu()
    }

    /// An engine on the best adapter: hardware if there is any, else software. It never uses the CPU's executor.
    ///
    /// The environment variables `WGPU_BACKEND` and `WGPU_ADAPTER_NAME` narrow the choice.
    pub fn gpu() -> Result<Self> {
        Self::builder().gpu()
    }

    /// As [`gpu`](Self::gpu), without blocking.
    pub async fn gpu_async() -> Result<Self> {
        Self::builder().gpu_async().await
    }

    /// Options for a new engine.
    pub fn builder() -> EngineBuilder {
        EngineBuilder::default()
    }

    /// Copies `values` to the device, as a one-dimensional array. Where all jobs run on the CPU, that is the host.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// assert_eq!(x.shape()?, [3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn upload<T: Item>(&self, values: &[T]) -> Result<Array<T>> {
        block_on(self.upload_with(Wait::Block, values))
    }

    /// As [`upload`](Self::upload), without blocking.
    #[track_caller]
    pub fn upload_async<T: Item>(&self, values: &[T]) -> impl Future<Output = Result<Array<T>>> {
        self.upload_with(Wait::Yield, values)
    }

    #[track_caller]
    pub(crate) fn upload_with<T: Item>(
        &self,
        wait: Wait,
        values: &[T],
    ) -> impl Future<Output = Result<Array<T>>> {
        let fits = Array::<T>::zeros([values.len()]).size();
        async move {
            let shape = [fits? * T::PARTS];
            Ok(Array::from_flat(Expr::input(
                T::Part::DTYPE,
                &shape,
                self.0.upload(wait, bytemuck::cast_slice(values)).await?,
            )))
        }
    }

    /// Computes an array, or a tuple or `Vec` of them together, and keeps the results where they were computed.
    ///
    /// The results have no history, so using them repeats no work. A mistake that only the data can show, such as
    /// an index out of range, stays with them until something made from them is read. This does not wait for the GPU
    /// unless much work is already in flight. Small jobs are batched, and start with the next large
    /// one, the next read, or [`wait`](Self::wait).
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// let (low, high) = engine.eval((&x.min(), &x.max()))?;
    /// assert_eq!(engine.scalar(&(high - low))?, 2);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn eval<O: Outputs>(&self, outputs: O) -> Result<O::Arrays> {
        block_on(self.eval_with(Wait::Block, outputs, Destination::Stream))
    }

    /// As [`eval`](Self::eval), without blocking.
    pub async fn eval_async<O: Outputs>(&self, outputs: O) -> Result<O::Arrays> {
        self.eval_with(Wait::Yield, outputs, Destination::Stream).await
    }

    /// As [`eval`](Self::eval), but runs the kernels one at a time and reports on each.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// let (_, kernels) = engine.explain(&(&x * 2).max())?;
    /// assert_eq!(kernels[0].name, "reduce(max) with mul");
    /// # Ok::<(), Error>(())
    /// ```
    pub fn explain<O: Outputs>(&self, outputs: O) -> Result<(O::Arrays, Vec<KernelReport>)> {
        let mut reports = Vec::new();
        Ok((block_on(self.eval_with(Wait::Block, outputs, Destination::Timed(&mut reports)))?, reports))
    }

    /// As [`explain`](Self::explain), without blocking.
    pub async fn explain_async<O: Outputs>(&self, outputs: O) -> Result<(O::Arrays, Vec<KernelReport>)> {
        let mut reports = Vec::new();
        Ok((self.eval_with(Wait::Yield, outputs, Destination::Timed(&mut reports)).await?, reports))
    }

    /// Computes an array, or a tuple or `Vec` of them together, and returns the elements in row-major order.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// assert_eq!(engine.read((&x.sort(), &x.argsort()))?, (vec![1, 2, 3], vec![1, 2, 0]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn read<O: Readable>(&self, outputs: O) -> Result<O::Vecs> {
        block_on(self.read_with(Wait::Block, outputs))
    }

    /// As [`read`](Self::read), without blocking.
    pub async fn read_async<O: Readable>(&self, outputs: O) -> Result<O::Vecs> {
        self.read_with(Wait::Yield, outputs).await
    }

    #[track_caller]
    pub(crate) fn read_with<O: Readable>(
        &self,
        wait: Wait,
        outputs: O,
    ) -> impl Future<Output = Result<O::Vecs>> {
        let location = Location::caller();
        async move {
            let exprs = exprs(&outputs);
            let wanted = Wanted::together(&exprs)?;
            let capacities: Vec<usize> = wanted.arrays.iter().map(|array| array.node.count).collect();
            let (mut vecs, mut sinks) = (outputs.allocate(&mut &capacities[..])?, Vec::new());
            O::sinks(&mut vecs, &mut sinks);
            let sizes = self.fetch(wait, &wanted, sinks, location).await?;
            O::cut(&mut vecs, &mut &sizes[..]);
            Ok(vecs)
        }
    }

    /// As [`read`](Self::read), into a slice of exactly the array's size, which it returns. This is the fastest
    /// way back, and work on the CPU or streamed work writes the slice as it goes, so it may be a mapped file.
    ///
    /// Where the length is on the device, the slice may be longer, and the rest of it is left unspecified.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// let mut values = [0; 3];
    /// let count = engine.read_into(&x.filter(&x.gt(1)), &mut values)?;
    /// assert_eq!(values[..count], [3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn read_into<T: Item>(&self, array: &Array<T>, values: &mut [T]) -> Result<usize> {
        block_on(self.read_into_with(Wait::Block, array, values))
    }

    /// As [`read_into`](Self::read_into), without blocking.
    #[track_caller]
    pub fn read_into_async<T: Item>(
        &self,
        array: &Array<T>,
        values: &mut [T],
    ) -> impl Future<Output = Result<usize>> {
        self.read_into_with(Wait::Yield, array, values)
    }

    #[track_caller]
    pub(crate) fn read_into_with<T: Item>(
        &self,
        wait: Wait,
        array: &Array<T>,
        values: &mut [T],
    ) -> impl Future<Output = Result<usize>> {
        let location = Location::caller();
        async move {
            let exprs = exprs(&array);
            let wanted = Wanted::together(&exprs)?;
            if array.has_fixed_length() {
                check_slice(array.size()?, values.len(), true, location)?;
            }
            Ok(self.fetch(wait, &wanted, vec![T::sink(values)], location).await?[0] / T::PARTS)
        }
    }

    /// Computes structs, and returns them in row-major order.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// assert_eq!(engine.read_structs(&Structs::from_vec(vec![[1.0_f32, 2.0]]))?, [[1.0, 2.0]]);
    /// # Ok::<(), Error>(())
    /// ```
    pub fn read_structs<S: Pod>(&self, structs: &Structs<S>) -> Result<Vec<S>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read(&structs.words())?))
    }

    /// As [`read_structs`](Self::read_structs), without blocking.
    pub async fn read_structs_async<S: Pod>(&self, structs: &Structs<S>) -> Result<Vec<S>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read_async(&structs.words()).await?))
    }

    /// Computes an array of one element, or a tuple or `Vec` of them together, and returns the values.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let x = engine.upload(&[3_u32, 1, 2])?;
    /// assert_eq!(engine.scalar((&x.sum(), &x.mean()))?, (6, 2.0));
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn scalar<O: Readable>(&self, outputs: O) -> Result<O::Scalars> {
        block_on(self.scalar_with(Wait::Block, outputs))
    }

    /// As [`scalar`](Self::scalar), without blocking.
    #[track_caller]
    pub fn scalar_async<O: Readable>(&self, outputs: O) -> impl Future<Output = Result<O::Scalars>> {
        self.scalar_with(Wait::Yield, outputs)
    }

    #[track_caller]
    fn scalar_with<O: Readable>(&self, wait: Wait, outputs: O) -> impl Future<Output = Result<O::Scalars>> {
        let location = Location::caller();
        async move {
            let mut shapes = Vec::new();
            outputs.shapes(&mut shapes)?;
            for (expr, shape) in exprs(&outputs).iter().zip(shapes) {
                if expr.resolve()?.length.is_some() {
                    let reason = "a scalar has one element, but this array's length is known only on the device; use `read`";
                    return Err(raise::invalid(reason, location));
                }
                if shape.iter().any(|&size| size != 1) {
                    let reason = format!(
                        "a scalar has one element, but this array has the shape {shape:?}; use `read`"
                    );
                    return Err(raise::invalid(reason, location));
                }
            }
            Ok(O::scalars(self.read_with(wait, outputs).await?))
        }
    }

    /// Starts all the work asked for so far, and waits until it is done.
    pub fn wait(&self) -> Result<()> {
        block_on(self.wait_with(Wait::Block))
    }

    /// As [`wait`](Self::wait), without blocking.
    pub async fn wait_async(&self) -> Result<()> {
        self.wait_with(Wait::Yield).await
    }

    pub(crate) async fn wait_with(&self, wait: Wait) -> Result<()> {
        match self.own_gpu() {
            Some(gpu) => gpu.finish(wait).await,
            None => Ok(()),
        }
    }

    /// Is the GPU worth it? Predicts the time of a [`read`](Self::read) on each side, with the inputs where
    /// they are now. It runs and compiles nothing, and the times leave out compiling.
    ///
    /// ```
    /// use wavefold::{Array, Engine, Side};
    ///
    /// let estimate = Engine::new()?.estimate(&Array::from_vec(vec![1.0_f32; 1000]).sum())?;
    /// assert_eq!(estimate.choice, Side::Cpu);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    pub fn estimate(&self, outputs: impl Outputs) -> Result<Estimate> {
        self.0.estimate(&Wanted::together(&exprs(&outputs))?.nodes())
    }

    /// Another handle to this engine, whose calls tell `watcher` how far they have come: between the pages of
    /// streamed work, and between batches of tasks on the CPU. If it breaks, the call stops with
    /// [`Error::Cancelled`](wavefold_core::Error::Cancelled). It runs on the calling thread.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    /// use wavefold::{Array, Engine, Error};
    ///
    /// let engine = Engine::cpu()?.with_progress(|progress| match progress.done > progress.total / 2 {
    ///     true => ControlFlow::Break(()),
    ///     false => ControlFlow::Continue(()),
    /// });
    /// assert!(matches!(engine.read(&Array::<u32>::arange(1000)), Err(Error::Cancelled)));
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[must_use]
    pub fn with_progress(
        &self,
        watcher: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.clone(), Some(Arc::new(watcher)))
    }

    /// Frees the memory that the engine keeps for reuse, and starts [`Stats::peak_bytes`] afresh.
    pub fn trim(&self) {
        self.0.pool.trim();
        self.own_gpu().into_iter().for_each(Gpu::trim);
    }

    /// What the engine holds, and what it has done.
    pub fn stats(&self) -> Stats {
        self.0.stats()
    }

    /// The profile that it uses, if it has one.
    pub fn tuning(&self) -> Option<Tuning> {
        self.0.tuning()
    }

    pub(crate) fn own_gpu(&self) -> Option<&Gpu> {
        self.0.device.as_ref().map(|device| &device.gpu)
    }

    /// The wgpu device, which knows its adapter, features and limits. Nothing if the engine has only the CPU.
    pub fn device(&self) -> Option<&wgpu::Device> {
        self.own_gpu().map(Gpu::device)
    }

    /// That device's queue.
    pub fn queue(&self) -> Option<&wgpu::Queue> {
        self.own_gpu().map(Gpu::queue)
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("Engine")
            .field(&self.device().map_or("CPU".to_owned(), |device| device.adapter_info().name))
            .finish()
    }
}

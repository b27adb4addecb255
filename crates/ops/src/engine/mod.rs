//! The engine's public calls. Each that waits is written once, as a future, for both ways of waiting.

mod builder;
mod guest;
mod kernels;
mod later;
#[cfg(feature = "ndarray")]
mod ndarray;
mod outputs;
mod plan;
mod run;
mod runner;
mod writes;

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

pub use builder::{EngineBuilder, adapters, adapters_async, testing};
use bytemuck::Pod;
pub use kernels::KernelReport;
pub use later::Later;
pub use outputs::{Outputs, Readable};
pub use plan::{Plan, PlanBuilder};
use pollster::block_on;
use run::Destination;
use runner::Runner;
use wavefold_core::{Result, Stats, Wait, raise, wgpu};

use crate::expr::Expr;
use crate::{Array, Element, Structs};

/// Computes arrays on one device.
///
/// An engine keeps the device's memory pool and compiled kernels, so make one and share it: a clone
/// is another handle to the same engine, and any thread may use it. The first call with a new kind of
/// expression compiles its kernels. New scalars and new data never compile anything.
///
/// Every call that may wait has an `_async` twin, which completes under any executor.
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
pub struct Engine(Arc<Runner>);

fn exprs(outputs: &impl Outputs) -> Vec<Expr> {
    let mut exprs = Vec::new();
    outputs.collect(&mut exprs);
    exprs
}

impl Engine {
    /// An engine on the best adapter: hardware if there is any, else software.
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

    /// Copies `values` to the device, as a one-dimensional array.
    #[track_caller]
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Array<T>> {
        block_on(self.upload_with(Wait::Block, values))
    }

    /// As [`upload`](Self::upload), without blocking.
    #[track_caller]
    pub fn upload_async<T: Element>(&self, values: &[T]) -> impl Future<Output = Result<Array<T>>> {
        self.upload_with(Wait::Yield, values)
    }

    #[track_caller]
    fn upload_with<T: Element>(&self, wait: Wait, values: &[T]) -> impl Future<Output = Result<Array<T>>> {
        let fits = Array::<T>::zeros([values.len()]).size();
        async move { Ok(Array::new(self.0.upload(wait, T::DTYPE, &[fits?], bytemuck::cast_slice(values)).await?)) }
    }

    /// Computes an array, or a tuple or `Vec` of them together, and keeps the results on the device.
    ///
    /// The results have no history, so using them repeats no work. This does not wait for the GPU
    /// unless much work is already in flight. Small jobs are batched, and start with the next large
    /// one, the next read, or [`wait`](Self::wait).
    pub fn eval<O: Outputs>(&self, outputs: O) -> Result<O::Arrays> {
        block_on(self.eval_with(Wait::Block, outputs, Destination::Stream))
    }

    /// As [`eval`](Self::eval), without blocking.
    pub async fn eval_async<O: Outputs>(&self, outputs: O) -> Result<O::Arrays> {
        self.eval_with(Wait::Yield, outputs, Destination::Stream).await
    }

    async fn eval_with<O: Outputs>(
        &self,
        wait: Wait,
        outputs: O,
        destination: Destination<'_>,
    ) -> Result<O::Arrays> {
        let results = self.0.eval(wait, &exprs(&outputs), destination).await?;
        Ok(outputs.rebuild(&mut &results[..]))
    }

    /// As [`eval`](Self::eval), but runs the kernels one at a time and reports on each.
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
    pub fn read<O: Readable>(&self, outputs: O) -> Result<O::Vecs> {
        block_on(self.read_with(Wait::Block, outputs))
    }

    /// As [`read`](Self::read), without blocking.
    pub async fn read_async<O: Readable>(&self, outputs: O) -> Result<O::Vecs> {
        self.read_with(Wait::Yield, outputs).await
    }

    async fn read_with<O: Readable>(&self, wait: Wait, outputs: O) -> Result<O::Vecs> {
        let results = self.0.eval(wait, &exprs(&outputs), Destination::Stream).await?;
        let sizes = self.0.sizes(wait, &results).await?;
        let (mut vecs, mut sinks) = (outputs.allocate(&mut &sizes[..])?, Vec::new());
        O::sinks(&mut vecs, &mut sinks);
        self.0.download(wait, &results, sinks).await?;
        Ok(vecs)
    }

    /// As [`read`](Self::read), into a slice of exactly the array's size. This is the fastest way back.
    #[track_caller]
    pub fn read_into<T: Element>(&self, array: &Array<T>, values: &mut [T]) -> Result<()> {
        block_on(self.read_into_with(Wait::Block, array, values))
    }

    /// As [`read_into`](Self::read_into), without blocking.
    #[track_caller]
    pub fn read_into_async<T: Element>(
        &self,
        array: &Array<T>,
        values: &mut [T],
    ) -> impl Future<Output = Result<()>> {
        self.read_into_with(Wait::Yield, array, values)
    }

    #[track_caller]
    fn read_into_with<T: Element>(
        &self,
        wait: Wait,
        array: &Array<T>,
        values: &mut [T],
    ) -> impl Future<Output = Result<()>> {
        let location = Location::caller();
        async move {
            let results = self.0.eval(wait, &exprs(&array), Destination::Stream).await?;
            let (size, room) = (self.0.sizes(wait, &results).await?[0], values.len());
            if size != room {
                return Err(raise::invalid(
                    format!("the array has {size} elements, but the slice has {room}"),
                    location,
                ));
            }
            self.0.download(wait, &results, vec![outputs::sink(values)]).await
        }
    }

    /// Computes structs, and returns them in row-major order.
    pub fn read_structs<S: Pod>(&self, structs: &Structs<S>) -> Result<Vec<S>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read(&structs.words())?))
    }

    /// As [`read_structs`](Self::read_structs), without blocking.
    pub async fn read_structs_async<S: Pod>(&self, structs: &Structs<S>) -> Result<Vec<S>> {
        Ok(bytemuck::pod_collect_to_vec(&self.read_async(&structs.words()).await?))
    }

    /// Computes an array of one element, or a tuple or `Vec` of them together, and returns the values.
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
            for expr in exprs(&outputs) {
                let shaped = expr.resolve()?;
                if shaped.length.is_some() {
                    let reason = "a scalar has one element, but this array's length is known only on the device; use `read`";
                    return Err(raise::invalid(reason, location));
                }
                if shaped.node.count != 1 {
                    let reason = format!(
                        "a scalar has one element, but this array has the shape {:?}; use `read`",
                        shaped.shape
                    );
                    return Err(raise::invalid(reason, location));
                }
            }
            Ok(O::scalars(self.read_with(wait, outputs).await?))
        }
    }

    /// Starts all the work asked for so far, and waits until it is done.
    pub fn wait(&self) -> Result<()> {
        block_on(self.0.gpu.finish(Wait::Block))
    }

    /// As [`wait`](Self::wait), without blocking.
    pub async fn wait_async(&self) -> Result<()> {
        self.0.gpu.finish(Wait::Yield).await
    }

    /// Frees the memory that the engine keeps for reuse, and starts [`Stats::peak_bytes`] afresh.
    pub fn trim(&self) {
        self.0.gpu.trim();
    }

    /// What the engine holds, and what it has done.
    pub fn stats(&self) -> Stats {
        self.0.gpu.stats()
    }

    /// The wgpu device, which knows its adapter, features and limits. Nothing if the engine uses no GPU.
    pub fn device(&self) -> Option<&wgpu::Device> {
        Some(self.0.gpu.device())
    }

    /// That device's queue.
    pub fn queue(&self) -> Option<&wgpu::Queue> {
        Some(self.0.gpu.queue())
    }
}

impl fmt::Debug for Engine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Engine").field(&self.0.gpu.device().adapter_info().name).finish()
    }
}

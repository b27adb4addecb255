//! An engine inside an application: on its device, and with its buffers.

use std::panic::Location;

use bytemuck::Pod;
use wavefold_core::block_on;
use wavefold_core::wgpu::{self, BufferUsages};
use wavefold_core::{Result, Wait, raise};

use super::Engine;
use super::results::{judge, word_sinks};
use super::run::Destination;
use super::writes::{self, Arranged, Write, check_room};
use crate::expr::Expr;
use crate::node::Mark;
use crate::{Array, Element, Structs};

impl Engine {
    /// An engine on an application's own device, with whatever features and limits that has.
    /// [`ask_for_speed`](wavefold_core::ask_for_speed) adds those that help to a request for one.
    ///
    /// The application's error and device-lost handlers stay as they are, and hear of none of the engine's
    /// errors. A call that waits polls the device for at most a millisecond at a time. This one waits
    /// for a single workgroup that checks the driver's subgroups, if the device has them.
    pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::builder().on_wgpu(device, queue)
    }

    /// As [`from_wgpu`](Self::from_wgpu), without blocking.
    pub async fn from_wgpu_async(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::builder().on_wgpu_async(device, queue).await
    }

    /// The first `count` elements of a buffer of this engine's device, which must have the usage `STORAGE`.
    ///
    /// The array is a live view: a [`Plan`](crate::Plan) reads the buffer each time that it runs. Any
    /// other call reads it after the work that has been submitted, and before any that is submitted later.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let buffer = engine.to_buffer(&Array::<u32>::arange(4), wgpu::BufferUsages::empty())?;
    /// // `buffer` holds 0, 1, 2 and 3.
    /// assert_eq!(engine.scalar(&engine.wrap::<u32>(&buffer, 4)?.sum())?, 6);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn wrap<T: Element>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Array<T>> {
        self.wrap_at(buffer, 0, count)
    }

    /// As [`wrap`](Self::wrap), from `offset` bytes on: a multiple of 4, and of the element's size.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let buffer = engine.to_buffer(&Array::<u32>::arange(4), wgpu::BufferUsages::empty())?;
    /// // `buffer` holds 0, 1, 2 and 3.
    /// assert_eq!(engine.read(&engine.wrap_at::<u32>(&buffer, 8, 2)?)?, [2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn wrap_at<T: Element>(&self, buffer: &wgpu::Buffer, offset: u64, count: usize) -> Result<Array<T>> {
        let (location, dtype) = (Location::caller(), T::DTYPE);
        let invalid = |reason: String| Err(raise::invalid(reason, location));
        if !buffer.usage().contains(BufferUsages::STORAGE) {
            return invalid(format!(
                "to be wrapped, a buffer needs the usage STORAGE; add it to {:?}",
                buffer.usage()
            ));
        }
        let alignment = dtype.bytes().max(4) as u64;
        if !offset.is_multiple_of(alignment) {
            return invalid(format!(
                "the offset of {dtype} in a buffer must be a multiple of {alignment} bytes, not {offset}"
            ));
        }
        let bytes = (count as u64).saturating_mul(dtype.bytes() as u64);
        let end = check_room(buffer, offset, bytes, &format!("{count} elements of {dtype}"), location)?;
        let array =
            Array::new(Expr::borrowed(dtype, count, self.0.gpu("`wrap`")?.borrow(buffer, offset..end)));
        array.size().map(|_| array)
    }

    /// As [`wrap`](Self::wrap), for `count` structs. For part of a buffer, give the words from
    /// [`wrap_at`](Self::wrap_at) to [`Structs::from_words`].
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let buffer = engine.to_buffer(&Array::<u32>::arange(4), wgpu::BufferUsages::empty())?;
    /// // `buffer` holds 0, 1, 2 and 3.
    /// let pairs = engine.wrap_structs::<[u32; 2]>(&buffer, 2)?;
    /// assert_eq!(engine.read(&pairs.field(|pair| &pair[1]))?, [1, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn wrap_structs<S: Pod>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Structs<S>> {
        let (bytes, what) =
            ((count as u64).saturating_mul(size_of::<S>() as u64), format!("{count} structs"));
        let words = check_room(buffer, 0, bytes, &what, Location::caller())? / 4;
        let structs = Structs::from_words(&self.wrap(buffer, words as usize)?);
        structs.shape().map(|_| structs)
    }

    /// Computes an array into a new buffer that is yours to keep, with `usage` and `STORAGE`. The work has
    /// been submitted, so anything submitted later can draw from it. If it has checks, such as a gather's of its
    /// indices, this waits for them.
    ///
    /// Zeros follow the elements, up to a whole word or to the capacity of a length that is on the
    /// device. For each frame, a [`Plan`](crate::Plan) writes to one buffer again and again.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// let indices = engine.to_buffer(&Array::<u32>::arange(6), wgpu::BufferUsages::INDEX)?;
    /// assert_eq!(indices.size(), 24);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn to_buffer<T: Element>(&self, array: &Array<T>, usage: BufferUsages) -> Result<wgpu::Buffer> {
        block_on(self.to_buffer_with(Wait::Block, array, usage, Location::caller()))
    }

    /// As [`to_buffer`](Self::to_buffer), without blocking.
    #[track_caller]
    pub fn to_buffer_async<T: Element>(
        &self,
        array: &Array<T>,
        usage: BufferUsages,
    ) -> impl Future<Output = Result<wgpu::Buffer>> {
        self.to_buffer_with(Wait::Yield, array, usage, Location::caller())
    }

    async fn to_buffer_with<T: Element>(
        &self,
        wait: Wait,
        array: &Array<T>,
        usage: BufferUsages,
        location: &'static Location<'static>,
    ) -> Result<wgpu::Buffer> {
        let (gpu, bytes) = (
            self.0.gpu("`to_buffer`")?,
            (array.size()? as u64 * size_of::<T>() as u64).max(1).next_multiple_of(4),
        );
        if usage.intersects(BufferUsages::MAP_READ | BufferUsages::MAP_WRITE) {
            return Err(raise::invalid(
                "a result's buffer cannot be mappable; use `read` or `read_later`",
                location,
            ));
        }
        let allowed = gpu.device().limits().max_buffer_size;
        if bytes > allowed {
            return Err(raise::limit("one buffer for this array", "max_buffer_size", bytes, allowed));
        }
        let buffer = gpu.create_buffer(bytes, usage | BufferUsages::STORAGE)?;
        let Arranged { nodes, marks, .. } =
            writes::arrange(gpu, &[Write::dense(&array.expr, &buffer, 0, location)])?;
        let results = self.0.run_on_gpu(&Vec::from_iter(&nodes), wait, Destination::Stream).await?;
        let mut words = vec![0; marks.len()];
        let sources = results.into_iter().skip(nodes.len() - marks.len()).map(|word| (word, 4)).collect();
        self.deliver(wait, sources, &mut Vec::from_iter(word_sinks(&mut words))).await?;
        judge(marks.iter().map(Mark::charge), &words).map(|()| buffer)
    }
}

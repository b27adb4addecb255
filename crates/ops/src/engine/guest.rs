//! An engine inside an application: on its device, and with its buffers and textures.

use std::panic::Location;

use bytemuck::Pod;
use wavefold_core::block_on;
use wavefold_core::wgpu::{self, BufferUsages};
use wavefold_core::{Result, Wait, raise};
use wavefold_ir::{Blends, Handle};

use super::Engine;
use super::arrange::{Arranged, arrange};
use super::results::{judge, word_sinks};
use super::run::Destination;
use super::view::inspect;
use super::writes::{Write, check_room};
use crate::expr::Expr;
use crate::format::{FORMATS, Format, check_texture, names};
use crate::node::{Caller, Mark};
use crate::{Array, DType, Element, Item, Structs};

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
    pub fn wrap<T: Item>(&self, buffer: &wgpu::Buffer, count: usize) -> Result<Array<T>> {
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
    pub fn wrap_at<T: Item>(&self, buffer: &wgpu::Buffer, offset: u64, count: usize) -> Result<Array<T>> {
        let (location, dtype) = (Location::caller(), T::Part::DTYPE);
        let invalid = |reason: String| Err(raise::invalid(reason, location));
        if !buffer.usage().contains(BufferUsages::STORAGE) {
            let own = names(buffer.usage().iter_names(), " and ");
            return invalid(format!("to be wrapped, a buffer needs the usage STORAGE; it has {own}"));
        }
        let alignment = dtype.bytes().max(4) as u64;
        if !offset.is_multiple_of(alignment) {
            return invalid(format!(
                "the offset of {dtype} in a buffer must be a multiple of {alignment} bytes, not {offset}"
            ));
        }
        let (what, count) = (
            format!("{count} {}elements of {dtype}", ["", "complex "][T::PARTS - 1]),
            count.saturating_mul(T::PARTS),
        );
        let bytes = (count as u64).saturating_mul(dtype.bytes() as u64);
        let end = check_room(buffer, offset, bytes, &what, location)?;
        let array =
            Array::from_flat(Expr::borrowed(dtype, count, self.0.gpu("`wrap`")?.borrow(buffer, offset..end)));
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

    /// A view of an uncompressed colour, depth or stencil texture, as a shader sees it: so sRGB is decoded. It is a
    /// live view, as from [`wrap`](Self::wrap), and the texture must have the usage `TEXTURE_BINDING`.
    ///
    /// The shape is `[height, width, channels]`, after the layers of an array or the depth of a volume. Channels are
    /// in the order red, green, blue, alpha. `T` is `u32` or `i32` for formats of integers, and otherwise `f32`.
    /// [`PlanBuilder::write_texture`](crate::PlanBuilder::write_texture) has an example.
    ///
    /// Only a shader can ask a view for its size. So this waits for the GPU if the texture has several levels, of which
    /// the array is the view's first, or if the view is of several layers.
    #[track_caller]
    pub fn wrap_texture<T: Element>(&self, view: &wgpu::TextureView) -> Result<Array<T>> {
        block_on(self.wrap_texture_with(Wait::Block, view, Location::caller()))
    }

    /// As [`wrap_texture`](Self::wrap_texture), without blocking.
    #[track_caller]
    pub fn wrap_texture_async<T: Element>(
        &self,
        view: &wgpu::TextureView,
    ) -> impl Future<Output = Result<Array<T>>> {
        self.wrap_texture_with(Wait::Yield, view, Location::caller())
    }

    async fn wrap_texture_with<T: Element>(
        &self,
        wait: Wait,
        view: &wgpu::TextureView,
        location: Caller,
    ) -> Result<Array<T>> {
        let (gpu, texture, dtype) = (self.0.gpu("`wrap_texture`")?, view.texture(), T::DTYPE);
        let (invalid, format) = (|reason: String| raise::invalid(reason, location), texture.format());
        gpu.check()?;
        check_texture(texture, wgpu::TextureUsages::TEXTURE_BINDING).map_err(invalid)?;
        let (own, channels) = match Format::number(format).map(|number| FORMATS[number]) {
            Some(colour) => (colour.dtype(), colour.channels()),
            None if format.has_stencil_aspect() && (dtype == DType::U32 || !format.has_depth_aspect()) => {
                (DType::U32, 1)
            }
            None if format.has_depth_aspect() => (DType::F32, 1),
            None => Err(invalid(format!(
                "only uncompressed colour, depth and stencil textures can be wrapped, and this is {format:?}; draw it \
                 into one of those, or sample it in a kernel of your own"
            )))?,
        };
        if own != dtype {
            return Err(invalid(format!(
                "{format:?} is read as {own}, not as {dtype}; wrap it as that, and `cast`"
            )));
        }
        let seen =
            inspect(gpu, wait, view, |dimension| Handle::Sampled(dimension, dtype, Blends::Never)).await?;
        let seen = seen.map_err(|objection| {
            invalid(format!(
                "to be wrapped, a view must be 2D, a 2D array or 3D, of one aspect, and of this engine's device\n{objection}"
            ))
        })?;
        let texels =
            Expr::texture(view, seen.texels(format), dtype, &seen.size.shape(channels)).located_at(location);
        texels.resolve()?;
        Ok(Array::new(texels))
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
    pub fn to_buffer<T: Item>(&self, array: &Array<T>, usage: BufferUsages) -> Result<wgpu::Buffer> {
        block_on(self.to_buffer_with(Wait::Block, array, usage, Location::caller()))
    }

    /// As [`to_buffer`](Self::to_buffer), without blocking.
    #[track_caller]
    pub fn to_buffer_async<T: Item>(
        &self,
        array: &Array<T>,
        usage: BufferUsages,
    ) -> impl Future<Output = Result<wgpu::Buffer>> {
        self.to_buffer_with(Wait::Yield, array, usage, Location::caller())
    }

    /// A live array that starts as `first`, in a buffer of its own: the state that a [`Plan`](crate::Plan) carries from
    /// frame to frame, by [`update`](crate::PlanBuilder::update).
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let (device, queue) = engine.device().zip(engine.queue()).unwrap();
    /// # let mut encoder = device.create_command_encoder(&Default::default());
    /// let heights = engine.live(&Array::from_vec(vec![8.0_f32, 4.0]))?;
    /// let plan = engine.plan().update(&(&heights * 0.5), &heights).build()?;
    /// plan.encode(&mut encoder)?;
    /// plan.encode(&mut encoder)?;
    /// queue.submit([encoder.finish()]);
    /// assert_eq!(engine.read(&heights)?, [2.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn live<T: Item>(&self, first: &Array<T>) -> Result<Array<T>> {
        block_on(self.live_with(Wait::Block, first, Location::caller()))
    }

    /// As [`live`](Self::live), without blocking.
    #[track_caller]
    pub fn live_async<T: Item>(&self, first: &Array<T>) -> impl Future<Output = Result<Array<T>>> {
        self.live_with(Wait::Yield, first, Location::caller())
    }

    async fn live_with<T: Item>(&self, wait: Wait, first: &Array<T>, location: Caller) -> Result<Array<T>> {
        self.0.gpu("`live`")?;
        let shape = first.shape()?;
        if !first.has_fixed_length() {
            let reason =
                "a live array has a fixed shape; `resize` this one, and keep its `length` in another";
            return Err(raise::invalid(reason, location));
        }
        let buffer = self.to_buffer_with(wait, first, BufferUsages::empty(), location).await?;
        Ok(self.wrap(&buffer, first.size()?)?.reshape(shape))
    }

    async fn to_buffer_with<T: Item>(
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
            arrange(gpu, &[Write::dense(&array.expr, &buffer, 0, location)], &[], &[])?;
        let results = self.0.run_on_gpu(&Vec::from_iter(&nodes), wait, Destination::Stream).await?;
        let mut words = vec![0; marks.len()];
        let sources = results.into_iter().skip(nodes.len() - marks.len()).map(|word| (word, 4)).collect();
        self.deliver(wait, sources, &mut Vec::from_iter(word_sinks(&mut words))).await?;
        judge(marks.iter().map(Mark::charge), &words).map(|()| buffer)
    }
}

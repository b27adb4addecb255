//! Work that is prepared once, and encoded in each of a host's frames.

use std::fmt;
use std::panic::Location;
use std::sync::Arc;

use bytemuck::Pod;
use wavefold_core::block_on;
use wavefold_core::{Recording, Result, Wait, raise, wgpu};

use super::arrange::arrange;
use super::marks::Marks;
use super::paint::Paint;
use super::run::{Destination, Patch, Tape, Taped, words_of};
use super::writes::Write;
use super::{Engine, KernelReport, Later};
use crate::array::locate;
use crate::expr::Expr;
use crate::node::Caller;
use crate::{Array, Element, Field, Item, Kernel, Param, Structs};

const WHAT: &str = "a plan";

/// The results that a [`Plan`] will write, from [`Engine::plan`]. A mistake is reported by [`build`](Self::build).
#[must_use]
pub struct PlanBuilder {
    engine: Engine,
    writes: Result<Vec<Write>>,
    textures: Vec<(Expr, wgpu::TextureView, Caller)>,
    kernels: Vec<(Expr, Caller)>,
}

/// Work that is compiled and allocated once, and then runs in the host's own command encoders.
///
/// All of a plan's reads come before its writes, so a result may go over its own input. Building a plan
/// again for other buffers, or other lengths of flat arrays from 2 up, compiles nothing. Any thread may build a plan, and it may be dropped at
/// any time: its memory stays reserved until each encoder that has it is done or dropped.
///
/// ```
/// use wavefold::{Array, Engine, Param, wgpu};
///
/// let engine = Engine::gpu()?; // in an application, `Engine::from_wgpu(&device, &queue)`
/// # let (device, queue) = (engine.device().unwrap(), engine.queue().unwrap());
/// let buffer = engine.to_buffer(&Array::from_vec(vec![1.0_f32, 2.0]), wgpu::BufferUsages::VERTEX)?;
/// let (position, step) = (engine.wrap::<f32>(&buffer, 2)?, Param::new(0.0_f32));
/// let mut plan = engine.plan().write(&(&position + &step), &buffer, 0).build()?;
///
/// for frame in 1..=3 {
///     let mut encoder = device.create_command_encoder(&Default::default());
///     plan.set(&step, frame as f32)?;
///     plan.encode(&mut encoder)?;
///     queue.submit([encoder.finish()]);
/// }
/// assert_eq!(engine.read(&position)?, [7.0, 8.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
pub struct Plan {
    engine: Engine,
    recording: Recording,
    patches: Vec<Patch>,
    marks: Marks,
    kernels: Arc<[Taped]>,
    bytes: u64,
}

impl Engine {
    /// Starts to describe a [`Plan`].
    pub fn plan(&self) -> PlanBuilder {
        PlanBuilder {
            engine: self.clone(),
            writes: Ok(Vec::new()),
            textures: Vec::new(),
            kernels: Vec::new(),
        }
    }
}

impl PlanBuilder {
    fn add(self, write: Result<Option<Write>>) -> Self {
        let writes = self.writes.and_then(|mut writes| {
            writes.extend(write?);
            Ok(writes)
        });
        Self { writes, ..self }
    }

    /// Writes `array` to `buffer`, packed, from `offset` bytes on. Every other byte stays as it is, also
    /// past a length that is on the device.
    ///
    /// The buffer must have room for the array's whole [`shape`](Array::shape), and the usage `STORAGE`.
    /// For whole words of a fixed length `COPY_DST` will do, at the cost of a copy. Writes may not overlap.
    #[track_caller]
    pub fn write<T: Item>(self, array: &Array<T>, buffer: &wgpu::Buffer, offset: u64) -> Self {
        self.add(Ok(Some(Write::dense(&array.expr, buffer, offset, Location::caller()))))
    }

    /// Writes `values` over a `live` array: one from [`Engine::live`], which has an example, or from [`Engine::wrap`],
    /// in any shape. They broadcast to it. If their length is on the device, the later rows stay as they are.
    #[track_caller]
    pub fn update<T: Item>(self, values: &Array<T>, live: &Array<T>) -> Self {
        self.add(Write::over(&values.expr, &live.expr, Location::caller()))
    }

    /// Writes `values` to one field of each of the wrapped `structs`, and leaves the other fields as they
    /// are. They broadcast to what [`Structs::field`] gives.
    ///
    /// To replace most of each struct, it is faster to [`write`](Self::write) the
    /// [`words`](Structs::words) of structs made by [`Structs::with`].
    #[track_caller]
    pub fn write_field<S: Pod, F: Field>(
        self,
        values: &Array<F::Element>,
        structs: &Structs<S>,
        field: impl FnOnce(&S) -> &F,
    ) -> Self {
        self.add(Write::field(&values.expr, &locate(structs, field), Location::caller()))
    }

    /// Writes `array` to a view of an uncompressed colour texture, as a shader would: with the type and the shape that
    /// [`Engine::wrap_texture`] gives, and encoded for sRGB if the view is. One channel needs no axis. Values outside
    /// the format's range are clamped.
    ///
    /// The kernel that computes the array writes it, if the texture has the usage `STORAGE_BINDING` and its format
    /// allows. Otherwise that takes `COPY_DST` and a copy, and the view must have all the texture's layers. If the
    /// texture has several levels or layers, a copy also needs `TEXTURE_BINDING`, and so does any view of several layers.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let (device, queue) = engine.device().zip(engine.queue()).unwrap();
    /// # let kind = (wgpu::TextureFormat::R8Unorm, wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST);
    /// # let descriptor = wavefold_core::texture_descriptor(kind, wgpu::TextureDimension::D2, [2, 1, 1]);
    /// # let view = device.create_texture(&descriptor).create_view(&Default::default());
    /// # let mut encoder = device.create_command_encoder(&Default::default());
    /// // `view` is of two texels of `R8Unorm`.
    /// let levels = Array::from_vec(vec![0.0_f32, 7.0]).reshape([1, 2]);
    /// engine.plan().write_texture(&levels, &view).build()?.encode(&mut encoder)?;
    /// queue.submit([encoder.finish()]);
    /// assert_eq!(engine.read(&engine.wrap_texture::<f32>(&view)?)?, [0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn write_texture<T: Element>(mut self, array: &Array<T>, view: &wgpu::TextureView) -> Self {
        self.textures.push((array.expr.clone(), view.clone(), Location::caller()));
        self
    }

    /// Runs a [`Kernel`] for the storage [`texture`](Kernel::texture)s that it writes. No other write of the plan may
    /// go to those.
    #[track_caller]
    pub fn dispatch(mut self, kernel: &Kernel) -> Self {
        let location = Location::caller();
        self.kernels.extend(kernel.for_textures().map(|kernel| (kernel.located_at(location), location)));
        self
    }

    /// Compiles and allocates everything. Arrays that live on the host are sent once, now.
    pub fn build(self) -> Result<Plan> {
        block_on(self.build_with(Wait::Block))
    }

    /// As [`build`](Self::build), without blocking on the GPU. The calling thread still waits for the compiler.
    pub async fn build_async(self) -> Result<Plan> {
        self.build_with(Wait::Yield).await
    }

    async fn build_with(self, wait: Wait) -> Result<Plan> {
        let (Self { engine, writes, textures, kernels }, mut tape) = (self, Tape::lasting());
        let gpu = engine.0.gpu(WHAT)?;
        let (writes, mut paints) = (writes?, Vec::new());
        for texture in textures {
            paints.push(Paint::new(gpu, wait, texture).await?);
        }
        let arranged = arrange(gpu, &writes, &paints, &kernels)?;
        let nodes: Vec<_> = arranged.nodes.iter().collect();
        let results = engine.0.run_on_gpu(&nodes, wait, Destination::Tape(&mut tape)).await?;
        for (storage, copy) in results.iter().filter_map(|result| result.storage()).zip(&arranged.copies) {
            tape.commands.extend(copy.commands(gpu, storage));
        }
        let bytes = tape.owned.iter().map(|storage| storage.bytes()).sum();
        let recording = Recording::new(gpu, tape.commands, [tape.owned, tape.shared].concat(), true)?;
        let marks = Marks::new(gpu, &arranged.marks, &results[results.len() - arranged.marks.len()..])?;
        Ok(Plan { engine, recording, marks, patches: tape.patches, kernels: tape.kernels.into(), bytes })
    }
}

impl Plan {
    /// Gives `param` a value for this plan's later encodes, and for any work outside a plan. Earlier encodes keep
    /// theirs, even if they have not been submitted, and so do other plans. This one need not use `param`.
    #[track_caller]
    pub fn set<T: Element>(&mut self, param: &Param<T>, value: T) -> Result<()> {
        self.set_array(param, &[value])
    }

    /// As [`set`](Self::set), with all the values of a [`Param::array`], in row-major order.
    #[track_caller]
    pub fn set_array<T: Element>(&mut self, param: &Param<T>, values: &[T]) -> Result<()> {
        let (count, given) = (param.variables.len(), values.len());
        if count != given {
            let reason = format!(
                "the parameter has {count} elements, so `set_array` must give it as many, not {given}"
            );
            return Err(raise::invalid(reason, Location::caller()));
        }
        for (variable, value) in param.variables.iter().zip(values) {
            variable.set(value.bits());
            for patch in self.patches.iter().filter(|patch| patch.variable == variable.serial) {
                self.recording.set(patch.command, patch.word, &words_of(value.bits(), T::DTYPE));
            }
        }
        Ok(())
    }

    /// Appends the work to `encoder`, which must be of the engine's device and have no pass open. It does
    /// not compile, submit or wait.
    ///
    /// Nor does it create a buffer, unless more encodes that have checks, or different parameters on a device
    /// without immediates, are unfinished than ever before. At least eight fit from the start.
    ///
    /// A mistake that only the data can show, such as an index out of range, comes back after its frame has run.
    /// The next call then returns it, once, and appends nothing; the plan stays usable. In that frame a gather
    /// gave zero, a scatter dropped the value, and a total wrapped.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let gpu = self.engine.0.gpu(WHAT)?;
        self.marks.report(gpu)?;
        self.recording.encode(gpu, encoder)?;
        self.marks.send_for(gpu, encoder)
    }

    /// As [`encode`](Self::encode), and reports on each kernel in a later frame. Times need the device
    /// feature `TIMESTAMP_QUERY`. Each dispatch has a pass of its own, so the whole takes a little longer.
    pub fn encode_timed(&self, encoder: &mut wgpu::CommandEncoder) -> Result<Later<Vec<KernelReport>>> {
        let gpu = self.engine.0.gpu(WHAT)?;
        self.marks.report(gpu)?;
        let (mut timing, kernels) = (self.recording.encode_timed(gpu, encoder)?, self.kernels.clone());
        self.marks.send_for(gpu, encoder)?;
        Ok(Later::new(move || {
            if !timing.readback.arrived()? {
                return Ok(None);
            }
            let times = timing.times()?;
            let timed = |(report, dispatches): &Taped| KernelReport {
                time: dispatches.iter().cloned().flatten().map(|number| *times.get(number)?).sum(),
                ..report.clone()
            };
            Ok(Some(kernels.iter().map(timed).collect()))
        }))
    }

    /// The device memory that it holds for its scratch and for arrays sent from the host, in bytes.
    pub fn memory_bytes(&self) -> u64 {
        self.bytes
    }
}

impl fmt::Debug for PlanBuilder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("PlanBuilder").field("writes", &self.writes.as_ref().map(Vec::len)).finish()
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernels: Vec<&String> = self.kernels.iter().map(|(report, _)| &report.name).collect();
        formatter.debug_struct("Plan").field("kernels", &kernels).field("memory_bytes", &self.bytes).finish()
    }
}

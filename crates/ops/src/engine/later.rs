//! Results that come back in a later frame.

use std::fmt;

use wavefold_core::block_on;
use wavefold_core::{Readback, Recording, Result, Wait, wgpu};

use super::results::{exprs, nodes, resolve};
use super::run::{Destination, Tape};
use super::{Engine, Readable};
use crate::host::Sink;

type Fetch<V> = Box<dyn FnMut() -> Result<Option<V>> + Send + Sync>;

/// A result that is on its way to the host, from [`Engine::read_later`] or
/// [`Plan::encode_timed`](crate::Plan::encode_timed). It may be dropped at any time.
#[must_use = "the result is lost unless it is taken"]
pub struct Later<V>(Option<Fetch<V>>);

impl<V> Later<V> {
    pub(super) fn new(fetch: impl FnMut() -> Result<Option<V>> + Send + Sync + 'static) -> Self {
        Self(Some(Box::new(fetch)))
    }

    /// The result, the first time that this is called after its encoder's work has finished, and
    /// otherwise nothing. It polls the device, and never waits.
    ///
    /// It is an error if the encoder was dropped without being submitted, or wgpu refused it, or the device was lost.
    pub fn try_take(&mut self) -> Result<Option<V>> {
        let taken = self.0.as_mut().map_or(Ok(None), |fetch| fetch())?;
        if taken.is_some() {
            self.0 = None;
        }
        Ok(taken)
    }
}

impl<V> fmt::Debug for Later<V> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Later").field("taken", &self.0.is_none()).finish()
    }
}

/// Fills `vecs` from a readback of each array's capacity, and then of the sizes of those that are `varying`.
fn collect<V: Send + Sync + 'static>(
    mut readback: Readback,
    vecs: V,
    (capacities, varying): (Vec<usize>, Vec<usize>),
    sinks_of: for<'a> fn(&'a mut V, &mut Vec<Sink<'a>>),
    cut: fn(&mut V, &mut &[usize]),
) -> Later<V> {
    let mut waiting = Some(vecs);
    Later::new(move || {
        let arrived = readback.arrived()?;
        let Some(mut vecs) = waiting.take_if(|_| arrived) else { return Ok(None) };
        let (mut lengths, mut sinks) = (vec![0_u32; varying.len()], Vec::new());
        sinks_of(&mut vecs, &mut sinks);
        sinks.extend(lengths.iter_mut().map(|length| Sink::Bytes(bytemuck::bytes_of_mut(length))));
        readback.deliver(|source, offset, bytes| sinks[source].put(offset, bytes))?;
        drop(sinks);
        let mut sizes = capacities.clone();
        varying.iter().zip(lengths).for_each(|(&array, length)| sizes[array] = length as usize);
        cut(&mut vecs, &mut &sizes[..]);
        Ok(Some(vecs))
    })
}

impl Engine {
    /// As [`read`](Self::read), but the work goes into `encoder`, after what that has so far, and the
    /// results come in a later frame.
    ///
    /// The first call with a new kind of expression compiles it; [`eval`](Self::eval) it on another thread
    /// first if no frame may wait for that. A [`Param`](crate::Param) has the value that it was made with,
    /// so give a changing value as a plain scalar, which compiles nothing either.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::gpu()?;
    /// # let (device, queue) = engine.device().zip(engine.queue()).unwrap();
    /// let mut encoder = device.create_command_encoder(&Default::default());
    /// let mut total = engine.read_later(&mut encoder, &Array::<u32>::arange(4).sum())?;
    /// queue.submit([encoder.finish()]);
    /// # device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    /// // In a later frame:
    /// assert_eq!(total.try_take()?, Some(vec![6]));
    /// # Ok::<(), Error>(())
    /// ```
    pub fn read_later<O: Readable>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        outputs: O,
    ) -> Result<Later<O::Vecs>> {
        let (gpu, mut tape, exprs) = (self.0.gpu("`read_later`")?, Tape::default(), exprs(&outputs));
        let arrays = resolve(&exprs)?;
        let nodes = nodes(&arrays);
        let results = block_on(self.0.run_on_gpu(&nodes, Wait::Block, Destination::Tape(&mut tape)))?;
        let capacities: Vec<usize> = arrays.iter().map(|array| array.node.count).collect();
        let varying: Vec<usize> = (0..arrays.len()).filter(|&array| arrays[array].length.is_some()).collect();
        let sizes = nodes.iter().map(|node| node.count as u64 * node.dtype.bytes() as u64);
        let sources: Vec<_> =
            results.iter().filter_map(|result| Some(&**result.storage()?)).zip(sizes).collect();

        let vecs = outputs.allocate(&mut &capacities[..])?;
        Recording::new(gpu, tape.commands, [tape.owned, tape.shared].concat(), false)?
            .encode(gpu, encoder)?;
        Ok(collect(gpu.read_back(encoder, &sources)?, vecs, (capacities, varying), O::sinks, O::cut))
    }
}

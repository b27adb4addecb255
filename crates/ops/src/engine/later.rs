//! Results that come back in a later frame.

use std::fmt;

use wavefold_core::block_on;
use wavefold_core::{Readback, Recording, Result, Wait, wgpu};

use super::results::{Wanted, exprs, judge, word_sinks};
use super::run::{Destination, Tape};
use super::{Engine, Readable};
use crate::node::{Charge, Mark};
use wavefold_cpu::Sink;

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
    /// So is a mistake that only the data can show, such as an index out of range.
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

/// Fills `vecs` from a readback of each array's capacity, then of the sizes of those that are `varying`, and
/// then of the marks.
fn collect<V: Send + Sync + 'static>(
    mut readback: Readback,
    vecs: V,
    (capacities, varying, charges): (Vec<usize>, Vec<(usize, usize)>, Vec<Charge>),
    sinks_of: for<'a> fn(&'a mut V, &mut Vec<Sink<'a>>),
    cut: fn(&mut V, &mut &[usize]),
) -> Later<V> {
    let mut waiting = Some(vecs);
    Later::new(move || {
        if !readback.arrived()? {
            return Ok(None);
        }
        let Some(vecs) = &mut waiting else { return Ok(None) };
        let (mut words, mut sinks) = (vec![0_u32; varying.len() + charges.len()], Vec::new());
        sinks_of(vecs, &mut sinks);
        sinks.extend(word_sinks(&mut words));
        readback.deliver(|source, offset, bytes| sinks[source].put(offset, bytes))?;
        let (lengths, marks) = words.split_at(varying.len());
        judge(charges.iter().copied(), marks)?;
        let mut sizes = capacities.clone();
        varying
            .iter()
            .zip(lengths)
            .for_each(|(&(array, unit), &length)| sizes[array] = length as usize * unit);
        cut(vecs, &mut &sizes[..]);
        Ok(waiting.take())
    })
}

impl Engine {
    /// As [`read`](Self::read), but the work goes into `encoder`, after what that has so far, and the
    /// results come in a later frame.
    ///
    /// The first call with a new kind of expression compiles it; [`eval`](Self::eval) it on another thread
    /// first if no frame may wait for that. A [`Param`](crate::Param) has the value that it was last set to.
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
        let wanted = Wanted::together(&exprs)?;
        let (arrays, nodes) = (&wanted.arrays, wanted.nodes());
        let results = block_on(self.0.run_on_gpu(&nodes, Wait::Block, Destination::Tape(&mut tape)))?;
        let capacities: Vec<usize> = arrays.iter().map(|array| array.node.count).collect();
        let varying =
            Vec::from_iter((0..arrays.len()).filter_map(|array| Some((array, arrays[array].unit()?))));
        let sizes = nodes.iter().map(|node| node.count as u64 * node.dtype.bytes() as u64);
        let sources: Vec<_> =
            results.iter().filter_map(|result| Some(&**result.storage()?)).zip(sizes).collect();

        let vecs = outputs.allocate(&mut &capacities[..])?;
        let recording = Recording::new(gpu, tape.commands, [tape.owned, tape.shared].concat(), false)?;
        let mut readback = recording.encode_and_read(gpu, encoder, &sources)?;
        readback.audit(gpu)?;
        let charges = wanted.marks.iter().map(Mark::charge).collect();
        Ok(collect(readback, vecs, (capacities, varying, charges), O::sinks, O::cut))
    }
}

//! From arrays to their nodes, and from the nodes' results back to arrays or to the caller's memory.

use std::panic::Location;
use std::sync::Arc;

use wavefold_core::{Result, Wait, raise};

use super::run::Call;
use super::run::Destination;
use super::{Engine, Outputs};
use crate::expr::{Expr, Shaped, marks_of};
use crate::node::{Charge, Mark, Node, Payload};
use wavefold_base::Meter;
use wavefold_cpu::Sink;
use wavefold_cpu::resized;

/// The arrays in `outputs`, none of which is a live view.
pub(super) fn exprs(outputs: &impl Outputs) -> Vec<Expr> {
    let mut exprs = Vec::new();
    outputs.collect(&mut exprs);
    exprs.iter_mut().for_each(Expr::freeze);
    exprs
}

/// What one job computes.
pub(super) struct Wanted<'a> {
    pub(super) arrays: Vec<&'a Shaped>,
    pub(super) marks: Vec<Mark>,
}

impl<'a> Wanted<'a> {
    /// For arrays that stand or fall together.
    pub(super) fn together(exprs: &'a [Expr]) -> Result<Self> {
        let arrays = exprs.iter().map(Expr::resolve_stored).collect::<Result<Vec<_>>>()?;
        Ok(Self { marks: marks_of(arrays.iter().flat_map(|array| array.nodes())), arrays })
    }

    /// With the marks of each array in turn. This also gives how many each has.
    fn apart(exprs: &'a [Expr]) -> Result<(Self, Vec<usize>)> {
        let arrays = exprs.iter().map(Expr::resolve_stored).collect::<Result<Vec<_>>>()?;
        let marks: Vec<Vec<Mark>> = arrays.iter().map(|array| marks_of(array.nodes())).collect();
        let counts = marks.iter().map(Vec::len).collect();
        Ok((Self { arrays, marks: marks.into_iter().flatten().collect() }, counts))
    }

    /// Each array's node, then those of the lengths that are not fixed, and then those of the marks.
    pub(super) fn nodes(&self) -> Vec<&Arc<Node>> {
        let lengths = self.arrays.iter().filter_map(|array| Some(&array.length.as_ref()?.node));
        let marks = self.marks.iter().map(|mark| &mark.node);
        self.arrays.iter().map(|array| &array.node).chain(lengths).chain(marks).collect()
    }
}

/// Fails with the first of some marks' `words` that is not zero.
pub(super) fn judge(charges: impl IntoIterator<Item = Charge>, words: &[u32]) -> Result<()> {
    charges.into_iter().zip(words).try_for_each(|(charge, &word)| charge.judge(word))
}

pub(super) fn word_sinks(words: &mut [u32]) -> impl Iterator<Item = Sink<'_>> {
    words.iter_mut().map(|word| Sink::Bytes(bytemuck::bytes_of_mut(word)))
}

/// A mark whose word has been computed, unless the host can see that it is zero.
fn kept((mark, word): (Mark, Payload)) -> Option<Mark> {
    let clean = matches!(&word, Payload::Host(data) if data.bytes() == [0; 4]);
    (!clean).then(|| Mark { node: mark.node.evaluated(word, &[]), ..mark })
}

impl Engine {
    fn meter(&self) -> Meter<'_> {
        Meter::new(self.1.as_deref())
    }

    pub(crate) async fn eval_with<O: Outputs>(
        &self,
        wait: Wait,
        outputs: O,
        destination: Destination<'_>,
    ) -> Result<O::Arrays> {
        let exprs = exprs(&outputs);
        let (wanted, counts) = Wanted::apart(&exprs)?;
        let call = Call { wait, destination, meter: self.meter(), targets: None };
        let mut results = self.0.run(&wanted.nodes(), call).await?;
        let words = results.split_off(results.len() - wanted.marks.len());
        let mut marks = wanted.marks.into_iter().zip(words);
        let mut lengths = results.split_off(wanted.arrays.len()).into_iter();
        let evaluate = |((array, data), count): ((&&Shaped, Payload), usize)| {
            array.evaluated(data, &mut lengths, &Vec::from_iter(marks.by_ref().take(count).filter_map(kept)))
        };
        let evaluated: Vec<Expr> = wanted.arrays.iter().zip(results).zip(counts).map(evaluate).collect();
        Ok(outputs.rebuild(&mut &evaluated[..]))
    }

    /// Copies the first bytes of each result to its sink, unless it is there already.
    pub(super) async fn deliver(
        &self,
        wait: Wait,
        mut results: Vec<(Payload, usize)>,
        sinks: &mut [Sink<'_>],
    ) -> Result<()> {
        for ((result, bytes), sink) in results.iter().zip(&mut *sinks) {
            if let Payload::Host(data) = result {
                sink.put(0, data.bytes().get(..*bytes).ok_or_else(resized)?);
            }
        }
        match self.0.device.as_ref().filter(|_| results.iter().any(|(result, _)| result.storage().is_some()))
        {
            Some(device) => device.download(wait, &mut results, sinks).await,
            None => Ok(()),
        }
    }

    /// Computes each array into its sink, and returns how many elements it has.
    pub(super) async fn fetch(
        &self,
        wait: Wait,
        wanted: &Wanted<'_>,
        mut sinks: Vec<Sink<'_>>,
        location: &'static Location<'static>,
    ) -> Result<Vec<usize>> {
        let (arrays, size) = (&wanted.arrays, |array: &Shaped| array.node.dtype.bytes());
        let mut targets: Vec<_> = sinks
            .iter_mut()
            .zip(arrays)
            .map(|(sink, array)| sink.lend(array.node.count * size(array)))
            .collect();
        let call =
            Call { wait, destination: Destination::Stream, meter: self.meter(), targets: Some(&mut targets) };
        let mut results = self.0.run(&wanted.nodes(), call).await?;
        let marks = results.split_off(results.len() - wanted.marks.len());

        let mut counts: Vec<u32> = arrays.iter().map(|array| array.node.count as u32).collect();
        let varying = counts.iter_mut().zip(arrays).filter(|(_, array)| array.length.is_some());
        let mut lengths: Vec<_> =
            varying.map(|(count, _)| Sink::Bytes(bytemuck::bytes_of_mut(count))).collect();
        self.deliver(wait, results.drain(arrays.len()..).map(|length| (length, 4)).collect(), &mut lengths)
            .await?;

        let counts: Vec<usize> = counts
            .into_iter()
            .zip(arrays)
            .map(|(count, array)| {
                array.node.count.min((count as usize).saturating_mul(array.unit().unwrap_or(1)))
            })
            .collect();
        let mut sized = Vec::with_capacity(results.len() + marks.len());
        for (((result, count), array), sink) in results.into_iter().zip(&counts).zip(arrays).zip(&sinks) {
            check_slice(*count, sink.room() / size(array), false, location)?;
            sized.push((result, count * size(array)));
        }
        // The marks share the results' round trip.
        let mut words = vec![0; marks.len()];
        sized.extend(marks.into_iter().map(|mark| (mark, 4)));
        let mut sinks: Vec<Sink<'_>> = sinks.into_iter().chain(word_sinks(&mut words)).collect();
        self.deliver(wait, sized, &mut sinks).await?;
        judge(wanted.marks.iter().map(Mark::charge), &words).map(|()| counts)
    }
}

pub(super) fn check_slice(
    count: usize,
    room: usize,
    exactly: bool,
    location: &'static Location<'static>,
) -> Result<()> {
    if count > room || (exactly && count != room) {
        return Err(raise::invalid(
            format!("the array has {count} elements, but the slice has {room}"),
            location,
        ));
    }
    Ok(())
}

//! From arrays to their nodes, and from the nodes' results back to arrays or to the caller's memory.

use std::panic::Location;
use std::sync::Arc;

use wavefold_core::{Result, Wait, raise};

use super::run::Destination;
use super::runner::Call;
use super::{Engine, Outputs};
use crate::expr::{Expr, Shaped};
use crate::graph::{Node, Payload, resized};
use crate::host::Sink;
use crate::watch::Meter;

/// The arrays in `outputs`, none of which is a live view.
pub(super) fn exprs(outputs: &impl Outputs) -> Vec<Expr> {
    let mut exprs = Vec::new();
    outputs.collect(&mut exprs);
    exprs.iter_mut().for_each(Expr::freeze);
    exprs
}

pub(super) fn resolve(exprs: &[Expr]) -> Result<Vec<&Shaped>> {
    exprs.iter().map(Expr::resolve).collect()
}

/// Each array's node, and then those of the lengths that are not fixed.
pub(super) fn nodes<'a>(arrays: &[&'a Shaped]) -> Vec<&'a Arc<Node>> {
    let lengths = arrays.iter().filter_map(|array| Some(&array.length.as_ref()?.node));
    arrays.iter().map(|array| &array.node).chain(lengths).collect()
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
        let arrays = resolve(&exprs)?;
        let call = Call { wait, destination, meter: self.meter(), targets: None };
        let mut results = self.0.run(&nodes(&arrays), call).await?;
        let mut lengths = results.split_off(arrays.len()).into_iter();
        let evaluated: Vec<Expr> =
            arrays.iter().zip(results).map(|(array, data)| array.evaluated(data, &mut lengths)).collect();
        Ok(outputs.rebuild(&mut &evaluated[..]))
    }

    /// Copies the first bytes of each result to its sink, unless it is there already.
    async fn deliver(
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
        arrays: &[&Shaped],
        mut sinks: Vec<Sink<'_>>,
        location: &'static Location<'static>,
    ) -> Result<Vec<usize>> {
        let size = |array: &Shaped| array.node.dtype.bytes();
        let mut targets: Vec<_> = sinks
            .iter_mut()
            .zip(arrays)
            .map(|(sink, array)| sink.lend(array.node.count * size(array)))
            .collect();
        let call =
            Call { wait, destination: Destination::Stream, meter: self.meter(), targets: Some(&mut targets) };
        let mut results = self.0.run(&nodes(arrays), call).await?;

        let mut counts: Vec<u32> = arrays.iter().map(|array| array.node.count as u32).collect();
        let varying = counts.iter_mut().zip(arrays).filter(|(_, array)| array.length.is_some());
        let mut lengths: Vec<_> =
            varying.map(|(count, _)| Sink::Bytes(bytemuck::bytes_of_mut(count))).collect();
        self.deliver(wait, results.drain(arrays.len()..).map(|length| (length, 4)).collect(), &mut lengths)
            .await?;

        let counts: Vec<usize> = counts
            .into_iter()
            .zip(arrays)
            .map(|(count, array)| array.node.count.min(count as usize))
            .collect();
        let mut sized = Vec::with_capacity(results.len());
        for (((result, count), array), sink) in results.into_iter().zip(&counts).zip(arrays).zip(&sinks) {
            check_room(*count, sink.room() / size(array), false, location)?;
            sized.push((result, count * size(array)));
        }
        self.deliver(wait, sized, &mut sinks).await.map(|()| counts)
    }
}

pub(super) fn check_room(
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

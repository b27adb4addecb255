//! A run's arrays in the host's memory.

use std::sync::Arc;

use wavefold_core::Result;
use wavefold_cpu::{HostMemory, Space};
use wavefold_ir::{Graph, Id};

use crate::node::Payload;

/// The payloads of a rewritten graph, from its vertices' `origins` and the `payloads` of the first.
pub(super) fn inherited<'a>(origins: &[Option<Id>], payloads: &[&'a Payload]) -> Vec<&'a Payload> {
    origins.iter().map(|origin| origin.map_or(&Payload::None, |id| payloads[id])).collect()
}

/// The graph's outputs, from `memory` unless they are inputs or lie `elsewhere`. One that went to its target is nothing.
pub(super) fn outputs(
    graph: &Graph,
    payloads: &[&Payload],
    mut memory: HostMemory<'_>,
    mut elsewhere: impl FnMut(Id) -> Option<Payload>,
) -> Result<Vec<Payload>> {
    let (mut results, mut first) = (Vec::<Payload>::new(), vec![None; payloads.len()]);
    for (number, &id) in graph.outputs.iter().enumerate() {
        let earlier = results.get(*first[id].get_or_insert(number));
        let given =
            Some(payloads[id]).filter(|payload| matches!(payload, Payload::Host(_) | Payload::Device(_)));
        results.push(match earlier.or(given).cloned().or_else(|| elsewhere(id)) {
            Some(result) => result,
            None => match memory.take(id)? {
                Space::Owned(buffer) => Payload::Host(Arc::new(buffer)),
                Space::Lent(_) => Payload::None,
            },
        });
    }
    Ok(results)
}

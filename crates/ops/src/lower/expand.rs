//! Rewrites the graph into what suits this device.

use wavefold_ir::{Budget, Graph, Primitive, Rewriter, SHORT, Split};

use super::scan_axis::Slabs;
use super::sort_passes::without_sorts;
use super::target::{Extent, Target};
use super::{fft, scatter, search, segments, select, sort_segments};

/// A matrix product with fewer results also shares out its terms, to fill a large GPU.
const ENOUGH_RESULTS: usize = 1 << 20;

/// Whether it would take other kernels if its flat arrays were of another [`Extent`].
pub(crate) fn goes_by_extent(graph: &Graph) -> bool {
    graph.vertices.iter().any(|vertex| match vertex.op.primitive() {
        Some(Primitive::Sort(order) | Primitive::SortSegments(order)) => order.length == vertex.count,
        Some(Primitive::Loop(body)) => goes_by_extent(&body.graph),
        primitive => matches!(primitive, Some(Primitive::Put | Primitive::Scan { .. })),
    })
}

pub(super) fn expand(graph: &Graph, target: &Target, budget: &Budget) -> Rewriter {
    let is_held =
        |Split { outer, length, inner }| length <= SHORT || (outer > 1 && inner == 1 && length <= budget.row);
    let most = SHORT.min(budget.buffers - 2);
    let chosen = Rewriter::apply(graph, |new, vertex| {
        let other = new.scan_rows(&vertex, |split| Slabs::new(split, target).is_some());
        let other =
            other.or_else(|| segments::expand(new, &vertex, target)).or_else(|| new.scan_segments(&vertex));
        let other = other
            .or_else(|| sort_segments::expand(new, &vertex, target))
            .or_else(|| new.sort_segments(&vertex));
        let sorts = target
            .as_if
            .map_or(new.puts_few(&vertex), |extent| matches!(extent, Extent::Short | Extent::Middling));
        other
            .or_else(|| {
                let grouped = if sorts { None } else { scatter::grouped(new, &vertex, target) };
                new.put(grouped.as_ref().unwrap_or(&vertex), sorts)
            })
            .or_else(|| fft::expand(new, &vertex, target))
            .or_else(|| select::expand(new, &vertex, target))
            .unwrap_or_else(|| new.add(vertex))
    });
    let suited = without_sorts(&chosen, target).then(|new, vertex| {
        let other = new.split_terms(&vertex, ENOUGH_RESULTS).or_else(|| new.transpose_join(&vertex, most));
        let other = other.or_else(|| search::in_order(new, &vertex));
        other.or_else(|| new.sum_online(&vertex, |split| !is_held(split))).unwrap_or_else(|| new.add(vertex))
    });
    suited.then(|new, vertex| new.group_join(&vertex, most).unwrap_or_else(|| new.add(vertex)))
}

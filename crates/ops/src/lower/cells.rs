//! Which loads and stores can move whole quads.

use foldhash::HashMap;
use wavefold_ir::{Atom, AtomId, Graph, Id, Index, Indices, Op};

/// What one thread may line up in workgroup memory, for one array.
const MOST_LINED_UP_BYTES: usize = 192;

/// The quad that holds an element, as the terms and the offset of its number.
pub(super) type Cell = (Vec<(AtomId, i64)>, i64);

/// The quad that `index` lies in, and its lane there, if that is always the same.
pub(super) fn cell_of(indices: &Indices, index: Index) -> Option<(Cell, usize)> {
    let sum = &indices[index];
    let terms = sum.terms.iter().map(|&(atom, times)| (times % 4 == 0).then_some((atom, times / 4)));
    Some(((terms.collect::<Option<_>>()?, sum.offset.div_euclid(4)), sum.offset.rem_euclid(4) as usize))
}

/// If `places` of vertex `id` make up whole quads: each quad, and which of the places are its lanes.
pub(super) fn whole_quads(
    graph: &Graph,
    id: Id,
    indices: &Indices,
    places: &[Index],
) -> Option<Vec<(Cell, [usize; 4])>> {
    // A host's buffer is neither aligned nor padded.
    if matches!(&graph[id].op, Op::Write(site) if site.texels.is_none()) {
        return None;
    }
    let cells = places.iter().map(|&at| cell_of(indices, at)).collect::<Option<Vec<_>>>()?;
    let numbers: HashMap<_, _> =
        cells.iter().zip(0..).map(|((cell, lane), number)| ((cell, *lane), number)).collect();
    let quad = |(cell, _): &(Cell, usize)| {
        let lane = |lane| numbers.get(&(cell, lane)).copied();
        Some((cell.clone(), [lane(0)?, lane(1)?, lane(2)?, lane(3)?]))
    };
    let quads = cells.iter().filter(|cell| cell.1 == 0).map(quad).collect::<Option<Vec<_>>>()?;
    (4 * quads.len() == places.len()).then_some(quads)
}

/// If each seat along the first axis stores the next few quads of vertex `id`, at `places`: how many.
pub(super) fn run_of_quads(graph: &Graph, id: Id, indices: &Indices, places: &[Index]) -> Option<usize> {
    let quads = whole_quads(graph, id, indices, places)?;
    let follows = |((terms, offset), _): &(Cell, _)| matches!(terms[..], [(atom, times)] if indices[atom] == Atom::Axis(0) && times == quads.len() as i64 && (0..times).contains(offset));
    (quads.len() > 1
        && graph[id].op.texels().is_none()
        && places.len() * graph[id].dtype.bytes() <= MOST_LINED_UP_BYTES
        && quads.iter().all(follows))
    .then_some(quads.len())
}

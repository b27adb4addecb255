//! Loops that read memory at strides, at indices, or by searching it.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::lane::Lane;
use crate::graph::{Dim, Layout, Search};

/// Where `layout` takes `index`. The outermost axis has no end.
pub(super) fn place(layout: &Layout, mut index: u64) -> i64 {
    let mut at = layout.offset;
    for &Dim { size, stride } in layout.dims[1..].iter().rev() {
        at = at.wrapping_add(((index % size as u64) as i64).wrapping_mul(stride));
        index /= size as u64;
    }
    at.wrapping_add((index as i64).wrapping_mul(layout.dims[0].stride))
}

/// Cuts `out`, which is for the positions from `start` on, into runs along the innermost axis, and gives
/// `fill` each with the place of its first.
fn runs<T>(layout: &Layout, start: usize, mut out: &mut [T], mut fill: impl FnMut(&mut [T], i64)) {
    let [.., outer, inner] = layout.dims[..] else { return fill(out, place(layout, start as u64)) };
    let (width, mut position) = (inner.size as usize, start);
    while !out.is_empty() {
        // Until an axis further out moves, each row starts one step after the last.
        let (row, mut column) = (position / width, position % width);
        let rows =
            if layout.dims.len() == 2 { usize::MAX } else { outer.size as usize - row % outer.size as usize };
        let mut first = place(layout, (position - column) as u64);
        for _ in 0..rows {
            let Some(run) =
                out.split_off_mut(..(width - column).min(out.len())).filter(|run| !run.is_empty())
            else {
                return;
            };
            fill(run, first.wrapping_add(column as i64 * inner.stride));
            (position, column, first) = (position + run.len(), 0, first.wrapping_add(outer.stride));
        }
    }
}

/// The indices that `layout` takes the positions from `start` on to.
pub(super) fn walk(layout: &Layout, start: usize, out: &mut [u32]) {
    let stride = layout.innermost().stride as u32;
    runs(layout, start, out, |run, first| {
        (0_u32..)
            .zip(run)
            .for_each(|(step, out)| *out = (first as u32).wrapping_add(step.wrapping_mul(stride)));
    });
}

/// The elements for `count` positions from `start` on, if they lie together in `source`.
pub(super) fn in_place<'a>(
    layout: &Layout,
    start: usize,
    count: usize,
    source: &'a [u8],
    size: usize,
) -> Option<&'a [u8]> {
    let inner = layout.innermost();
    if inner.stride != 1
        || (layout.dims.len() > 1 && start % inner.size as usize + count > inner.size as usize)
    {
        return None;
    }
    source.get(usize::try_from(place(layout, start as u64)).ok()?.checked_mul(size)?..)?.get(..count * size)
}

/// The elements for the positions from `start` on, and zero where one is out of range.
pub(super) fn load<T: Pod>(layout: &Layout, start: usize, source: &[u8], out: &mut [u8]) {
    let (source, stride) = (cast_slice::<u8, T>(source), layout.innermost().stride);
    let element =
        |at: i64| usize::try_from(at).ok().and_then(|at| source.get(at)).copied().unwrap_or(T::zeroed());
    runs(layout, start, cast_slice_mut(out), |run, first| match stride {
        0 => run.fill(element(first)),
        _ => (0_i64..).zip(run).for_each(|(step, out)| *out = element(first.wrapping_add(step * stride))),
    });
}

/// From the indices and the source.
pub(super) fn gather<T: Pod>(out: &mut [u8], [indices, _, source]: [&[u8]; 3]) {
    let source = cast_slice::<u8, T>(source);
    for (out, &index) in cast_slice_mut(out).iter_mut().zip(cast_slice::<u8, u32>(indices)) {
        *out = source.get(index as usize).copied().unwrap_or(T::zeroed());
    }
}

/// From the values, the table's length in each lane, and the table, whose entries `widen` makes lanes of.
pub(super) fn search<S: Pod, T: Lane>(
    how: Search,
    out: &mut [u8],
    [values, lengths, table]: [&[u8]; 3],
    widen: impl Fn(S) -> T,
) {
    let table = cast_slice::<u8, S>(table);
    let table = &table[..table.len().min(cast_slice::<u8, u32>(lengths)[0] as usize)];
    let count =
        |passes: &dyn Fn(T::Key) -> bool| table.partition_point(|&entry| passes(widen(entry).rank())) as u32;
    let pairs = cast_slice_mut::<u8, u32>(out).iter_mut().zip(cast_slice::<u8, T>(values));
    let (low, high) = match (how, table) {
        (Search::Bin | Search::EvenBin, &[low, .., high]) => (widen(low), widen(high)),
        (Search::Left, _) => {
            return pairs.for_each(|(out, value)| *out = count(&|entry| entry < value.rank()));
        }
        _ => return pairs.for_each(|(out, value)| *out = count(&|entry| entry <= value.rank())),
    };
    let (last, scale) = (table.len() - 2, (table.len() - 1) as f64 / high.gap(low));
    for (out, &value) in pairs {
        // Where the edges are even, arithmetic nearly always finds the two that it lies between.
        let guess = ((value.gap(low) * scale) as u32 as usize).min(last);
        *out = match widen(table[guess]) <= value && value < widen(table[guess + 1]) {
            true => guess as u32,
            false if value.rank() == high.rank() => last as u32,
            false => count(&|entry| entry <= value.rank()).wrapping_sub(1),
        };
    }
}

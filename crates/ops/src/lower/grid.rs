//! Cuts a grid of tiles into dispatches, each within the limit on workgroups and within a window of
//! each array, so that it binds few chunks.

use std::ops::Range;

/// A count of tiles that may pass the limit for one axis is laid out in rows of this many.
pub(super) const FOLD: usize = 1024;
/// Work is not cut into shorter dispatches than this for the sake of time.
const FEWEST_TILES: usize = 256;

/// The index spaces of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    /// The elements that the body runs for.
    Body,
    /// A reduction's results.
    Results,
    /// A reduction's partial states.
    Partials,
}

/// For each [`Domain`], a range that holds every index that some tiles touch.
pub(super) type Spans = [Range<usize>; 3];

/// A box of tiles, along x, y and z.
pub(super) type Tiles = [Range<usize>; 3];

/// One sweep of a kernel over a grid.
pub(super) struct Pass<'a> {
    /// The kernel's own parameters. Every pass of a kernel has the same names.
    pub(super) parameters: Vec<(&'static str, usize)>,
    pub(super) grid: [usize; 3],
    pub(super) spans: Box<dyn Fn(&Tiles) -> Spans + 'a>,
}

/// The largest power of two that is at most `value`, or 1.
pub(super) fn floor_power(value: usize) -> usize {
    1 << value.max(1).ilog2()
}

/// The two axes of a folded count of tiles.
pub(super) fn fold(tiles: usize) -> [usize; 2] {
    [tiles.min(FOLD), tiles.div_ceil(FOLD)]
}

/// The items that a box covers, out of `count`, on axes that are the fold of tiles with `each` items.
pub(super) fn unfold(low: &Range<usize>, high: &Range<usize>, each: usize, count: usize) -> Range<usize> {
    cover(&(high.start * FOLD + low.start..(high.end - 1) * FOLD + low.end), each, count)
}

/// The items that some tiles cover, out of `count`, when each has `each`.
pub(super) fn cover(tiles: &Range<usize>, each: usize, count: usize) -> Range<usize> {
    tiles.start.saturating_mul(each).min(count)..tiles.end.saturating_mul(each).min(count)
}

/// The flat indices of a box with these rows and columns, in rows of `width`.
pub(super) fn flat(rows: &Range<usize>, columns: &Range<usize>, width: usize) -> Range<usize> {
    if rows.is_empty() || columns.is_empty() {
        return 0..0;
    }
    rows.start * width + columns.start..(rows.end - 1) * width + columns.end
}

/// A pass in which each workgroup takes the next `tile` of `count` elements.
pub(super) fn linear_pass<'a>(count: usize, tile: usize) -> Pass<'a> {
    let [x, y] = fold(count.div_ceil(tile));
    let spans = Box::new(move |[x, y, _]: &Tiles| [unfold(x, y, tile, count), 0..0, 0..0]);
    Pass { parameters: vec![("count", count)], grid: [x, y, 1], spans }
}

impl Pass<'_> {
    /// Splits at powers of two, outermost axis first, so that windows line up with chunks where they can.
    /// There are at least `slices` boxes, if there are tiles enough for each to fill a device.
    pub(super) fn split(
        &self,
        windows: [usize; 3],
        most_groups: usize,
        slices: usize,
    ) -> Vec<(Tiles, Spans)> {
        let most_tiles = self.grid.iter().product::<usize>().div_ceil(slices).max(FEWEST_TILES);
        // A tile that is wider than a window cannot be helped by splitting.
        let one = (self.spans)(&[0..1, 0..1, 0..1]).map(|span| span.len());
        let limits = [0, 1, 2].map(|domain| match windows[domain] {
            window if one[domain] > window => one[domain].saturating_mul(2),
            window => window,
        });
        let mut done = Vec::new();
        let mut pending = vec![self.grid.map(|size| 0..size)];
        while let Some(tiles) = pending.pop() {
            let spans = (self.spans)(&tiles);
            let too_wide = spans.iter().zip(limits).any(|(span, limit)| span.len() > limit)
                || tiles.iter().map(Range::len).product::<usize>() > most_tiles;
            match (0..3).rfind(|&axis| tiles[axis].len() > if too_wide { 1 } else { most_groups }) {
                None if spans.iter().all(Range::is_empty) => {}
                None => done.push((tiles, spans)),
                Some(axis) => {
                    let middle = tiles[axis].start + tiles[axis].len().next_power_of_two() / 2;
                    let (mut front, mut back) = (tiles.clone(), tiles);
                    (front[axis].end, back[axis].start) = (middle, middle);
                    pending.extend([back, front]);
                }
            }
        }
        done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_tile_the_array_and_line_up_with_chunks() {
        let count = 100_000_003;
        let [x, y] = fold(usize::div_ceil(count, 1024));
        let spans = Box::new(|[x, y, _]: &Tiles| [unfold(x, y, 1024, count), 0..0, 0..0]);
        let pass = Pass { parameters: Vec::new(), grid: [x, y, 1], spans };
        for window in [1 << 16, 1 << 25] {
            let spans: Vec<_> =
                pass.split([window; 3], 65_535, 1).into_iter().map(|(_, [body, ..])| body).collect();
            assert_eq!((spans[0].start, spans[spans.len() - 1].end), (0, count));
            assert!(spans.windows(2).all(|pair| pair[0].end == pair[1].start));
            assert!(spans.iter().all(|span| span.start / window == (span.end - 1) / window));
            assert_eq!(spans.len(), count.div_ceil(window));
        }
    }
}

//! Strided maps from one flat index to another: every view is one.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim {
    pub size: i64,
    pub stride: i64,
}

/// Splits an index into row-major coordinates, and gives `offset` plus each times its stride.
///
/// It has as few dimensions as can express the map, and at least one, so equal maps are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    pub dims: Vec<Dim>,
    pub offset: i64,
}

/// Composition gives up past this, which keeps all arithmetic here in range.
const LARGEST_STEP: i64 = 1 << 34;

/// The dimensions of a dense array of these sizes.
pub fn row_major(sizes: impl DoubleEndedIterator<Item = usize>) -> Vec<Dim> {
    let mut stride = 1_i64;
    let dim = |size: usize| {
        let next = stride.saturating_mul(size as i64);
        Dim { size: size as i64, stride: std::mem::replace(&mut stride, next) }
    };
    let mut dims: Vec<Dim> = sizes.rev().map(dim).collect();
    dims.reverse();
    dims
}

impl Layout {
    pub fn new(dims: impl IntoIterator<Item = Dim>, offset: i64) -> Self {
        let mut merged: Vec<Dim> = Vec::new();
        for dim in dims.into_iter().filter(|dim| dim.size != 1) {
            match merged.last_mut() {
                Some(last) if Some(last.stride) == dim.stride.checked_mul(dim.size) => {
                    *last = Dim { size: last.size * dim.size, stride: dim.stride };
                }
                _ => merged.push(dim),
            }
        }
        if merged.is_empty() {
            merged.push(Dim { size: 1, stride: 1 });
        }
        Self { dims: merged, offset }
    }

    /// From `(size, stride)` pairs.
    pub fn of<const N: usize>(dims: [(usize, usize); N]) -> Self {
        Self::new(dims.map(|(size, stride)| Dim { size: size as i64, stride: stride as i64 }), 0)
    }

    pub fn count(&self) -> i64 {
        self.dims.iter().map(|dim| dim.size).product()
    }

    pub fn is_identity(&self) -> bool {
        self.offset == 0 && matches!(self.dims[..], [Dim { stride: 1, .. }])
    }

    pub fn broadcasts(&self) -> bool {
        self.dims.iter().any(|dim| dim.stride == 0)
    }

    /// The dense dimensions of its own indices.
    pub fn domain(&self) -> Vec<Dim> {
        row_major(self.dims.iter().map(|dim| dim.size as usize))
    }

    fn coordinates(&self, index: i64) -> Vec<i64> {
        self.domain().iter().map(|dim| index / dim.stride % dim.size).collect()
    }

    fn dot(&self, coordinates: &[i64]) -> i64 {
        let terms = self.dims.iter().zip(coordinates).map(|(dim, at)| dim.stride.saturating_mul(*at));
        terms.fold(0, i64::saturating_add)
    }

    /// A range that holds the image of every one of its own indices in `indices`.
    pub fn reach(&self, indices: &Range<i64>) -> Range<i64> {
        let (first, last) = (indices.start.max(0), indices.end.min(self.count()) - 1);
        if first > last {
            return 0..0;
        }
        let (mut low, mut high) = (self.coordinates(first), self.coordinates(last));
        let mut wrapped = false;
        for (axis, dim) in self.dims.iter().enumerate() {
            if wrapped {
                (low[axis], high[axis]) = (0, dim.size - 1);
            }
            wrapped |= low[axis] != high[axis];
            if dim.stride < 0 {
                std::mem::swap(&mut low[axis], &mut high[axis]);
            }
        }
        self.dot(&low).saturating_add(self.offset)..self.dot(&high).saturating_add(self.offset + 1)
    }

    /// The one layout that does this and then `next`, if there is one and it is easily found.
    pub fn then(&self, next: &Self) -> Option<Self> {
        let composed = match next.dims[..] {
            [Dim { stride, .. }] => {
                let scale = |dim: &Dim| Dim { size: dim.size, stride: dim.stride.saturating_mul(stride) };
                let offset = self.offset.saturating_mul(stride).saturating_add(next.offset);
                Self::new(self.dims.iter().map(scale), offset)
            }
            _ => self.then_without_carries(next)?,
        };
        let mut steps = composed.dims.iter().map(|dim| dim.stride).chain([composed.offset]);
        steps.all(|step| step.saturating_abs() <= LARGEST_STEP).then_some(composed)
    }

    /// Works if each of our dimensions moves `next`'s coordinates by a fixed step, and no
    /// combination of moves takes a coordinate out of its range.
    fn then_without_carries(&self, next: &Self) -> Option<Self> {
        let inside = |index: i64| (0..next.count()).contains(&index).then(|| next.coordinates(index));
        let origin = inside(self.offset)?;
        let (mut low, mut high) = (origin.clone(), origin.clone());
        let mut dims = Vec::new();
        for dim in self.dims.iter().flat_map(|&dim| split_at_rows(dim, &next.domain())) {
            let moved = inside(self.offset + dim.stride)?;
            let step: Vec<i64> = moved.iter().zip(&origin).map(|(to, from)| to - from).collect();
            for (axis, step) in step.iter().enumerate() {
                let bound = if *step < 0 { &mut low[axis] } else { &mut high[axis] };
                *bound = bound.saturating_add(step.saturating_mul(dim.size - 1));
            }
            dims.push(Dim { size: dim.size, stride: next.dot(&step) });
        }
        let fits = next.dims.iter().enumerate().all(|(axis, dim)| low[axis] >= 0 && high[axis] < dim.size);
        fits.then(|| Self::new(dims, next.dot(&origin).saturating_add(next.offset)))
    }
}

/// Cuts a dimension that runs across several of `rows` into one for each. Drops one of size 1.
fn split_at_rows(mut dim: Dim, rows: &[Dim]) -> Vec<Dim> {
    let mut parts = Vec::new();
    for row in rows.iter().filter(|row| dim.stride != 0 && row.stride % dim.stride == 0) {
        let inside = row.stride / dim.stride.abs();
        if inside > 1 && inside < dim.size && dim.size % inside == 0 {
            parts.push(Dim { size: dim.size / inside, stride: dim.stride * inside });
            dim.size = inside;
        }
    }
    parts.extend((dim.size != 1).then_some(dim));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply(layout: &Layout, index: i64) -> i64 {
        layout.offset + layout.dot(&layout.coordinates(index))
    }

    /// Every way to permute, flip, step and broadcast a few factorings of 24 elements.
    fn layouts() -> Vec<Layout> {
        let mut all = Vec::new();
        for sizes in [[2, 3, 4], [4, 6, 1], [1, 24, 1], [2, 2, 6]] {
            for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [2, 1, 0], [1, 2, 0]] {
                for twist in 0..12 {
                    let mut dims = order.map(|axis| row_major(sizes.into_iter())[axis]);
                    let Dim { size, stride } = dims[twist % 3];
                    let (dim, offset) = match twist / 3 {
                        0 => (Dim { size, stride }, 0),
                        1 => (Dim { size, stride: -stride }, (size - 1) * stride),
                        2 => (Dim { size: (size + 1) / 2, stride: 2 * stride }, (size + 1) % 2 * stride),
                        _ => (Dim { size, stride: 0 }, 0),
                    };
                    dims[twist % 3] = dim;
                    all.push(Layout::new(dims, offset));
                }
            }
        }
        all
    }

    #[test]
    fn a_composition_is_one_map_after_the_other() {
        let (all, mut merged) = (layouts(), 0);
        for (first, next) in all.iter().flat_map(|first| all.iter().map(move |next| (first, next))) {
            if let Some(both) = first.then(next).filter(|_| next.count() == 24) {
                merged += 1;
                assert_eq!(both.count(), first.count());
                assert!(
                    (0..both.count()).all(|i| apply(&both, i) == apply(next, apply(first, i))),
                    "{first:?} {next:?}"
                );
            }
        }
        assert!(merged > 10_000, "{merged}");
    }

    #[test]
    fn a_transpose_undoes_itself() {
        let there = Layout::of([(5, 1), (7, 5)]);
        assert!(Layout::of([(7, 1), (5, 7)]).then(&there).unwrap().is_identity());
    }

    #[test]
    fn the_reach_holds_every_image() {
        for layout in layouts() {
            for (start, end) in (0..layout.count()).flat_map(|start| [(start, start + 1), (start, start + 7)])
            {
                let reach = layout.reach(&(start..end));
                assert!((start..end.min(layout.count())).all(|i| reach.contains(&apply(&layout, i))));
            }
        }
    }
}

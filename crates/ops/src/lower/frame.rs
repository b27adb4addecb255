//! A program with the axes that a kernel runs it over, which says what a dispatch touches.

use std::ops::Range;

use wavefold_ir::{Index, Program, row_major};

use super::grid::{Domain, Spans};

pub(super) struct Frame {
    pub(super) program: Program,
    pub(super) domain: Domain,
    /// Those of the program's first axes. The domain's indices run over them in row-major order.
    pub(super) extents: Vec<usize>,
    /// How many of the domain's indices one point of the axes stands for.
    pub(super) unit: usize,
    /// How many later indices each point also covers.
    pub(super) overlap: usize,
}

impl Frame {
    pub(super) fn new(program: Program, domain: Domain, extents: &[usize], unit: usize) -> Self {
        Self { program, domain, extents: extents.to_vec(), unit, overlap: 0 }
    }

    /// The domain's indices.
    pub(super) fn count(&self) -> usize {
        self.extents.iter().fold(self.unit, |count, &extent| count.saturating_mul(extent))
    }

    /// Ranges that hold each value of `index` within `spans`.
    pub(super) fn bounds(&self, index: Index, spans: &Spans) -> Vec<Range<i64>> {
        let span = &spans[self.domain as usize];
        let end = span.end.min(self.count());
        if span.start >= end {
            return Vec::new();
        }
        let [first, last] = [span.start, (end - 1).saturating_sub(self.overlap).max(span.start)]
            .map(|at| (at / self.unit) as i64);
        let (mut axes, mut wrapped) = (Vec::new(), false);
        for dim in row_major(self.extents.iter().copied()) {
            let [low, high] = [first, last].map(|at| at / dim.stride % dim.size);
            axes.push(if wrapped { 0..dim.size } else { low..high + 1 });
            wrapped |= low != high;
        }
        self.program.indices.bounds(index, &axes)
    }
}

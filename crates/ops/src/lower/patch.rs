//! What one thread takes of a stage's axes: a patch of neighbouring points, which share their loads. A *seat* is
//! the place of one patch.

use wavefold_ir::{Builder, Index, Survey};

#[derive(Clone)]
pub(super) struct Patch {
    /// How many consecutive coordinates it has along each of the survey's axes.
    pub(super) sizes: Vec<usize>,
    /// For each of the program's axes, the survey's axes that it counts the seats of, outermost first.
    /// The patch has the whole of the others.
    pub(super) groups: Vec<Vec<usize>>,
}

/// One point of a patch.
pub(super) struct Spot {
    /// The stage's flat index.
    pub(super) at: Index,
    /// The coordinates at which a patch may stick out, each with its extent.
    pub(super) edges: Vec<(Index, usize)>,
}

impl Patch {
    /// With one point along each axis of `groups`.
    pub(super) fn new(survey: &Survey, groups: Vec<Vec<usize>>) -> Self {
        let size = |axis: usize| if groups.concat().contains(&axis) { 1 } else { survey.axes[axis].extent };
        Self { sizes: (0..survey.axes.len()).map(size).collect(), groups }
    }

    pub(super) fn with(mut self, axis: usize, size: usize) -> Self {
        self.sizes[axis] = size;
        self
    }

    pub(super) fn points(&self) -> usize {
        self.sizes.iter().product()
    }

    fn seats(&self, survey: &Survey, axis: usize) -> usize {
        survey.axes[axis].extent.div_ceil(self.sizes[axis])
    }

    /// Those of the program's axes.
    pub(super) fn extents(&self, survey: &Survey) -> Vec<usize> {
        self.groups.iter().map(|group| group.iter().map(|&axis| self.seats(survey, axis)).product()).collect()
    }

    /// The axes that are written out.
    pub(super) fn unrolled(&self) -> Vec<usize> {
        (0..self.sizes.len()).filter(|axis| !self.groups.concat().contains(axis)).collect()
    }

    /// Makes the program's axes, and returns them and the points. The unrolled axes change fastest.
    pub(super) fn enter(&self, survey: &Survey, builder: &mut Builder<'_>) -> (Vec<Index>, Vec<Spot>) {
        let (indices, mut axes) = (builder.indices(), Vec::new());
        let mut seats = vec![indices.constant(0); self.sizes.len()];
        for (group, extent) in self.groups.iter().zip(self.extents(survey)) {
            let mut rest = indices.axis(extent);
            axes.push(rest);
            for (at, &axis) in group.iter().enumerate().rev() {
                (rest, seats[axis]) = if at == 0 {
                    (rest, rest)
                } else {
                    indices.divide(rest, self.seats(survey, axis) as i64)
                };
            }
        }
        let order = [self.groups.concat(), self.unrolled()].concat();
        let (seated, mut spots) = (order.len() - self.unrolled().len(), Vec::new());
        for steps in Survey::combinations(&Vec::from_iter(order.iter().map(|&axis| self.sizes[axis]))) {
            let (mut parts, mut edges) = (Vec::new(), Vec::new());
            for (at, (&axis, step)) in order.iter().zip(steps).enumerate() {
                let (extent, stride) = (survey.axes[axis].extent, survey.axes[axis].stride);
                let coordinate =
                    builder.indices().sum(&[(seats[axis], self.sizes[axis] as i64)], step as i64);
                edges.extend((at < seated && step > 0).then(|| (builder.plain(coordinate), extent)));
                parts.push((builder.indices().inside(coordinate, extent), stride as i64));
            }
            spots.push(Spot { at: builder.indices().sum(&parts, 0), edges });
        }
        (axes, spots)
    }
}

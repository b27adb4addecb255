//! A stage's axes as the CPU goes over them: rows, and the columns that its vector loops run along.

use wavefold_ir::{Builder, Index, Layout, Split, Stage, Survey};

/// The numbers of the two axes in a program.
pub(super) const ROW: usize = 0;
pub(super) const COLUMN: usize = 1;
/// Short axes are taken together as the columns, up to this many.
const GATHERED: usize = 64;
/// Elements this far apart share no cache line.
const APART: u64 = 16;

#[derive(Clone)]
pub(super) struct Space {
    /// From the number of a row, and of a column, to its part of the stage's flat index.
    rows: Layout,
    columns: Layout,
    /// The same for each point of the axes that are written out.
    unrolled: Vec<i64>,
    pub(super) height: usize,
    pub(super) width: usize,
    /// Whether memory runs down the rows, so that it is best gone over in tiles.
    pub(super) tiled: bool,
}

fn without(axes: &[usize], unrolled: &[usize]) -> Vec<usize> {
    axes.iter().copied().filter(|axis| !unrolled.contains(axis)).collect()
}

impl Space {
    pub(super) fn new(survey: &Survey, rows: &[usize], columns: &[usize], unrolled: &[usize]) -> Self {
        let extents = Vec::from_iter(unrolled.iter().map(|&axis| survey.axes[axis].extent));
        let offset = |at: Vec<usize>| {
            at.iter().zip(unrolled).map(|(at, &axis)| (at * survey.axes[axis].stride) as i64).sum()
        };
        Self {
            rows: survey.layout(rows),
            columns: survey.layout(columns),
            unrolled: Survey::combinations(&extents).into_iter().map(offset).collect(),
            height: survey.count(rows),
            width: survey.count(columns),
            tiled: false,
        }
    }

    fn with_columns(survey: &Survey, axes: &[usize], unrolled: &[usize]) -> Self {
        let first =
            (1..axes.len()).find(|&first| survey.count(&axes[first..]) <= GATHERED).unwrap_or(axes.len() - 1);
        Self::new(survey, &axes[..first], &axes[first..], unrolled)
    }

    /// Its rows and columns follow each other as the elements do.
    pub(super) fn in_order(survey: &Survey) -> Self {
        Self::with_columns(survey, &survey.kept(), &[])
    }

    /// For elementwise work, in any order.
    pub(super) fn for_map(survey: &Survey, unrolled: &[usize]) -> Self {
        let axes = without(&survey.kept(), unrolled);
        let Some(crossing) = survey.crossing(&axes, APART) else {
            return Self::with_columns(survey, &axes, unrolled);
        };
        let (rows, columns) = axes.split_at(axes.len() - 1);
        Self {
            tiled: true,
            ..Self::new(survey, &[&without(rows, &[crossing])[..], &[crossing]].concat(), columns, unrolled)
        }
    }

    /// For a reduction, with how its positions are split. Its vector loops follow the memory.
    pub(super) fn for_reduction(survey: &Survey, stage: &Stage, unrolled: &[usize]) -> (Self, Split) {
        let (kept, summed) = (without(&survey.kept(), unrolled), survey.summed(stage));
        let (results, length) = (survey.count(&kept), survey.count(&summed));
        let first_inner = match survey.fastest(&[&kept[..], &summed].concat()) {
            _ if stage.keeps_rows() => None,
            Some(fastest) => kept.iter().position(|&axis| axis == fastest),
            None => Some(kept.len().saturating_sub(1)).filter(|&last| survey.count(&kept[last..]) > length),
        };
        let Some(first) = first_inner else {
            return (Self::new(survey, &kept, &summed, unrolled), Split { outer: results, length, inner: 1 });
        };
        let (outer, inner) = kept.split_at(first);
        let split = Split { outer: survey.count(outer), length, inner: survey.count(inner) };
        (Self::new(survey, &[outer, &summed].concat(), inner, unrolled), split)
    }

    pub(super) fn copies(&self) -> usize {
        self.unrolled.len()
    }

    /// Makes the axes. Returns the row, and the flat index of each copy.
    pub(super) fn enter(&self, builder: &mut Builder<'_>) -> (Index, Vec<Index>) {
        let indices = builder.indices();
        let [row, column] = [self.height, self.width].map(|extent| match indices.axis(extent) {
            _ if extent == 1 => indices.constant(0),
            axis => axis,
        });
        let parts = [(indices.through(&self.rows, row), 1), (indices.through(&self.columns, column), 1)];
        (row, self.unrolled.iter().map(|&offset| indices.sum(&parts, offset)).collect())
    }
}

//! Finds a stage's axes. The graph has no shapes, but each view divides its index by the length of its rows. Where
//! that length divides an axis, splitting the axis there does away with the division.

use super::{Kind, Stage};
use crate::graph::{Dim, Graph, Layout, Reducer, Split, row_major};
use crate::index::{Atom, Index};
use crate::nest::{Builder, Instr, Program};

const MOST_AXES: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub extent: usize,
    /// How far a step along it moves the stage's flat index.
    pub stride: usize,
    /// Whether the stage reduces along it.
    pub summed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// In the order of the flat index, outermost first.
    pub axes: Vec<Axis>,
    /// For each load that uses an element only about once, how many elements it moves for a step along each axis.
    pub streams: Vec<Vec<u64>>,
    /// The axis along which a window's loop moves, if there is one.
    pub sliding: Option<usize>,
}

/// For each load in a window's loop: its index, and how far that moves from one term to the next.
fn slides(program: &Program) -> impl Iterator<Item = (Index, i64)> {
    let loops = program.instrs.iter().filter_map(|instr| match instr {
        Instr::Fold { terms, axis: Some(axis), slides: Some(_), .. } => Some((*axis, terms.len() as i64)),
        _ => None,
    });
    let steps = loops.flat_map(move |(axis, terms)| {
        program.instrs.iter().filter_map(move |instr| match *instr {
            Instr::Load(_, at) => Some((at, program.indices.slope(at, axis) / terms)),
            _ => None,
        })
    });
    steps.filter(|step| step.1 > crate::SHORT as i64)
}

/// Splits the first axis that a division in `indices`, or else a window's step, cuts evenly. Says if there was one.
fn split(axes: &mut Vec<(usize, bool)>, program: &Program, indices: impl Iterator<Item = Index>) -> bool {
    let (arena, mut rows) = (&program.indices, Vec::new());
    for index in indices {
        arena.visit(index, &mut |atom| {
            rows.extend(arena[atom].operands().filter(|_| !matches!(arena[atom], Atom::Bent(..))));
        });
    }
    let cut = rows.into_iter().chain(slides(program)).find_map(|(of, n)| {
        arena[of].terms.iter().find_map(|&(atom, times)| {
            let (Atom::Axis(axis), inner) = (arena[atom], (n / times).unsigned_abs() as usize) else {
                return None;
            };
            let extent = axes.get(axis)?.0;
            (n % times == 0 && inner > 1 && inner < extent && extent % inner == 0).then_some((axis, inner))
        })
    });
    let Some((axis, inner)) = cut.filter(|_| axes.len() < MOST_AXES) else { return false };
    axes[axis].0 /= inner;
    axes.insert(axis + 1, (inner, axes[axis].1));
    true
}

impl Survey {
    /// Starts from the extents in `axes`, each with whether it is summed. `work` builds what is done at a flat
    /// index, and returns the indices that it stores at.
    pub fn of(
        graph: &Graph,
        stage: &Stage,
        mut axes: Vec<(usize, bool)>,
        work: impl Fn(&mut Builder<'_>, Index) -> Vec<Index>,
    ) -> Self {
        let visited: usize = axes.iter().map(|axis| axis.0).product();
        loop {
            let (mut builder, dims) = (stage.builder(graph), row_major(axes.iter().map(|axis| axis.0)));
            let parts = Vec::from_iter(
                dims.iter().map(|dim| (builder.indices().axis(dim.size as usize), dim.stride)),
            );
            let at = builder.indices().sum(&parts, 0);
            let (stores, program) = (work(&mut builder, at), builder.finish());
            // A stage that stops at a length goes through its elements in order.
            if stage.live_count.is_none()
                && split(&mut axes, &program, program.instrs.iter().filter_map(Instr::index).chain(stores))
            {
                continue;
            }
            let streams = program.instrs.iter().filter_map(|instr| match *instr {
                Instr::Load(id, at)
                    if graph[id].count > visited / 2 && !program.indices.depends_on_data(at) =>
                {
                    Some((0..axes.len()).map(|axis| program.indices.slope(at, axis).unsigned_abs()).collect())
                }
                _ => None,
            });
            let axis =
                |(dim, &(extent, summed)): (&Dim, _)| Axis { extent, stride: dim.stride as usize, summed };
            let sliding = slides(&program)
                .find_map(|(at, step)| (0..axes.len()).find(|&axis| program.indices.slope(at, axis) == step));
            let (streams, axes) = (streams.collect(), dims.iter().zip(&axes).map(axis).collect());
            return Self { axes, streams, sliding };
        }
    }

    /// The axes of the elements that `stage` passes over. At least one is summed, if it is a reduction.
    pub fn new(graph: &Graph, stage: &Stage) -> Self {
        let axes = match stage.kind {
            Kind::Reduce(Split { outer, length, inner }) => [(outer, false), (length, true), (inner, false)]
                .into_iter()
                .filter(|axis| axis.0 > 1 || axis.1)
                .collect(),
            kind => vec![(kind.count(graph), false)],
        };
        Self::of(graph, stage, axes, |builder, at| {
            stage.point(builder, at).stores.iter().map(|store| store.at).collect()
        })
    }

    /// Of the axes `among`, the one along which a stream moves least.
    fn nearest(stream: &[u64], among: &[usize]) -> Option<usize> {
        among.iter().copied().filter(|&axis| stream[axis] > 0).min_by_key(|&axis| stream[axis])
    }

    /// Of the axes `among`, the one that the most streams run along.
    pub fn fastest(&self, among: &[usize]) -> Option<usize> {
        let votes = |axis: usize| {
            self.streams.iter().filter(|stream| Self::nearest(stream, among) == Some(axis)).count()
        };
        among.iter().copied().filter(|&axis| votes(axis) > 0).max_by_key(|&axis| votes(axis))
    }

    /// If a stream runs across the last of the axes `among`, with steps of at least `apart`: the axis that it runs along.
    pub fn crossing(&self, among: &[usize], apart: u64) -> Option<usize> {
        let last = *among.last()?;
        let crossers = self.streams.iter().filter(|stream| stream[last] >= apart);
        crossers.filter_map(|stream| Self::nearest(stream, among)).find(|&axis| axis != last)
    }

    /// The map from a flat index over some of the axes, in this order, to their part of the stage's.
    pub fn layout(&self, axes: &[usize]) -> Layout {
        Layout::new(
            axes.iter().map(|&axis| Dim {
                size: self.axes[axis].extent as i64,
                stride: self.axes[axis].stride as i64,
            }),
            0,
        )
    }

    pub fn count(&self, axes: &[usize]) -> usize {
        axes.iter().map(|&axis| self.axes[axis].extent).product()
    }

    pub fn kept(&self) -> Vec<usize> {
        (0..self.axes.len()).filter(|&axis| !self.axes[axis].summed).collect()
    }

    /// The summed axes, in the order of the memory unless the stage reports indices along them.
    pub fn summed(&self, stage: &Stage) -> Vec<usize> {
        let mut axes = Vec::from_iter((0..self.axes.len()).filter(|&axis| self.axes[axis].summed));
        let ordered = stage.reductions.iter().any(|reduction| reduction.reducer == Reducer::ArgMax);
        if let Some(stream) = self.streams.first().filter(|_| !ordered) {
            axes.sort_by_key(|&axis| std::cmp::Reverse(stream[axis]));
        }
        axes
    }

    /// How far a step along a kept axis moves the index of a reduction's result.
    pub fn result_stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().filter(|axis| !axis.summed).map(|axis| axis.extent).product()
    }

    /// Each way to choose a coordinate below each of `extents`, with the last the fastest.
    pub fn combinations(extents: &[usize]) -> Vec<Vec<usize>> {
        let dims = row_major(extents.iter().copied());
        let at =
            |flat: usize| dims.iter().map(|dim| flat / dim.stride as usize % dim.size as usize).collect();
        (0..extents.iter().product()).map(at).collect()
    }

    /// Whether any axis is too long to be written out.
    pub fn is_long(&self) -> bool {
        self.axes.iter().any(|axis| axis.extent > crate::SHORT)
    }

    /// The sets of short kept axes that might be written out, the empty one first. There are none unless some
    /// axis is long, so that small arrays of different shapes share their kernels.
    pub fn unrollings(&self) -> Vec<Vec<usize>> {
        let is_short = |&axis: &usize| self.axes[axis].extent <= crate::SHORT;
        let long = self.is_long();
        let short =
            Vec::from_iter(self.kept().into_iter().rev().filter(|axis| long && is_short(axis)).take(3));
        let set = |bits: usize| {
            (0..short.len()).rev().filter(|at| bits >> at & 1 == 1).map(|at| short[at]).collect()
        };
        (0..1 << short.len()).map(set).filter(|set: &Vec<usize>| self.count(set) <= crate::SHORT).collect()
    }
}

//! About how long a thread takes over its patch, to choose between patches. The unit is the time to issue one
//! instruction. The figures are an H100's, and only their ratios matter.
//!
//! No extent enters but through how far apart neighbouring threads read, so a larger array gets the same choice.

use foldhash::HashSet;
use wavefold_ir::{AxisSet, Graph, Id, Index, Instr, Program, SHORT, Store, Value};

use super::blocks::arrange;
use super::cells::{run_of_quads, whole_quads};

const OPERATIONS_PER_WEIGHT: f64 = 3.0;
const DIVISION: f64 = 20.0;
/// Starting a thread or a turn of its loop, and finding an address.
const START: f64 = 20.0;
const ADDRESS: f64 = 4.0;
/// Each cache line that 32 threads touch.
const LINE_BYTES: f64 = 128.0;
const LINE_READ: f64 = 4.0;
const LINE_WRITTEN: f64 = 16.0;
/// Passing a quad through workgroup memory.
const LINING_UP: f64 = 30.0;
/// Storing part of a word takes two atomic operations.
const PART_OF_A_WORD: f64 = 120.0;

/// About how many operations one point of `program` takes.
pub(crate) fn operations(program: &Program) -> f64 {
    OPERATIONS_PER_WEIGHT * program.work() as f64
}

pub(super) struct Gauge<'a> {
    pub(super) graph: &'a Graph,
    pub(super) program: &'a Program,
    /// The axes along which 32 neighbouring threads lie, each with how many do.
    pub(super) threads: &'a [(usize, usize)],
    /// A value that depends on none of these is computed once for many patches.
    pub(super) moving: AxisSet,
}

impl Gauge<'_> {
    fn lines(&self, id: Id, at: Index) -> f64 {
        let (vertex, indices) = (&self.graph[id], &self.program.indices);
        let along = |&(axis, threads): &(usize, usize)| {
            let apart = indices.slope(at, axis).unsigned_abs() as f64 * vertex.dtype.bytes() as f64;
            (threads as f64 * apart / LINE_BYTES).clamp(1.0, threads as f64)
        };
        if vertex.count <= SHORT { 1.0 } else { self.threads.iter().map(along).product() }
    }

    /// The cost of computing `roots`, with these stores for each point.
    pub(super) fn cost(&self, roots: &[Value], stores: &[&[Store]]) -> f64 {
        let (program, repeats) = (self.program, self.program.repeats());
        let (blocks, mut total) = (arrange(self.graph, program, roots, |_| false), START);
        let mut shares = vec![1.0; blocks.len()];
        for (number, bundle) in blocks
            .iter()
            .enumerate()
            .flat_map(|(number, block)| block.bundles.iter().map(move |bundle| (number, bundle)))
        {
            let first = bundle.values[0];
            let each = match &program.instrs[first] {
                _ if program.axes[first] & self.moving == 0 => 0.0,
                &Instr::Load(id, at) => ADDRESS + LINE_READ * self.lines(id, at),
                _ => {
                    OPERATIONS_PER_WEIGHT
                        * bundle.values.iter().map(|&value| program.cost(value).0 as f64).sum::<f64>()
                }
            };
            total += each * repeats[first] as f64 * shares[number];
            // Neighbouring threads mostly take the same branch, unless the branches are short.
            if let Instr::Choose { selector, arms, .. } = &program.instrs[first] {
                let share = shares[number]
                    / if program.indices.range(*selector).1 > SHORT as i64 { arms.len() as f64 } else { 1.0 };
                shares[bundle.inner..][..arms.len()].fill(share);
            }
        }
        // Neighbours' quotients follow from one division.
        let divisions =
            program.divisions().into_iter().filter(|&(of, _)| program.indices.axes(of) & self.moving != 0);
        let divisions = Vec::from_iter(divisions.map(|(of, n)| (&program.indices[of].terms, n)));
        total += ADDRESS * divisions.len() as f64 + DIVISION * HashSet::from_iter(divisions).len() as f64;
        for (number, &Store { id, at, .. }) in stores.first().into_iter().copied().flatten().enumerate() {
            let places = Vec::from_iter(stores.iter().map(|point| point[number].at));
            let each = ADDRESS + LINE_WRITTEN * self.lines(id, at);
            total += match whole_quads(self.graph, id, &program.indices, &places) {
                Some(quads) if run_of_quads(self.graph, id, &program.indices, &places).is_some() => {
                    (ADDRESS + LINING_UP + LINE_WRITTEN * self.graph[id].dtype.bytes() as f64)
                        * quads.len() as f64
                }
                Some(quads) => each * quads.len() as f64,
                None if self.graph[id].dtype.bytes() < 4 => (each + PART_OF_A_WORD) * places.len() as f64,
                None => each * places.len() as f64,
            };
        }
        total
    }
}

/// The first of the cheapest.
pub(super) fn cheapest<T>(first: (f64, T), others: impl Iterator<Item = (f64, T)>) -> T {
    others.fold(first, |best, other| if other.0 < best.0 { other } else { best }).1
}

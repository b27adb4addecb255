//! One stage, compiled for the CPU.

use bytemuck::cast_slice_mut;
use wavefold_core::Result;

use super::crew::{Crew, TASK};
use super::lane::{lane_type, with_bits};
use super::machine::Inputs;
use super::reduce::Folder;
use super::routine::Routine;
use super::scan::Scan;
use super::sort::Sort;
use super::{filter, functions, histogram, map, matmul, reduce};
use crate::graph::{Graph, Id, Op, Split};
use crate::host::{Buffer, Pool};
use crate::schedule::{Instr, Kind, Program, Stage, Value};

/// Each byte that is not in a register costs a core about this much.
const CYCLES_PER_BYTE: f64 = 0.1;
/// What one multiplication of a matrix product costs, for each byte of its type.
const GEMM_CYCLES: f64 = 0.015;

pub(crate) struct Job {
    pub(crate) stage: Stage,
    body: Routine,
    folders: Vec<Folder>,
    epilogue: Routine,
    /// For each factor of a matrix product.
    factors: Vec<Routine>,
    /// The vertices that it writes: for a kernel, those that are wanted.
    pub(super) outputs: Vec<Id>,
    /// The positions that it runs over, unless a limit says fewer.
    pub(crate) count: usize,
    pub(crate) bytes: u64,
    /// About how long it takes one core, if everything is in the cache.
    pub(crate) cycles: f64,
    /// The part of that which is elementwise arithmetic.
    pub(crate) body_cycles: f64,
}

impl Job {
    pub(super) fn new(graph: &Graph, stage: Stage) -> Result<Self> {
        let values = |pairs: &[(Id, Value)]| pairs.iter().map(|pair| pair.1).collect::<Vec<_>>();
        let folders: Vec<Folder> = stage.reductions.iter().map(Folder::new).collect();
        let (mut factors, mut multiplications) = (Vec::new(), 0.0);
        if let Some(product) = stage.matmul(graph) {
            factors = stage
                .streams
                .iter()
                .map(|&value| Routine::new(&stage.body, [&[value], &[], &[]], 0))
                .collect::<Result<_>>()?;
            multiplications = product.multiplications();
        }
        let (count, cycles, kept, stored) = match stage.kind {
            Kind::Map { count } => (count, 0.0, Vec::new(), values(&stage.stores)),
            Kind::Reduce(split) => {
                let kept = stage.reductions.iter().flat_map(|each| [each.value].into_iter().chain(each.mask));
                let short = 20.0 / (if split.inner == 1 { split.length } else { split.inner }) as f64;
                (
                    split.count(),
                    folders.iter().map(|folder| folder.cycles + short).sum(),
                    kept.collect(),
                    Vec::new(),
                )
            }
            Kind::Matmul(id) => {
                let per_term = if graph[id].dtype.is_float() { GEMM_CYCLES } else { 4.0 * GEMM_CYCLES };
                (
                    graph[id].count,
                    multiplications / graph[id].count as f64 * per_term * graph[id].dtype.bytes() as f64,
                    Vec::new(),
                    Vec::new(),
                )
            }
            Kind::Kernel(id) => {
                let (streams, count) = (stage.streams.clone(), graph[graph[id].inputs[0]].count);
                match graph[id].op {
                    Op::Filter => (count, 2.0, streams[1..].to_vec(), streams[..1].to_vec()),
                    Op::Sort(order) => {
                        // Long rows leave the cache, and keep threads waiting for each other.
                        let per_digit = (if order.length > TASK { 20 } else { 6 }) + 4 * streams.len();
                        (count, (order.bits.div_ceil(8) * per_digit) as f64, streams, Vec::new())
                    }
                    Op::Scatter => (count, 20.0, streams, Vec::new()),
                    _ => (count, 3.0, streams, Vec::new()),
                }
            }
        };
        let (body, epilogue) = (
            Routine::new(&stage.body, [&kept, &values(&stage.checks), &stored], count)?,
            Routine::new(&stage.epilogue, [&[], &[], &values(&stage.results)], 0)?,
        );
        let written = stage.stores.iter().chain(&stage.results).map(|pair| pair.0);
        let outputs: Vec<Id> = written.chain((0..2).filter_map(|number| stage.product(number))).collect();
        let mut touched: Vec<Id> = stage.loads().chain(outputs.iter().copied()).collect();
        touched.sort_unstable();
        touched.dedup();
        let bytes = touched
            .iter()
            .map(|&id| {
                (graph[id].count.min(if factors.is_empty() { count } else { usize::MAX })
                    * graph[id].dtype.bytes()) as u64
            })
            .sum();
        let body_cycles = body.cycles() * count as f64;
        let cycles = body_cycles + cycles * count as f64 + CYCLES_PER_BYTE * bytes as f64;
        Ok(Self { stage, body, folders, epilogue, factors, outputs, count, bytes, cycles, body_cycles })
    }

    /// Runs the epilogue on `count` of each of the `reduced`.
    fn conclude(
        &self,
        inputs: Inputs<'_>,
        reduced: &[Buffer],
        count: usize,
        outputs: Vec<&mut [u8]>,
        crew: &mut Crew<'_, '_>,
    ) -> Result<()> {
        (crew.bytes, crew.cycles) = (0, count as f64 * (self.epilogue.cycles() + 1.0));
        let reduced: Vec<&[u8]> = reduced.iter().map(|each| &each[..]).collect();
        map::run(&self.epilogue, Inputs { reduced: &reduced, ..inputs }, count, outputs, crew)
    }

    /// A factor is read in place if it lies in memory as the lanes that it is multiplied in.
    fn multiply(
        &self,
        graph: &Graph,
        id: Id,
        inputs: Inputs<'_>,
        pool: &Pool,
        crew: &mut Crew<'_, '_>,
    ) -> Result<Buffer> {
        let (vertex, bytes) = (&graph[id], std::mem::take(&mut crew.bytes));
        let (size, mut copies) = (vertex.dtype.bytes(), [None, None]);
        let mut factors: [&[u8]; 2] = [&[], &[]];
        for (number, (factor, copy)) in factors.iter_mut().zip(&mut copies).enumerate() {
            *factor = match self.stage.body.instrs[self.stage.streams[number]] {
                (Instr::Load(stored, Program::POSITION), dtype) if dtype == vertex.dtype => {
                    inputs.vertices.bytes(stored)
                }
                _ => {
                    let copy = copy.insert(pool.take(graph[vertex.inputs[number]].count * size)?);
                    map::keep(&self.factors[number], inputs, size, copy, crew)?;
                    copy
                }
            };
        }
        let mut sums = pool.take(vertex.count * size)?;
        crew.bytes = bytes;
        self.stage
            .matmul(graph)
            .into_iter()
            .try_for_each(|product| matmul::run(product, vertex.dtype, factors, &mut sums, crew))?;
        Ok(sums)
    }

    /// Runs over `count` positions. `outputs` has the memory of each of the job's own.
    pub(super) fn run(
        &self,
        graph: &Graph,
        inputs: Inputs<'_>,
        count: usize,
        mut outputs: Vec<&mut [u8]>,
        pool: &Pool,
        crew: &mut Crew<'_, '_>,
    ) -> Result<()> {
        let body = &self.body;
        let (vertex, first) = match self.stage.kind {
            Kind::Map { .. } => return map::run(body, inputs, count, outputs, crew),
            Kind::Reduce(split) => {
                let (results, length) =
                    (split.results(), if self.stage.limit.is_some() { count } else { split.length });
                let mut reduced = self
                    .folders
                    .iter()
                    .map(|folder| pool.take(results * folder.size))
                    .collect::<Result<Vec<_>>>()?;
                let places = reduced.iter_mut().map(|each| &mut each[..]).collect();
                reduce::run(body, inputs, &self.folders, Split { length, ..split }, places, crew)?;
                return self.conclude(inputs, &reduced, results, outputs, crew);
            }
            Kind::Matmul(id) => {
                let sums = self.multiply(graph, id, inputs, pool, crew)?;
                return self.conclude(inputs, &[sums], count, outputs, crew);
            }
            Kind::Kernel(id) => (&graph[id], self.stage.product(0).map(|_| outputs.remove(0))),
        };
        let (dtype, size) = (vertex.dtype, vertex.dtype.bytes());
        match (&vertex.op, first) {
            (Op::Filter, out) => {
                let total = with_bits!(B = size => filter::run::<B>(body, inputs, count, out, crew))?;
                outputs.into_iter().for_each(|out| cast_slice_mut(out).fill(total as u32));
                Ok(())
            }
            (&Op::Scan { function, exclusive }, Some(out)) => {
                let (scan, checked) =
                    (Scan { routine: body, inputs, function, exclusive }, !outputs.is_empty());
                let Some((encode, _)) = functions::encode(dtype) else {
                    let wrapped = scan.fill(dtype, checked, &mut out[..count * size], crew)?;
                    outputs.into_iter().for_each(|mark| cast_slice_mut(mark).fill(u32::from(wrapped)));
                    return Ok(());
                };
                let mut lanes = pool.take(count * lane_type(dtype).bytes())?;
                scan.fill(dtype, false, &mut lanes, crew)?;
                encode(out, [&lanes, &[], &[]]);
                Ok(())
            }
            (&Op::Sort(order), Some(out)) => {
                let carried = if vertex.inputs.len() > 1 { size } else { 0 };
                Sort { routine: body, inputs, order, count, pool }.run(
                    graph[vertex.inputs[0]].dtype,
                    carried,
                    out,
                    crew,
                )
            }
            (Op::Histogram, Some(out)) => histogram::count(body, inputs, count, cast_slice_mut(out), crew),
            (_, out) => {
                histogram::last_writers(body, inputs, count, cast_slice_mut(out.unwrap_or_default()), crew)
            }
        }
    }
}

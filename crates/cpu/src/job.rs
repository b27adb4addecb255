//! One stage, compiled for the CPU.

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_base::{Result, raise};
use wavefold_ir::{
    Builder, DType, Graph, Id, Index, Kind, Primitive, Product, Split, Stage, Store, Survey, Tally,
};

use super::fft::Transformer;
use super::host::Buffer;
use super::lane::{lane_type, with_bits};
use super::machine::Inputs;
use super::reducing::Reducing;
use super::routine::Routine;
use super::scan::Scan;
use super::sort::Sort;
use super::space::Space;
use super::translate::Wanted;
use super::workers::{TASK, Workers};
use super::{filter, functions, map, matmul, reduce, select, solve, tally};

/// Each byte that is not in a register costs a core about this much.
const CYCLES_PER_BYTE: f64 = 0.1;
/// What one multiplication of a matrix product costs, for each byte of its type.
const GEMM_CYCLES: f64 = 0.015;
/// What one operation of a Fourier transform costs.
const FFT_CYCLES: f64 = 0.1;
/// What a reduction spends on starting each run of values.
const CYCLES_PER_RUN: f64 = 20.0;

/// A routine and the space that it goes over.
struct Nest {
    routine: Routine,
    space: Space,
}

impl Nest {
    /// `work` is given the row, and the flat index of each copy in turn.
    fn new(
        graph: &Graph,
        stage: &Stage,
        space: Space,
        work: impl Fn(&mut Builder<'_>, [Index; 2], &mut Wanted),
    ) -> Result<Self> {
        let (mut builder, mut wanted) = (stage.builder(graph), Wanted::default());
        let (row, copies) = space.enter(&mut builder);
        copies.into_iter().for_each(|at| work(&mut builder, [row, at], &mut wanted));
        Ok(Self { routine: Routine::new(stage, builder.finish(), &space, &wanted)?, space })
    }

    fn of_body(graph: &Graph, stage: &Stage, space: Space) -> Result<Self> {
        Self::new(graph, stage, space, |builder, [row, at], wanted| {
            let mut point = stage.point(builder, at);
            if let (Some(Primitive::Filter | Primitive::PutSorted), Kind::Primitive(id)) =
                (stage.kind.primitive(graph), stage.kind)
            {
                point.stores.push(Store { id, at, value: point.streams.remove(0) });
            }
            if stage.keeps_rows() {
                (wanted.row_stores, wanted.rows) =
                    (stage.conclusion(builder, row), std::mem::take(&mut point.terms));
            }
            wanted.kept.extend(
                point
                    .terms
                    .iter()
                    .flat_map(|&(value, mask)| [value].into_iter().chain(mask))
                    .chain(point.streams),
            );
            wanted.stores.extend(point.stores);
            wanted.checks.extend(point.checks);
        })
    }

    /// One that goes in order over `count` elements, for work that is not the stage's body.
    fn beside(
        graph: &Graph,
        stage: &Stage,
        count: usize,
        work: impl Fn(&mut Builder<'_>, Index, &mut Wanted),
    ) -> Result<Self> {
        let survey = Survey::of(graph, stage, vec![(count, false)], |builder, at| {
            work(builder, at, &mut Wanted::default());
            Vec::new()
        });
        Self::new(graph, stage, Space::in_order(&survey), |builder, [_, at], wanted| {
            work(builder, at, wanted)
        })
    }

    /// For each of the stage's elements.
    fn cycles(&self) -> f64 {
        self.routine.cycles / self.space.copies() as f64
    }

    fn store(
        &self,
        inputs: Inputs<'_>,
        count: usize,
        outputs: Vec<&mut [u8]>,
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        map::run((&self.routine, self.space.tiled), inputs, count / self.space.copies(), outputs, workers)
    }
}

/// The one that takes the fewest cycles.
fn cheapest<T>(choices: impl Iterator<Item = Result<(T, f64)>>) -> Result<(T, f64)> {
    let best = choices.reduce(|best, other| match (best?, other?) {
        (best, other) if best.1 <= other.1 => Ok(best),
        (_, other) => Ok(other),
    });
    best.unwrap_or_else(|| Err(raise::unsupported("a stage", "at least one axis")))
}

#[expect(clippy::large_enum_variant, reason = "a job has one, and jobs are few and cached")]
enum Work {
    /// Elementwise work, and rows that are reduced within a block.
    Store(Nest),
    /// With a reducer for each of the stage's reductions, for each copy in turn.
    Reduce {
        body: Nest,
        split: Split,
        reducers: Vec<Reducing>,
        epilogue: Nest,
    },
    Matmul {
        id: Id,
        product: Product,
        factors: Box<[Nest; 2]>,
        epilogue: Nest,
    },
    Fft(Id, Transformer, Nest),
    Primitive(Id, Primitive, Nest),
}

pub struct Job {
    pub stage: Stage,
    work: Work,
    /// The positions that it runs over, unless a limit says fewer.
    pub count: usize,
    pub bytes: u64,
    /// About how long it takes one core, if everything is in the cache.
    pub cycles: f64,
}

impl Work {
    fn epilogue(graph: &Graph, stage: &Stage, count: usize) -> Result<Nest> {
        Nest::beside(graph, stage, count, |builder, at, wanted| {
            wanted.stores.extend(stage.conclusion(builder, at))
        })
    }

    fn reduction(
        graph: &Graph,
        stage: &Stage,
        survey: &Survey,
        unrolled: &[usize],
        results: usize,
    ) -> Result<(Self, f64)> {
        let (space, split) = Space::for_reduction(survey, stage, unrolled);
        let body = Nest::of_body(graph, stage, space)?;
        let each = stage
            .reductions
            .iter()
            .map(|each| Reducing::new(each.reducer, each.dtype, graph[each.id].inputs.len() > 1));
        let reducers = each.collect::<Result<Vec<_>>>()?;
        let cycles = body.cycles()
            + reducers.iter().map(|each| each.cycles + CYCLES_PER_RUN / body.space.width as f64).sum::<f64>();
        let (reducers, epilogue) =
            (reducers.repeat(body.space.copies()), Self::epilogue(graph, stage, results)?);
        Ok((Self::Reduce { body, split, reducers, epilogue }, cycles))
    }

    fn primitive(graph: &Graph, stage: &Stage, id: Id, primitive: &Primitive) -> Result<(Self, f64)> {
        let vertex = &graph[id];
        let cycles = match primitive {
            Primitive::Matmul(product) => {
                let factor = |&input: &Id| {
                    Nest::beside(graph, stage, graph[input].count, |builder, at, wanted| {
                        wanted.kept.push(builder.value(input, at))
                    })
                };
                let (factors, epilogue) = (
                    Box::new([factor(&vertex.inputs[0])?, factor(&vertex.inputs[1])?]),
                    Self::epilogue(graph, stage, vertex.count)?,
                );
                let per_term = if vertex.dtype.is_float() { GEMM_CYCLES } else { 4.0 * GEMM_CYCLES };
                let cycles =
                    product.multiplications() / vertex.count as f64 * per_term * vertex.dtype.bytes() as f64;
                return Ok((
                    Self::Matmul { id, product: Product::clone(product), factors, epilogue },
                    cycles,
                ));
            }
            Primitive::Filter => 2.0,
            // Long rows leave the cache, and keep threads waiting for each other.
            Primitive::Sort(order) => {
                (order.bits.div_ceil(8)
                    * (if order.length > TASK { 20 } else { 6 } + 4 * vertex.inputs.len()))
                    as f64
            }
            Primitive::Tally(how) if *how != Tally::COUNT && vertex.count > TASK => 20.0,
            Primitive::Tally(how) => 3.0 * how.words as f64,
            Primitive::Scan { .. } => 3.0,
            Primitive::Select { .. } => 6.0,
            Primitive::Solve { side, .. } => 2.0 * *side as f64,
            Primitive::Fft(transform) => FFT_CYCLES * transform.operations(),
            Primitive::PutSorted => 0.0,
            Primitive::SortPass(_)
            | Primitive::SortSegments(_)
            | Primitive::Put
            | Primitive::Segments(_)
            | Primitive::SegmentParts { .. }
            | Primitive::UserScan { .. }
            | Primitive::UserFold(_)
            | Primitive::UserKernel(_)
            | Primitive::Loop(_) => return Err(for_gpus()),
        };
        let body = Nest::of_body(graph, stage, Space::in_order(&Survey::new(graph, stage)))?;
        let cycles = cycles + body.cycles();
        Ok(match primitive {
            Primitive::Fft(transform) => (Self::Fft(id, Transformer::new(*transform), body), cycles),
            _ => (Self::Primitive(id, primitive.clone(), body), cycles),
        })
    }

    /// With the cycles that each position takes.
    fn new(graph: &Graph, stage: &Stage) -> Result<(Self, f64)> {
        let store = |space: Space| {
            Nest::of_body(graph, stage, space)
                .map(|nest| (nest.cycles(), nest))
                .map(|(cycles, nest)| (Self::Store(nest), cycles))
        };
        if let (Kind::Primitive(id), Some(primitive)) = (stage.kind, stage.kind.primitive(graph)) {
            return Self::primitive(graph, stage, id, primitive);
        }
        let survey = Survey::new(graph, stage);
        match stage.kind {
            Kind::Reduce(_) if stage.keeps_rows() => store(Space::for_reduction(&survey, stage, &[]).0),
            // The copies' results must lie side by side.
            Kind::Reduce(split) => {
                let trailing =
                    survey.unrollings().into_iter().filter(|unrolled| survey.kept().ends_with(unrolled));
                cheapest(
                    trailing
                        .map(|unrolled| Self::reduction(graph, stage, &survey, &unrolled, split.results())),
                )
            }
            Kind::Map { .. } | Kind::Part { .. } | Kind::Primitive(_) => {
                cheapest(survey.unrollings().iter().map(|unrolled| store(Space::for_map(&survey, unrolled))))
            }
        }
    }
}

fn for_gpus() -> wavefold_base::Error {
    raise::unsupported("this primitive", "a GPU adapter")
}

/// Runs the epilogue on `count` of each of the `reduced`.
fn conclude(
    epilogue: &Nest,
    inputs: Inputs<'_>,
    reduced: &[Buffer],
    count: usize,
    outputs: Vec<&mut [u8]>,
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    (workers.bytes, workers.cycles) = (0, count as f64 * (epilogue.cycles() + 1.0));
    let reduced: Vec<&[u8]> = reduced.iter().map(|each| &each[..]).collect();
    epilogue.store(Inputs { reduced: &reduced, ..inputs }, count, outputs, workers)
}

/// The results of each reduction.
fn reduce_all(
    body: &Nest,
    split: Split,
    reducers: &[Reducing],
    inputs: Inputs<'_>,
    workers: &mut Workers<'_, '_>,
) -> Result<Vec<Buffer>> {
    let (pool, copies) = (inputs.vertices.pool, body.space.copies());
    let mut apart =
        reducers.iter().map(|each| pool.take(split.results() * each.size)).collect::<Result<Vec<_>>>()?;
    reduce::run(
        &body.routine,
        inputs,
        reducers,
        split,
        apart.iter_mut().map(|each| &mut each[..]).collect(),
        workers,
    )?;
    if copies == 1 {
        return Ok(apart);
    }
    let count = reducers.len() / copies;
    let interleave = |(number, reducing): (usize, &Reducing)| {
        let (size, mut together) = (reducing.size, pool.take(apart[number].len() * copies)?);
        for (at, result) in together.chunks_mut(size).enumerate() {
            result.copy_from_slice(&apart[at % copies * count + number][at / copies * size..][..size]);
        }
        Ok(together)
    };
    reducers[..count].iter().enumerate().map(interleave).collect()
}

/// The `count` lanes of `size` that a routine keeps: in place if they lie in memory so, and otherwise in `copy`.
fn in_memory<'a>(
    routine: &Routine,
    inputs: Inputs<'a>,
    (count, size): (usize, usize),
    copy: &'a mut Option<Buffer>,
    workers: &mut Workers<'_, '_>,
) -> Result<&'a [u8]> {
    if let Some(elements) = inputs.kept_in_place(routine, 0..count) {
        return Ok(elements);
    }
    let copy = copy.insert(inputs.vertices.pool.take(count * size)?);
    map::keep(routine, inputs, size, copy, workers)?;
    Ok(copy)
}

fn multiply(
    id: Id,
    product: &Product,
    nests: &[Nest; 2],
    inputs: Inputs<'_>,
    workers: &mut Workers<'_, '_>,
) -> Result<Buffer> {
    let (vertex, pool, bytes) = (&inputs.graph[id], inputs.vertices.pool, std::mem::take(&mut workers.bytes));
    let (size, mut copies) = (vertex.dtype.bytes(), [None, None]);
    let mut factors: [&[u8]; 2] = [&[], &[]];
    for (number, (factor, copy)) in factors.iter_mut().zip(&mut copies).enumerate() {
        let (routine, count) = (&nests[number].routine, inputs.graph[vertex.inputs[number]].count);
        *factor = in_memory(routine, inputs, (count, size), copy, workers)?;
    }
    let mut sums = pool.take(vertex.count * size)?;
    workers.bytes = bytes;
    matmul::run(product, vertex.dtype, factors, &mut sums, workers).map(|()| sums)
}

impl Job {
    pub(super) fn new(graph: &Graph, stage: Stage) -> Result<Self> {
        let (work, cycles) = Work::new(graph, &stage)?;
        let (count, most) = match work {
            Work::Matmul { id, .. } => (graph[id].count, usize::MAX),
            Work::Store(_) | Work::Reduce { .. } | Work::Fft(..) | Work::Primitive(..) => {
                (stage.kind.count(graph), stage.kind.count(graph))
            }
        };
        let reads = |id: Id| stage.body.loads().filter(|&load| load == id).count().max(1);
        let touched = stage.loads.iter().copied().chain(stage.written());
        let bytes = touched
            .map(|id| {
                graph[id].count.min(most.saturating_mul(reads(id))) as u64 * graph[id].dtype.bytes() as u64
            })
            .sum();
        Ok(Self { stage, work, count, bytes, cycles: cycles * count as f64 + CYCLES_PER_BYTE * bytes as f64 })
    }

    /// Its kind and what is fused into it, for people to read.
    pub fn name(&self) -> String {
        self.stage.titled(&match &self.work {
            Work::Store(_) if self.stage.keeps_rows() => format!("rows({})", self.stage.reducers()),
            Work::Store(_) => "map".to_owned(),
            Work::Reduce { .. } => format!("reduce({})", self.stage.reducers()),
            Work::Matmul { .. } => "matmul".to_owned(),
            Work::Fft(_, transformer, _) => transformer.name().to_owned(),
            Work::Primitive(_, primitive, body) => primitive.name(body.routine.kept.len()),
        })
    }

    /// Runs over `count` positions. `outputs` has the memory of each vertex that the stage writes.
    pub(super) fn run(
        &self,
        inputs: Inputs<'_>,
        count: usize,
        mut outputs: Vec<&mut [u8]>,
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        let (id, primitive, body) = match &self.work {
            Work::Store(nest) => return nest.store(inputs, count, outputs, workers),
            Work::Reduce { body, split, reducers, epilogue } => {
                let length = count.min(split.length);
                let reduced = reduce_all(body, Split { length, ..*split }, reducers, inputs, workers)?;
                return conclude(
                    epilogue,
                    inputs,
                    &reduced,
                    split.results() * body.space.copies(),
                    outputs,
                    workers,
                );
            }
            Work::Matmul { id, product, factors, epilogue } => {
                return conclude(
                    epilogue,
                    inputs,
                    &[multiply(*id, product, factors, inputs, workers)?],
                    count,
                    outputs,
                    workers,
                );
            }
            Work::Fft(id, transformer, body) => {
                let (dtype, bytes, mut copy) =
                    (inputs.graph[*id].dtype, std::mem::take(&mut workers.bytes), None);
                let input = in_memory(&body.routine, inputs, (count, dtype.bytes()), &mut copy, workers)?;
                workers.bytes = bytes;
                return outputs.pop().map_or(Ok(()), |out| transformer.run(dtype, input, out, workers));
            }
            Work::Primitive(id, primitive, body) => (*id, primitive, &body.routine),
        };
        let (vertex, pool) = (&inputs.graph[id], inputs.vertices.pool);
        let first = self.stage.written().position(|written| written == id).map(|at| outputs.remove(at));
        let (dtype, size) = (vertex.dtype, vertex.dtype.bytes());
        match *primitive {
            Primitive::Filter => {
                let total = with_bits!(B = size => filter::run::<B>(body, inputs, count, first, workers))?;
                outputs.into_iter().for_each(|out| cast_slice_mut(out).fill(total as u32));
                Ok(())
            }
            Primitive::Scan { function, exclusive, .. } => {
                let (scan, checked) =
                    (Scan { routine: body, inputs, function, exclusive }, !outputs.is_empty());
                let wrapped = match (first, functions::encode(dtype)) {
                    (Some(out), None) => scan.fill(dtype, checked, &mut out[..count * size], workers)?,
                    (out, encode) => {
                        let mut lanes = pool.take(count * lane_type(dtype).bytes())?;
                        let wrapped = scan.fill(dtype, checked, &mut lanes, workers)?;
                        out.zip(encode)
                            .into_iter()
                            .for_each(|(out, (encode, _))| encode(out, [&lanes, &[], &[]]));
                        wrapped
                    }
                };
                outputs.into_iter().for_each(|mark| cast_slice_mut(mark).fill(u32::from(wrapped)));
                Ok(())
            }
            Primitive::Sort(order) => {
                let (keys, carried) =
                    (inputs.graph[vertex.inputs[0]].dtype, if vertex.inputs.len() > 1 { size } else { 0 });
                first.map_or(Ok(()), |out| {
                    Sort { routine: body, inputs, order, count, pool }.run(keys, carried, out, workers)
                })
            }
            Primitive::Tally(how) => {
                let source =
                    tally::Terms { routine: body, inputs, count, how, given: vertex.inputs.len() > 1 };
                source.run(first.map_or(&mut [], cast_slice_mut), workers)
            }
            Primitive::Solve { side, columns } => {
                let run = if dtype == DType::F64 { solve::run::<f64> } else { solve::run::<f32> };
                run(body, inputs, [vertex.count / side, side, columns], [first, outputs.pop()], workers)
            }
            Primitive::Select { length, rank } => {
                let out = first.unwrap_or_default();
                with_bits!(B = size => select::run::<B>(body, inputs, [length, rank], cast_slice_mut(out), workers))
            }
            Primitive::Matmul(_)
            | Primitive::Fft(_)
            | Primitive::SortPass(_)
            | Primitive::SortSegments(_) => Err(for_gpus()),
            Primitive::PutSorted => {
                let (out, [places, values]) =
                    (first.unwrap_or_default(), [1, 2].map(|at| inputs.vertices.bytes(vertex.inputs[at])));
                map::run((body, false), inputs, count, vec![&mut *out], workers)?;
                for (&place, value) in cast_slice::<u8, u32>(places).iter().zip(values.chunks(size)) {
                    out.chunks_mut(size)
                        .nth(place as usize)
                        .into_iter()
                        .for_each(|out| out.copy_from_slice(value));
                }
                Ok(())
            }
            Primitive::Put | Primitive::Segments(_) | Primitive::SegmentParts { .. } | Primitive::Loop(_) => {
                Err(for_gpus())
            }
            Primitive::UserScan { .. } | Primitive::UserFold(_) | Primitive::UserKernel(_) => Err(for_gpus()),
        }
    }
}

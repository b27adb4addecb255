//! Runs a compiled stage.

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_base::Result;
use wavefold_ir::{DType, Id, Primitive, Product, Split};

use super::{Job, Nest, Work, for_gpus};
use crate::host::Buffer;
use crate::lane::{lane_type, with_bits};
use crate::machine::Inputs;
use crate::reducing::Reducing;
use crate::routine::Routine;
use crate::scan::Scan;
use crate::sort::Sort;
use crate::workers::Workers;
use crate::{filter, functions, map, matmul, reduce, select, solve, tally};

impl Nest {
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
    /// Runs over `count` positions. `outputs` has the memory of each vertex that the stage writes.
    pub(crate) fn run(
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
            Primitive::Matmul(_)
            | Primitive::Fft(_)
            | Primitive::SortPass(_)
            | Primitive::SortSegments(_)
            | Primitive::Put
            | Primitive::Segments(_)
            | Primitive::SegmentParts { .. }
            | Primitive::Loop(_)
            | Primitive::UserScan { .. }
            | Primitive::UserFold(_)
            | Primitive::UserKernel(_) => Err(for_gpus()),
        }
    }
}

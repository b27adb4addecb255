//! Fourier transforms, by `rustfft` and `realfft`. Threads share out the lines.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::{Fft, FftNum, FftPlanner};
use wavefold_base::{Result, raise};
use wavefold_ir::{DType, Form, Id, Primitive, Rewriter, Split, Transform, Vertex, is_smooth};

use super::machine::pieces;
use super::shared::Shared;
use super::workers::{TASK, Workers};

/// Lines that lie across the memory are taken this many at a time, so that each cache line is used whole; or as many as
/// have so many points.
const STRIP: usize = 16;
const STRIP_POINTS: usize = 1 << 22;
/// A longer line's tables are too large to stay with a cached job.
const LONGEST_KEPT: usize = 1 << 16;

/// A transform reads whole lines from memory, so the work before it is quicker as a stage of its own.
pub(super) fn from_memory(new: &mut Rewriter, vertex: &Vertex) -> Option<Id> {
    let Primitive::Fft(_) = vertex.op.primitive()? else { return None };
    let input = &new.graph[vertex.inputs[0]].op;
    if input.is_source() || input.primitive().is_some() {
        return None;
    }
    let inputs = vec![new.stored(vertex.inputs[0])];
    Some(new.add(Vertex { inputs, op: vertex.op.clone(), ..*vertex }))
}

fn strip_of(split: Split) -> usize {
    (STRIP_POINTS / split.length).clamp(1, STRIP).min(split.inner)
}

/// `rustfft` ends the process if it cannot allocate. So this first asks for about what its tables and scratch take.
fn ask_for_room<T>(split: Split) -> Result<()> {
    let (strip, [tables, scratch]) = (strip_of(split), if is_smooth(split.length) { [2, 1] } else { [8, 5] });
    let threads = (split.outer * split.inner.div_ceil(strip)).min(rayon::current_num_threads());
    let points = split.length.saturating_mul(tables + threads * (scratch + 2 * strip));
    let mut room = Vec::<[T; 2]>::new();
    let refused =
        |_| raise::out_of_memory(format!("a Fourier transform of length {} on the host", split.length));
    std::hint::black_box(&mut room).try_reserve_exact(points).map_err(refused)
}

enum Plan<T> {
    Complex(Arc<dyn Fft<T>>),
    FromReal(Arc<dyn RealToComplex<T>>),
    ToReal(Arc<dyn ComplexToReal<T>>),
}

impl<T: FftNum + Pod> Plan<T> {
    fn new(form: Form, length: usize) -> Self {
        match form {
            Form::Forward => Self::Complex(FftPlanner::new().plan_fft_forward(length)),
            Form::Inverse => Self::Complex(FftPlanner::new().plan_fft_inverse(length)),
            Form::FromReal => Self::FromReal(RealFftPlanner::new().plan_fft_forward(length)),
            Form::ToReal => Self::ToReal(RealFftPlanner::new().plan_fft_inverse(length)),
        }
    }

    fn scratch(&self) -> Vec<Complex<T>> {
        match self {
            Self::Complex(plan) => vec![T::zeroed().into(); plan.get_outofplace_scratch_len()],
            Self::FromReal(plan) => plan.make_scratch_vec(),
            Self::ToReal(plan) => plan.make_scratch_vec(),
        }
    }

    /// `line` is spoilt. The real forms fail only for wrong lengths, or imaginary parts that are cleared here.
    fn apply(&self, line: &mut [T], out: &mut [T], scratch: &mut [Complex<T>]) {
        match self {
            Self::Complex(plan) => {
                plan.process_outofplace_with_scratch(cast_slice_mut(line), cast_slice_mut(out), scratch)
            }
            Self::FromReal(plan) => _ = plan.process_with_scratch(line, cast_slice_mut(out), scratch),
            Self::ToReal(plan) => {
                line[1] = T::zeroed();
                line.get_mut(out.len() + 1).into_iter().for_each(|last| *last = T::zeroed());
                _ = plan.process_with_scratch(cast_slice_mut(line), out, scratch);
            }
        }
    }
}

/// Copies `out.len() / length` columns of `rows`, which are `inner` apart, to a line each.
fn gather<V: Pod>(rows: &[V], [length, inner]: [usize; 2], out: &mut [V]) {
    for (at, row) in rows.chunks(inner).take(length).enumerate() {
        out.chunks_exact_mut(length).zip(row).for_each(|(line, &value)| line[at] = value);
    }
}

/// Copies the values at `at` in each of `lines` of `length` to `row`.
fn scatter<V: Pod>(lines: &[V], [length, at]: [usize; 2], row: &mut [V]) {
    lines.chunks_exact(length).zip(row).for_each(|(line, value)| *value = line[at]);
}

pub(super) struct Transformer {
    transform: Transform,
    single: OnceLock<Plan<f32>>,
    double: OnceLock<Plan<f64>>,
}

impl Transformer {
    pub(super) fn new(transform: Transform) -> Self {
        Self { transform, single: OnceLock::new(), double: OnceLock::new() }
    }

    pub(super) fn name(&self) -> &'static str {
        self.transform.name()
    }

    fn along_rows<T: FftNum + Pod>(
        &self,
        plan: &Plan<T>,
        input: &[T],
        out: &mut [T],
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        let [from, to] = self.transform.sides().map(|[values, elements]| values * elements);
        let each = (TASK / from).max(1);
        let work = |(input, out): (&[T], &mut [T])| {
            let (mut line, mut scratch) = (vec![T::zeroed(); from], plan.scratch());
            for (row, out) in input.chunks(from).zip(out.chunks_mut(to)) {
                line.copy_from_slice(row);
                plan.apply(&mut line, out, &mut scratch);
            }
        };
        workers.each(input.chunks(each * from).zip(out.chunks_mut(each * to)), work, drop)
    }

    fn down_columns<T: FftNum + Pod>(
        &self,
        plan: &Plan<T>,
        input: &[T],
        out: &mut [T],
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        let (Split { outer, inner, .. }, [[from, given], [to, made]]) =
            (self.transform.split, self.transform.sides());
        let full = strip_of(self.transform.split);
        let (strips, out) = (inner.div_ceil(full), Shared::new(cast_slice_mut(out)));
        let work = |task: Range<usize>| {
            let [mut lines, mut results] =
                [from * given, to * made].map(|each| vec![T::zeroed(); each * full]);
            let mut scratch = plan.scratch();
            for (sheet, left) in task.map(|strip| (strip / strips, strip % strips * full)) {
                let (width, rows) = (full.min(inner - left), &input[(sheet * from * inner + left) * given..]);
                let lines = &mut lines[..width * from * given];
                match given {
                    1 => gather(rows, [from, inner], lines),
                    _ => gather::<[T; 2]>(cast_slice(rows), [from, inner], cast_slice_mut(lines)),
                }
                for (line, result) in lines.chunks_mut(from * given).zip(results.chunks_mut(to * made)) {
                    plan.apply(line, result, &mut scratch);
                }
                for at in 0..to {
                    let (first, size) = ((sheet * to + at) * inner + left, made * size_of::<T>());
                    let fill = |row: &mut [u8]| match made {
                        1 => scatter(&results, [to, at], cast_slice_mut(row)),
                        _ => scatter::<[T; 2]>(cast_slice(&results), [to, at], cast_slice_mut(row)),
                    };
                    // SAFETY: each strip has its own columns.
                    unsafe { out.fill(first * size..(first + width) * size, fill) };
                }
            }
        };
        workers.each(pieces(0..outer * strips, (TASK / (from * full)).max(1)), work, drop)
    }

    fn run_as<T: FftNum + Pod>(
        &self,
        kept: &OnceLock<Plan<T>>,
        input: &[u8],
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        let (Transform { form, split, .. }, passing) = (self.transform, OnceLock::new());
        let plan =
            if split.length <= LONGEST_KEPT { kept } else { ask_for_room::<T>(split).map(|()| &passing)? }
                .get_or_init(|| Plan::new(form, split.length));
        let run = if split.inner == 1 { Self::along_rows } else { Self::down_columns };
        run(self, plan, cast_slice(input), cast_slice_mut(out), workers)
    }

    pub(super) fn run(
        &self,
        dtype: DType,
        input: &[u8],
        out: &mut [u8],
        workers: &mut Workers<'_, '_>,
    ) -> Result<()> {
        match dtype {
            DType::F64 => self.run_as(&self.double, input, out, workers),
            _ => self.run_as(&self.single, input, out, workers),
        }
    }
}

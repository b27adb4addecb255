//! Matrix products: floats by the `matrixmultiply` crate, and integers by plain loops.

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_base::Result;

use super::lane::Lane;
use super::machine::pieces;
use super::simd;
use super::workers::Workers;
use wavefold_ir::DType;
use wavefold_ir::{Factor, Product};

/// A task packs the whole right factor again, so it takes as many rows as leave this many tasks.
const TASKS: usize = 32;
const TASK_ROWS: std::ops::RangeInclusive<usize> = 32..=256;

/// Elements `[line, term]` of one factor.
#[derive(Clone, Copy)]
struct Matrix<'a, T> {
    elements: &'a [T],
    lines: usize,
    terms: usize,
    strides: [usize; 2],
    along_terms: bool,
}

impl<'a, T> Matrix<'a, T> {
    /// It holds exactly the elements from its first to its last.
    fn new(
        all: &'a [T],
        factor: &Factor,
        product: &Product,
        sheet: usize,
        lines: std::ops::Range<usize>,
    ) -> Self {
        let (batch, first) =
            ((sheet / product.parts()) as i64, sheet % product.parts() * product.part_length);
        let strides = if factor.along_terms { [product.terms, 1] } else { [1, factor.side] };
        let matrix = factor.batches.reach(&(batch..batch + 1)).start as usize * factor.side * product.terms;
        let (start, terms) = (
            matrix + lines.start * strides[0] + first * strides[1],
            product.part_length.min(product.terms - first),
        );
        let elements = &all[start..=start + (lines.len() - 1) * strides[0] + (terms - 1) * strides[1]];
        Self { elements, lines: lines.len(), terms, strides, along_terms: factor.along_terms }
    }
}

macro_rules! gemm {
    ($($name:ident $type:ty;)*) => {$(
        fn $name(a: Matrix<'_, $type>, b: Matrix<'_, $type>, out: &mut [$type]) {
            let (out, [a_line, a_term], [b_line, b_term]) =
                (&mut out[..a.lines * b.lines], a.strides.map(|step| step as isize), b.strides.map(|step| step as isize));
            // SAFETY: a `Matrix` holds every element that its sizes and strides reach, `out` has just been
            // cut to a dense matrix of the product's size, and it is borrowed uniquely.
            unsafe {
                matrixmultiply::$name(
                    a.lines, a.terms.min(b.terms), b.lines,
                    1.0, a.elements.as_ptr(), a_line, a_term, b.elements.as_ptr(), b_term, b_line,
                    0.0, out.as_mut_ptr(), b.lines as isize, 1,
                );
            }
        }
    )*};
}

gemm! { sgemm f32; dgemm f64; }

fn loops<T: Lane>(a: Matrix<'_, T>, b: Matrix<'_, T>, out: &mut [T]) {
    for (row, out) in out.chunks_mut(b.lines).enumerate() {
        let left = |term: usize| a.elements[row * a.strides[0] + term * a.strides[1]];
        out.fill(T::zeroed());
        if !b.along_terms {
            for (factor, right) in (0..a.terms).map(left).zip(b.elements.chunks(b.strides[1])) {
                simd::update(out, right, |total, value| *total = total.plus(factor.times(value)));
            }
        } else {
            for (total, right) in out.iter_mut().zip(b.elements.chunks(b.strides[0])) {
                *total =
                    (0..a.terms).map(left).zip(right).fold(*total, |total, (a, &b)| total.plus(a.times(b)));
            }
        }
    }
}

fn share<T: Lane>(
    product: &Product,
    factors: [&[u8]; 2],
    out: &mut [u8],
    workers: &mut Workers<'_, '_>,
    multiply: fn(Matrix<'_, T>, Matrix<'_, T>, &mut [T]),
) -> Result<()> {
    let ([left, right], [a, b]) = (&product.factors, factors.map(cast_slice::<u8, T>));
    let rows = (product.sheets() * left.side / TASKS)
        .next_power_of_two()
        .clamp(*TASK_ROWS.start(), *TASK_ROWS.end());
    let sheets = cast_slice_mut::<u8, T>(out).chunks_mut(left.side * right.side).enumerate();
    let tasks = sheets.flat_map(|(sheet, out)| {
        pieces(0..left.side, rows)
            .zip(out.chunks_mut(rows * right.side))
            .map(move |(rows, out)| (sheet, rows, out))
    });
    let work = |(sheet, rows, out)| {
        multiply(
            Matrix::new(a, left, product, sheet, rows),
            Matrix::new(b, right, product, sheet, 0..right.side),
            out,
        );
    };
    workers.each(Vec::from_iter(tasks).into_iter(), work, drop)
}

/// The factors and `out` are lanes of `dtype`. Signed integers wrap as unsigned ones do.
pub(super) fn run(
    product: &Product,
    dtype: DType,
    factors: [&[u8]; 2],
    out: &mut [u8],
    workers: &mut Workers<'_, '_>,
) -> Result<()> {
    match dtype {
        DType::F32 => share(product, factors, out, workers, sgemm),
        DType::F64 => share(product, factors, out, workers, dgemm),
        DType::I64 | DType::U64 => share(product, factors, out, workers, loops::<u64>),
        _ => share(product, factors, out, workers, loops::<u32>),
    }
}

//! The cases of matrix products.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavefold::{Array, Float, f16};
use wavefold_validation::{Sample, Value};

use super::cases::{CALLS, Case, timed};
use super::data::{Data, Input};
use super::timing::{Measured, measure};

pub(super) const CASES: &[(&str, Case)] = &[
    ("matmul4096_f32", |data| square::<f32>(data, false, 1e-5)),
    ("matmul4096_f16", |data| square::<f16>(data, false, 1e-3)),
    ("matmul4096_transposed_f32", |data| square::<f32>(data, true, 1e-5)),
    ("matrix_vector_f32", |data| with_vector(data, false)),
    ("vector_matrix_f32", |data| with_vector(data, true)),
    ("gram64_f32", gram),
];

/// Checks one result in every 61 of a matrix of `columns`, whose terms are what `term` gives.
fn check<T: Sample>(
    got: &[T],
    [columns, terms]: [usize; 2],
    tolerance: f64,
    term: impl Fn(usize, usize, usize) -> f64 + Sync,
) -> Result<()> {
    (0..got.len()).into_par_iter().step_by(61).try_for_each(|index| {
        let want: f64 = (0..terms).map(|k| term(index / columns, k, index % columns)).sum();
        ensure!(
            (got[index].value().float() - want).abs() <= tolerance * want,
            "wrong result at index {index}: got {:?}, want {want}",
            got[index]
        );
        Ok(())
    })
}

/// The side is 4,096 for 2^28 elements, and shrinks with them.
fn square<T: Sample + Float>(data: &Data, turned: bool, tolerance: f64) -> Result<Measured> {
    let side = 1 << (data.count.ilog2() / 2 - 2).min(12);
    let rounded = |number| {
        let values: Vec<T> = data.input(number)?.host[..side * side]
            .iter()
            .map(|&x| T::from_value(Value::Float(x.into())))
            .collect();
        anyhow::Ok((
            data.engine.upload(&values)?.reshape([side, side]),
            Vec::from_iter(values.into_iter().map(Into::<f64>::into)),
        ))
    };
    let ((a, left), (b, right)) = (rounded(0)?, rounded(1)?);
    let build = || a.matmul(&if turned { b.transpose() } else { b.clone() });
    let measured = measure(data, CALLS, 3 * side * side * size_of::<T>(), || data.engine.eval(&build()))?;
    let term = |row, k, column| {
        left[row * side + k] * right[if turned { column * side + k } else { k * side + column }]
    };
    check(&data.engine.read(&build())?, [side; 2], tolerance, term).map(|()| measured)
}

fn with_vector(data: &Data, vector_first: bool) -> Result<Measured> {
    let (Input { host, device }, side) = (data.input(0)?, 1 << (data.count.ilog2() / 2));
    let weights = &data.input(1)?.host[..side];
    let (vector, matrix): (_, Array<f32>) =
        (data.engine.upload(weights)?, device.head(side * side).reshape([side, side]));
    let at = |result: usize, k: usize| if vector_first { k * side + result } else { result * side + k };
    let want = |result| (0..side).map(|k| f64::from(host[at(result, k)]) * f64::from(weights[k])).sum();
    timed(
        data,
        side * side,
        || if vector_first { vector.matmul(&matrix) } else { matrix.matmul(&vector) },
        1e-5,
        want,
    )
}

/// A small result with a long inner size.
fn gram(data: &Data) -> Result<Measured> {
    let (Input { host, device }, terms) = (data.input(0)?, data.count / 64);
    let tall = device.reshape([terms, 64]);
    let measured =
        measure(data, CALLS, 4 * data.count, || data.engine.eval(&tall.transpose().matmul(&tall)))?;
    let term = |row, k, column| f64::from(host[k * 64 + row]) * f64::from(host[k * 64 + column]);
    check(&data.engine.read(&tall.transpose().matmul(&tall))?, [64, terms], 1e-5, term).map(|()| measured)
}

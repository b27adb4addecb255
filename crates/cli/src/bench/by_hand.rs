//! What a careful programmer would write by hand for the CPU, to hold the engine against. Each loop has the
//! engine's maths and instruction sets, and writes to memory that it already has.

use anyhow::Result;
use multiversion::multiversion;
use rayon::prelude::*;

use super::cases::{CALLS, Case};
use super::data::{Data, total, verify};
use super::ordering::keys;
use super::timing::{Measured, measure};

pub(super) const CASES: &[(&str, Case)] =
    &[("rayon_add_f32", add), ("rayon_chain_f32", chain), ("rayon_sum_f32", sum), ("rayon_sort_u32", sort)];

const SHARE: usize = 1 << 15;

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn fill<F: Fn(f32, f32, f32) -> f32>(out: &mut [f32], inputs: [&[f32]; 3], function: F) {
    for (((out, &a), &b), &c) in out.iter_mut().zip(inputs[0]).zip(inputs[1]).zip(inputs[2]) {
        *out = function(a, b, c);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
fn share_sum(values: &[f32]) -> f64 {
    let ((groups, rest), mut totals) = (values.as_chunks::<64>(), [0.0_f32; 64]);
    for group in groups {
        totals.iter_mut().zip(group).for_each(|(total, value)| *total += value);
    }
    totals.iter().chain(rest).map(|&total| f64::from(total)).sum()
}

#[inline(always)]
fn tanh(x: f32) -> f32 {
    let twice = 2.0 * if x.abs() > 10.0 { 10.0 } else { x.abs() };
    let shifted = twice * std::f32::consts::LOG2_E + 12_582_912.0;
    let whole = shifted - 12_582_912.0;
    let r = twice - whole * 0.693_145_75 - whole * 1.428_606_8e-6;
    let tail = (((0.001_394_173_6 * r + 0.008_367_015) * r + 0.041_666_392) * r + 0.166_665_4) * r + 0.5;
    let scale = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    let grown = scale * (r + r * r * tail) + (scale - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}

fn elementwise(
    data: &Data,
    inputs: usize,
    function: impl Fn(f32, f32, f32) -> f32 + Sync + Copy,
    want: fn([f32; 3]) -> f64,
) -> Result<Measured> {
    let (mut out, all) =
        (vec![0.0; data.count], [&data.input(0)?.host, &data.input(1)?.host, &data.input(2)?.host]);
    let measured = measure(data, CALLS, 4 * (inputs + 1) * data.count, || {
        let shares = out.par_chunks_mut(SHARE).enumerate();
        shares.for_each(|(share, out)| fill(out, all.map(|input| &input[share * SHARE..]), function));
        Ok(())
    })?;
    verify(&out, 5e-7, |index| want(all.map(|input| input[index]))).map(|()| measured)
}

fn add(data: &Data) -> Result<Measured> {
    elementwise(data, 2, |a, b, _| a + b, |[a, b, _]| (a + b).into())
}

fn chain(data: &Data) -> Result<Measured> {
    elementwise(
        data,
        3,
        #[inline(always)]
        |a, b, c| tanh(a * b + c) * 0.5,
        |[a, b, c]| f64::from(a * b + c).tanh() * 0.5,
    )
}

fn sum(data: &Data) -> Result<Measured> {
    let (values, mut got) = (&data.input(0)?.host, 0.0);
    let measured = measure(data, CALLS, 4 * data.count, || {
        got = std::hint::black_box(values.par_chunks(SHARE).map(share_sum).sum::<f64>());
        Ok(())
    })?;
    verify(&[got], 1e-6, |_| total(values.len(), |index| values[index].into())).map(|()| measured)
}

/// `par_sort_unstable`, without the time of refilling its input.
fn sort(data: &Data) -> Result<Measured> {
    let keys = keys(data);
    let mut sorted = keys.clone();
    super::timing::measure_rounds(data, &data.engine, 1, 8 * data.count, || {
        sorted.copy_from_slice(&keys);
        let start = std::time::Instant::now();
        sorted.par_sort_unstable();
        Ok(start.elapsed())
    })
}

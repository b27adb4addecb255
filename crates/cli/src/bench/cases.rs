//! The cases of elementwise work, reductions and transfers. `benches/peers` times the same on CUDA.

use std::time::Instant;

use anyhow::Result;
use wavefold::Array;
use wavefold_validation::{Sample, reference};

use super::data::{Data, Input, total, verify};
use super::timing::{Measured, measure};

pub(super) const COPY: &str = "copy_f32";
pub(super) const CALLS: usize = 10;
const SMALL: usize = 1024;
const SUM_ERROR: f64 = 1e-6;

pub(super) type Case = fn(&Data) -> Result<Measured>;

pub(super) const CASES: &[(&str, Case)] = &[
    ("first_result", first_result),
    (COPY, copy),
    ("add_f32", add),
    ("chain_f32", chain),
    ("sum_f32", sum),
    ("max_f32", |data| statistic(data, Array::max, 0.0, |a| a[argmax(a)].into())),
    ("argmax_f32", |data| statistic(data, Array::argmax, 0.0, |a| argmax(a) as f64)),
    ("var_f32", |data| statistic(data, Array::var, 1e-5, variance)),
    ("squared_error_f32", squared_error),
    ("five_stats_f32", five_stats),
    ("exact_sum_f32", |data| {
        statistic(data, Array::exact_sum, 0.0, |a| reference::exact_quotient(a.iter().copied(), 1).into())
    }),
    ("sum_u8", sum_bytes),
    ("sum_axis0_f32", |data| axis_sum(data, square_width(data), 0)),
    ("sum_axis1_f32", |data| axis_sum(data, square_width(data), 1)),
    ("sum_axis0_width4_f32", |data| axis_sum(data, 4, 0)),
    ("sum_axis1_width4_f32", |data| axis_sum(data, 4, 1)),
    ("softmax4096_f32", softmax),
    ("transpose_f32", transpose),
    ("upload", upload),
    ("download", download),
    ("small_op", small_op),
    ("small_round_trip", small_round_trip),
];

/// Times building and evaluating an array that must move `words` words, and then checks it.
pub(super) fn timed<T: Sample>(
    data: &Data,
    words: usize,
    build: impl Fn() -> Array<T>,
    tolerance: f64,
    want: impl Fn(usize) -> f64 + Sync,
) -> Result<Measured> {
    let measured = measure(data, CALLS, words * 4, || data.engine.eval(&build()))?;
    data.check(&build(), tolerance, want)?;
    Ok(measured)
}

/// From an open device that has compiled nothing to a sum on the host. It can be timed only once.
fn first_result(data: &Data) -> Result<Measured> {
    let (values, start) = (vec![1.0_f32; SMALL], Instant::now());
    let sum = data.engine.scalar(&data.engine.upload(&values)?.sum())?;
    let (microseconds, stats) = (start.elapsed().as_secs_f64() * 1e6, data.engine.stats());
    verify(&[sum], 0.0, |_| SMALL as f64)?;
    Ok(Measured {
        microseconds,
        joules: [None; 2],
        bytes: SMALL * 4,
        extra_bytes: stats.peak_bytes,
        staging_bytes: stats.staging_bytes,
    })
}

fn copy(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    timed(data, 2 * data.count, || device.bitcast::<u32>(), 0.0, |index| host[index].to_bits().into())
}

fn add(data: &Data) -> Result<Measured> {
    let (a, b) = (data.input(0)?, data.input(1)?);
    timed(data, 3 * data.count, || &a.device + &b.device, 0.0, |index| (a.host[index] + b.host[index]).into())
}

fn chain(data: &Data) -> Result<Measured> {
    let (a, b, c) = (data.input(0)?, data.input(1)?, data.input(2)?);
    let want = |index: usize| f64::from(a.host[index] * b.host[index] + c.host[index]).tanh() * 0.5;
    timed(data, 4 * data.count, || (&a.device * &b.device + &c.device).tanh() * 0.5, 5e-7, want)
}

fn statistic<T: Sample>(
    data: &Data,
    build: fn(&Array<f32>) -> Array<T>,
    tolerance: f64,
    want: fn(&[f32]) -> f64,
) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let want = want(host);
    timed(data, data.count, || build(device), tolerance, |_| want)
}

fn mean(values: &[f32]) -> f64 {
    total(values.len(), |index| values[index].into()) / values.len() as f64
}

fn variance(values: &[f32]) -> f64 {
    let mean = mean(values);
    total(values.len(), |index| (f64::from(values[index]) - mean).powi(2)) / values.len() as f64
}

fn argmax(values: &[f32]) -> usize {
    (0..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best })
}

fn sum(data: &Data) -> Result<Measured> {
    statistic(data, Array::sum, SUM_ERROR, |a| mean(a) * a.len() as f64)
}

fn squared_error(data: &Data) -> Result<Measured> {
    let (a, b) = (data.input(0)?, data.input(1)?);
    let want = total(data.count, |index| f64::from(a.host[index] - b.host[index]).powi(2));
    timed(data, 2 * data.count, || (&a.device - &b.device).square().sum(), SUM_ERROR, |_| want)
}

fn five_stats(data: &Data) -> Result<Measured> {
    let Input { host, device: a } = data.input(0)?;
    let call = || data.engine.eval((&a.min(), &a.max(), &a.mean(), &a.var(), &a.argmax()));
    let measured = measure(data, CALLS, data.count * 4, call)?;
    let (low, high, average, spread, top) = call()?;
    data.check(&low, 0.0, |_| host.iter().copied().fold(f32::INFINITY, f32::min).into())?;
    data.check(&high, 0.0, |_| host[argmax(host)].into())?;
    data.check(&average, SUM_ERROR, |_| mean(host))?;
    data.check(&spread, 1e-5, |_| variance(host))?;
    data.check(&top, 0.0, |_| argmax(host) as f64)?;
    Ok(measured)
}

/// As many bytes as the other cases read, so four times the elements.
fn sum_bytes(data: &Data) -> Result<Measured> {
    let host: &[u8] = bytemuck::cast_slice(&data.input(0)?.host);
    let (device, want) = (data.engine.upload(host)?, total(host.len(), |index| host[index].into()));
    timed(data, data.count, || device.sum(), 0.0, |_| want)
}

fn square_width(data: &Data) -> usize {
    data.count >> (data.count.ilog2() / 2)
}

fn axis_sum(data: &Data, width: usize, axis: usize) -> Result<Measured> {
    let (Input { host, device }, height) = (data.input(0)?, data.count / width);
    let (results, length, between_results, between_terms) =
        if axis == 0 { (width, height, 1, width) } else { (height, width, width, 1) };
    let want = |result: usize| {
        (0..length).map(|term| f64::from(host[result * between_results + term * between_terms])).sum()
    };
    timed(data, data.count + results, || device.reshape([height, width]).sum_axis(axis), SUM_ERROR, want)
}

fn softmax(data: &Data) -> Result<Measured> {
    const WIDTH: usize = 4096;
    let Input { host, device } = data.input(0)?;
    let power = |index: usize| f64::from(host[index]).exp();
    let sums: Vec<f64> = (0..data.count / WIDTH)
        .map(|row| (0..WIDTH).map(|column| power(row * WIDTH + column)).sum())
        .collect();
    timed(
        data,
        2 * data.count,
        || device.reshape([sums.len(), WIDTH]).softmax(1),
        2e-6,
        |index| power(index) / sums[index / WIDTH],
    )
}

fn transpose(data: &Data) -> Result<Measured> {
    let (Input { host, device }, width) = (data.input(0)?, square_width(data));
    let height = data.count / width;
    let want = |index: usize| host[index % height * width + index / height].into();
    timed(data, 2 * data.count, || device.reshape([height, width]).transpose(), 0.0, want)
}

fn upload(data: &Data) -> Result<Measured> {
    let host = &data.input(0)?.host;
    let measured = measure(data, 1, data.count * 4, || data.engine.upload(host))?;
    data.check(&data.engine.upload(host)?, 0.0, |index| host[index].into())?;
    Ok(measured)
}

fn download(data: &Data) -> Result<Measured> {
    let (Input { host, device }, mut values) = (data.input(0)?, vec![-1.0; data.count]);
    let measured = measure(data, 1, data.count * 4, || data.engine.read_into(device, &mut values))?;
    verify(&values, 0.0, |index| host[index].into())?;
    Ok(measured)
}

fn small_op(data: &Data) -> Result<Measured> {
    let host = &data.input(0)?.host[..SMALL];
    let a = data.engine.upload(host)?;
    let measured = measure(data, 1000, SMALL * 8, || data.engine.eval(&(&a + &a)))?;
    data.check(&(&a + &a), 0.0, |index| (host[index] * 2.0).into())?;
    Ok(measured)
}

fn small_round_trip(data: &Data) -> Result<Measured> {
    let host = &data.input(0)?.host[..SMALL];
    let a = data.engine.upload(host)?;
    let measured = measure(data, 200, SMALL * 4, || data.engine.scalar(&a.sum()))?;
    data.check(&a.sum(), SUM_ERROR, |_| mean(host) * SMALL as f64)?;
    Ok(measured)
}

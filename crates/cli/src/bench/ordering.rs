//! The cases of scans, gathers, filters, histograms, sorts, selection and segments.

use anyhow::{Result, ensure};
use rayon::prelude::*;
use wavefold::{Array, Bins, Scan};
use wavefold_validation::Generator;

use super::cases::{CALLS, Case, timed};
use super::data::{Data, Input, verify};
use super::timing::{Measured, measure};

pub(super) const CASES: &[(&str, Case)] = &[
    ("scan_u32", |data| scan_integers(data, Scan::inclusive())),
    ("scan_wrapping_u32", |data| scan_integers(data, Scan::inclusive().wrapping())),
    ("scan_f32", scan_floats),
    ("gather_f32", |data| gather(data, Array::gather)),
    ("gather_or_f32", |data| gather(data, |x, at| x.gather_or(at, 0.0))),
    ("filter_half_f32", filter),
    ("histogram256_f32", |data| histogram(data, &data.input(0)?.host)),
    ("histogram256_equal_f32", |data| histogram(data, &vec![0.5; data.count])),
    ("sort_u32", |data| sort(data, keys(data))),
    ("sort_equal_u32", |data| sort(data, vec![0x1234_5678; data.count])),
    ("sort_pairs_u32", sort_pairs),
    ("argsort_f32", argsort),
    ("top100_f32", top),
    ("median_f32", median),
    ("segments_even_f32", |data| segments(data, |segment, segments, count| segment * (count / segments))),
    ("segments_skewed_f32", |data| segments(data, |segment, _, _| segment)),
];

pub(super) fn keys(data: &Data) -> Vec<u32> {
    (0..data.count).into_par_iter().map(|index| Generator::new(index as u64).bits() as u32).collect()
}

fn running<T: Copy, S: Copy + Default>(values: &[T], add: impl Fn(S, T) -> S) -> Vec<S> {
    let mut total = S::default();
    let step = |&value: &T| {
        total = add(total, value);
        total
    };
    values.iter().map(step).collect()
}

/// The values are from 0 to 3, so that their total fits.
fn scan_integers(data: &Data, how: Scan) -> Result<Measured> {
    let host: Vec<u32> = keys(data).iter().map(|key| key >> 30).collect();
    let (device, want) = (data.engine.upload(&host)?, running(&host, |total: u32, value| total + value));
    timed(data, 2 * data.count, || device.cumsum_with(how.clone()), 0.0, |index| want[index].into())
}

/// As many random indices as there are elements.
fn gather(data: &Data, gather: fn(&Array<f32>, &Array<u32>) -> Array<f32>) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let indices: Vec<u32> = keys(data).iter().map(|key| key % data.count as u32).collect();
    let at = data.engine.upload(&indices)?;
    timed(data, 3 * data.count, || gather(device, &at), 0.0, |index| host[indices[index] as usize].into())
}

fn scan_floats(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let want = running(host, |total: f64, value| total + f64::from(value));
    timed(data, 2 * data.count, || device.cumsum(), 1e-6, |index| want[index])
}

fn filter(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let want: Vec<f32> = host.par_iter().copied().filter(|&value| value > 0.5).collect();
    let build = || device.filter(&device.gt(0.5));
    data.check(&build().length(), 0.0, |_| want.len() as f64)?;
    timed(data, data.count + want.len(), build, 0.0, |index| want[index].into())
}

fn histogram(data: &Data, host: &[f32]) -> Result<Measured> {
    let (device, mut want) = (data.engine.upload(host)?, [0_u32; 256]);
    host.iter().for_each(|value| want[(value * 256.0) as usize] += 1);
    timed(data, data.count, || device.histogram(&Bins::even(256, 0.0, 1.0)), 0.0, |bin| want[bin].into())
}

fn sort(data: &Data, mut host: Vec<u32>) -> Result<Measured> {
    let device = data.engine.upload(&host)?;
    host.par_sort_unstable();
    timed(data, 2 * data.count, || device.sort(), 0.0, |index| host[index].into())
}

/// Each key above its index, sorted: so in the keys' stable order.
fn stable_order(keys: impl IndexedParallelIterator<Item = u32>) -> Vec<u64> {
    let mut pairs: Vec<u64> =
        keys.enumerate().map(|(index, key)| u64::from(key) << 32 | index as u64).collect();
    pairs.par_sort_unstable();
    pairs
}

fn sort_pairs(data: &Data) -> Result<Measured> {
    let (keys, values) = (keys(data), data.input(0)?);
    let (device, order) = (data.engine.upload(&keys)?, stable_order(keys.into_par_iter()));
    let call = || data.engine.eval((&device.sort(), &values.device.sort_by_key(&device)));
    let measured = measure(data, CALLS, 16 * data.count, call)?;
    let (sorted, carried) = call()?;
    data.check(&sorted, 0.0, |index| (order[index] >> 32) as f64)?;
    data.check(&carried, 0.0, |index| values.host[order[index] as u32 as usize].into())?;
    Ok(measured)
}

/// The values and their indices, as PyTorch's `sort` gives.
fn argsort(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let order = stable_order(host.par_iter().map(|value| value.to_bits()));
    let call = || data.engine.eval((&device.sort(), &device.argsort()));
    let measured = measure(data, CALLS, 12 * data.count, call)?;
    let (sorted, indices) = call()?;
    data.check(&sorted, 0.0, |index| f32::from_bits((order[index] >> 32) as u32).into())?;
    data.check(&indices, 0.0, |index| (order[index] as u32).into())?;
    Ok(measured)
}

fn top(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let call = || {
        let (values, indices) = device.top_k(100);
        data.engine.eval((&values, &indices))
    };
    let measured = measure(data, CALLS, 4 * data.count, call)?;
    let (values, indices) = call()?;
    let (values, indices) = data.engine.read((&values, &indices))?;
    // If the last value found is too small, this has more than 100 before it and the check fails.
    let mut best: Vec<usize> =
        (0..host.len()).into_par_iter().filter(|&index| host[index] >= values[99]).collect();
    best.sort_by(|&a, &b| host[b].total_cmp(&host[a]));
    ensure!(best.len() >= 100, "only {} values are as large as the 100th", best.len());
    verify(&indices, 0.0, |rank| best[rank] as f64)?;
    verify(&values, 0.0, |rank| host[best[rank]].into())?;
    Ok(measured)
}

fn median(data: &Data) -> Result<Measured> {
    let Input { host, device } = data.input(0)?;
    let mut values = host.clone();
    let (below, &mut above, _) = values.select_nth_unstable_by(data.count / 2, f32::total_cmp);
    let want = (below.iter().copied().fold(0.0, f32::max) + above) / 2.0;
    timed(data, data.count, || device.median(), 0.0, |_| want.into())
}

/// One segment for each 256 elements. `start` gives each one's offset, and the last runs to the end.
fn segments(data: &Data, start: fn(usize, usize, usize) -> usize) -> Result<Measured> {
    let (Input { host, device }, segments) = (data.input(0)?, data.count / 256);
    let offsets: Vec<u32> = (0..segments)
        .map(|segment| start(segment, segments, data.count))
        .chain([data.count])
        .map(|at| at as u32)
        .collect();
    let at = data.engine.upload(&offsets)?;
    let want = |segment: usize| {
        host[offsets[segment] as usize..offsets[segment + 1] as usize]
            .iter()
            .map(|&value| f64::from(value))
            .sum()
    };
    timed(data, data.count + 2 * segments, || device.sum_segments(&at), 1e-6, want)
}

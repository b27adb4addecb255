//! The tables that a GPU's Fourier transforms read.

use std::f64::consts::FRAC_PI_2;

use num_complex::Complex64;
use rustfft::FftPlanner;
use wavefold_ir::{DType, Section};

/// `exp(-2 pi i k / n)`. The angle is reduced in integers, so quarter turns are exact.
pub fn root(k: u64, n: u64) -> Complex64 {
    let (quarters, rest) = (k % n * 4 / n, k % n * 4 % n);
    let (sin, cos) = libm::sincos(FRAC_PI_2 * rest.min(n - rest) as f64 / n as f64);
    let within = if 2 * rest > n { Complex64::new(sin, -cos) } else { Complex64::new(cos, -sin) };
    (0..quarters).fold(within, |z, _| Complex64::new(z.im, -z.re))
}

fn values(section: Section) -> Vec<Complex64> {
    let (each, chirp) = (0..section.values() as u64, |k: u64, length: usize| root(k * k, 2 * length as u64));
    match section {
        Section::Roots { of, step, .. } => each.map(|k| root(k * step as u64, of as u64)).collect(),
        Section::Chirp { length } => each.map(|k| chirp(k, length)).collect(),
        Section::Filter { length, padded } => {
            let tap =
                |k: u64| if k < length as u64 { chirp(k, length).conj() / padded as f64 } else { 0.0.into() };
            let mut taps = Vec::from_iter(each.map(|k| tap(k.min(padded as u64 - k))));
            FftPlanner::new().plan_fft_forward(padded).process(&mut taps);
            taps
        }
    }
}

/// The bytes of `sections`, as pairs of `dtype`.
pub fn tabulate(sections: &[Section], dtype: DType) -> Vec<u8> {
    let parts = sections.iter().flat_map(|&section| values(section)).flat_map(|z| [z.re, z.im]);
    parts.flat_map(|part| dtype.encode(part).to_le_bytes().into_iter().take(dtype.bytes())).collect()
}

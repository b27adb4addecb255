use std::f64::consts::TAU;

use wavefold::Complex;

/// The terms at `frequencies` of the discrete Fourier transform of `line`, each by its own sum. The inverse turns the
/// other way, and divides by the length.
pub fn dft(
    line: &[Complex<f64>],
    inverse: bool,
    frequencies: impl Iterator<Item = usize>,
) -> Vec<Complex<f64>> {
    let length = line.len();
    let (turn, scale) = if inverse { (TAU, 1.0 / length as f64) } else { (-TAU, 1.0) };
    let roots =
        Vec::from_iter((0..length).map(|at| Complex::from_polar(scale, turn * at as f64 / length as f64)));
    let term = |frequency: usize| {
        let step = |(sum, at): (Complex<f64>, usize), value| {
            let next = at + frequency;
            (sum + value * roots[at], if next < length { next } else { next - length })
        };
        line.iter().fold((0.0.into(), 0), step).0
    };
    frequencies.map(term).collect()
}

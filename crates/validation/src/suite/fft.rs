use wavefold::{Array, Complex, DType, Edge, Precision, iterate};

use super::{Bench, Outcome};
use crate::spectra::{self, Case, FORMS, Form, error};
use crate::{Failure, Sample, reference};

fn each_form(bench: &mut Bench<'_>, dtype: DType, shapes: &[[usize; 3]], forms: usize) -> Outcome {
    let some = |(number, &shape): (usize, &[usize; 3])| {
        (0..forms).map(move |turn| (FORMS[(number + turn) % 4], shape))
    };
    run(bench, dtype, &Vec::from_iter(shapes.iter().enumerate().flat_map(some)))
}

fn run(bench: &mut Bench<'_>, dtype: DType, cases: &[Case]) -> Outcome {
    let run = if dtype == DType::F64 { spectra::run::<f64> } else { spectra::run::<f32> };
    run(bench.engine, &mut bench.random, cases).map(drop)
}

/// Every butterfly, one to three passes, and Bluestein's method on chip.
pub(super) fn rows(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    if dtype == DType::F64 {
        return each_form(bench, dtype, &[[3, 120, 1], [2, 34, 1], [1, 4500, 1], [1, 6, 5]], 1);
    }
    each_form(bench, dtype, &[[3, 1, 1], [3, 2, 1], [300, 3, 1], [5, 4, 1]], 4)?;
    let lengths = [143, 1000, 1024, 364, 17, 1009, 38, 74, 135, 84, 2048, 4096];
    each_form(bench, dtype, &lengths.map(|length| [(2500 / length).max(1), length, 1]), 1)
}

pub(super) fn columns(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    each_form(bench, dtype, &[[2, 64, 19]], 4)?;
    each_form(bench, dtype, &[[7, 5, 3], [1, 23, 9], [2, 9, 5], [2, 15, 2]], 1)
}

/// Lines that take several kernels.
pub(super) fn long(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let cases = [
        (Form::Fft, [2, 6000, 1]),
        (Form::Ifft, [1, 17 * 256, 1]),
        (Form::Ifft, [1, 1200, 5]),
        (Form::Rfft, [1, 10_000, 1]),
        (Form::Irfft, [1, 2400, 4]),
        (Form::Ifft, [1, 2053, 1]),
    ];
    run(bench, dtype, &cases)
}

fn near<P: Precision + Sample>(bench: &Bench<'_>, what: &str, got: &Array<P>, want: &[f64]) -> Outcome {
    match error(&Vec::from_iter(bench.engine.read(got)?.into_iter().map(Into::into)), want) {
        ..1e-6 => Ok(()),
        off => Err(Failure::Wrong(format!("{what}: the error's norm is {off:e} of the result's"))),
    }
}

/// Work before and after a transform, several axes, a length on the device, and a loop.
pub(super) fn fused(bench: &mut Bench<'_>, _: DType) -> Outcome {
    let values = Vec::from_iter((0..720).map(|_| bench.random.unit() as f32 + 0.5));
    let (x, wide) = (Array::from_vec(values.clone()), Vec::from_iter(values.iter().map(|&x| f64::from(x))));
    let window = |at: usize| f64::from((at % 7) as f32);
    let levels = (0..=720 - 48).step_by(7).flat_map(|start| {
        let frame = Vec::from_iter((0..48).map(|at| Complex::from(wide[start + at] * window(at))));
        reference::dft(&frame, false, 0..25).into_iter().map(|z| (z.norm() + 1.0).ln())
    });
    let frames = x.windows([48]).step_by(0, 7) * (Array::<f32>::arange(48) % 7.0);
    near(bench, "a spectrogram", &(frames.rfft(1).abs() + 1.0).log(), &Vec::from_iter(levels))?;

    // A turn of each term moves the signal round.
    let [rows, columns] =
        [(24, 24), (30, 16)].map(|(length, terms)| Array::<f32>::arange(terms) / length as f32);
    let turns = Array::from_polar(1.0, (rows.insert_axis(1) + columns) * -std::f32::consts::TAU);
    let rolled = Vec::from_iter((0..720).map(|at| wide[(at / 30 + 23) % 24 * 30 + (at + 29) % 30]));
    let grid = x.reshape([24, 30]);
    near(bench, "a filter in two dimensions", &(grid.rfft([0, 1]) * turns).irfft([0, 1], 30), &rolled)?;

    let z = Array::from_pairs(&x.reshape([6, 60, 2]));
    let squared = iterate(z.clone(), 4, |z| z.fft(1).scale(60_f32.sqrt().recip()));
    near(bench, "four transforms in a loop", &squared.to_pairs(), &wide)?;
    let kept = z.filter(&Array::from_vec(vec![true, true, false, false, false, false]));
    near(bench, "rows that were filtered", &kept.fft(1).ifft(1).to_pairs(), &wide[..240])?;
    let padded = x.head(5).rfft(0).pad([(0, 1)], Edge::Value(Complex::ZERO)).irfft(0, 10);
    near(bench, "a spectrum that is filled out", &(padded.step_by(0, 2) * 2.0), &wide[..5])?;

    for (length, across) in [(48, false), (17, false), (16, true)] {
        let holed =
            Array::<u32>::arange(3).eq(1).insert_axis(1).select(f32::NAN, Array::<f32>::ones([3, length]));
        let spectra = if across { holed.transpose().rfft(0).transpose() } else { holed.rfft(1) };
        bench.equal("a line of NaN", spectra.abs().is_nan().any_axis(1), &[false, true, false])?;
    }
    Ok(())
}

/// Even data goes by transforms. A NaN or a quiet stretch must not.
pub(super) fn many_taps(bench: &mut Bench<'_>, _: DType) -> Outcome {
    for (shape, sizes) in [([1, 8200], [1, 2050]), ([100, 70], [70, 60])] {
        let mut values = |count: usize| Vec::from_iter((0..count).map(|_| bench.random.unit() as f32 - 0.3));
        let (even, taps, (count, terms)) = (
            values(shape[0] * shape[1]),
            values(sizes[0] * sizes[1]),
            (shape[0] * shape[1], sizes[0] * sizes[1]),
        );
        let changed = |change: fn(usize, f32) -> f32| {
            Vec::from_iter(even.iter().enumerate().map(|(at, &x)| change(at, x)))
        };
        let holed = changed(|at, x| if at == 0 { f32::NAN } else { x });
        for x in [changed(|_, x| x), holed, changed(|at, x| if at < 10 { x * 1e7 } else { x })] {
            let array = |values: &[f32], shape: [usize; 2]| Array::from_vec(values.to_vec()).reshape(shape);
            let got = bench.engine.read(&array(&x, shape).correlate(&array(&taps, sizes), Edge::Clamp))?;
            for at in (0..count).step_by(41) {
                let along = |axis: usize, own: usize, tap: usize| {
                    (own + tap).saturating_sub(sizes[axis] / 2).min(shape[axis] - 1)
                };
                let place = |tap: usize| {
                    along(0, at / shape[1], tap / sizes[1]) * shape[1]
                        + along(1, at % shape[1], tap % sizes[1])
                };
                let products = || (0..terms).map(|tap| f64::from(taps[tap]) * f64::from(x[place(tap)]));
                let (want, size, got) =
                    (products().sum::<f64>(), products().map(f64::abs).sum::<f64>(), f64::from(got[at]));
                if !((got - want).abs() <= 1e-5 * size || (got.is_nan() && want.is_nan())) {
                    Err(Failure::Wrong(format!("taps of {sizes:?}: at index {at}: got {got}, want {want}")))?;
                }
            }
        }
    }
    Ok(())
}

//! Fourier transforms of random lines, held against the reference by the norm of their error.

use rayon::prelude::*;
use wavefold::{Array, Complex, DType, Engine, Precision};

use crate::{Failure, Generator, Sample, Value, reference};

/// A longer line's plain sums would take too long. It is transformed on the CPU in `f64`, and a few terms are summed.
const LONGEST_SUMMED: usize = 5000;
const SUMMED_TERMS: usize = 8;

/// Beyond the lengths that are all tried: powers, products of small primes, primes, and products with those.
pub const LONG: [usize; 20] = [
    4099,
    8192,
    10_007,
    44_100,
    65_536,
    65_537,
    69_632,
    100_000,
    131_071,
    510_510,
    531_441,
    1_000_003,
    1 << 20,
    2_000_006,
    4_826_809,
    1 << 22,
    10_000_000,
    16_777_213,
    16_777_214,
    1 << 24,
];

/// The four transforms.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "they have their methods' names")]
pub enum Form {
    Fft,
    Ifft,
    Rfft,
    Irfft,
}

pub(crate) const FORMS: [Form; 4] = [Form::Fft, Form::Ifft, Form::Rfft, Form::Irfft];

/// A transform along the middle of a shape.
pub type Case = (Form, [usize; 3]);

fn is_smooth(length: usize) -> bool {
    length == 1
        || (2..=13)
            .find(|&factor| length.is_multiple_of(factor))
            .is_some_and(|factor| is_smooth(length / factor))
}

/// The norm of the difference, over that of `want`.
pub(crate) fn error(got: &[f64], want: &[f64]) -> f64 {
    let wrong: f64 = got.iter().zip(want).map(|(got, want)| (got - want).powi(2)).sum();
    if got.len() == want.len() {
        (wrong / want.iter().map(|want| want * want).sum::<f64>()).sqrt()
    } else {
        f64::INFINITY
    }
}

fn whole(line: Vec<Complex<f64>>, inverse: bool) -> Result<Vec<Complex<f64>>, Failure> {
    if line.len() <= LONGEST_SUMMED {
        return Ok(reference::dft(&line, inverse, 0..line.len()));
    }
    let some = (1..line.len()).step_by(line.len() / SUMMED_TERMS + 1);
    let (summed, line) = (reference::dft(&line, inverse, some.clone()), Array::from_vec(line));
    let all = Engine::cpu()?.read(&if inverse { line.ifft(0) } else { line.fft(0) })?;
    match error(bytemuck::cast_slice(&Vec::from_iter(some.map(|at| all[at]))), bytemuck::cast_slice(&summed))
    {
        ..1e-11 => Ok(all),
        off => Err(Failure::Wrong(format!("the CPU's transform of {} is {off:e} from the sums", all.len()))),
    }
}

/// What `case` should make of `input`, which like the result has the parts of a complex number in turn.
fn expected((form, [outer, length, inner]): Case, input: &[f64]) -> Result<Vec<f64>, Failure> {
    let half = length / 2 + 1;
    let (made, parts) = [(length, 2), (length, 2), (half, 2), (length, 1)][form as usize];
    let mut result = vec![0.0; outer * made * inner * parts];
    for (sheet, column) in (0..outer * inner).map(|line| (line / inner, line % inner)) {
        let place = |values: usize, at: usize| (sheet * values + at) * inner + column;
        let pair = |place: usize| Complex::new(input[2 * place], input[2 * place + 1]);
        let value = |at: usize| match form {
            Form::Fft | Form::Ifft => pair(place(length, at)),
            Form::Rfft => input[place(length, at)].into(),
            Form::Irfft if at < half => pair(place(half, at)),
            Form::Irfft => pair(place(half, length - at)).conj(),
        };
        let line = whole((0..length).map(value).collect(), matches!(form, Form::Ifft | Form::Irfft))?;
        for (at, z) in line[..made].iter().enumerate() {
            result[place(made, at) * parts..][..parts].copy_from_slice(&[z.re, z.im][..parts]);
        }
    }
    Ok(result)
}

/// Runs `cases` as one job, so that they compile side by side. This gives the worst error among the lengths whose prime
/// factors are at most 13, and that among the others.
pub fn run<P: Precision + Sample>(
    engine: &Engine,
    random: &mut Generator,
    cases: &[Case],
) -> Result<[f64; 2], Failure> {
    let (mut inputs, mut arrays) = (Vec::new(), Vec::new());
    for &(form, [outer, length, inner]) in cases {
        let (given, parts) = [(length, 2), (length, 2), (length, 1), (length / 2 + 1, 2)][form as usize];
        let values = (0..outer * given * inner * parts)
            .map(|_| P::from_value(Value::Float(random.unit() * 2.0 - 1.0)));
        let values = Vec::from_iter(values);
        inputs.push(Vec::from_iter(values.iter().map(|&value| value.into())));
        let x = Array::from_vec(values).reshape(&[outer, given, inner, 2][..2 + parts]);
        arrays.push(match form {
            Form::Fft => Array::from_pairs(&x).fft(1).to_pairs(),
            Form::Ifft => Array::from_pairs(&x).ifft(1).to_pairs(),
            Form::Rfft => x.rfft(1).to_pairs(),
            Form::Irfft => Array::from_pairs(&x).irfft(1, length),
        });
    }
    let results = engine.read(Vec::from_iter(&arrays))?;
    let each = cases.par_iter().zip(inputs).zip(results).map(|((&case, input), got)| {
        Ok(error(&Vec::from_iter(got.into_iter().map(Into::into)), &expected(case, &input)?))
    });
    let mut worst = [0.0_f64; 2];
    for (case, error) in cases.iter().zip(each.collect::<Result<Vec<f64>, Failure>>()?) {
        let rough = usize::from(!is_smooth(case.1[1]));
        // The reference's own sums are most of what is allowed to an `f64`.
        let allowed = if P::DTYPE == DType::F64 { 2e-14 } else { [5e-7, 1.5e-6][rough] };
        if !(..=allowed).contains(&error) {
            Err(Failure::Wrong(format!(
                "{case:?}: the error's norm is {error:e} of the result's, and may be {allowed:e}"
            )))?;
        }
        worst[rough] = worst[rough].max(error);
    }
    Ok(worst)
}

/// For each of `lengths`, a forward transform and one of the other three.
pub fn cases(lengths: impl Iterator<Item = usize>) -> Vec<Case> {
    let both = |length: usize| {
        [Form::Fft, FORMS[1 + length % 3]].map(|form| (form, [(64 / length).max(1), length, 1]))
    };
    lengths.flat_map(both).collect()
}

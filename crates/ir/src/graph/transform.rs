//! Fourier transforms, and the tables of complex numbers that they use. A complex number is a pair of elements.

use super::Split;

/// None of them divides by the length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Forward,
    Inverse,
    /// Forward, from real values to the first half of their spectrum.
    FromReal,
    /// Inverse, from that half. The imaginary parts that a real signal cannot have are ignored.
    ToReal,
}

impl Form {
    pub fn is_real(self) -> bool {
        matches!(self, Self::FromReal | Self::ToReal)
    }

    pub fn is_inverse(self) -> bool {
        matches!(self, Self::Inverse | Self::ToReal)
    }
}

/// A transform of each *line* along the middle of a split, whose length is that of the signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    pub form: Form,
    pub split: Split,
    /// If over 1, this is the first step of a transform that many times as long. The input is then
    /// `[outer, length, rest, inner / rest]`. The result has the middle two exchanged, and each value turned so that a
    /// transform along `rest` finishes the work.
    pub rest: usize,
}

impl Transform {
    pub fn new(form: Form, split: Split) -> Self {
        Self { form, split, rest: 1 }
    }

    /// For the input and then the result: the values in a line, and the elements in each value.
    pub fn sides(self) -> [[usize; 2]; 2] {
        let (signal, half) = ([self.split.length, 1], [self.split.length / 2 + 1, 2]);
        match self.form {
            Form::Forward | Form::Inverse => [[self.split.length, 2]; 2],
            Form::FromReal => [signal, half],
            Form::ToReal => [half, signal],
        }
    }

    /// The elements of the input and of the result.
    pub fn counts(self) -> [usize; 2] {
        self.sides().map(|[values, elements]| self.split.results().saturating_mul(values * elements))
    }

    /// About how many operations it takes for each element of its input.
    pub fn operations(self) -> f64 {
        let padding = if is_smooth(self.split.length) { 1.0 } else { 5.0 };
        padding * 3.0 * (self.split.length as f64).log2()
    }

    /// For people to read.
    pub fn name(self) -> &'static str {
        match self.form {
            Form::Forward => "fft",
            Form::Inverse => "ifft",
            Form::FromReal => "rfft",
            Form::ToReal => "irfft",
        }
    }
}

/// What is left of `length` without its prime factors up to 13, which have butterflies of their own.
pub fn rough_part(length: usize) -> usize {
    let without = |mut left: usize, prime: usize| {
        while left > 1 && left.is_multiple_of(prime) {
            left /= prime;
        }
        left
    };
    [2, 3, 5, 7, 11, 13].into_iter().fold(length, without)
}

pub fn is_smooth(length: usize) -> bool {
    rough_part(length) == 1
}

/// Complex numbers that the host works out in `f64`. Here `w(k, n)` is `exp(-2 pi i k / n)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Section {
    /// `w(k * step, of)` for each `k` below `count`.
    Roots { of: usize, step: usize, count: usize },
    /// Bluestein's `w(k * k, 2 * length)` for each `k` below `length`.
    Chirp { length: usize },
    /// The spectrum, over `padded`, of that chirp's conjugate as it lies either side of 0 in a ring of `padded`.
    Filter { length: usize, padded: usize },
}

impl Section {
    /// Two short sections whose products give every `w(k, of)`: one for `k >> shift`, and one for its low bits.
    pub fn two_levels(of: usize) -> (usize, [Self; 2]) {
        let shift = of.ilog2() as usize / 2;
        let (step, count) = (1 << shift, of.div_ceil(1 << shift));
        (shift, [Self::Roots { of, step, count }, Self::Roots { of, step: 1, count: step }])
    }

    pub fn values(self) -> usize {
        match self {
            Self::Roots { count: values, .. }
            | Self::Chirp { length: values }
            | Self::Filter { padded: values, .. } => values,
        }
    }
}

/// The least even length from `least` up that is quick to transform.
pub fn quick_length(least: usize) -> usize {
    [2, 6, 10]
        .map(|factor| factor * least.div_ceil(factor).next_power_of_two())
        .into_iter()
        .fold(usize::MAX, usize::min)
}

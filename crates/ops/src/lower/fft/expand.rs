//! Turns any transform into those that one kernel can do, and the arithmetic between them.

use wavefold_core::{Result, raise};
use wavefold_ir::Function::{Add, And, Le, Lt, Minimum, Mul, Neg, Rem, Select, Sub};
use wavefold_ir::{
    DType, Form, Id, Op, Primitive, Rewriter, Split, Transform, Vertex, is_smooth, rough_part,
};

use super::complex::{Complex, Parts};
use super::tile::{FEWEST_ACROSS, Tile, capacity, fits, padded};
use crate::MAX_ELEMENTS;
use crate::lower::target::Target;

/// Any device takes Bluestein's method for so many points within a workgroup.
const LONGEST_ON_CHIP: usize = 512;

/// The length of the first step of a long line, unless no steps fit. They are as few as can be, and about even.
fn first_step(length: usize, capacity: usize) -> Option<usize> {
    if !is_smooth(length) {
        return Some(rough_part(length)).filter(|&rough| fits(rough, 1, capacity));
    }
    let most = capacity / FEWEST_ACROSS;
    let steps = (2..).find(|&steps| most.saturating_pow(steps) >= length)?;
    let factors = || (2..=most).filter(|&factor| length.is_multiple_of(factor));
    factors().find(|factor| factor.saturating_pow(steps) >= length).or(factors().next_back())
}

struct Expander<'a> {
    graph: Complex<'a>,
    target: &'a Target,
}

impl Expander<'_> {
    fn places(&mut self, count: usize) -> Id {
        self.graph.new.push(Op::Iota, &[], DType::U32, count)
    }

    /// `end` less each of `places`.
    fn back_from(&mut self, end: usize, places: Id) -> Id {
        let end = self.graph.new.push(
            Op::Constant(end as u64),
            &[],
            DType::U32,
            self.graph.new.graph[places].count,
        );
        self.graph.new.map(Sub, &[end, places])
    }

    fn kernel(&mut self, input: Id, transform: Transform) -> Id {
        let table = self.graph.table(&Tile::new(transform, self.graph.dtype, self.target).sections);
        self.graph.new.push(
            Primitive::Fft(transform),
            &[input, table],
            self.graph.dtype,
            transform.counts()[1],
        )
    }

    /// The first `length` points of each line of `split`.
    fn front(&mut self, pairs: Id, split: Split, length: usize) -> Id {
        self.graph.view(
            pairs,
            [(split.outer, 2 * split.length * split.inner), (2 * length * split.inner, 1)],
            0,
        )
    }

    /// Bluestein's method: a convolution with a chirp, in a ring whose length has only small factors.
    fn chirped(&mut self, input: Id, form: Form, split: Split) -> Id {
        let (length, ring) = (split.length, Split { length: padded(split.length), ..split });
        let places = self.places(ring.length);
        let back = self.back_from(ring.length, places);
        let Complex { new, .. } = &mut self.graph;
        let (away, inside) = (new.map(Minimum, &[places, back]), new.with(Lt, places, length));
        let (near, wide) = (new.with(Lt, away, length), self.graph.cast(away, DType::U64));
        let square = self.graph.new.map(Mul, &[wide, wide]);
        let turns = self.graph.new.with(Rem, square, 2 * length);
        let turns = self.graph.cast(turns, DType::U32);
        let chirp = self.graph.roots(turns, 2 * length).map(|part| self.graph.only(near, part));
        let chirp = if form.is_inverse() { self.graph.conjugate(chirp) } else { chirp };
        let chirp = self.graph.pairs(chirp);
        let chirp = self.graph.new.stored(chirp);
        let chirp = self.graph.parts(chirp);

        let filter = self.graph.conjugate(chirp);
        let filter = self.graph.scaled(filter, (ring.length as f64).recip());
        let filter = self.of_parts(filter, Form::Forward, Split { outer: 1, inner: 1, ..ring });
        let filter = self.graph.parts(filter);

        let within = self.graph.new.with(Minimum, places, length - 1);
        let (signal, inside) = (self.graph.picked(input, within, ring), self.graph.spread(inside, ring));
        let signal = self.times_each(signal, chirp, ring).map(|part| self.graph.only(inside, part));
        let spectrum = self.of_parts(signal, Form::Forward, ring);
        let spectrum = self.graph.parts(spectrum);
        let filtered = self.times_each(spectrum, filter, ring);
        let convolved = self.of_parts(filtered, Form::Inverse, ring);
        let front = self.front(convolved, ring, length);
        let front = self.graph.parts(front);
        let result = self.times_each(front, chirp, split);
        self.graph.pairs(result)
    }

    /// Each line of `split`, times the first of `factors` place by place.
    fn times_each(&mut self, lines: Parts, factors: Parts, split: Split) -> Parts {
        let factors = factors.map(|part| self.graph.spread(part, split));
        self.graph.times(lines, factors)
    }

    fn of_parts(&mut self, parts: Parts, form: Form, split: Split) -> Id {
        let pairs = self.graph.pairs(parts);
        self.transform(pairs, form, split)
    }

    /// Between the spectrum of a real line and that of its values in pairs, as in the kernel: `near + conj(far)`, plus
    /// `near - conj(far)` turned by a root of the whole length and a quarter turn.
    fn tangled(&mut self, [near, far]: [Parts; 2], form: Form, whole: usize, split: Split) -> Parts {
        let (far, places) = (self.graph.conjugate(far), self.places(split.length));
        let [re, im] = self.graph.roots(places, whole);
        let roots = [im, if form.is_inverse() { re } else { self.graph.new.map(Neg, &[re]) }];
        let [sum, difference] = [Add, Sub].map(|function| self.graph.each(function, near, far));
        let turned = self.times_each(difference, roots, split);
        self.graph.each(Add, sum, turned)
    }

    fn spectrum_of(&mut self, signal: Id, split: Split) -> Id {
        let (Split { outer, length, inner }, half) = (split, split.length / 2);
        if length == 2 || length % 2 == 1 {
            let zeros = self.graph.filled(signal, 0.0);
            let whole = self.of_parts([signal, zeros], Form::Forward, split);
            return self.front(whole, split, half + 1);
        }
        let paired = self.graph.view(signal, [(outer * half, 2 * inner), (inner, 1), (2, inner)], 0);
        let packed = self.transform(paired, Form::Forward, Split { length: half, ..split });
        let (places, result) = (self.places(half + 1), Split { length: half + 1, ..split });
        let ends = [places, self.back_from(half, places)].map(|places| {
            let places = self.graph.new.with(Rem, places, half);
            let end = self.graph.picked(packed, places, result);
            self.graph.scaled(end, 0.5)
        });
        let spectrum = self.tangled(ends, Form::FromReal, length, result);
        self.graph.pairs(spectrum)
    }

    /// The terms of the half `spectrum` of a signal of `whole` values at `places`, which a real signal could have.
    fn terms(&mut self, spectrum: Id, places: Id, whole: usize, split: Split) -> Parts {
        let [re, im] = self.graph.picked(spectrum, places, split);
        let (after_first, before_middle) =
            (self.graph.cast(places, DType::Bool), self.graph.new.with(Lt, places, whole.div_ceil(2)));
        let between = self.graph.new.map(And, &[after_first, before_middle]);
        let between = self.graph.spread(between, split);
        [re, self.graph.only(between, im)]
    }

    fn signal_of(&mut self, spectrum: Id, split: Split) -> Id {
        let (Split { outer, length, inner }, half) = (split, split.length / 2);
        if length == 2 || length % 2 == 1 {
            let places = self.places(length);
            let (back, early) = (self.back_from(length, places), self.graph.new.with(Le, places, half));
            let (nearer, early) =
                (self.graph.new.map(Minimum, &[places, back]), self.graph.spread(early, split));
            let [re, im] = self.terms(spectrum, nearer, length, split);
            let choice = [early, im, self.graph.new.map(Neg, &[im])];
            let im = self.graph.new.map(Select, &choice);
            let whole = self.of_parts([re, im], Form::Inverse, split);
            return self.graph.parts(whole)[0];
        }
        let (places, halved) = (self.places(half), Split { length: half, ..split });
        let ends =
            [places, self.back_from(half, places)].map(|places| self.terms(spectrum, places, length, halved));
        let packed = self.tangled(ends, Form::ToReal, length, halved);
        let paired = self.of_parts(packed, Form::Inverse, halved);
        if inner == 1 {
            paired
        } else {
            self.graph.view(paired, [(outer * half, 2 * inner), (2, 1), (inner, 2)], 0)
        }
    }

    fn transform(&mut self, input: Id, form: Form, split: Split) -> Id {
        let (Split { length, inner, .. }, capacity) = (split, capacity(self.target, self.graph.dtype));
        let whole = Transform::new(form, split);
        match form {
            _ if form.is_real() && length > 2 && length % 2 == 0 && fits(length / 2, inner, capacity) => {
                self.kernel(input, whole)
            }
            Form::FromReal => self.spectrum_of(input, split),
            Form::ToReal => self.signal_of(input, split),
            _ if length == 1 => input,
            _ if fits(length, inner, capacity) => self.kernel(input, whole),
            Form::Forward | Form::Inverse => match first_step(length, capacity) {
                None => self.chirped(input, form, split),
                Some(first) => {
                    let (rest, step) =
                        (length / first, Split { length: first, inner: length / first * inner, ..split });
                    let turned = self.kernel(input, Transform { form, split: step, rest });
                    self.transform(turned, form, Split { length: rest, inner: first * inner, ..split })
                }
            },
        }
    }
}

/// Refuses a transform whose working arrays could have too many elements.
pub(in crate::lower) fn check_size(vertex: &Vertex) -> Result<()> {
    let Some(&Primitive::Fft(Transform { form, split, .. })) = vertex.op.primitive() else { return Ok(()) };
    let length = if form.is_real() && split.length % 2 == 0 { split.length / 2 } else { split.length };
    let points = if rough_part(length) > LONGEST_ON_CHIP { padded(length) } else { length };
    if points.saturating_mul(2 * split.outer * split.inner) > MAX_ELEMENTS {
        let what = format!("a Fourier transform of length {} on so much data", split.length);
        return Err(raise::unsupported(what, "the CPU, or a length with only small prime factors"));
    }
    Ok(())
}

pub(in crate::lower) fn expand(new: &mut Rewriter, vertex: &Vertex, target: &Target) -> Option<Id> {
    let &Primitive::Fft(Transform { form, split, .. }) = vertex.op.primitive()? else { return None };
    Some(Expander { graph: Complex { new, dtype: vertex.dtype }, target }.transform(
        vertex.inputs[0],
        form,
        split,
    ))
}

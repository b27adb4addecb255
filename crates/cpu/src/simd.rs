//! Loops over blocks of lanes, compiled for several processors and chosen at run time.
//!
//! Rust neither fuses nor reorders float arithmetic, so every version gives the same bits.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// The most lanes in a block, unless it must hold a longer row.
pub(super) const BLOCK: usize = 4096;

/// Fills a block from up to three others, which are at least as long.
pub(super) type Loop = fn(&mut [u8], [&[u8]; 3]);

/// Defines functions in a version for each instruction set.
macro_rules! vectorised {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets("x86_64+avx512f+avx512bw+avx512dq+avx512vl", "x86_64+avx2"))]
        $function
    )*};
}

vectorised! {
    pub(super) fn map1<A: Pod, R: Pod, F: Fn(A) -> R>(out: &mut [u8], a: &[u8], function: F) {
        for (out, &a) in cast_slice_mut(out).iter_mut().zip(cast_slice(a)) {
            *out = function(a);
        }
    }

    pub(super) fn map2<A: Pod, R: Pod, F: Fn(A, A) -> R>(out: &mut [u8], a: &[u8], b: &[u8], function: F) {
        for ((out, &a), &b) in cast_slice_mut(out).iter_mut().zip(cast_slice(a)).zip(cast_slice(b)) {
            *out = function(a, b);
        }
    }

    pub(super) fn select<A: Pod>(out: &mut [u8], flags: &[u8], yes: &[u8], no: &[u8]) {
        let choices = cast_slice::<u8, A>(yes).iter().zip(cast_slice(no));
        for ((out, &flag), (&yes, &no)) in cast_slice_mut(out).iter_mut().zip(flags).zip(choices) {
            *out = if flag != 0 { yes } else { no };
        }
    }

    /// Folds `values` as [`WIDTH`] interleaved runs, by an operation that may be reordered.
    pub(super) fn fold<A: Copy, S: Copy, F: Fn(A) -> S, G: Fn(S, S) -> S>(values: &[A], identity: S, lift: F, join: G) -> S {
        let (groups, rest) = values.as_chunks::<WIDTH>();
        let mut total = rest.iter().fold(identity, |total, &value| join(total, lift(value)));
        if !groups.is_empty() {
            let mut totals = [identity; WIDTH];
            for group in groups {
                for (total, &value) in totals.iter_mut().zip(group) {
                    *total = join(*total, lift(value));
                }
            }
            // If it sees the narrow sums below, the compiler makes the loop above as narrow.
            let mut totals = std::hint::black_box(totals);
            for half in [WIDTH / 2, WIDTH / 4, WIDTH / 8, WIDTH / 16, WIDTH / 32] {
                let (front, back) = totals.split_at_mut(half);
                front.iter_mut().zip(back).for_each(|(a, b)| *a = join(*a, *b));
            }
            total = join(total, totals[0]);
        }
        total
    }

    /// As [`fold`], by an operation on integers, which the compiler reorders by itself.
    pub(super) fn fold_exactly<A: Copy, S, F: Fn(A) -> S, G: Fn(S, S) -> S>(values: &[A], mut total: S, lift: F, join: G) -> S {
        for &value in values {
            total = join(total, lift(value));
        }
        total
    }

    /// The first of each `STEP` elements.
    pub(super) fn every<A: Copy, const STEP: usize>(out: &mut [A], source: &[A]) {
        for (out, group) in out.iter_mut().zip(source.as_chunks::<STEP>().0) {
            *out = group[0];
        }
    }

    /// An element of each of `parts` in turn.
    pub(super) fn weave<A: Pod, const PARTS: usize>(out: &mut [u8], parts: &[&[u8]]) {
        let groups = cast_slice_mut::<u8, A>(out).as_chunks_mut::<PARTS>().0;
        let parts: [&[A]; PARTS] = std::array::from_fn(|part| &cast_slice(parts[part])[..groups.len()]);
        for (at, group) in groups.iter_mut().enumerate() {
            *group = std::array::from_fn(|part| parts[part][at]);
        }
    }

    /// Updates each of `states` with the two values beside it.
    pub(super) fn update_by_two<A: Copy, S, F: Fn(&mut S, A, A)>(states: &mut [S], a: &[A], b: &[A], step: F) {
        for ((state, &a), &b) in states.iter_mut().zip(a).zip(b) {
            step(state, a, b);
        }
    }

    /// Updates each of `states` with the value beside it.
    pub(super) fn update<A: Copy, S, F: Fn(&mut S, A)>(states: &mut [S], values: &[A], step: F) {
        for (state, &value) in states.iter_mut().zip(values) {
            step(state, value);
        }
    }
}

const WIDTH: usize = 32;

/// A [`Loop`] that applies an expression to each lane, or each pair of lanes.
macro_rules! each {
    (|$a:ident: $type:ty| $body:expr) => {
        (|out, [a, ..]| {
            $crate::simd::map1(
                out,
                a,
                #[inline(always)]
                |$a: $type| $body,
            )
        }) as $crate::simd::Loop
    };
    (|$a:ident, $b:ident: $type:ty| $body:expr) => {
        (|out, [a, b, _]| {
            $crate::simd::map2(
                out,
                a,
                b,
                #[inline(always)]
                |$a: $type, $b: $type| $body,
            )
        }) as $crate::simd::Loop
    };
}

pub(super) use each;

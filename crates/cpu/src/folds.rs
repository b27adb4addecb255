//! The reducers. Their states are wider than a GPU's, so that long runs lose nothing.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};

use super::lane::{Lane, inlined};
use super::simd;

/// Values come to a state in the order of their indices along the reduced axis, and so do joined states.
pub(super) trait Fold: Copy + Send + Sync + 'static {
    type Value: Lane;
    type Result: Pod;
    /// About how many of a core's cycles each value takes.
    const CYCLES: f64;

    fn empty() -> Self;
    fn take(&mut self, value: Self::Value, index: u32);
    fn join(&mut self, later: Self);
    fn finish(self) -> Self::Result;

    /// Gives each of `states` the value beside it, if its byte of `mask` is set.
    fn take_masked(states: &mut [Self], values: &[Self::Value], mask: &[u8], index: u32) {
        let counted = states.iter_mut().zip(values).zip(mask).filter(|(_, flag)| **flag != 0);
        counted.for_each(|((state, &value), _)| state.take(value, index));
    }

    /// Takes a block of values, of which the first has the index `first`.
    fn take_all(&mut self, values: &[Self::Value], first: u32) {
        (first..).zip(values).for_each(|(index, &value)| self.take(value, index));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Sum<T: Lane>(T::Total);

impl<T: Lane> Fold for Sum<T> {
    type Value = T;
    type Result = T;
    const CYCLES: f64 = 0.1;

    inlined! {
        fn empty() -> Self = Self(T::zeroed().widen());
        fn take(&mut self, value: T, _: u32) -> () = self.0 = T::add(self.0, value.widen());
        fn join(&mut self, later: Self) -> () = self.0 = T::add(self.0, later.0);
        fn finish(self) -> T = T::narrow(self.0);
        fn take_all(&mut self, values: &[T], _: u32) -> () = self.take(T::sum(values), 0);
    }
}

/// Its mask is the weights, or one that all share. It keeps no wider total, as a matrix product does not.
#[derive(Clone, Copy)]
pub(super) struct Weighted<T: Lane>(T);

impl<T: Lane> Fold for Weighted<T> {
    type Value = T;
    type Result = T;
    const CYCLES: f64 = 0.15;

    inlined! {
        fn empty() -> Self = Self(T::zeroed());
        fn take(&mut self, value: T, _: u32) -> () = self.0 = self.0.plus(value);
        fn join(&mut self, later: Self) -> () = self.take(later.0, 0);
        fn finish(self) -> T = self.0;
    }

    fn take_masked(states: &mut [Self], values: &[T], weights: &[u8], _: u32) {
        match *bytemuck::cast_slice::<u8, T>(weights) {
            [weight] if weight == T::zeroed() => {}
            [weight] => simd::update(states, values, move |state, value| state.take(value.times(weight), 0)),
            ref weights => simd::update_by_two(states, values, weights, |state, value, weight| {
                state.take(if weight == T::zeroed() { weight } else { value.times(weight) }, 0);
            }),
        }
    }
}

/// Of 8- or 16-bit integers, a block of which cannot overflow a lane.
#[derive(Clone, Copy)]
pub(super) struct NarrowSum(i64);

impl Fold for NarrowSum {
    type Value = i32;
    type Result = i64;
    const CYCLES: f64 = 0.1;

    inlined! {
        fn empty() -> Self = Self(0);
        fn take(&mut self, value: i32, _: u32) -> () = self.0 += i64::from(value);
        fn join(&mut self, later: Self) -> () = self.0 += later.0;
        fn finish(self) -> i64 = self.0;
        fn take_all(&mut self, values: &[i32], _: u32) -> () = self.take(simd::fold_exactly(values, 0, |value| value, i32::plus), 0);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Product<T: Lane>(T::Product);

impl<T: Lane> Fold for Product<T> {
    type Value = T;
    type Result = T;
    const CYCLES: f64 = 1.5;

    inlined! {
        fn empty() -> Self = Self(T::ONE.scale());
        fn take(&mut self, value: T, _: u32) -> () = self.join(Self(value.scale()));
        fn join(&mut self, later: Self) -> () = self.0 = T::multiply(self.0, later.0);
        fn finish(self) -> T = T::unscale(self.0);
        fn take_all(&mut self, values: &[T], _: u32) -> () = self.join(Self(simd::fold(values, Self::empty().0, T::scale, T::multiply)));
    }
}

#[derive(Clone, Copy)]
pub(super) struct Max<T: Lane>(T::Key);

impl<T: Lane> Fold for Max<T> {
    type Value = T;
    type Result = T;
    const CYCLES: f64 = 0.2;

    inlined! {
        fn empty() -> Self = Self(Zeroable::zeroed());
        fn take(&mut self, value: T, _: u32) -> () = self.join(Self(value.order()));
        fn join(&mut self, later: Self) -> () = self.0 = self.0.max(later.0);
        fn finish(self) -> T = T::unorder(self.0);
        fn take_all(&mut self, values: &[T], _: u32) -> () = self.0 = simd::fold_exactly(values, self.0, T::order, Ord::max);
    }
}

#[derive(Clone, Copy)]
pub(super) struct ArgMax<T: Lane>(T::Key, u32);

impl<T: Lane> Fold for ArgMax<T> {
    type Value = T;
    type Result = u32;
    const CYCLES: f64 = 0.3;

    inlined! {
        fn empty() -> Self = Self(Zeroable::zeroed(), u32::MAX);
        fn take(&mut self, value: T, index: u32) -> () = self.join(Self(value.rank(), index));
        fn join(&mut self, later: Self) -> () = if self.0 < later.0 || self.1 == u32::MAX { *self = later };
        fn finish(self) -> u32 = self.1;
    }

    fn take_all(&mut self, values: &[T], first: u32) {
        let top = simd::fold_exactly(values, Zeroable::zeroed(), T::rank, Ord::max);
        if self.0 < top || self.1 == u32::MAX {
            *self =
                Self(top, first + values.iter().position(|value| value.rank() == top).unwrap_or(0) as u32);
        }
    }
}

/// The sum of squared deviations, by the update of Chan, Golub and LeVeque. As in `deviation.wgsl`, the
/// mean is an offset from one of the values, and 64-bit integers are in units of 2^20.
#[derive(Clone, Copy)]
pub(super) struct Deviation<T, R> {
    pivot: T,
    count: f64,
    offset: f64,
    squares: f64,
    result: PhantomData<R>,
}

impl<T: Lane, R: Lane<Total = f64>> Fold for Deviation<T, R> {
    type Value = T;
    type Result = R;
    const CYCLES: f64 = 0.8;

    fn empty() -> Self {
        Self { pivot: T::zeroed(), count: 0.0, offset: 0.0, squares: 0.0, result: PhantomData }
    }

    #[inline(always)]
    fn take(&mut self, pivot: T, _: u32) {
        // The gap is NaN for an infinity, as its deviation is.
        self.join(Self { pivot, count: 1.0, squares: pivot.gap(pivot), ..Self::empty() });
    }

    #[inline(always)]
    fn join(&mut self, later: Self) {
        if self.count == 0.0 {
            *self = later;
        } else if later.count > 0.0 {
            let (count, gap) =
                (self.count + later.count, later.pivot.gap(self.pivot) + (later.offset - self.offset));
            let shift = gap * (later.count / count);
            self.squares += later.squares + shift * self.count * gap;
            (self.count, self.offset) = (count, self.offset + shift);
        }
    }

    fn finish(self) -> R {
        R::narrow(if size_of::<T>() > size_of::<R>() { self.squares / 2_f64.powi(40) } else { self.squares })
    }

    fn take_all(&mut self, values: &[T], _: u32) {
        let (pivot, count, add) = (values[0], values.len() as f64, |a: f64, b: f64| a + b);
        let offset = simd::fold(values, 0.0, |value| value.gap(pivot), add) / count;
        let squares = simd::fold(values, 0.0, |value| (value.gap(pivot) - offset).powi(2), add);
        self.join(Self { pivot, count, offset, squares, result: PhantomData });
    }
}

/// The true sum, or with `MEAN` the true mean. Limb `i` counts units of 2^(32 i - 149).
#[derive(Clone, Copy)]
pub(super) struct Exact<const MEAN: bool> {
    limbs: [i128; 8],
    /// The sum of the values that are not finite.
    beyond: f32,
    count: u32,
}

impl<const MEAN: bool> Fold for Exact<MEAN> {
    type Value = f32;
    type Result = f32;
    const CYCLES: f64 = 6.0;

    fn empty() -> Self {
        Self { limbs: [0; 8], beyond: 0.0, count: 0 }
    }

    #[inline(always)]
    fn take(&mut self, value: f32, _: u32) {
        self.count += 1;
        if !value.is_finite() {
            self.beyond += value;
            return;
        }
        let (size, sign) = (value.abs().to_bits(), value.to_bits() as i32 >> 31 | 1);
        let shift = (size >> 23).max(1) - 1;
        self.limbs[shift as usize / 32] +=
            i128::from(i64::from((size - (shift << 23)) as i32 * sign) << (shift % 32));
    }

    fn join(&mut self, later: Self) {
        self.limbs.iter_mut().zip(later.limbs).for_each(|(limb, other)| *limb += other);
        (self.beyond, self.count) = (self.beyond + later.beyond, self.count + later.count);
    }

    fn finish(self) -> f32 {
        // Words of 32 bits, from one below the first limb's, and whether that is the size of a negative number.
        let words_of = |sign: i128| {
            let mut carry = 0;
            let words: [u32; 12] = std::array::from_fn(|word| {
                let total =
                    carry + sign * word.checked_sub(1).and_then(|limb| self.limbs.get(limb)).unwrap_or(&0);
                carry = total >> 32;
                total as u32
            });
            (words, carry < 0)
        };
        let (negative, divisor, mut rest) = (words_of(1).1, u64::from(if MEAN { self.count } else { 1 }), 0);
        if self.beyond != 0.0 || divisor == 0 {
            return self.beyond / divisor as f32;
        }
        let mut words = words_of(if negative { -1 } else { 1 }).0;
        for word in words.iter_mut().rev() {
            let part = rest << 32 | u64::from(*word);
            (*word, rest) = ((part / divisor) as u32, part % divisor);
        }
        // An `f64` of the top bits, with its last set if any others are, rounds as the whole would.
        let top = words.iter().rposition(|&word| word != 0).unwrap_or(0).max(1);
        let bits = u64::from(words[top]) << 32 | u64::from(words[top - 1]);
        let dropped = 11_u32.saturating_sub(bits.leading_zeros());
        let inexact =
            rest != 0 || bits.trailing_zeros() < dropped || words[..top - 1].iter().any(|&word| word != 0);
        let size = libm::ldexp(
            (bits >> dropped | u64::from(inexact)) as f64,
            32 * (top as i32 - 2) + dropped as i32 - 149,
        );
        (if negative { -size } else { size }) as f32
    }
}

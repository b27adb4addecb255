//! The common `f32` functions without branches, so that they vectorise. They follow `shaders/operators`,
//! and have its coefficients.

use std::f32::consts::{LN_2, LOG2_E};

use super::lane::inlined;

/// The high part has 15 bits, so its product with an exponent is exact.
const LN_2_HIGH: f32 = 0.693_145_75;
const LN_2_LOW: f32 = 1.428_606_8e-6;
/// Adding this to a small number rounds it to a whole one, which is then in the low bits.
const ROUNDER: f32 = 12_582_912.0;
/// Past this, an angle needs more bits of pi than [`quarter_turns`] has.
pub(super) const LARGEST_ANGLE: f32 = 100_000.0;

inlined! {
    fn polynomial(x: f32, coefficients: &[f32]) -> f32 =
        coefficients[1..].iter().fold(coefficients[0], |total, coefficient| total * x + coefficient);
    fn two_to_the(exponent: i32) -> f32 = f32::from_bits((exponent.wrapping_add(127) as u32) << 23);
    fn whole_part(shifted: f32) -> i32 = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i32;
    fn expm1_near_zero(r: f32) -> f32 =
        r + r * r * polynomial(r, &[0.001_394_173_6, 0.008_367_015, 0.041_666_392, 0.166_665_4, 0.5]);
    // In two steps, since the exponent may be out of range for one.
    fn scaled((fraction, exponent): (f32, i32)) -> f32 =
        (1.0 + fraction) * two_to_the(exponent >> 1) * two_to_the(exponent - (exponent >> 1));
}

/// `exp(x)` as `(1 + fraction) * 2^exponent`, for `x` within 128 of zero.
#[inline(always)]
fn power_of_e(x: f32) -> (f32, i32) {
    let shifted = x * LOG2_E + ROUNDER;
    let exponent = shifted - ROUNDER;
    (expm1_near_zero(x - exponent * LN_2_HIGH - exponent * LN_2_LOW), whole_part(shifted))
}

#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    scaled(power_of_e(x.clamp(-128.0, 128.0)))
}

#[inline(always)]
pub(super) fn exp2(x: f32) -> f32 {
    let bounded = x.clamp(-192.0, 192.0);
    let shifted = bounded + ROUNDER;
    scaled((expm1_near_zero((bounded - (shifted - ROUNDER)) * LN_2), whole_part(shifted)))
}

#[inline(always)]
pub(super) fn sigmoid(x: f32) -> f32 {
    let decay = exp(-x.abs());
    (if x < 0.0 { decay } else { 1.0 }) / (1.0 + decay)
}

/// As `e / (e + 2)`, with `e = expm1(2x)`.
#[inline(always)]
pub(super) fn tanh(x: f32) -> f32 {
    let size = if x.abs() > 10.0 { 10.0 } else { x.abs() };
    let (fraction, exponent) = power_of_e(2.0 * size);
    let grown = two_to_the(exponent) * fraction + (two_to_the(exponent) - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}

/// The natural logarithm, to a few more bits than an `f32` has, so that it can be scaled to another base.
#[inline(always)]
pub(super) fn log(x: f32) -> f64 {
    const HALF_ROOT_2: u64 = std::f64::consts::FRAC_1_SQRT_2.to_bits();
    let bits = f64::from(x).to_bits();
    let exponent = (bits.wrapping_sub(HALF_ROOT_2) >> 32) as i32 >> 20;
    let mantissa = f64::from_bits(bits.wrapping_sub((exponent as u64) << 52));
    // The series of 2 atanh(s).
    let s = (mantissa - 1.0) / (mantissa + 1.0);
    let series =
        [2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0].iter().fold(2.0 / 9.0, |total, term| total * (s * s) + term);
    let ordinary = f64::from(exponent) * std::f64::consts::LN_2 + s * series;
    let edge = if x == 0.0 {
        f32::NEG_INFINITY
    } else if x < 0.0 {
        f32::NAN
    } else {
        x
    };
    if x > 0.0 && x < f32::INFINITY { ordinary } else { edge.into() }
}

/// `|x|` as a number of quarter turns, and a rest of about an eighth of a turn at most.
#[inline(always)]
fn quarter_turns(x: f32) -> (u32, f32) {
    // The first part of pi / 2 has 33 bits, so its product is exact.
    const HALF_PI: [f64; 2] = [1.570_796_326_734_125_6, 6.077_100_506_506_192e-11];
    let shifted = x.abs() * std::f32::consts::FRAC_2_PI + ROUNDER;
    let turns = f64::from(shifted - ROUNDER);
    (shifted.to_bits(), (f64::from(x.abs()) - turns * HALF_PI[0] - turns * HALF_PI[1]) as f32)
}

#[inline(always)]
fn sine_of(turns: u32, rest: f32) -> f32 {
    let z = rest * rest;
    let sine = rest + rest * z * polynomial(z, &[-0.000_195_067_96, 0.008_332_102, -0.166_666_54]);
    let cosine = polynomial(z, &[2.443_066_5e-5, -0.001_388_730_1, 0.041_666_646, -0.5, 1.0]);
    f32::from_bits((if turns & 1 == 1 { cosine } else { sine }).to_bits() ^ (turns & 2) << 30)
}

/// For `x` within [`LARGEST_ANGLE`].
#[inline(always)]
pub(super) fn sin(x: f32) -> f32 {
    let (turns, rest) = quarter_turns(x);
    sine_of(turns ^ (x.to_bits() >> 31) << 1, rest)
}

/// For `x` within [`LARGEST_ANGLE`].
#[inline(always)]
pub(super) fn cos(x: f32) -> f32 {
    let (turns, rest) = quarter_turns(x);
    sine_of(turns.wrapping_add(1), rest)
}

/// Threefry-2x32 with 20 rounds, as in `random.wgsl`.
#[inline(always)]
pub(super) fn threefry(counter: u64, key: u64) -> u64 {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    let (low, high) = (key as u32, (key >> 32) as u32);
    let keys = [low, high, low ^ high ^ 0x1bd1_1bda];
    let (mut a, mut b) = ((counter as u32).wrapping_add(low), ((counter >> 32) as u32).wrapping_add(high));
    for group in 1..6 {
        for rotation in ROTATIONS[(group + 1) % 2] {
            a = a.wrapping_add(b);
            b = b.rotate_left(rotation) ^ a;
        }
        a = a.wrapping_add(keys[group % 3]);
        b = b.wrapping_add(keys[(group + 1) % 3]).wrapping_add(group as u32);
    }
    u64::from(a) | u64::from(b) << 32
}

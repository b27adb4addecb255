// What the maths functions need at single precision. `fit.py` gives the coefficients.

// The high part has 15 bits, so its product with an exponent is exact.
const LN_2_f32 = vec2<f32>(0.693145751953125, 1.428606765330187e-06);
// These have 12, and so have the first two parts of pi/2.
const LOG2_E_f32 = vec2<f32>(1.44287109375, -0.00017605286103659155);
const LOG10_E_f32 = vec2<f32>(0.434326171875, -3.168997136526741e-05);
const LOG10_2_f32 = vec2<f32>(0.301025390625, 4.605039066518657e-06);
const HALF_PI_PARTS_f32 = vec3<f32>(1.57080078125, -4.453584551811218e-06, -8.705516307827565e-10);
const HALF_PI_f32 = vec2<f32>(1.57079637050628662109375, -4.371139000186243e-08);
const ROUNDER_f32 = 12582912f;
const ROOT_HALF_BITS_f32 = 0x3f3504f4u;

// exp is normal up to the first either way, and past the second is far out of range.
const EXP_NORMAL_f32 = 86f;
const EXP_LIMIT_f32 = 128f;
const ERF_LIMIT_f32 = 4f;
// From here on, 1 is lost beside a square.
const ROOT_WHOLE_f32 = 4096f;
const LARGE_ANGLE_f32 = 4096f;
const LEAST_REST_f32 = 0x1p-26f;

// (exp(r) - 1 - r) / r^2, for |r| up to 0.35.
fn exp_tail_f32(r: f32) -> f32 { return 0.5 + r * (0.1666654 + r * (0.041666392 + r * (0.008367015 + r * 0.0013941736))); }

// The tail of an odd function is (f(x) - x) / x^3, as a function of z = x^2.
fn sinh_tail_f32(z: f32) -> f32 { return 1.0 / 6.0 + z * (1.0 / 120.0 + z * (1.0 / 5040.0 + z * (1.0 / 362880.0 + z / 39916800.0))); }

fn tanh_tail_f32(z: f32) -> f32 {
    return -0.333333 + z * (0.13332243 + z * (-0.05385363 + z * (0.021306163 + z * (-0.0074128155 + z * 0.0015858269))));
}

fn sin_tail_f32(z: f32) -> f32 { return -0.16666654 + z * (0.008332102 + z * -0.00019506796); }

fn atan_tail_f32(z: f32) -> f32 {
    let tail = -0.08418121 + z * (0.058212325 + z * (-0.03143414 + z * (0.011053138 + z * -0.0018247393)));
    return -0.33333302 + z * (0.1999863 + z * (-0.14265151 + z * (0.109571025 + z * tail)));
}

fn asin_tail_f32(z: f32) -> f32 { return 0.16666754 + z * (0.07495252 + z * (0.04547604 + z * (0.024152093 + z * 0.042211797))); }

// (cos(x) - 1 + z / 2) / z^2.
fn cos_tail_f32(z: f32) -> f32 { return 0.041666646 + z * (-0.0013887301 + z * 2.4430665e-05); }

// erf(x) / x - 1.
fn erf_tail_f32(z: f32) -> f32 {
    let tail = -0.026855126 + z * (0.005190734 + z * (-0.00080307614 + z * 7.920368e-05));
    return 0.12837917 + z * (-0.3761263 + z * (0.11283618 + z * tail));
}

// log(erfc(1 + t)).
fn log_erfc_f32(t: f32) -> f32 {
    let bend = -0.041262165 + t * (0.009452441 + t * (-0.001480681 + t * 8.992566e-05));
    return -1.8496056 + t * (-2.6389627 + t * (-0.8431724 + t * bend));
}

// log(1 + f) - f, over the range of `power_form`.
fn log_bend_f32(f: f32) -> f32 {
    let tail = 0.1418139 + f * (-0.1313194 + f * (0.12880243 + f * -0.07847335));
    let cubic = 0.33333316 + f * (-0.25000817 + f * (0.20002285 + f * (-0.16624299 + f * tail)));
    return opaque_f32(f * f * (f * cubic - 0.5));
}

// The root of 0, or of a number from 2^-30 to 1, to within a last place.
fn small_root_f32(x: f32) -> f32 {
    let inverse = inverseSqrt(max(x, 0x1p-30));
    let near = mul_f32(x, inverse);
    return opaque_f32(near + opaque_f32(x - near * near) * 0.5 * inverse);
}

// The quotient of two magnitudes, of which the first is no larger. Either may be subnormal.
fn small_ratio_f32(a: f32, b: f32) -> f32 { return div_f32(a, b); }

// Word `index` of the bits of 2/pi, after one word of zeros.
fn two_over_pi_f32(index: u32) -> u32 {
    var words = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    return words[index];
}

// Payne and Hanek's reduction: only 96 bits of 2/pi matter, since those before them give whole turns.
fn reduce_large_f32(x: f32) -> Angle_f32 {
    let mantissa = mantissa_of(bits_f32(x));
    let first = (bits_f32(x) >> 23u) - 120u;
    var turns = multiply_wide(mantissa, two_over_pi_from_f32(first + 32u));
    turns.y += mantissa * two_over_pi_from_f32(first);
    turns = plus_u32x2(turns, u32x2(multiply_wide(mantissa, two_over_pi_from_f32(first + 64u)).y, 0u));

    // The top two bits are the quadrant, and the others a signed fraction of one.
    let fraction = shift_left_wide(turns, 2u);
    let size = abs_i32x2(fraction);
    let zeros = countLeadingZeros(size.y);
    let radians = multiply_wide(shift_left_wide(size, zeros).y, 0xc90fdaa2u).y;
    let rest = f32(radians) * two_to_the_f32(-31 - i32(zeros));
    return Angle_f32(select(rest, -rest, fraction.y >= 0x80000000u), (turns.y + 0x20000000u) >> 30u);
}

fn positive_pow_f32(x: f32, y: f32) -> f32 {
    let power = power_form_f32(x);
    let parts = split_ratio_f32(power.fraction, 12u);
    let s = add_f32(parts.x, parts.y);
    let z = s * s;
    let series = s * z * (1.0 / 3.0 + z * (1.0 / 5.0 + z * (1.0 / 7.0 + z * (1.0 / 9.0 + z / 11.0))));
    let low = opaque_f32((parts.y + series) * (2.0 * LOG2_E) + parts.x * (2.0 * LOG2_E_f32.y));
    let exponent = binary_exponent_f32(y, split_sum_f32(f32(power.exponent), mul_f32(parts.x, 2.0 * LOG2_E_f32.x), low));
    let whole = whole_in_f32(exponent.sum);

    // Small whole exponents multiply, so that 3^2 is 9 exactly.
    let count = u32(min(abs(y), 8.0));
    if f32(count) != abs(y) || abs(whole) > 120 {
        let general = value_of_f32(Power_f32(expm1_near_zero_f32(add_f32(exponent.high, exponent.low) * LN_2), whole));
        return select(general, sqrt_f32(x), y == 0.5);
    }
    let square = mul_f32(x, x);
    let fourth = mul_f32(square, square);
    let factors = select(vec4(1.0), vec4(x, square, fourth, fourth * fourth), (vec4(count) & vec4(1u, 2u, 4u, 8u)) != vec4(0u));
    let product = mul_f32(factors.x * factors.y, factors.z * factors.w);
    return select(product, div_f32(1.0, product), y < 0.0);
}

// Under 4 either way, y does not magnify the error of a plain logarithm by much. From 2^-30 to 2^30, x then has a
// normal result.
fn pow_f32(x: f32, y: f32) -> f32 {
    let suits = (magnitude_f32(y) < bits_f32(4.0)) & !is_whole_f32(y) & (bits_f32(y) != bits_f32(0.5));
    if !suits | (bits_f32(x) - (97u << 23u) > (60u << 23u)) {
        return any_pow_f32(x, y);
    }
    let power = normal_power_f32(bits_f32(x));
    let exponent = f32(power.exponent);
    let of_fraction = mul_f32(y, power.fraction + log_bend_f32(power.fraction));
    let sum = opaque_f32(opaque_f32(y * exponent + of_fraction * LOG2_E) + ROUNDER_f32);
    let y_high = high_part_f32(y);
    let doublings = opaque_f32(y_high * exponent - opaque_f32(sum - ROUNDER_f32)) + sub_f32(y, y_high) * exponent;
    return doubled_within_f32(exp_near_zero_f32(opaque_f32(doublings * LN_2 + of_fraction)), whole_in_f32(sum));
}

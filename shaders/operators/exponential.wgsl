// exp and the functions built on it. `fit.py` gives the coefficients.

const LOG2_E = 1.4426950408889634;
const LN_2 = 0.6931471805599453;
// The high part has 15 bits, so its product with an exponent is exact.
const LN_2_HIGH = 0.693145751953125;
const LN_2_LOW = 1.428606765330187e-06;

// (exp(r) - 1 - r) / r^2, for |r| up to 0.35.
fn exp_tail(r: f32) -> f32 { return 0.5 + r * (0.1666654 + r * (0.041666392 + r * (0.008367015 + r * 0.0013941736))); }

fn expm1_near_zero(r: f32) -> f32 { return r + r * r * exp_tail(r); }

// x as exponent * ln(2) + rest, for |x| up to 128.
struct Doublings {
    exponent: i32,
    rest: f32,
}

fn doublings_in(x: f32) -> Doublings {
    // The sum's last place is 1, so it rounds, and its low bits are the exponent.
    let shifted = opaque_f32(x * LOG2_E + 0x1.8p23);
    let whole = opaque_f32(shifted - 0x1.8p23);
    return Doublings(bitcast<i32>(shifted) - 0x4b400000, opaque_f32(x - whole * LN_2_HIGH) - whole * LN_2_LOW);
}

// exp(x) as (1 + fraction) * 2^exponent.
struct Power {
    fraction: f32,
    exponent: i32,
}

// Past 128 either way, every caller's result has overflowed or vanished.
fn power_of_e(x: f32) -> Power {
    let parts = doublings_in(clamp(x, -128.0, 128.0));
    return Power(opaque_f32(expm1_near_zero(parts.rest)), parts.exponent);
}

// In two steps, since the exponent may be out of range for one.
fn value_of(power: Power) -> f32 {
    let half = power.exponent >> 1u;
    return mul_f32(mul_f32(1.0 + power.fraction, two_to_the(half)), two_to_the(power.exponent - half));
}

fn exp_f32(x: f32) -> f32 {
    let parts = doublings_in(x);
    let near_one = 1.0 + parts.rest * (1.0 + parts.rest * exp_tail(parts.rest));
    var result = bitcast<f32>(bits_f32(near_one) + (bitcast<u32>(parts.exponent) << 23u));
    // Only past 86 either way can the exponent leave its field.
    if bits_f32(x) * 2u > 0x85580000u {
        let limit = from_bits_f32(select(INF_f32, 0u, negative_f32(x)));
        result = keep_nan_f32(x, select(value_of(Power(sub_f32(opaque_f32(near_one), 1.0), parts.exponent)), limit, abs(x) > 128.0));
    }
    return result;
}

fn exp2_f32(x: f32) -> f32 {
    let bounded = clamp(x, -192.0, 192.0);
    let rest = sub_f32(bounded, round(bounded)) * LN_2;
    return keep_nan_f32(x, value_of(Power(expm1_near_zero(rest), i32(round(bounded)))));
}

fn expm1_f32(x: f32) -> f32 {
    let power = power_of_e(x);
    let scale = two_to_the(clamp(power.exponent, -40, 40));
    let near = scale * power.fraction + opaque_f32(scale - 1.0);
    let result = select(opaque_f32(near), value_of(power), power.exponent > 30);
    return select(result, x, isnan_f32(x) | is_tiny(x));
}

// So small that x + x^2 rounds to x.
fn is_tiny(x: f32) -> bool { return magnitude_f32(x) < 0x33000000u; }

// exp(x) / 2, which is finite for a little longer than exp(x).
fn half_exp(x: f32) -> f32 {
    let power = power_of_e(x);
    return value_of(Power(power.fraction, power.exponent - 1));
}

fn cosh_f32(x: f32) -> f32 { return keep_nan_f32(x, add_f32(half_exp(x), half_exp(-x))); }

fn sinh_f32(x: f32) -> f32 {
    let z = x * x;
    let series = x + x * z * (1.0 / 6.0 + z * (1.0 / 120.0 + z * (1.0 / 5040.0 + z * (1.0 / 362880.0 + z / 39916800.0))));
    let result = select(sub_f32(half_exp(x), half_exp(-x)), opaque_f32(series), abs(x) < 1.0);
    return select(result, x, isnan_f32(x) | is_tiny(x));
}

fn tanh_f32(x: f32) -> f32 {
    let z = x * x;
    let tail = -0.333333 + z * (0.13332243 + z * (-0.05385363 + z * (0.021306163 + z * (-0.0074128155 + z * 0.0015858269))));
    let power = power_of_e(2.0 * min(abs(x), 10.0));
    let far = 1.0 - 2.0 / ((1.0 + power.fraction) * two_to_the(power.exponent) + 1.0);
    return keep_nan_f32(x, copysign_f32(select(far, x + x * z * tail, abs(x) < 0.8), x));
}

fn sigmoid_f32(x: f32) -> f32 {
    let decay = exp_f32(neg_f32(abs_f32(x)));
    return div_f32(select(1.0, decay, negative_f32(x)), 1.0 + decay);
}

fn erf_f32(x: f32) -> f32 {
    let z = x * x;
    let tail = -0.026855126 + z * (0.005190734 + z * (-0.00080307614 + z * 7.920368e-05));
    let series = x + x * (0.12837917 + z * (-0.3761263 + z * (0.11283618 + z * tail)));
    // The second term of the least numbers is subnormal, and may be flushed.
    let near = select(series, x * 1.1283792, abs(x) < 0x1p-60);
    let t = min(abs(x), 4.0) - 1.0;
    let bend = -0.041262165 + t * (0.009452441 + t * (-0.001480681 + t * 8.992566e-05));
    let far = 1.0 - value_of(power_of_e(-1.8496056 + t * (-2.6389627 + t * (-0.8431724 + t * bend))));
    return keep_nan_f32(x, copysign_f32(select(far, near, abs(x) < 1.0), x));
}

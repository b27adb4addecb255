// exp and the functions built on it. `single.wgsl` and `double.wgsl` have the polynomials and limits.

// The last place of a sum with ROUNDER is 1. So the sum rounds, and its low bits are the whole number.
fn whole_in_T(sum: T) -> i32 { return i32(u32(bits_T(sum) - bits_T(ROUNDER_T))); }

fn expm1_near_zero_T(r: T) -> T { return r + r * r * exp_tail_T(r); }
fn exp_near_zero_T(r: T) -> T { return 1.0 + r * (1.0 + r * exp_tail_T(r)); }

// x as exponent * ln(2) + rest, for |x| up to EXP_LIMIT.
struct Doublings_T {
    exponent: i32,
    rest: T,
}

fn doublings_in_T(x: T) -> Doublings_T {
    let sum = opaque_T(x * LOG2_E + ROUNDER_T);
    let whole = opaque_T(sum - ROUNDER_T);
    return Doublings_T(whole_in_T(sum), opaque_T(x - whole * LN_2_T.x) - whole * LN_2_T.y);
}

// A number as (1 + fraction) * 2^exponent.
struct Power_T {
    fraction: T,
    exponent: i32,
}

// Past the limit either way, every caller's result has overflowed or vanished.
fn power_of_e_T(x: T) -> Power_T {
    let parts = doublings_in_T(clamp(x, -EXP_LIMIT_T, EXP_LIMIT_T));
    return Power_T(opaque_T(expm1_near_zero_T(parts.rest)), parts.exponent);
}

// In two steps, since the exponent may be out of range for one.
fn doubled_T(x: T, times: i32) -> T { return mul_T(mul_T(x, two_to_the_T(times >> 1u)), two_to_the_T(times - (times >> 1u))); }

// The same, where the result is known to be normal.
fn doubled_within_T(x: T, times: i32) -> T { return bitcast<T>(bits_T(x) + (Bits_T(u32(times)) << FRACTION_T)); }

fn value_of_T(power: Power_T) -> T { return doubled_T(1.0 + power.fraction, power.exponent); }

fn exp_T(x: T) -> T {
    let parts = doublings_in_T(x);
    let near_one = exp_near_zero_T(parts.rest);
    var result = doubled_within_T(near_one, parts.exponent);
    if bits_T(x) * 2 > bits_T(EXP_NORMAL_T) * 2 {
        let limit = from_bits_T(select(INF_T, 0, negative_T(x)));
        result = keep_nan_T(x, select(doubled_T(opaque_T(near_one), parts.exponent), limit, abs(x) > EXP_LIMIT_T));
    }
    return result;
}

fn exp2_T(x: T) -> T {
    let bounded = clamp(x, -1.5 * EXP_LIMIT_T, 1.5 * EXP_LIMIT_T);
    let sum = add_T(bounded, ROUNDER_T);
    let rest = sub_T(bounded, sum - ROUNDER_T) * LN_2;
    return keep_nan_T(x, value_of_T(Power_T(expm1_near_zero_T(rest), whole_in_T(sum))));
}

fn expm1_T(x: T) -> T {
    let power = power_of_e_T(x);
    let scale = two_to_the_T(clamp(power.exponent, -60, 60));
    let near = scale * power.fraction + opaque_T(scale - 1.0);
    let result = select(opaque_T(near), value_of_T(power), power.exponent > i32(FRACTION_T) + 7);
    return select(result, x, isnan_T(x) | is_tiny_T(x));
}

// So small that x + x^2 rounds to x.
fn is_tiny_T(x: T) -> bool { return magnitude_T(x) < bits_T(0.25 / ALL_WHOLE_T); }

// exp(x) / 2, which is finite for a little longer than exp(x).
fn half_exp_T(x: T) -> T {
    let power = power_of_e_T(x);
    return value_of_T(Power_T(power.fraction, power.exponent - 1));
}

fn cosh_T(x: T) -> T { return keep_nan_T(x, add_T(half_exp_T(x), half_exp_T(-x))); }

fn sinh_T(x: T) -> T {
    let z = x * x;
    let result = select(sub_T(half_exp_T(x), half_exp_T(-x)), opaque_T(x + x * z * sinh_tail_T(z)), abs(x) < 1.0);
    return select(result, x, isnan_T(x) | is_tiny_T(x));
}

fn tanh_T(x: T) -> T {
    let z = x * x;
    let power = power_of_e_T(2.0 * min(abs(x), 20.0));
    let far = 1.0 - 2.0 / ((1.0 + power.fraction) * two_to_the_T(power.exponent) + 1.0);
    return keep_nan_T(x, copysign_T(select(far, x + x * z * tanh_tail_T(z), abs(x) < 0.8), x));
}

fn sigmoid_T(x: T) -> T {
    let decay = exp_T(neg_T(abs_T(x)));
    return div_T(select(1.0, decay, negative_T(x)), 1.0 + decay);
}

fn erf_T(x: T) -> T {
    // The second term of the least numbers is subnormal, and may be flushed.
    let near = select(x + x * erf_tail_T(x * x), x * 1.1283791670955126, abs(x) < 0x1p-60);
    let far = 1.0 - value_of_T(power_of_e_T(log_erfc_T(min(abs(x), ERF_LIMIT_T) - 1.0)));
    return keep_nan_T(x, copysign_T(select(far, near, abs(x) < 1.0), x));
}

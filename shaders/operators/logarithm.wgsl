// log and the functions built on it. `fit.py` gives the coefficients.

// A positive number as (1 + fraction) * 2^exponent, with 1 + fraction between 0.707 and 1.415.
fn power_form(x: f32) -> Power {
    let parts = parts_of(x);
    let halve = u32(parts.mantissa > 0xb504f3u);
    let fraction = opaque_f32(significand(parts.mantissa - (halve << 23u)) - 1.0);
    return Power(fraction, parts.exponent - 127 + i32(halve));
}

// log(1 + f) - f, over the range of `power_form`.
fn log_bend(f: f32) -> f32 {
    let tail = 0.1418139 + f * (-0.1313194 + f * (0.12880243 + f * -0.07847335));
    let cubic = 0.33333316 + f * (-0.25000817 + f * (0.20002285 + f * (-0.16624299 + f * tail)));
    return opaque_f32(f * f * (f * cubic - 0.5));
}

// Any logarithm of x, given what it is when x is positive and finite.
fn log_edges(x: f32, ordinary: f32) -> f32 {
    let edge = select(x, neg_f32(inf_f32()), magnitude_f32(x) == 0u);
    return select(select(edge, opaque_f32(ordinary), is_ordinary(x)), nan_f32(), lt_f32(x, 0.0));
}

// log(x) + extra, where extra is small.
fn log_plus(x: f32, extra: f32) -> f32 {
    let power = power_form(x);
    let exponent = f32(power.exponent);
    let low = opaque_f32(log_bend(power.fraction) + (exponent * LN_2_LOW + extra));
    return log_edges(x, exponent * LN_2_HIGH + add_f32(power.fraction, low));
}

fn log_f32(x: f32) -> f32 { return log_plus(x, 0.0); }

// The top 12 bits, so that the product of two such parts is exact.
fn high_part(x: f32) -> f32 { return bitcast<f32>(bits_f32(x) & 0xfffff000u); }

// The logarithm to a base, given those of e and of 2, each as a 12-bit part and the rest. The large
// terms are exact, so a power of the base gives a whole number.
fn log_to_base(x: f32, of_e: vec2<f32>, of_two: vec2<f32>) -> f32 {
    let power = power_form(x);
    let exponent = f32(power.exponent);
    let high = high_part(power.fraction);
    let low = sub_f32(power.fraction, high) + log_bend(power.fraction);
    let small = opaque_f32(low * (of_e.x + of_e.y) + high * of_e.y + exponent * of_two.y);
    return log_edges(x, exponent * of_two.x + opaque_f32(high * of_e.x + small));
}

fn log2_f32(x: f32) -> f32 { return log_to_base(x, TWO_LOG2_E / 2.0, vec2(1.0, 0.0)); }

const TWO_LOG2_E = vec2<f32>(2.8857421875, -0.0003521057078614831);

fn log10_f32(x: f32) -> f32 {
    return log_to_base(x, vec2(0.434326171875, -3.168997136526741e-05), vec2(0.301025390625, 4.605039066518657e-06));
}

// What rounding took from 1 + x is given back to first order.
fn log1p_f32(x: f32) -> f32 {
    let sum = add_f32(1.0, x);
    let lost = select(0.0, sub_f32(x, sub_f32(sum, 1.0)) / sum, sum < 0x1p24);
    return select(log_plus(sum, lost), x, is_tiny(x));
}

fn asinh_f32(x: f32) -> f32 {
    let size = abs_f32(x);
    let near = log1p_f32(size + div_f32(size * size, 1.0 + sqrt_f32(1.0 + size * size)));
    return copysign_f32(select(log_f32(size) + LN_2, near, lt_f32(size, 4096.0)), x);
}

fn acosh_f32(x: f32) -> f32 {
    let above = sub_f32(x, 1.0);
    let near = log1p_f32(above + sqrt_f32(above * above + 2.0 * above));
    return select(select(log_f32(x) + LN_2, near, lt_f32(x, 4096.0)), nan_f32(), lt_f32(x, 1.0));
}

fn atanh_f32(x: f32) -> f32 {
    let size = abs_f32(x);
    let result = 0.5 * log1p_f32(div_f32(2.0 * size, 1.0 - size));
    return select(select(copysign_f32(result, x), x, is_tiny(x)), nan_f32(), lt_f32(1.0, size));
}

// log and the functions built on it. `single.wgsl` and `double.wgsl` have the polynomials and limits.

// A normal, positive number as a power whose 1 + fraction is between 0.707 and 1.415.
fn normal_power_T(bits: Bits_T) -> Power_T {
    let above = bits - ROOT_HALF_BITS_T;
    let fraction = opaque_T(bitcast<T>((above & FRACTION_MASK_T) + ROOT_HALF_BITS_T) - 1.0);
    return Power_T(fraction, i32(bitcast<Signed_T>(above) >> FRACTION_T));
}

// The same for any magnitude. The bits of a subnormal count its last places.
fn power_form_T(x: T) -> Power_T {
    let subnormal = magnitude_T(x) < HIDDEN_T;
    let power = normal_power_T(select(magnitude_T(x), bits_T(T(magnitude_T(x))), subnormal));
    return Power_T(power.fraction, power.exponent - select(0, BIAS_T + i32(FRACTION_T) - 1, subnormal));
}

// Any logarithm of x, given what it is when x is positive and finite.
fn log_edges_T(x: T, ordinary: T) -> T {
    if bits_T(x) - 1 < INF_T - 1 {
        return opaque_T(ordinary);
    }
    return select(select(x, nan_T(), negative_T(x)), neg_T(inf_T()), magnitude_T(x) == 0);
}

// log(x) + extra, where extra is small.
fn log_plus_T(x: T, extra: T) -> T {
    let power = power_form_T(x);
    let exponent = T(power.exponent);
    let low = opaque_T(log_bend_T(power.fraction) + (exponent * LN_2_T.y + extra));
    return log_edges_T(x, exponent * LN_2_T.x + add_T(power.fraction, low));
}

fn log_T(x: T) -> T { return log_plus_T(x, 0.0); }

// The top half of the bits, so that the product of two such parts is exact.
fn high_part_T(x: T) -> T { return without_bits_T(x, FRACTION_T / 2u + 1u); }
fn without_bits_T(x: T, count: u32) -> T { return bitcast<T>(bits_T(x) & (~Bits_T() << count)); }

// The logarithm to a base, given those of e and of 2, each as such a part and the rest. The large
// terms are exact, so a power of the base gives a whole number.
fn log_to_base_T(x: T, of_e: vec2<T>, of_two: vec2<T>) -> T {
    let power = power_form_T(x);
    let exponent = T(power.exponent);
    let high = high_part_T(power.fraction);
    let low = sub_T(power.fraction, high) + log_bend_T(power.fraction);
    let small = opaque_T(low * (of_e.x + of_e.y) + high * of_e.y + exponent * of_two.y);
    return log_edges_T(x, exponent * of_two.x + opaque_T(high * of_e.x + small));
}

fn log2_T(x: T) -> T { return log_to_base_T(x, LOG2_E_T, vec2<T>(1.0, 0.0)); }
fn log10_T(x: T) -> T { return log_to_base_T(x, LOG10_E_T, LOG10_2_T); }

// What rounding took from 1 + x is given back to first order.
fn log1p_T(x: T) -> T {
    let sum = add_T(1.0, x);
    let lost = select(T(), sub_T(x, sub_T(sum, 1.0)) / sum, sum < 2.0 * ALL_WHOLE_T);
    return select(log_plus_T(sum, lost), x, is_tiny_T(x));
}

fn asinh_T(x: T) -> T {
    let size = abs_T(x);
    let near = log1p_T(size + div_T(size * size, 1.0 + sqrt_T(1.0 + size * size)));
    return copysign_T(select(log_T(size) + LN_2, near, lt_T(size, ROOT_WHOLE_T)), x);
}

fn acosh_T(x: T) -> T {
    let above = sub_T(x, 1.0);
    let near = log1p_T(above + sqrt_T(above * above + 2.0 * above));
    return select(select(log_T(x) + LN_2, near, lt_T(x, ROOT_WHOLE_T)), nan_T(), lt_T(x, 1.0));
}

fn atanh_T(x: T) -> T {
    let size = abs_T(x);
    let result = 0.5 * log1p_T(div_T(2.0 * size, 1.0 - size));
    return select(select(copysign_T(result, x), x, is_tiny_T(x)), nan_T(), lt_T(1.0, size));
}

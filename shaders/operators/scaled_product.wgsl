// The product of floats, as a mantissa and a 64-bit exponent, so that nothing overflows on the way.

struct Scaled_T {
    // From 1 up to 2 in size, unless it is zero, infinite or NaN.
    mantissa: T,
    low: u32,
    high: u32,
}

fn bias_T() -> i32 { return i32(bits_T(T(1)) >> FRACTION_T); }
fn is_scalable_T(x: T) -> bool { return magnitude_T(x) - 1 < INF_T - 1; }
fn exponent_of_T(x: Scaled_T) -> i32x2 { return i32x2(x.low, x.high); }

// x * 2^exponent, where x is not subnormal.
fn rescale_T(x: T, exponent: i32x2) -> Scaled_T {
    let mantissa = bitcast<T>((bits_T(x) & (SIGN_T | FRACTION_MASK_T)) | bits_T(T(1)));
    let total = plus_i32x2(exponent, to_i32x2_i32(i32(magnitude_T(x) >> FRACTION_T) - bias_T()));
    return Scaled_T(select(x, mantissa, is_scalable_T(x)), total.x, total.y);
}

fn scaled_T(x: T) -> Scaled_T {
    let subnormal = magnitude_T(x) < HIDDEN_T;
    return rescale_T(select(x, raise_T(x), subnormal), to_i32x2_i32(select(0, -i32(FRACTION_T), subnormal)));
}

fn scaled_times_T(a: Scaled_T, b: Scaled_T) -> Scaled_T {
    let total = plus_i32x2(exponent_of_T(a), exponent_of_T(b));
    return Scaled_T(mul_T(a.mantissa, b.mantissa), total.x, total.y);
}

fn power_of_two_T(exponent: i32) -> T { return from_bits_T(Bits_T(exponent + bias_T()) << FRACTION_T); }

alias product_State_T = Scaled_T;

fn product_identity_T() -> Scaled_T { return Scaled_T(1.0, 0u, 0u); }

fn product_absorb_T(state: Scaled_T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> Scaled_T {
    let front = scaled_times_T(scaled_T(select(1.0, values[0], valid.x)), scaled_T(select(1.0, values[1], valid.y)));
    let back = scaled_times_T(scaled_T(select(1.0, values[2], valid.z)), scaled_T(select(1.0, values[3], valid.w)));
    return product_combine_T(state, scaled_times_T(front, back));
}

fn product_combine_T(a: Scaled_T, b: Scaled_T) -> Scaled_T {
    let product = scaled_times_T(a, b);
    return rescale_T(product.mantissa, exponent_of_T(product));
}

fn product_shuffle_T(state: Scaled_T, lane: u32) -> Scaled_T {
    return Scaled_T(shuffle_T(state.mantissa, lane), subgroupShuffle(state.low, lane), subgroupShuffle(state.high, lane));
}

// In two steps, each by a power that is a normal number. Only the second can round.
fn product_finish_T(state: Scaled_T) -> T {
    let ends = vec2(2 - 2 * bias_T(), 2 * bias_T());
    let exponent = i32(minimum_i32x2(maximum_i32x2(exponent_of_T(state), to_i32x2_i32(ends.x)), to_i32x2_i32(ends.y)).x);
    return mul_T(mul_T(state.mantissa, power_of_two_T(exponent >> 1u)), power_of_two_T(exponent - (exponent >> 1u)));
}

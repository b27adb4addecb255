// Floating-point arithmetic. Each operation rounds on its own, as it would on a CPU.

alias Key_T = Bits_T;
alias Real_T = T;

fn bits_T(x: T) -> Bits_T { return bitcast<Bits_T>(x); }
fn magnitude_T(x: T) -> Bits_T { return bits_T(x) & MAGNITUDE_MASK_T; }
fn negative_T(x: T) -> bool { return bits_T(x) >= SIGN_T; }
fn isnan_T(x: T) -> bool { return magnitude_T(x) > INF_T; }
fn isinf_T(x: T) -> bool { return magnitude_T(x) == INF_T; }
// Finite, and not zero.
fn is_ordinary_T(x: T) -> bool { return magnitude_T(x) - 1 < INF_T - 1; }

// For the exponent of a normal number.
fn two_to_the_T(exponent: i32) -> T { return bitcast<T>(Bits_T(u32(exponent + BIAS_T)) << FRACTION_T); }

// `params.zero` is 0, which no compiler can know: so it cannot fold these bits as a constant,
// nor fuse or reassociate arithmetic across `opaque_T`. With an exclusive or, two in a row would cancel; and more
// of a GPU's units can add than can take an or.
fn from_bits_T(bits: Bits_T) -> T { return bitcast<T>(bits + Bits_T(params.zero)); }
fn opaque_T(x: T) -> T { return bitcast<T>(bitcast<Bits_T>(x) + Bits_T(params.zero)); }
fn inf_T() -> T { return from_bits_T(INF_T); }
fn nan_T() -> T { return from_bits_T(INF_T | QUIET_T); }
fn keep_nan_T(x: T, otherwise: T) -> T { return select(otherwise, x, isnan_T(x)); }

// All ones for a negative number, and otherwise zero.
fn smear_T(bits: Bits_T) -> Bits_T { return bitcast<Bits_T>(bitcast<Signed_T>(bits) >> TOP_T); }

// The subtraction puts -inf at zero, and wraps the negative NaNs below it round to the top.
fn order_T(x: T) -> Key_T { return (bits_T(x) ^ (smear_T(bits_T(x)) | SIGN_T)) - FRACTION_MASK_T; }

fn unorder_T(key: Key_T) -> T {
    let flipped = key + FRACTION_MASK_T;
    return bitcast<T>(flipped ^ (smear_T(~flipped) | SIGN_T));
}

fn rank_T(x: T) -> Key_T { return min(bitcast<Key_T>(signed_T(x)) + INF_T, NAN_RANK_T); }
fn mirror_T(x: T) -> T { return neg_T(x); }

// The magnitude with the sign, so that both zeros are 0. NaNs lie beyond the infinities, on either side.
fn signed_T(x: T) -> Signed_T {
    let bits = bitcast<Bits_T>(x);
    return bitcast<Signed_T>(select(bits, SIGN_T - bits, bits >= SIGN_T));
}

// For two that are in order, whether neither is NaN.
fn between_infinities_T(low: T, high: T) -> bool { return (signed_T(low) >= -Signed_T(INF_T)) & (signed_T(high) <= Signed_T(INF_T)); }
fn lt_T(a: T, b: T) -> bool { return (signed_T(a) < signed_T(b)) & between_infinities_T(a, b); }
fn le_T(a: T, b: T) -> bool { return (signed_T(a) <= signed_T(b)) & between_infinities_T(a, b); }
fn eq_T(a: T, b: T) -> bool { return (signed_T(a) == signed_T(b)) & !isnan_T(b); }
fn to_bool_T(x: T) -> bool { return magnitude_T(x) != 0; }

fn neg_T(x: T) -> T { return bitcast<T>(bits_T(x) ^ SIGN_T); }
fn abs_T(x: T) -> T { return bitcast<T>(magnitude_T(x)); }
fn copysign_T(x: T, sign: T) -> T { return bitcast<T>(magnitude_T(x) | (bits_T(sign) & SIGN_T)); }
fn sign_T(x: T) -> T { return keep_nan_T(x, select(T(), copysign_T(1.0, x), to_bool_T(x))); }

fn add_T(a: T, b: T) -> T { return opaque_T(a + b); }
fn sub_T(a: T, b: T) -> T { return opaque_T(a - opaque_T(b)); }
fn mul_T(a: T, b: T) -> T { return opaque_T(a * b); }
fn div_T(a: T, b: T) -> T { return opaque_T(a / opaque_T(b)); }
fn sqrt_T(x: T) -> T { return select(opaque_T(sqrt(x)), nan_T(), lt_T(x, T())); }
fn difference_T(a: T, b: T) -> T { return sub_T(a, b); }

fn hypot_T(a: T, b: T) -> T {
    // Scaling by a power of two keeps the squares in range, and is exact.
    let exponent = clamp(i32(max(magnitude_T(a), magnitude_T(b)) >> FRACTION_T) - BIAS_T, 1 - BIAS_T, BIAS_T - 1);
    let scaled = vec2(mul_T(a, two_to_the_T(-exponent)), mul_T(b, two_to_the_T(-exponent)));
    let length = sqrt_T(scaled.x * scaled.x + scaled.y * scaled.y) * two_to_the_T(exponent);
    return select(length, inf_T(), isinf_T(a) | isinf_T(b));
}

fn floor_T(x: T) -> T { return copysign_T(floor(x), x); }
fn ceil_T(x: T) -> T { return copysign_T(ceil(x), x); }

// Where lavapipe emulates them, the built-in `trunc` leaves an f64 above 2^24 as it is, and `round` misses ties.
fn trunc_T(x: T) -> T { return copysign_T(floor(abs_T(x)), x); }

// The sum's last place is 1, so the addition rounds.
fn round_T(x: T) -> T {
    let whole = sub_T(add_T(abs_T(x), ALL_WHOLE_T), ALL_WHOLE_T);
    return select(x, copysign_T(whole, x), magnitude_T(x) < bits_T(ALL_WHOLE_T));
}

// C's fmod, which is exact: the remainder of the mantissas, brought down a few bits at a time.
fn rem_T(a: T, b: T) -> T {
    if magnitude_T(a) >= INF_T || isnan_T(b) || magnitude_T(b) == 0 {
        return nan_T();
    }
    if magnitude_T(a) < magnitude_T(b) {
        return a;
    }
    let high = max(magnitude_T(a) >> FRACTION_T, 1) - 1;
    let low = max(magnitude_T(b) >> FRACTION_T, 1) - 1;
    let divisor = magnitude_T(b) - (low << FRACTION_T);
    var rest = (magnitude_T(a) - (high << FRACTION_T)) % divisor;
    for (var left = i32(high - low); left > 0; left -= i32(TOP_T - FRACTION_T)) {
        rest = (rest << min(u32(left), TOP_T - FRACTION_T)) % divisor;
    }
    // `rest` converts exactly; what remains is to scale it by the divisor's last place.
    let exponent = (bits_T(T(rest)) >> FRACTION_T) + low;
    let normal = bits_T(T(rest)) + ((low + 1 - WHOLE_T) << FRACTION_T);
    let subnormal = rest << min(u32(low), FRACTION_T);
    return copysign_T(bitcast<T>(select(subnormal, normal, exponent >= WHOLE_T && rest != 0)), a);
}

// x * ALL_WHOLE, even for a subnormal, whose bits count its last places.
fn raise_T(x: T) -> T {
    let subnormal = copysign_T(mul_T(T(magnitude_T(x)), from_bits_T(HIDDEN_T)), x);
    return select(mul_T(x, ALL_WHOLE_T), subnormal, magnitude_T(x) < HIDDEN_T);
}

// The remainder of two normal numbers may be subnormal, and `add_T` may flush that.
fn add_remainder_T(x: T, rest: T) -> T {
    let small = mul_T(add_T(raise_T(x), raise_T(rest)), 1 / ALL_WHOLE_T);
    return select(add_T(x, rest), small, magnitude_T(x) < bits_T(T(1)));
}

fn mod_floor_T(a: T, b: T) -> T {
    let rest = rem_T(a, b);
    let wraps = to_bool_T(rest) & (negative_T(rest) != negative_T(b));
    return copysign_T(select(rest, add_remainder_T(b, rest), wraps), b);
}

// As Python does it: from the exact remainder, so that the two agree.
fn div_floor_T(a: T, b: T) -> T {
    let rest = rem_T(a, b);
    let wraps = to_bool_T(rest) & (negative_T(rest) != negative_T(b));
    let near = sub_T(div_T(add_remainder_T(a, neg_T(rest)), b), T(u32(wraps)));
    let whole = add_T(floor_T(near), T(u32(lt_T(0.5, sub_T(near, floor_T(near))))));
    let quotient = div_T(a, b);
    return select(quotient, select(copysign_T(T(), quotient), whole, to_bool_T(near)), to_bool_T(b));
}

// Rust's `as`: towards zero, saturating, with NaN as 0.
fn to_u32x2_T(x: T) -> u32x2 {
    let exponent = i32(magnitude_T(x) >> FRACTION_T) - i32(bits_T(T(1)) >> FRACTION_T);
    let mantissa = words_T((bits_T(x) & FRACTION_MASK_T) | HIDDEN_T);
    let shift = exponent - i32(FRACTION_T);
    let raised = shift_left_wide(mantissa, u32(clamp(shift, 0, 63)));
    let whole = shift_right_wide(raised, u32(clamp(-shift, 0, 63)));
    return select(select(whole, u32x2(0xffffffffu), exponent > 63), u32x2(), negative_T(x) | isnan_T(x));
}

fn to_i32x2_T(x: T) -> i32x2 {
    let limit = select(u32x2(0xffffffffu, 0x7fffffffu), u32x2(0u, 0x80000000u), negative_T(x));
    let whole = minimum_u32x2(to_u32x2_T(abs_T(x)), limit);
    return select(whole, neg_u32x2(whole), negative_T(x));
}

fn to_u32_T(x: T) -> u32 {
    let inside = select(0u, u32(x), lt_T(T(), x));
    return select(inside, 0xffffffffu, le_T(4294967296.0, x));
}

fn to_i32_T(x: T) -> i32 {
    let whole = min(to_u32_T(abs_T(x)), 0x7fffffffu + u32(negative_T(x)));
    return i32(select(whole, 0u - whole, negative_T(x)));
}

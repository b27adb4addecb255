// pow, as exp2(y * log2 x). The exponent reaches 128, so the logarithm needs about 30 bits: it is
// carried as a 12-bit part, whose products are exact with or without fused multiply-add, and a rest.

// log2 of a positive, finite number, from the series of 2 atanh(s) with s = (m - 1) / (m + 1).
fn split_log2(x: f32) -> vec2<f32> {
    let power = power_form(x);
    let f = power.fraction;
    let inverse = 1.0 / (2.0 + f);
    let s_high = high_part(f * inverse);
    let f_high = high_part(f);
    let residue = sub_f32(sub_f32(sub_f32(f, 2.0 * s_high), s_high * f_high), s_high * sub_f32(f, f_high));
    let s_low = mul_f32(residue, inverse);
    let s = add_f32(s_high, s_low);
    let z = s * s;
    let series = s * z * (1.0 / 3.0 + z * (1.0 / 5.0 + z * (1.0 / 7.0 + z * (1.0 / 9.0 + z / 11.0))));

    let high = mul_f32(s_high, TWO_LOG2_E.x);
    let low = opaque_f32((s_low + series) * (2.0 * LOG2_E) + s_high * TWO_LOG2_E.y);
    let total = high_part(f32(power.exponent) + high + low);
    return vec2(total, add_f32(add_f32(sub_f32(f32(power.exponent), total), high), low));
}

// For a positive, finite x and a finite y.
fn positive_pow(x: f32, y: f32) -> f32 {
    let log = split_log2(x);
    let bounded = clamp(y, -0x1p40, 0x1p40);
    let y_high = high_part(bounded);
    let high = mul_f32(y_high, log.x);
    let low = opaque_f32(sub_f32(bounded, y_high) * log.x + bounded * log.y);
    let exponent = round(clamp(high + low, -192.0, 192.0));
    let rest = clamp(add_f32(sub_f32(high, exponent), low), -0.6, 0.6);
    let general = value_of(Power(expm1_near_zero(rest * LN_2), i32(exponent)));

    // Small whole exponents multiply, so that 3^2 is 9 exactly.
    let count = u32(abs(bounded));
    if abs(bounded) > 8.0 || f32(count) != abs(bounded) || abs(exponent) > 120.0 {
        return select(general, sqrt_f32(x), y == 0.5);
    }
    let square = mul_f32(x, x);
    let fourth = mul_f32(square, square);
    let factors = select(vec4(1.0), vec4(x, square, fourth, fourth * fourth), (vec4(count) & vec4(1u, 2u, 4u, 8u)) != vec4(0u));
    let product = mul_f32(factors.x * factors.y, factors.z * factors.w);
    return select(product, div_f32(1.0, product), y < 0.0);
}

// The special cases are C's.
fn pow_f32(x: f32, y: f32) -> f32 {
    let size = abs_f32(x);
    let whole = eq_f32(trunc_f32(y), y);
    let odd = whole & lt_f32(abs_f32(y), 0x1p24) & ((i32(y) & 1) == 1);
    let limit = select(0.0, inf_f32(), lt_f32(1.0, size) != negative_f32(y));
    var result = select(limit, positive_pow(size, y), is_ordinary(x) & !isinf_f32(y));
    result = select(result, 1.0, eq_f32(size, 1.0));
    result = select(result, neg_f32(result), negative_f32(x) & odd);
    let undefined = isnan_f32(x) | isnan_f32(y) | (negative_f32(x) & is_ordinary(x) & !whole);
    return select(select(result, nan_f32(), undefined), 1.0, eq_f32(y, 0.0) | eq_f32(x, 1.0));
}

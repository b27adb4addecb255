// pow, as exp2(y * log2 x). The exponent is large, so the logarithm needs more bits than its type has: it is
// carried as a high part, whose products are exact with or without fused multiply-add, and a rest.

// f / (2 + f), as a part without its last `dropped` bits, and the rest. log(1 + f) is twice its atanh.
fn split_ratio_T(f: T, dropped: u32) -> vec2<T> {
    let inverse = 1.0 / (2.0 + f);
    let high = without_bits_T(f * inverse, dropped);
    let f_high = high_part_T(f);
    let residue = sub_T(sub_T(sub_T(f, 2.0 * high), high * f_high), high * sub_T(f, f_high));
    return vec2(high, mul_T(residue, inverse));
}

// A sum of three terms, each far smaller than the one before or exact, as a high part and the rest.
fn split_sum_T(a: T, b: T, c: T) -> vec2<T> {
    let total = high_part_T(a + b + c);
    return vec2(total, add_T(add_T(sub_T(a, total), b), c));
}

// y * log as a whole number, which has the low bits of `sum`, and two parts that total at most 1/2.
struct Exponent_T {
    sum: T,
    high: T,
    low: T,
}

fn binary_exponent_T(y: T, log: vec2<T>) -> Exponent_T {
    let bounded = clamp(y, -0x1p70, 0x1p70);
    let y_high = high_part_T(bounded);
    let high = mul_T(y_high, log.x);
    let low = opaque_T(sub_T(bounded, y_high) * log.x + bounded * log.y);
    let sum = add_T(opaque_T(clamp(high + low, -1.5 * EXP_LIMIT_T, 1.5 * EXP_LIMIT_T)), ROUNDER_T);
    let in_range = abs(high) < 1.5 * EXP_LIMIT_T;
    return Exponent_T(sum, select(T(), sub_T(high, sum - ROUNDER_T), in_range), select(T(), low, in_range));
}

fn is_whole_T(x: T) -> bool { return bits_T(trunc_T(x)) == bits_T(x); }

// The special cases are C's. Each precision has `positive_pow`, for a positive, finite x and a finite y.
fn any_pow_T(x: T, y: T) -> T {
    let size = abs_T(x);
    let odd = is_whole_T(y) & !is_whole_T(0.5 * y);
    let limit = select(T(), inf_T(), lt_T(1.0, size) != negative_T(y));
    var result = select(limit, positive_pow_T(size, y), is_ordinary_T(x) & !isinf_T(y));
    result = select(result, 1.0, eq_T(size, 1.0));
    result = select(result, neg_T(result), negative_T(x) & odd);
    let undefined = isnan_T(x) | isnan_T(y) | (negative_T(x) & is_ordinary_T(x) & !is_whole_T(y));
    return select(select(result, nan_T(), undefined), 1.0, eq_T(y, 0.0) | eq_T(x, 1.0));
}

fn pow_T(x: T, y: T) -> T { return any_pow_T(x, y); }

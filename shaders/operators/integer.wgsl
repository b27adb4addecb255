// Integer arithmetic. Overflow wraps, dividing by zero gives 0, and shift counts wrap.

fn add_T(a: T, b: T) -> T { return plus_T(a, b); }
fn sub_T(a: T, b: T) -> T { return a - b; }
fn mul_T(a: T, b: T) -> T { return times_T(a, b); }
fn neg_T(x: T) -> T { return sub_T(T(), x); }
fn abs_T(x: T) -> T { return select(x, neg_T(x), lt_T(x, T())); }

// Whether the true result does not fit. For types of one word.
fn add_outgrows_T(a: T, b: T) -> bool { return lt_T(add_T(a, b), a) != lt_T(b, T()); }

fn mul_outgrows_T(a: T, b: T) -> bool {
    return any(times_u32x2(to_u32x2_T(a), to_u32x2_T(b)) != to_u32x2_T(mul_T(a, b)));
}

fn sign_T(x: T) -> T {
    return select(select(T(), one_T(), to_bool_T(x)), neg_T(one_T()), lt_T(x, T()));
}

struct Division_T {
    quotient: T,
    rest: T,
}

// Dividing magnitudes, since drivers disagree about signed division and remainder.
fn unsigned_divide_T(a: T, b: T) -> Division_T {
    let quotient = T(u32(a) / u32(b));
    return Division_T(quotient, a - quotient * b);
}

fn divide_T(a: T, b: T) -> Division_T {
    let sizes = unsigned_divide_T(abs_T(a), abs_T(b));
    let quotient = select(sizes.quotient, neg_T(sizes.quotient), lt_T(a, T()) != lt_T(b, T()));
    let rest = select(sizes.rest, neg_T(sizes.rest), lt_T(a, T()));
    return Division_T(select(T(), quotient, to_bool_T(b)), select(T(), rest, to_bool_T(b)));
}

fn divide_floor_T(a: T, b: T) -> Division_T {
    let cut = divide_T(a, b);
    let rounded_up = to_bool_T(cut.rest) & (lt_T(a, T()) != lt_T(b, T()));
    return Division_T(sub_T(cut.quotient, select(T(), one_T(), rounded_up)), add_T(cut.rest, select(T(), b, rounded_up)));
}

fn div_T(a: T, b: T) -> T { return divide_T(a, b).quotient; }
fn rem_T(a: T, b: T) -> T { return divide_T(a, b).rest; }
fn div_floor_T(a: T, b: T) -> T { return divide_floor_T(a, b).quotient; }
fn mod_floor_T(a: T, b: T) -> T { return divide_floor_T(a, b).rest; }

fn shl_T(x: T, count: T) -> T { return x << (u32(count) & 31u); }
fn shr_T(x: T, count: T) -> T { return x >> (u32(count) & 31u); }

// By squaring. A negative exponent gives the truncated reciprocal: 0 unless the base is 1 or -1.
fn pow_T(base: T, exponent: T) -> T {
    var bits = to_u32x2_T(abs_T(exponent));
    bits.y = select(bits.y, 0u, WORDS_T == 1u);
    var square = base;
    var result = one_T();
    for (var turn = 0u; turn < 32u * WORDS_T && any(bits != u32x2()); turn++) {
        result = select(result, mul_T(result, square), (bits.x & 1u) == 1u);
        square = mul_T(square, square);
        bits = shift_right_wide(bits, 1u);
    }
    return select(result, T(), lt_T(exponent, T()) & !eq_T(abs_T(base), one_T()));
}

const WORDS_T = 1u;

// In two exact halves, since some devices round twice from 2^31 on.
fn unsigned_to_f32_T(x: T) -> f32 { return f32(u32(x) >> 16u) * 65536.0 + f32(u32(x) & 0xffffu); }

// a - b, without overflow and rounded once.
fn difference_T(a: T, b: T) -> f32 {
    let distance = unsigned_to_f32_T(select(sub_T(a, b), sub_T(b, a), lt_T(a, b)));
    return select(distance, -distance, lt_T(a, b));
}

// 64-bit integers as two words, the low one first, so that they need no device feature.

alias T = vec2<u32>;
alias Key_T = vec2<u32>;
alias SortKey_T = vec2<u32>;
const WORDS_T = 2u;
const DEVIATION_SCALE_T = 0x1p-20;

fn key_less_T(a: Key_T, b: Key_T) -> bool { return (a.y < b.y) | ((a.y == b.y) & (a.x < b.x)); }
fn key_equal_T(a: Key_T, b: Key_T) -> bool { return all(a == b); }
fn key_max_T(a: Key_T, b: Key_T) -> Key_T { return select(a, b, key_less_T(a, b)); }

fn one_T() -> T { return T(1u, 0u); }
fn plus_T(a: T, b: T) -> T { return T(a.x + b.x, a.y + b.y + u32(a.x + b.x < b.x)); }
fn sub_T(a: T, b: T) -> T { return T(a.x - b.x, a.y - b.y - u32(a.x < b.x)); }
fn times_T(a: T, b: T) -> T { return multiply_wide(a.x, b.x) + T(0u, a.x * b.y + a.y * b.x); }

fn unsigned_div_T(a: T, b: T) -> T {
    if (a.y | b.y) == 0u {
        return T(a.x / b.x, 0u);
    }
    // Long division: the dividend's bits leave `quotient` at the top as the result's enter below.
    var quotient = a;
    var rest = T();
    for (var turn = 0u; turn < 64u; turn++) {
        rest = shift_left_wide(rest, 1u) | T(quotient.y >> 31u, 0u);
        let fits = !key_less_T(rest, b);
        rest = select(rest, sub_T(rest, b), fits);
        quotient = shift_left_wide(quotient, 1u) | T(u32(fits), 0u);
    }
    return quotient;
}

fn shl_T(x: T, count: T) -> T { return shift_left_wide(x, count.x & 63u); }

fn shr_T(x: T, count: T) -> T {
    let fill = select(T(), T(0xffffffffu), lt_T(x, T()));
    return shift_right_wide(x ^ fill, count.x & 63u) ^ fill;
}

fn to_i32_T(x: T) -> i32 { return i32(x.x); }
fn to_u32_T(x: T) -> u32 { return x.x; }
fn to_u32x2_T(x: T) -> u32x2 { return x; }

// The top 32 significant bits, with the last one set if any below it is, round as the whole would.
fn unsigned_to_f32_T(x: T) -> f32 {
    let dropped = 32u - countLeadingZeros(x.y);
    let top = shift_right_wide(x, dropped);
    let sticky = u32(any(shift_left_wide(top, dropped) != x));
    return unsigned_to_f32_u32(top.x | sticky) * two_to_the(i32(dropped));
}

fn to_f32_T(x: T) -> f32 { return difference_T(x, T()); }

fn to_f64_T(x: T) -> f64 {
    let high = select(f64(x.y), f64(i32(x.y)), lt_T(x, T()));
    return high * 4294967296.0 + f64(x.x);
}

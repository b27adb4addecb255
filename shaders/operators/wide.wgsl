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

// The reciprocal depends on the divisor alone, so a thread finds that of a scalar once for all its elements.
fn unsigned_divide_T(a: T, b: T) -> Division_T {
    let quotient = high_product(a, reciprocal_of(b));
    return step_up_T(step_up_T(Division_T(quotient, sub_T(a, times_T(quotient, b))), b), b);
}

fn step_up_T(near: Division_T, b: T) -> Division_T {
    let fits = !key_less_T(near.rest, b);
    return Division_T(plus_T(near.quotient, T(u32(fits), 0u)), sub_T(near.rest, select(T(), b, fits)));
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
    return unsigned_to_f32_u32(top.x | sticky) * two_to_the_f32(i32(dropped));
}

fn to_f32_T(x: T) -> f32 { return difference_T(x, T()); }

fn to_f64_T(x: T) -> f64 {
    let high = select(f64(x.y), f64(i32(x.y)), lt_T(x, T()));
    return high * 4294967296.0 + f64(x.x);
}

// What is particular to one type.

fn order_bool(x: bool) -> u32 { return u32(x); }
fn unorder_bool(key: u32) -> bool { return key != 0u; }
fn mirror_bool(x: bool) -> bool { return !x; }
fn not_bool(x: bool) -> bool { return !x; }
fn xor_bool(a: bool, b: bool) -> bool { return a != b; }

fn order_u32(x: u32) -> u32 { return x; }
fn unorder_u32(key: u32) -> u32 { return key; }
fn order_i32(x: i32) -> u32 { return u32(x) ^ 0x80000000u; }
fn unorder_i32(key: u32) -> i32 { return i32(key ^ 0x80000000u); }
fn order_u32x2(x: u32x2) -> u32x2 { return x; }
fn unorder_u32x2(key: u32x2) -> u32x2 { return key; }
fn order_i32x2(x: i32x2) -> u32x2 { return x ^ u32x2(0u, 0x80000000u); }
fn unorder_i32x2(key: u32x2) -> i32x2 { return order_i32x2(key); }

alias Bits_f32 = u32;
alias Signed_f32 = i32;
const TOP_f32 = 31u;
const FRACTION_f32 = 23u;
const BIAS_f32 = 127i;
// The exponent field of the numbers whose last place is 1.
const WHOLE_f32 = 150u;
// The least of those numbers.
const ALL_WHOLE_f32 = 8388608f;
const SIGN_f32 = 0x80000000u;
const MAGNITUDE_MASK_f32 = 0x7fffffffu;
const INF_f32 = 0x7f800000u;
const HIDDEN_f32 = 0x800000u;
const QUIET_f32 = 0x400000u;
const FRACTION_MASK_f32 = 0x7fffffu;
const NAN_RANK_f32 = 0xff000001u;
fn words_f32(bits: u32) -> u32x2 { return u32x2(bits, 0u); }

// NVIDIA's compiler leaves an array of `f64` in memory if a variable indexes it.
alias Quad_f64 = vec4<f64>;
alias Bits_f64 = u64;
alias Signed_f64 = i64;
const TOP_f64 = 63u;
const FRACTION_f64 = 52u;
const BIAS_f64 = 1023i;
const WHOLE_f64 = 1075lu;
const ALL_WHOLE_f64 = 4503599627370496lf;
const SIGN_f64 = 0x8000000000000000lu;
const MAGNITUDE_MASK_f64 = 0x7ffffffffffffffflu;
const INF_f64 = 0x7ff0000000000000lu;
const HIDDEN_f64 = 0x10000000000000lu;
const QUIET_f64 = 0x8000000000000lu;
const FRACTION_MASK_f64 = 0xffffffffffffflu;
const NAN_RANK_f64 = 0xffe0000000000001lu;
fn words_f64(bits: u64) -> u32x2 { return split_words(bits); }
fn split_words(bits: u64) -> u32x2 { return u32x2(u32(bits), u32(bits >> 32u)); }
fn join_words(words: u32x2) -> u64 { return u64(words.x) | (u64(words.y) << 32u); }

fn sort_key_f64(x: f64) -> u32x2 { return words_f64(rank_f64(x)); }

// Shuffling 64-bit values is a further device feature, so they travel as words.
fn key_shuffle_f64(key: u64, lane: u32) -> u64 { return join_words(subgroupShuffle(words_f64(key), lane)); }
fn shuffle_f64(x: f64, lane: u32) -> f64 { return bitcast<f64>(key_shuffle_f64(bits_f64(x), lane)); }
fn real_shuffle_f64(x: f64, lane: u32) -> f64 { return shuffle_f64(x, lane); }

// An or touches only the low word, where an addition would take two instructions.
fn opaque_f64(x: f64) -> f64 { return bitcast<f64>(bitcast<u64>(x) | u64(params.zero)); }

const LOG2_E = 1.4426950408889634;
const LN_2 = 0.6931471805599453;

fn multiply_wide(a: u32, b: u32) -> u32x2 {
    let low = (a & 0xffffu) * (b & 0xffffu);
    let first = (a >> 16u) * (b & 0xffffu) + (low >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return u32x2(a * b, (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u));
}

// The top half of a 128-bit product.
fn high_product(a: u32x2, b: u32x2) -> u32x2 {
    let first = plus_u32x2(multiply_wide(a.y, b.x), u32x2(multiply_wide(a.x, b.x).y, 0u));
    let second = plus_u32x2(multiply_wide(a.x, b.y), u32x2(first.x, 0u));
    return plus_u32x2(plus_u32x2(multiply_wide(a.y, b.y), u32x2(first.y, 0u)), u32x2(second.y, 0u));
}

// A little under 2^64 / divisor, so that a quotient made with it is at most 2 too small. It starts from 19 bits and
// takes two steps of Newton's method, as in Rodeheffer's "Software Integer Division" (2008).
fn reciprocal_of(divisor: u32x2) -> u32x2 {
    let guess = opaque_f32(0x1.ffffcp31 / (f32(divisor.y) * 0x1p32 + f32(divisor.x)));
    let rough = u32x2(u32(fract(guess) * 0x1p32), u32(guess));
    let closer = plus_u32x2(rough, high_product(rough, times_u32x2(neg_u32x2(divisor), rough)));
    return plus_u32x2(closer, high_product(closer, times_u32x2(neg_u32x2(divisor), closer)));
}

// For counts from 0 to 63.
fn shift_left_wide(x: u32x2, count: u32) -> u32x2 {
    let n = count & 31u;
    let shifted = u32x2(x.x << n, (x.y << n) | ((x.x >> 1u) >> (31u - n)));
    return select(shifted, u32x2(0u, shifted.x), count >= 32u);
}

fn shift_right_wide(x: u32x2, count: u32) -> u32x2 {
    let n = count & 31u;
    let shifted = u32x2((x.x >> n) | ((x.y << 1u) << (31u - n)), x.y >> n);
    return select(shifted, u32x2(shifted.y, 0u), count >= 32u);
}

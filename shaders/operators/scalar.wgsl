// What every type does, written for a 32-bit integer. Later files override what differs.
//
// Comparisons go through integer keys, because shader compilers assume that NaN never occurs and
// hardware may flush subnormals. Each type gives:
//   order_T    a one-to-one key that grows with the value, with every NaN on top; unorder_T undoes it
//   rank_T     the same order, but with one key for both zeros and one for every NaN
//   mirror_T   a one-to-one map that reverses the order of everything but NaN

alias Quad_T = array<T, 4>;
alias Key_T = u32;
alias Real_T = f32;
const DEVIATION_SCALE_T = 1.0;

fn key_less_T(a: Key_T, b: Key_T) -> bool { return a < b; }
fn key_equal_T(a: Key_T, b: Key_T) -> bool { return a == b; }
fn key_max_T(a: Key_T, b: Key_T) -> Key_T { return max(a, b); }
fn key_shuffle_T(key: Key_T, lane: u32) -> Key_T { return subgroupShuffle(key, lane); }
fn shuffle_T(x: T, lane: u32) -> T { return subgroupShuffle(x, lane); }
fn real_shuffle_T(x: Real_T, lane: u32) -> Real_T { return subgroupShuffle(x, lane); }

fn rank_T(x: T) -> Key_T { return order_T(x); }
alias SortKey_T = u32;
fn sort_key_T(x: T) -> SortKey_T { return rank_T(x); }
fn mirror_T(x: T) -> T { return ~x; }
fn isnan_T(x: T) -> bool { return false; }
fn isinf_T(x: T) -> bool { return false; }

fn eq_T(a: T, b: T) -> bool { return key_equal_T(rank_T(a), rank_T(b)); }
fn lt_T(a: T, b: T) -> bool { return key_less_T(rank_T(a), rank_T(b)); }
fn le_T(a: T, b: T) -> bool { return !key_less_T(rank_T(b), rank_T(a)); }

fn maximum_T(a: T, b: T) -> T { return select(a, b, key_less_T(order_T(a), order_T(b))); }
fn minimum_T(a: T, b: T) -> T {
    return select(a, b, key_less_T(order_T(mirror_T(a)), order_T(mirror_T(b))));
}

fn select_T(condition: bool, yes: T, no: T) -> T { return select(no, yes, condition); }

// The bare operations, which a compiler may fuse and reorder. Reductions use these.
fn plus_T(a: T, b: T) -> T { return a + b; }
fn times_T(a: T, b: T) -> T { return a * b; }
fn one_T() -> T { return T(1); }

fn and_T(a: T, b: T) -> T { return a & b; }
fn or_T(a: T, b: T) -> T { return a | b; }
fn xor_T(a: T, b: T) -> T { return a ^ b; }
fn not_T(x: T) -> T { return ~x; }

fn to_bool_T(x: T) -> bool { return !eq_T(x, T()); }
fn to_i32_T(x: T) -> i32 { return i32(x); }
fn to_u32_T(x: T) -> u32 { return u32(x); }
fn to_f32_T(x: T) -> f32 { return f32(x); }
fn to_f64_T(x: T) -> f64 { return f64(x); }
fn to_u32x2_T(x: T) -> u32x2 { return u32x2(u32(x), select(0u, 0xffffffffu, lt_T(x, T()))); }
fn to_i32x2_T(x: T) -> i32x2 { return to_u32x2_T(x); }

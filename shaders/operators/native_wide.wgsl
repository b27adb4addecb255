// The arithmetic of `wide.wgsl` by the device's own 64-bit integers.

fn native_multiply_wide(a: u32, b: u32) -> u32x2 { return split_words(u64(a) * u64(b)); }
fn native_shift_left_wide(x: u32x2, count: u32) -> u32x2 { return split_words(join_words(x) << (count & 63u)); }
fn native_shift_right_wide(x: u32x2, count: u32) -> u32x2 { return split_words(join_words(x) >> (count & 63u)); }
fn native_key_less_T(a: T, b: T) -> bool { return join_words(a) < join_words(b); }
fn native_plus_T(a: T, b: T) -> T { return split_words(join_words(a) + join_words(b)); }
fn native_sub_T(a: T, b: T) -> T { return split_words(join_words(a) - join_words(b)); }
fn native_times_T(a: T, b: T) -> T { return split_words(join_words(a) * join_words(b)); }

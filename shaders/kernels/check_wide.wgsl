// Many drivers make 64-bit integers out of words themselves, and some of those have been wrong.

fn is_right(thread: u32, lanes: u32) -> bool {
    var right = true;
    var a = u32x2(0xffffffffu, thread);
    var b = u32x2(thread, thread);
    for (var count = params.zero; count < 64u; count++) {
        let wrong = (native_multiply_wide(a.x, b.y) ^ multiply_wide(a.x, b.y))
            | (native_shift_left_wide(a, count) ^ shift_left_wide(a, count))
            | (native_shift_right_wide(a, count) ^ shift_right_wide(a, count))
            | (native_plus_u32x2(a, b) ^ plus_u32x2(a, b))
            | (native_sub_u32x2(a, b) ^ sub_u32x2(a, b))
            | (native_times_u32x2(a, b) ^ times_u32x2(a, b));
        right &= all(wrong == u32x2()) & (native_key_less_u32x2(a, b) == key_less_u32x2(a, b));
        a = a.yx * 0x9e3779b9u + b;
        b = b.yx * 0x85ebca6bu + count;
    }
    return right;
}

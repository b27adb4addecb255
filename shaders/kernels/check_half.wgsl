// A device's conversions may flush subnormals, truncate or saturate. This tries every f16, and the numbers
// just under, at and just over half way from each to the next.

fn is_right(thread: u32, lanes: u32) -> bool {
    var right = true;
    for (var bits = thread; bits < 0x10000u; bits += WORKGROUP) {
        let value = decode_f16(bits);
        right &= (bits_f32(native_decode_f16(bits)) == bits_f32(value)) & (native_encode_f16(value) == bits);
        let next = select(decode_f16(bits + 1u), copysign_f32(65536.0, value), (bits & 0x7fffu) == 0x7bffu);
        for (var side = 0u; side < 3u && magnitude_f32(value) < INF_f32; side++) {
            let near = bitcast<f32>(bits_f32(0.5 * (value + next)) + side - 1u);
            right &= native_encode_f16(near) == encode_f16(near);
            right &= bits_f32(native_nearest_f16(near)) == bits_f32(nearest_f16(near));
        }
    }
    return right;
}

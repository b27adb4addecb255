// `cast.wgsl` by the device's own conversions, which need not keep a NaN's bits.

fn native_decode_f16(bits: u32) -> f32 {
    let top = bits << 16u;
    return select(unpack2x16float(bits).x, bitcast<f32>(u32(i32(top) >> 3u) | INF_f32), top * 2u > 0xf8000000u);
}

fn native_encode_f16(x: f32) -> u32 {
    if isnan_f32(x) {
        return nan_as_f16(x) | ((bits_f32(x) >> 16u) & 0x8000u);
    }
    return pack2x16float(vec2(x, 0.0));
}

// A compiler may take the two conversions to cancel.
fn native_nearest_f16(x: f32) -> f32 { return unpack2x16float(pack2x16float(vec2(x, 0.0)) + params.zero).x; }

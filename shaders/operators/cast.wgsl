// f16 to and from f32, in integer arithmetic: the built-in conversions may flush, truncate or saturate.

fn decode_f16(bits: u32) -> f32 {
    let magnitude = bits & 0x7fffu;
    let bias = select(112u << 23u, 224u << 23u, magnitude >= 0x7c00u);
    let subnormal = bits_f32(f32(magnitude) * 0x1p-24);
    return bitcast<f32>(select((magnitude << 13u) + bias, subnormal, magnitude < 0x400u) | ((bits & 0x8000u) << 16u));
}

fn encode_f16(x: f32) -> u32 {
    let magnitude = magnitude_f32(x);
    let exponent = magnitude >> 23u;
    let subnormal = exponent < 113u;
    let wide = select(magnitude - (112u << 23u), (magnitude & 0x7fffffu) | 0x800000u, subnormal);
    let dropped = select(13u, min(126u - exponent, 25u), subnormal);
    let finite = min(round_bits_away(wide, dropped), 0x7c00u);
    let payload = (magnitude >> 13u) & 0x3ffu;
    let nan = 0x7c00u | select(payload, 0x200u, payload == 0u);
    return select(finite, nan, isnan_f32(x)) | ((bits_f32(x) >> 16u) & 0x8000u);
}

// Drops from 1 to 31 low bits, rounding to nearest with ties to even.
fn round_bits_away(bits: u32, count: u32) -> u32 {
    return (bits + (1u << (count - 1u)) - 1u + ((bits >> count) & 1u)) >> count;
}

// Keeps 24 bits and sets the last if any was lost, so that rounding on to f16 rounds only once.
fn to_odd_f32_f64(x: f64) -> f32 {
    let lost = bits_f64(x) & 0x1fffffff;
    return f32(bitcast<f64>((bits_f64(x) - lost) | (u64(lost != 0) << 29u)));
}

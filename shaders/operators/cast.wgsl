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
    return select(finite, nan_as_f16(x), isnan_f32(x)) | ((bits_f32(x) >> 16u) & 0x8000u);
}

fn nan_as_f16(x: f32) -> u32 {
    let payload = (bits_f32(x) >> 13u) & 0x3ffu;
    return 0x7c00u | select(payload, 0x200u, payload == 0u);
}

// The nearest f16 to the result of some arithmetic, whose NaN has no bits worth keeping. The sum's last place is
// that of the f16, so the addition rounds; and the first product overflows where an f16 would.
fn nearest_f16(x: f32) -> f32 {
    let rounder = bitcast<f32>(clamp(bits_f32(x) & INF_f32, 113u << 23u, 143u << 23u) + (13u << 23u));
    let rounded = sub_f32(add_f32(abs_f32(x), rounder), rounder);
    return copysign_f32(mul_f32(rounded, 0x1p112) * 0x1p-112, x);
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

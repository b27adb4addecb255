// How elements lie in a buffer: packed, little-endian, with nothing between them.
//
// `decode` turns an element's bits, with anything above them, into the type that holds it in a
// register; `encode` goes back, and narrows. `Four_N` is four elements of N bits.

fn decode_bool(bits: u32) -> bool { return (bits & 0xffu) != 0u; }
fn decode_u8(bits: u32) -> u32 { return bits & 0xffu; }
fn decode_i8(bits: u32) -> i32 { return i32(bits << 24u) >> 24u; }
fn decode_u16(bits: u32) -> u32 { return bits & 0xffffu; }
fn decode_i16(bits: u32) -> i32 { return i32(bits << 16u) >> 16u; }
fn decode_u32(bits: u32) -> u32 { return bits; }
fn decode_i32(bits: u32) -> i32 { return i32(bits); }
fn decode_f32(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn decode_u64(bits: u32x2) -> u32x2 { return bits; }
fn decode_i64(bits: u32x2) -> i32x2 { return bits; }
fn decode_f64(bits: u32x2) -> f64 { return bitcast<f64>(join_words(bits)); }

fn encode_bool(x: bool) -> u32 { return u32(x); }
fn encode_u8(x: u32) -> u32 { return x & 0xffu; }
fn encode_i8(x: i32) -> u32 { return u32(x) & 0xffu; }
fn encode_u16(x: u32) -> u32 { return x & 0xffffu; }
fn encode_i16(x: i32) -> u32 { return u32(x) & 0xffffu; }
fn encode_u32(x: u32) -> u32 { return x; }
fn encode_i32(x: i32) -> u32 { return u32(x); }
fn encode_f32(x: f32) -> u32 { return bitcast<u32>(x); }
fn encode_u64(x: u32x2) -> u32x2 { return x; }
fn encode_i64(x: i32x2) -> u32x2 { return x; }
fn encode_f64(x: f64) -> u32x2 { return words_f64(bits_f64(x)); }

alias Four_8 = u32;
alias Four_16 = vec2<u32>;
alias Four_32 = vec4<u32>;
alias Four_64 = array<vec4<u32>, 2>;

fn unpack_8(x: Four_8) -> Quad_u32 { return Quad_u32(x, x >> 8u, x >> 16u, x >> 24u); }
fn unpack_16(x: Four_16) -> Quad_u32 { return Quad_u32(x.x, x.x >> 16u, x.y, x.y >> 16u); }
fn unpack_32(x: Four_32) -> Quad_u32 { return Quad_u32(x.x, x.y, x.z, x.w); }
fn unpack_64(x: Four_64) -> Quad_u32x2 { return Quad_u32x2(x[0].xy, x[0].zw, x[1].xy, x[1].zw); }

fn pack_8(a: u32, b: u32, c: u32, d: u32) -> Four_8 { return a | (b << 8u) | (c << 16u) | (d << 24u); }
fn pack_16(a: u32, b: u32, c: u32, d: u32) -> Four_16 { return vec2(a | (b << 16u), c | (d << 16u)); }
fn pack_32(a: u32, b: u32, c: u32, d: u32) -> Four_32 { return vec4(a, b, c, d); }
fn pack_64(a: u32x2, b: u32x2, c: u32x2, d: u32x2) -> Four_64 { return Four_64(vec4(a, b), vec4(c, d)); }

// Element `index` of an array of 64-bit elements, from the two that it lies among.
fn half_of(two: vec4<u32>, index: u32) -> u32x2 { return select(two.xy, two.zw, index % 2u == 1u); }

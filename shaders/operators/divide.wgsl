// Correctly rounded f32 division and square root. The hardware's answer is a few last places off. One step of
// Newton's method nearly always mends it, if the device fuses `fma`. The exact remainder fits in an integer, and
// says whether it did. If not, or near the ends of the range, the answer is worked out from that remainder.

// A finite, non-zero magnitude as mantissa * 2^(exponent - 150), with the mantissa's bit 23 set.
struct Parts {
    mantissa: u32,
    exponent: i32,
}

fn parts_of(x: f32) -> Parts {
    let subnormal = magnitude_f32(x) < HIDDEN_f32;
    let bits = select(magnitude_f32(x), bits_f32(f32(magnitude_f32(x))), subnormal);
    return Parts((bits & 0x7fffffu) | 0x800000u, i32(bits >> 23u) - select(0, 149, subnormal));
}

// A mantissa with bit 23 set, as a number in [1, 2).
fn significand(mantissa: u32) -> f32 { return bitcast<f32>(mantissa + (126u << 23u)); }

fn divide_in_integers(a: f32, b: f32) -> f32 {
    let top = parts_of(a);
    let bottom = parts_of(b);
    let smaller = u32(top.mantissa < bottom.mantissa);
    let inverse = 1.0 / significand(bottom.mantissa);
    var mantissa = u32(significand(top.mantissa + (smaller << 23u)) * inverse * 0x1p23);
    var rest = i32((top.mantissa << (23u + smaller)) - mantissa * bottom.mantissa);
    let step = i32(round(f32(rest) * inverse * 0x1p-23));
    rest -= step * i32(bottom.mantissa);
    let nudge = i32(2 * rest > i32(bottom.mantissa)) - i32(-2 * rest > i32(bottom.mantissa));
    mantissa += u32(step + nudge);

    let exponent = top.exponent - bottom.exponent + 126 - i32(smaller);
    var bits = (u32(exponent) << 23u) + mantissa;
    if u32(exponent) > 253u || !is_ordinary_f32(a) || !is_ordinary_f32(b) {
        // A subnormal result is rounded from the mantissa and the side that the true quotient lies on.
        let side = sign(rest - nudge * i32(bottom.mantissa));
        let subnormal = round_bits_away(mantissa * 4u + u32(side), u32(clamp(2 - exponent, 3, 28)));
        let infinite = isinf_f32(a) | (magnitude_f32(b) == 0u);
        let zero = isinf_f32(b) | (magnitude_f32(a) == 0u);
        bits = select(subnormal, INF_f32, exponent > 0);
        bits = select(select(bits, 0u, zero), INF_f32, infinite);
        bits = select(bits, 0x7fc00000u, isnan_f32(a) | isnan_f32(b) | (infinite & zero));
    }
    return bitcast<f32>(bits | ((bits_f32(a) ^ bits_f32(b)) & SIGN_f32));
}

fn root_in_integers(x: f32) -> f32 {
    let parts = parts_of(x);
    let odd = u32(parts.exponent - 127) & 1u;
    let square = significand(parts.mantissa + (odd << 23u));
    let inverse = inverseSqrt(square);
    var root = u32(square * inverse * 0x1p23);
    let scaled = parts.mantissa << (23u + odd);
    root += u32(i32(round(f32(i32(scaled - root * root)) * inverse * 0x1p-24)));
    let rest = i32(scaled - root * root);
    root += u32(i32(rest > i32(root)) - i32(rest <= -i32(root)));
    let result = bitcast<f32>((u32(((parts.exponent - 127) >> 1u) + 126) << 23u) + root);
    return select(select(x, result, is_ordinary_f32(x)), nan_f32(), lt_f32(x, 0.0));
}

fn mantissa_of(bits: u32) -> u32 { return (bits & 0x7fffffu) | 0x800000u; }

// Whether its magnitude is from 2^-62 up to 2^62, so that a quotient of two such is normal.
fn is_moderate(bits: u32) -> bool { return bits + bits - (65u << 24u) < (124u << 24u); }

struct Guess {
    bits: u32,
    right: bool,
}

fn guess_quotient(a: f32, b: f32) -> Guess {
    let inverse = 1.0 / b;
    let near = mul_f32(a, inverse);
    let guess = bits_f32(fma(fma(-b, near, a), inverse, near));
    let top = bits_f32(a);
    let bottom = bits_f32(b);
    let shift = (top >> 23u) - (guess >> 23u) + (150u - (bottom >> 23u));
    let rest = (mantissa_of(top) << (shift & 31u)) - mantissa_of(guess) * mantissa_of(bottom);
    // No quotient lies half way between two floats.
    let nearest = rest + (mantissa_of(bottom) >> 1u) <= (mantissa_of(bottom) & ~1u);
    let right = nearest & is_moderate(top) & is_moderate(bottom);
    return Guess(guess, right);
}

fn div_f32(a: f32, b: f32) -> f32 {
    let guess = guess_quotient(a, b);
    if guess.right {
        return from_bits_f32(guess.bits);
    }
    return divide_in_integers(a, b);
}

// Four divisions share one copy of the long way, which is most of what there is to compile.
fn div_quad_f32(a: vec4<f32>, b: vec4<f32>) -> vec4<f32> {
    let each = array(guess_quotient(a.x, b.x), guess_quotient(a.y, b.y), guess_quotient(a.z, b.z), guess_quotient(a.w, b.w));
    var bits = vec4(each[0].bits, each[1].bits, each[2].bits, each[3].bits);
    if !(each[0].right & each[1].right & each[2].right & each[3].right) {
        var left = u32(!each[0].right) | (u32(!each[1].right) << 1u) | (u32(!each[2].right) << 2u) | (u32(!each[3].right) << 3u);
        for (; left != 0u; left &= left - 1u) {
            let own = vec4(left & (0u - left)) == vec4(1u, 2u, 4u, 8u);
            let pair = select(select(vec2(a.w, b.w), vec2(a.z, b.z), own.z), select(vec2(a.y, b.y), vec2(a.x, b.x), own.x), own.x | own.y);
            bits = select(bits, vec4(bits_f32(divide_in_integers(pair.x, pair.y))), own);
        }
    }
    return bitcast<vec4<f32>>(bits + params.zero);
}

fn sqrt_f32(x: f32) -> f32 {
    let inverse = inverseSqrt(x);
    let near = mul_f32(x, inverse);
    let guess = bits_f32(fma(fma(-near, near, x), 0.5 * inverse, near));
    let root = mantissa_of(guess);
    let rest = (mantissa_of(bits_f32(x)) << (((bits_f32(x) >> 23u) - 2u * (guess >> 23u) + 150u) & 31u)) - root * root;
    // Floats lie closer below a power of two.
    let below = select(root - 1u, 0u, root == 0x800000u);
    if (rest + below <= root + below) & (bits_f32(x) - (65u << 23u) < (124u << 23u)) {
        return from_bits_f32(guess);
    }
    return root_in_integers(x);
}

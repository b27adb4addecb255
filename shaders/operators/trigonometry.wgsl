// sin, cos and tan for every finite input. `fit.py` gives the coefficients.

// A magnitude as quadrant * pi/2 + rest, with |rest| near pi/4 at most.
struct Angle {
    rest: f32,
    quadrant: u32,
}

// Word `index` of the bits of 2/pi, after one word of zeros.
fn two_over_pi(index: u32) -> u32 {
    var words = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
    return words[index];
}

// The 32 bits from `first` on, counted in the same way.
fn two_over_pi_from(first: u32) -> u32 {
    let pair = u32x2(two_over_pi(first / 32u + 1u), two_over_pi(first / 32u));
    return shift_left_wide(pair, first % 32u).y;
}

// Payne and Hanek's reduction: only 96 bits of 2/pi matter, since those before them give whole turns.
fn reduce_large(x: f32) -> Angle {
    let parts = parts_of(x);
    let first = u32(parts.exponent) - 120u;
    var turns = multiply_wide(parts.mantissa, two_over_pi_from(first + 32u));
    turns.y += parts.mantissa * two_over_pi_from(first);
    turns = plus_u32x2(turns, u32x2(multiply_wide(parts.mantissa, two_over_pi_from(first + 64u)).y, 0u));

    // The top two bits are the quadrant, and the others a signed fraction of one.
    let fraction = shift_left_wide(turns, 2u);
    let size = abs_i32x2(fraction);
    let zeros = countLeadingZeros(size.y);
    let radians = multiply_wide(shift_left_wide(size, zeros).y, 0xc90fdaa2u).y;
    let rest = f32(radians) * two_to_the(-31 - i32(zeros));
    return Angle(select(rest, -rest, fraction.y >= 0x80000000u), (turns.y + 0x20000000u) >> 30u);
}

fn reduce_angle(x: f32) -> Angle {
    let size = abs_f32(x);
    // Cody and Waite's reduction: the first two parts of pi/2 have 12 bits, so their products are exact.
    let quadrant = round(size * 0.6366197723675814);
    let coarse = opaque_f32(opaque_f32(size - quadrant * 1.57080078125) + quadrant * 4.453584551811218e-06);
    let rest = opaque_f32(coarse + quadrant * 8.705516307827565e-10);
    // It loses bits for a large input, and for one very near a multiple of pi/2.
    if !lt_f32(size, 4096.0) || abs(rest) < quadrant * 0x1p-26 {
        return reduce_large(size);
    }
    return Angle(rest, u32(quadrant));
}

fn sine_of(angle: Angle) -> f32 {
    let z = angle.rest * angle.rest;
    let sine = angle.rest + angle.rest * z * (-0.16666654 + z * (0.008332102 + z * -0.00019506796));
    let cosine = 1.0 + z * (-0.5 + z * (0.041666646 + z * (-0.0013887301 + z * 2.4430665e-05)));
    return from_bits_f32(bits_f32(select(sine, cosine, (angle.quadrant & 1u) == 1u)) ^ ((angle.quadrant & 2u) << 30u));
}

fn cosine_of(angle: Angle) -> f32 { return sine_of(Angle(angle.rest, angle.quadrant + 1u)); }

// An odd function of x, given its value at |x|.
fn odd_and_periodic(x: f32, of_size: f32) -> f32 {
    let result = select(select(of_size, neg_f32(of_size), negative_f32(x)), x, is_tiny(x));
    return select(nan_f32(), result, magnitude_f32(x) < INF_f32);
}

fn sin_f32(x: f32) -> f32 { return odd_and_periodic(x, sine_of(reduce_angle(x))); }

fn cos_f32(x: f32) -> f32 { return select(nan_f32(), cosine_of(reduce_angle(x)), magnitude_f32(x) < INF_f32); }

fn tan_f32(x: f32) -> f32 {
    let angle = reduce_angle(x);
    return odd_and_periodic(x, div_f32(sine_of(angle), cosine_of(angle)));
}

// sin, cos and tan for every finite input. `single.wgsl` and `double.wgsl` have the polynomials and limits.

// A magnitude as quadrant * pi/2 + rest, with |rest| near pi/4 at most. Only two bits of the quadrant count.
struct Angle_T {
    rest: T,
    quadrant: u32,
}

// 32 bits of 2/pi from `first` on, where the zeros that its table starts with count too.
fn two_over_pi_from_T(first: u32) -> u32 {
    let pair = u32x2(two_over_pi_T(first / 32u + 1u), two_over_pi_T(first / 32u));
    return shift_left_wide(pair, first % 32u).y;
}

// With `once`, the rest is rounded once and not twice.
fn reduce_angle_T(x: T, once: bool) -> Angle_T {
    let size = abs_T(x);
    // Cody and Waite's reduction: the first two parts of pi/2 are short, so their products are exact.
    let sum = add_T(mul_T(size, 0.6366197723675814), ROUNDER_T);
    let quadrant = opaque_T(sum - ROUNDER_T);
    let rough = opaque_T(size - quadrant * HALF_PI_PARTS_T.x);
    let coarse = opaque_T(rough - quadrant * HALF_PI_PARTS_T.y);
    var rest = opaque_T(coarse - quadrant * HALF_PI_PARTS_T.z);
    if once {
        let lost = opaque_T(sub_T(rough, coarse) - quadrant * HALF_PI_PARTS_T.y);
        rest = add_T(coarse, opaque_T(lost - quadrant * HALF_PI_PARTS_T.z));
    }
    // It loses bits for a large input, and for one very near a multiple of pi/2.
    if (bits_T(size) >= bits_T(LARGE_ANGLE_T)) | (abs(rest) < quadrant * LEAST_REST_T) {
        let angle = reduce_large_T(size);
        return Angle_T(select(nan_T(), angle.rest, bits_T(size) < INF_T), angle.quadrant);
    }
    return Angle_T(rest, u32(bits_T(sum)));
}

fn sine_of_T(angle: Angle_T) -> T {
    let z = angle.rest * angle.rest;
    let sine = angle.rest + angle.rest * z * sin_tail_T(z);
    let cosine = 1.0 + z * (-0.5 + z * cos_tail_T(z));
    let sign = Bits_T(angle.quadrant & 2u) << (TOP_T - 1u);
    return from_bits_T(bits_T(select(sine, cosine, (angle.quadrant & 1u) == 1u)) ^ sign);
}

fn cosine_of_T(angle: Angle_T) -> T { return sine_of_T(Angle_T(angle.rest, angle.quadrant + 1u)); }

// An odd function of x, given its value at |x|.
fn odd_function_T(x: T, of_size: T) -> T { return bitcast<T>(bits_T(of_size) ^ (bits_T(x) & SIGN_T)); }

fn sin_T(x: T) -> T { return odd_function_T(x, sine_of_T(reduce_angle_T(x, false))); }
fn cos_T(x: T) -> T { return cosine_of_T(reduce_angle_T(x, false)); }

fn tan_T(x: T) -> T {
    let angle = reduce_angle_T(x, true);
    return odd_function_T(x, div_T(sine_of_T(angle), cosine_of_T(angle)));
}

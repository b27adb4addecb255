// asin, acos, atan and atan2. `fit.py` gives the coefficients.

// pi/2 as its nearest f32 and the rest.
const HALF_PI_HIGH = 1.57079637050628662109375;
const HALF_PI_LOW = -4.371139000186243e-08;

// quarters * pi/2 - angle.
fn turn_back(quarters: f32, angle: f32) -> f32 {
    return add_f32(quarters * HALF_PI_HIGH, opaque_f32(quarters * HALF_PI_LOW - angle));
}

// For x from 0 to 1.
fn atan_near_zero(x: f32) -> f32 {
    let z = x * x;
    let tail = -0.08418121 + z * (0.058212325 + z * (-0.03143414 + z * (0.011053138 + z * -0.0018247393)));
    return opaque_f32(x + x * z * (-0.33333302 + z * (0.1999863 + z * (-0.14265151 + z * (0.109571025 + z * tail)))));
}

fn atan2_f32(y: f32, x: f32) -> f32 {
    let small = bitcast<f32>(min(magnitude_f32(x), magnitude_f32(y)));
    let large = bitcast<f32>(max(magnitude_f32(x), magnitude_f32(y)));
    let ratio = select(select(div_f32(small, large), 1.0, isinf_f32(small)), 0.0, magnitude_f32(large) == 0u);
    let octant = atan_near_zero(ratio);
    let steep = turn_back(1.0, select(octant, -octant, negative_f32(x)));
    let flat = select(octant, turn_back(2.0, octant), negative_f32(x));
    return keep_nan_f32(large, copysign_f32(select(flat, steep, magnitude_f32(y) > magnitude_f32(x)), y));
}

fn atan_f32(x: f32) -> f32 { return atan2_f32(x, 1.0); }

// asin of a magnitude up to 1/2, and past that, half of its acos. NaN past 1.
fn folded_asin(size: f32) -> f32 {
    let far = lt_f32(0.5, size);
    let z = select(size * size, opaque_f32(0.5 - 0.5 * size), far);
    let x = select(size, sqrt_f32(z), far);
    return opaque_f32(x + x * z * (0.16666754 + z * (0.07495252 + z * (0.04547604 + z * (0.024152093 + z * 0.042211797)))));
}

fn asin_f32(x: f32) -> f32 {
    let angle = folded_asin(abs_f32(x));
    return copysign_f32(select(angle, turn_back(1.0, 2.0 * angle), lt_f32(0.5, abs_f32(x))), x);
}

fn acos_f32(x: f32) -> f32 {
    let angle = folded_asin(abs_f32(x));
    let far = select(2.0 * angle, turn_back(2.0, 2.0 * angle), negative_f32(x));
    return select(turn_back(1.0, copysign_f32(angle, x)), far, lt_f32(0.5, abs_f32(x)));
}

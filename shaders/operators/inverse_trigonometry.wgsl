// asin, acos, atan and atan2. `single.wgsl` and `double.wgsl` have the polynomials.

// quarters * pi/2 - angle.
fn turn_back_T(quarters: T, angle: T) -> T { return add_T(quarters * HALF_PI_T.x, opaque_T(quarters * HALF_PI_T.y - angle)); }

fn atan2_T(y: T, x: T) -> T {
    let small = bitcast<T>(min(magnitude_T(x), magnitude_T(y)));
    let large = bitcast<T>(max(magnitude_T(x), magnitude_T(y)));
    let ratio = select(select(small_ratio_T(small, large), 1.0, isinf_T(small)), 0.0, magnitude_T(large) == 0);
    let z = ratio * ratio;
    let octant = opaque_T(ratio + ratio * z * atan_tail_T(z));
    let steep = turn_back_T(1.0, select(octant, -octant, negative_T(x)));
    let flat = select(octant, turn_back_T(2.0, octant), negative_T(x));
    return keep_nan_T(large, copysign_T(select(flat, steep, magnitude_T(y) > magnitude_T(x)), y));
}

fn atan_T(x: T) -> T { return atan2_T(x, 1.0); }

fn is_past_half_T(x: T) -> bool { return magnitude_T(x) > bits_T(0.5); }

// asin of a magnitude up to 1/2, and past that, half of its acos. NaN past 1.
fn folded_asin_T(x: T) -> T {
    let size = abs_T(x);
    let z = select(size * size, opaque_T(0.5 - 0.5 * size), is_past_half_T(x));
    let sine = select(size, select(small_root_T(z), nan_T(), bits_T(size) > bits_T(1.0)), is_past_half_T(x));
    return opaque_T(sine + sine * z * asin_tail_T(z));
}

fn asin_T(x: T) -> T {
    let angle = folded_asin_T(x);
    return copysign_T(select(angle, turn_back_T(1.0, 2.0 * angle), is_past_half_T(x)), x);
}

fn acos_T(x: T) -> T {
    let angle = folded_asin_T(x);
    let far = select(2.0 * angle, turn_back_T(2.0, 2.0 * angle), negative_T(x));
    return select(turn_back_T(1.0, copysign_T(angle, x)), far, is_past_half_T(x));
}

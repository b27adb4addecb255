// The sum of squared deviations from the mean, in one pass, by the update of Chan, Golub and LeVeque.
//
// A float cannot hold a mean of a million to a small part of a spread of one. So the mean is kept as
// an offset from a pivot, which is one of the values: differences between nearby values are exact.

struct deviation_State_T {
    pivot: T,
    count: Real_T,
    offset: Real_T,
    squares: Real_T,
}

// Squares of 64-bit integers would overflow, so theirs are in units of 2^20.
fn deviation_gap_T(a: T, b: T) -> Real_T { return difference_T(a, b) * DEVIATION_SCALE_T; }

fn deviation_identity_T() -> deviation_State_T { return deviation_State_T(); }

fn deviation_absorb_T(state: deviation_State_T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> deviation_State_T {
    let first = select(select(select(values[3], values[2], valid.z), values[1], valid.y), values[0], valid.x);
    let pivot = select(state.pivot, first, state.count == 0.0);
    let offsets = select(vec4<Real_T>(), vec4(
        deviation_gap_T(values[0], pivot), deviation_gap_T(values[1], pivot),
        deviation_gap_T(values[2], pivot), deviation_gap_T(values[3], pivot),
    ), valid);
    // A compiler that knew this to be 1 would take the spread to be 0, even for a NaN.
    let added = Real_T(params.zero + u32(valid.x) + u32(valid.y) + u32(valid.z) + u32(valid.w));
    let mean = ((offsets.x + offsets.y) + (offsets.z + offsets.w)) / max(added, 1.0);
    let spread = select(vec4<Real_T>(), offsets - mean, valid);

    let count = state.count + added;
    let gap = mean - state.offset;
    let shift = gap * (added / max(count, 1.0));
    let squares = state.squares + (dot(spread, spread) + shift * state.count * gap);
    return deviation_State_T(pivot, count, state.offset + shift, squares);
}

fn deviation_combine_T(a: deviation_State_T, b: deviation_State_T) -> deviation_State_T {
    if a.count == 0.0 {
        return b;
    }
    if b.count == 0.0 {
        return a;
    }
    let count = a.count + b.count;
    let gap = deviation_gap_T(b.pivot, a.pivot) + (b.offset - a.offset);
    let shift = gap * (b.count / count);
    let squares = a.squares + (b.squares + shift * a.count * gap);
    // The pivot nearer to the mean loses fewer bits, which matters when the other is an outlier.
    let from_a = a.offset + shift;
    let from_b = b.offset - gap * (a.count / count);
    let keep = abs(from_a) <= abs(from_b);
    return deviation_State_T(select(b.pivot, a.pivot, keep), count, select(from_b, from_a, keep), squares);
}

fn deviation_shuffle_T(state: deviation_State_T, lane: u32) -> deviation_State_T {
    return deviation_State_T(
        shuffle_T(state.pivot, lane), real_shuffle_T(state.count, lane),
        real_shuffle_T(state.offset, lane), real_shuffle_T(state.squares, lane),
    );
}

fn deviation_finish_T(state: deviation_State_T) -> Real_T { return state.squares; }

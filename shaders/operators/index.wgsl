// Arithmetic on indices. A pair is a quotient and its remainder.

fn divide(index: u32, divisor: u32) -> vec2<u32> {
    let quotient = index / divisor;
    return vec2(quotient, index - quotient * divisor);
}

// The pairs of neighbouring indices. The step is at most the divisor.
fn step_on(pair: vec2<u32>, step: u32, divisor: u32) -> vec2<u32> {
    return select(vec2(pair.x, pair.y + step), vec2(pair.x + 1u, pair.y + step - divisor), pair.y >= divisor - step);
}

fn step_back(pair: vec2<u32>, step: u32, divisor: u32) -> vec2<u32> {
    return select(vec2(pair.x, pair.y - step), vec2(pair.x - 1u, pair.y - step + divisor), pair.y < step);
}

// Each takes a place along a padded axis to one along the axis itself, which is of `size` and starts at `before`.
fn clamp_place(place: u32, before: u32, size: u32) -> u32 { return min(max(place, before) - before, size - 1u); }

fn mirror_place(place: u32, before: u32, size: u32) -> u32 {
    let distance = max(place, before) - min(place, before);
    return 2u * min(distance, size - 1u) - distance;
}

fn reflect_place(place: u32, before: u32, size: u32) -> u32 {
    let distance = select(place - before, ~(place - before), place < before);
    return select(distance, 2u * size - 1u - distance, distance >= size);
}

fn wrap_place(place: u32, before: u32, size: u32) -> u32 {
    let within = place - before;
    return select(select(within, within - size, within >= size), within + size, place < before);
}

// Dividing indices. A pair is a quotient and its remainder.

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

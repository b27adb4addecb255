// The product of integers, which wraps.

alias product_State_T = T;

fn product_identity_T() -> T { return one_T(); }

fn product_absorb_T(state: T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> T {
    let front = times_T(select(one_T(), values[0], valid.x), select(one_T(), values[1], valid.y));
    let back = times_T(select(one_T(), values[2], valid.z), select(one_T(), values[3], valid.w));
    return times_T(state, times_T(front, back));
}

fn product_combine_T(a: T, b: T) -> T { return times_T(a, b); }
fn product_shuffle_T(state: T, lane: u32) -> T { return shuffle_T(state, lane); }
fn product_finish_T(state: T) -> T { return state; }

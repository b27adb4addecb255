// The 64-bit sum of 8- or 16-bit integers. Four of them cannot overflow a word, so only their total
// is widened.

alias narrow_sum_State_T = u32x2;

fn narrow_sum_identity_T() -> u32x2 { return u32x2(); }

fn narrow_sum_absorb_T(state: u32x2, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> u32x2 {
    return plus_u32x2(state, to_u32x2_T(sum_absorb_T(T(), values, valid, index)));
}

fn narrow_sum_combine_T(a: u32x2, b: u32x2) -> u32x2 { return plus_u32x2(a, b); }
fn narrow_sum_shuffle_T(state: u32x2, lane: u32) -> u32x2 { return subgroupShuffle(state, lane); }
fn narrow_sum_finish_T(state: u32x2) -> u32x2 { return state; }

// The sum of exp(x - max(x)) in one pass. The sum so far is rescaled whenever the maximum rises.

struct exp_sum_State_f32 {
    top: f32,
    total: f32,
}

// The top is never -inf, so that values of -inf add nothing.
fn exp_sum_identity_f32() -> exp_sum_State_f32 { return exp_sum_State_f32(-0x1.fffffep127f, 0.0); }

fn exp_sum_rescaled(state: exp_sum_State_f32, top: f32) -> f32 {
    if bits_f32(state.top) == bits_f32(top) {
        return state.total;
    }
    return mul_f32(state.total, exp_f32(sub_f32(state.top, top)));
}

fn exp_sum_absorb_f32(state: exp_sum_State_f32, values: Quad_f32, valid: vec4<bool>, index: vec4<u32>) -> exp_sum_State_f32 {
    let top = max_finish_f32(max_absorb_f32(order_f32(state.top), values, valid, index));
    let powers = Quad_f32(
        exp_f32(sub_f32(values[0], top)), exp_f32(sub_f32(values[1], top)),
        exp_f32(sub_f32(values[2], top)), exp_f32(sub_f32(values[3], top)),
    );
    return exp_sum_State_f32(top, sum_absorb_f32(exp_sum_rescaled(state, top), powers, valid, index));
}

fn exp_sum_combine_f32(a: exp_sum_State_f32, b: exp_sum_State_f32) -> exp_sum_State_f32 {
    let top = maximum_f32(a.top, b.top);
    return exp_sum_State_f32(top, add_f32(exp_sum_rescaled(a, top), exp_sum_rescaled(b, top)));
}

fn exp_sum_shuffle_f32(state: exp_sum_State_f32, lane: u32) -> exp_sum_State_f32 {
    return exp_sum_State_f32(subgroupShuffle(state.top, lane), subgroupShuffle(state.total, lane));
}

// The largest value adds 1, unless every value is -inf.
fn exp_sum_finish_f32(state: exp_sum_State_f32) -> f32 { return select(nan_f32(), state.total, to_bool_f32(state.total)); }

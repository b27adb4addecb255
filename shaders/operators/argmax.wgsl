// The first index of the largest value, with NaN the largest of all; 0xffffffff if nothing is valid.

struct argmax_State_T {
    key: Key_T,
    index: u32,
}

fn argmax_identity_T() -> argmax_State_T { return argmax_State_T(Key_T(), 0xffffffffu); }

fn argmax_absorb_T(state: argmax_State_T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> argmax_State_T {
    let a = select(Key_T(), rank_T(values[0]), valid.x);
    let b = select(Key_T(), rank_T(values[1]), valid.y);
    let c = select(Key_T(), rank_T(values[2]), valid.z);
    let d = select(Key_T(), rank_T(values[3]), valid.w);
    let top = key_max_T(key_max_T(a, b), key_max_T(c, d));
    var first = select(0xffffffffu, index.w, valid.w);
    first = select(first, index.z, valid.z & key_equal_T(c, top));
    first = select(first, index.y, valid.y & key_equal_T(b, top));
    first = select(first, index.x, valid.x & key_equal_T(a, top));
    let better = key_less_T(state.key, top) | (state.index == 0xffffffffu);
    return argmax_State_T(key_max_T(state.key, top), select(state.index, first, better));
}

fn argmax_combine_T(a: argmax_State_T, b: argmax_State_T) -> argmax_State_T {
    let index = select(a.index, b.index, key_less_T(a.key, b.key));
    return argmax_State_T(key_max_T(a.key, b.key), select(index, min(a.index, b.index), key_equal_T(a.key, b.key)));
}

fn argmax_shuffle_T(state: argmax_State_T, lane: u32) -> argmax_State_T {
    return argmax_State_T(key_shuffle_T(state.key, lane), subgroupShuffle(state.index, lane));
}

fn argmax_finish_T(state: argmax_State_T) -> u32 { return state.index; }

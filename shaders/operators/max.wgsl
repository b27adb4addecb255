// The largest value, or a NaN if there is one. `min`, `any` and `all` are this too, mirrored or not.

alias max_State_T = Key_T;

fn max_identity_T() -> Key_T { return Key_T(); }

fn max_absorb_T(state: Key_T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> Key_T {
    let front = key_max_T(select(Key_T(), order_T(values[0]), valid.x), select(Key_T(), order_T(values[1]), valid.y));
    let back = key_max_T(select(Key_T(), order_T(values[2]), valid.z), select(Key_T(), order_T(values[3]), valid.w));
    return key_max_T(state, key_max_T(front, back));
}

fn max_combine_T(a: Key_T, b: Key_T) -> Key_T { return key_max_T(a, b); }
fn max_shuffle_T(state: Key_T, lane: u32) -> Key_T { return key_shuffle_T(state, lane); }
fn max_finish_T(state: Key_T) -> T { return unorder_T(state); }

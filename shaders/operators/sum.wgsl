// A reduction is a state and five functions, all named after its file:
//   identity   the state of nothing
//   absorb     takes in those of four values that are valid; `index` is each one's place along the
//              reduced axis. A state takes at most 256 values, in increasing order, before any combine
//   combine    joins two states. It must commute, up to rounding
//   shuffle    fetches another subgroup lane's state
//   finish     the result

alias sum_State_T = T;

fn sum_identity_T() -> T { return T(); }

fn sum_absorb_T(state: T, values: Quad_T, valid: vec4<bool>, index: vec4<u32>) -> T {
    let front = plus_T(select(T(), values[0], valid.x), select(T(), values[1], valid.y));
    let back = plus_T(select(T(), values[2], valid.z), select(T(), values[3], valid.w));
    return plus_T(state, plus_T(front, back));
}

fn sum_combine_T(a: T, b: T) -> T { return plus_T(a, b); }
fn sum_shuffle_T(state: T, lane: u32) -> T { return shuffle_T(state, lane); }
fn sum_finish_T(state: T) -> T { return add_T(state, T()); }

// The total of four loaded values. Those past the end affect only totals past the end.
// Needs: Item, state_of, and `scan.wgsl`.

fn quad_total(item: Item, at: u32) -> State {
    let front = combine(state_of(item, at, 0u), state_of(item, at, 1u));
    return combine(combine(front, state_of(item, at, 2u)), state_of(item, at, 3u));
}

// The reductions of `tree.wgsl`, with shuffles for the levels that lie within a subgroup.
// Needs also: shuffle, which is not called if there is one lane.

fn subgroup_reduce(state: State, thread: u32, lanes: u32, near: u32, far: u32) -> State {
    var total = state;
    for (var distance = near; distance < min(far, lanes); distance *= 2u) {
        total = combine(total, shuffle(total, (thread ^ distance) & (lanes - 1u)));
    }
    return total;
}

fn workgroup_reduce(state: State, thread: u32, lanes: u32, near: u32, far: u32) -> State {
    return tree_reduce(subgroup_reduce(state, thread, lanes, near, far), thread, max(near, lanes), far);
}

// For teams of adjacent threads. Every thread gets its team's total.
fn workgroup_all_reduce(state: State, thread: u32, lanes: u32, far: u32) -> State {
    var total = subgroup_reduce(state, thread, lanes, 1u, far);
    // The lanes combined in different orders, so they may have rounded differently.
    if min(far, lanes) > 1u {
        total = shuffle(total, thread & (lanes - 1u) & ~(far - 1u));
    }
    return tree_broadcast(tree_reduce(total, thread, lanes, far), thread, lanes, far);
}

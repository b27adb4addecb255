// The reductions of `tree.wgsl`, with shuffles for the levels that lie within a subgroup.
// Needs also: shuffle, which is not called if there is one lane.

fn subgroup_reduce(state: State, thread: u32, lanes: u32, team_step: u32, team_span: u32) -> State {
    var total = state;
    for (var distance = team_step; distance < min(team_span, lanes); distance *= 2u) {
        total = combine(total, shuffle(total, (thread ^ distance) & (lanes - 1u)));
    }
    return total;
}

fn workgroup_reduce(state: State, thread: u32, lanes: u32, team_step: u32, team_span: u32) -> State {
    return tree_reduce(subgroup_reduce(state, thread, lanes, team_step, team_span), thread, max(team_step, lanes), team_span);
}

// For teams of adjacent threads. Every thread gets its team's total.
fn workgroup_all_reduce(state: State, thread: u32, lanes: u32, team_span: u32) -> State {
    var total = subgroup_reduce(state, thread, lanes, 1u, team_span);
    // The lanes combined in different orders, so they may have rounded differently.
    if min(team_span, lanes) > 1u {
        total = shuffle(total, thread & (lanes - 1u) & ~(team_span - 1u));
    }
    return tree_broadcast(tree_reduce(total, thread, lanes, team_span), thread, lanes, team_span);
}

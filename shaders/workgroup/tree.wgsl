// Combines states across a workgroup, through workgroup memory.
//
// A team is the threads whose numbers differ only in the bits from `team_step` up to, but not including,
// `team_span`: both are powers of two, and the same for the whole workgroup. Its leader has those bits clear.
// Every thread must make each call. The scratch memory is free again on return.
// Needs: State, combine, WORKGROUP.

var<workgroup> tree: array<State, WORKGROUP>;

fn is_leader(thread: u32, team_step: u32, team_span: u32) -> bool { return (thread & (team_span - team_step)) == 0u; }

// The leader gets its team's total; the others get something unspecified.
fn tree_reduce(state: State, thread: u32, team_step: u32, team_span: u32) -> State {
    var total = state;
    for (var distance = team_step; distance < team_span; distance *= 2u) {
        // Each thread hands its total over once, so no slot is written twice.
        let seat = thread & (2u * distance - team_step);
        if seat == distance {
            tree[thread] = total;
        }
        workgroupBarrier();
        if seat == 0u {
            total = combine(total, tree[thread + distance]);
        }
    }
    if team_step < team_span {
        workgroupBarrier();
    }
    return total;
}

// Every thread gets its leader's state.
fn tree_broadcast(state: State, thread: u32, team_step: u32, team_span: u32) -> State {
    if team_step >= team_span {
        return state;
    }
    if is_leader(thread, team_step, team_span) {
        tree[thread] = state;
    }
    workgroupBarrier();
    let total = tree[thread & ~(team_span - team_step)];
    workgroupBarrier();
    return total;
}

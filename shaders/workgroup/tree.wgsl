// Combines states across a workgroup, through workgroup memory.
//
// A team is the threads whose numbers differ only in the bits from `near` up to, but not including,
// `far`: both are powers of two, and the same for the whole workgroup. Its leader has those bits clear.
// Every thread must make each call. The scratch memory is free again on return.
// Needs: State, combine, WORKGROUP.

var<workgroup> tree: array<State, WORKGROUP>;

fn is_leader(thread: u32, near: u32, far: u32) -> bool { return (thread & (far - near)) == 0u; }

// The leader gets its team's total; the others get something unspecified.
fn tree_reduce(state: State, thread: u32, near: u32, far: u32) -> State {
    var total = state;
    for (var distance = near; distance < far; distance *= 2u) {
        // Each thread hands its total over once, so no slot is written twice.
        let seat = thread & (2u * distance - near);
        if seat == distance {
            tree[thread] = total;
        }
        workgroupBarrier();
        if seat == 0u {
            total = combine(total, tree[thread + distance]);
        }
    }
    if near < far {
        workgroupBarrier();
    }
    return total;
}

// Every thread gets its leader's state.
fn tree_broadcast(state: State, thread: u32, near: u32, far: u32) -> State {
    if near >= far {
        return state;
    }
    if is_leader(thread, near, far) {
        tree[thread] = state;
    }
    workgroupBarrier();
    let total = tree[thread & ~(far - near)];
    workgroupBarrier();
    return total;
}

// As `reduce.wgsl`, but the levels of the tree that lie within a subgroup are shuffles.
// Needs also: shuffle.

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) lane: u32,
) {
    // Nothing promises how lanes map to local indices, so threads are numbered by lane. Nothing
    // promises full subgroups either; if they are not, none is used.
    let full = subgroups * size == WORKGROUP;
    run(tile_of(group), select(local, subgroup * size + lane, full), select(1u, size, full));
}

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

fn workgroup_all_reduce(state: State, thread: u32, lanes: u32, far: u32) -> State {
    var total = subgroup_reduce(state, thread, lanes, 1u, far);
    // The lanes combined in different orders, so they may have rounded differently.
    if min(far, lanes) > 1u {
        total = shuffle(total, thread & (lanes - 1u) & ~(far - 1u));
    }
    return tree_broadcast(tree_reduce(total, thread, lanes, far), thread, lanes, far);
}

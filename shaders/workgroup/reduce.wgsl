// The entry point, and the reductions of `tree.wgsl`, for a device without subgroups.
// Needs: run, which is given the tile, the thread's number, and `lanes` to pass on.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    run(tile_of(group), thread, 1u);
}

fn workgroup_reduce(state: State, thread: u32, lanes: u32, near: u32, far: u32) -> State {
    return tree_reduce(state, thread, near, far);
}

// For teams of adjacent threads. Every thread gets its team's total.
fn workgroup_all_reduce(state: State, thread: u32, lanes: u32, far: u32) -> State {
    return tree_broadcast(tree_reduce(state, thread, 1u, far), thread, 1u, far);
}

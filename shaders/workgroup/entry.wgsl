// The entry point, for a device without subgroups: each thread is a subgroup of one lane.
// Needs: run(tile, thread, lanes), WORKGROUP.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    run(tile_of(group), thread, 1u);
}

// As `entry.wgsl`, for a device with subgroups. `lanes` adjacent threads can shuffle among themselves.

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
    // Where the device has a single size, and it divides the workgroup, a constant saves many registers.
    let lanes = select(size, KNOWN_LANES, KNOWN_LANES > 1u);
    let full = KNOWN_LANES > 1u || subgroups * size == WORKGROUP;
    run(tile_of(group), select(local, subgroup * lanes + lane, full), select(1u, lanes, full));
}

// Four reads a turn, in which neighbouring threads are `params.setting` words apart.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let step = WORKGROUP * params.setting;
    var at = group.x * params.turns * 4u * step + thread * params.setting;
    var total = 0u;
    for (var turn = 0u; turn < params.turns; turn++) {
        total += table[at & params.mask] + table[(at + step) & params.mask]
            + table[(at + 2u * step) & params.mask] + table[(at + 3u * step) & params.mask];
        at += 4u * step;
    }
    leave(total);
}

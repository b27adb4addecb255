// Each thread takes one of 32 branches, and does the same amount of work whichever it is. Neighbouring
// threads take `params.setting` different ones.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let own = (group.x + thread % params.setting) % 32u;
    var x = f32(thread) + vec4(0.0, 0.1, 0.2, 0.3);
    for (var branch = 0u; branch < 32u; branch++) {
        if branch == own {
            let a = 1.0 / f32(branch + 2u);
            for (var turn = 0u; turn < params.turns; turn++) {
                x = (((x * a + 1.0) * a + 2.0) * a + 3.0) * a + 4.0;
            }
        }
        // Without this, a device could run the branches' loops side by side.
        workgroupBarrier();
    }
    leave(bitcast<u32>(dot(x, x)));
}

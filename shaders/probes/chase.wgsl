// One read a turn, at a random place that depends on the read before. A workgroup's threads all read the
// same word, so they use next to no bandwidth, and their speed depends only on how many wait at once.
// Needs: BALLAST, the words of workgroup memory to take up.

var<workgroup> ballast: array<u32, BALLAST>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var state = (group.x + params.seed * 65537u) * 0x9e3779b9u + table[thread];
    ballast[(thread + params.setting) % BALLAST] = 0u;
    workgroupBarrier();
    for (var turn = 0u; turn < params.turns; turn++) {
        state = (state ^ (state >> 15u)) * 0x2c1b3c6du + 1u;
        state += table[(state >> 4u) & params.mask];
    }
    leave(state + ballast[params.setting % BALLAST]);
}

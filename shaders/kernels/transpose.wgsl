// Elementwise work over [outer, height, middle, width], where some inputs lie in memory along the
// height axis. Those are read along it into a tile in workgroup memory, and taken out along the width.
// Needs: stage, load, store, WORKGROUP, TILE.

// One more than the side, so that a column of the tile is spread over the memory's banks.
const PITCH = TILE + 1u;
const TURNS = TILE * TILE / (4u * WORKGROUP);

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let across = (params.width + TILE - 1u) / TILE;
    let top = tile.y * TILE;
    let left = tile.x % across * TILE;
    let step = params.middle * params.width;
    let corner = (tile.z * params.height + top) * step + tile.x / across * params.width + left;
    let fast = thread % (TILE / 4u) * 4u;

    for (var turn = 0u; turn < TURNS; turn++) {
        let slow = (turn * WORKGROUP + thread) / (TILE / 4u);
        stage(corner + fast * step + slow, slow * PITCH + fast);
    }
    workgroupBarrier();
    for (var turn = 0u; turn < TURNS; turn++) {
        let slow = (turn * WORKGROUP + thread) / (TILE / 4u);
        if top + slow < params.height && left + fast < params.width {
            let at = corner + slow * step + fast;
            store(at, params.width - left - fast, load(at, fast * PITCH + slow));
        }
    }
}

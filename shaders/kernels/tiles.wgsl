// Elementwise work over seats of [outer, height, width], where some inputs lie in memory along the height, or a window
// slides down it. A workgroup takes a tile that is ACROSS seats wide, so that it reads and writes whole cache lines,
// and each thread turns its own patch round in registers.
// Needs: Item, load, store, WORKGROUP, ACROSS.

fn is_seat(outer: u32) -> bool { return true; }

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let row = tile.y * (WORKGROUP / ACROSS) + thread / ACROSS;
    let column = tile.x * ACROSS + thread % ACROSS;
    if row < params.height && column < params.width {
        store(tile.z, row, column, load(tile.z, row, column));
    }
}

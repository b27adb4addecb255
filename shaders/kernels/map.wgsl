// Elementwise work. A thread takes a patch of neighbouring elements at each of UNROLL of `params.seats` seats.
// Needs: Item, load, store, flush, WORKGROUP, UNROLL; LIMITED, if the length is on the device and each patch is a quad.

fn is_seat(seat: u32) -> bool { return seat < params.seats && !(LIMITED && seat * 4u >= extent(0xffffffffu)); }

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let start = unfold(tile.x, tile.y) * UNROLL * WORKGROUP;
    let first = start + thread;
    if !is_seat(start) {
        return;
    }
    // All loads come first, so that they are in flight together.
    var items: array<Item, UNROLL>;
    for (var k = 0u; k < UNROLL; k++) {
        items[k] = load(first + k * WORKGROUP);
    }
    for (var k = 0u; k < UNROLL; k++) {
        if is_seat(first + k * WORKGROUP) {
            store(first + k * WORKGROUP, items[k]);
        }
    }
    flush(start, thread);
}

// Elementwise work over `params.count` elements.
// Needs: Item, load, store, WORKGROUP, UNROLL.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let first = (unfold(tile.x, tile.y) * UNROLL * WORKGROUP + thread) * 4u;
    let count = extent(params.count);
    if first >= count {
        return;
    }
    // All loads come first, so that they are in flight together.
    var items: array<Item, UNROLL>;
    for (var k = 0u; k < UNROLL; k++) {
        items[k] = load(first + k * WORKGROUP * 4u);
    }
    for (var k = 0u; k < UNROLL; k++) {
        let at = first + k * WORKGROUP * 4u;
        if at < count {
            store(at, count - at, items[k]);
        }
    }
}

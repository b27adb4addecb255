// Counts each digit in each tile.
// Needs: Item, load, key_of, store, WORKGROUP, TILE.

const QUADS = TILE / (4u * WORKGROUP);
// Several copies of each count, so that equal keys do not all meet on one.
const COPIES = 4u;
var<workgroup> counts: array<atomic<u32>, DIGITS * COPIES>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = tile_of(id);
    if unfold(group.x, group.y) >= params.tiles {
        return;
    }
    let stretch = stretch_of(group);
    for (var cell = thread; cell < DIGITS * COPIES; cell += WORKGROUP) {
        atomicStore(&counts[cell], 0u);
    }
    workgroupBarrier();

    if stretch.count > 0u {
        var items: array<Item, QUADS>;
        for (var k = 0u; k < QUADS; k++) {
            items[k] = load(stretch.first + (k * WORKGROUP + thread) * 4u);
        }
        for (var k = 0u; k < QUADS; k++) {
            for (var lane = 0u; lane < 4u; lane++) {
                if (k * WORKGROUP + thread) * 4u + lane < stretch.count {
                    atomicAdd(&counts[digit_of(key_of(items[k], lane)) * COPIES + thread % COPIES], 1u);
                }
            }
        }
    }
    workgroupBarrier();

    for (var digit = thread; digit < DIGITS; digit += WORKGROUP) {
        var total = 0u;
        for (var copy = 0u; copy < COPIES; copy++) {
            total += atomicLoad(&counts[digit * COPIES + copy]);
        }
        store(stretch.column + digit * params.tiles, total);
    }
}

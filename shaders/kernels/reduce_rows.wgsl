// A thread's share of a reduction where inner is 1: its team takes turns along one part of one row.
// Needs: Item, load, absorb, UNROLL.

const WIDTH = 1u;

fn accumulate(tile: vec3<u32>, thread: u32) -> Share {
    let row = row_of(tile, thread);
    let present = row < params.results;
    let start = tile.x * params.part_length;
    let end = select(0u, start + min(params.part_length, left_of(extent(params.length), start)), present);
    let base = row * params.length;
    let step = params.far * 4u;
    var index = start + (thread & (params.far - 1u)) * 4u;
    var state = identity();

    // Whole quads, several loads in flight at once.
    for (; index + (UNROLL - 1u) * step + 4u <= end; index += UNROLL * step) {
        var items: array<Item, UNROLL>;
        for (var k = 0u; k < UNROLL; k++) {
            items[k] = load(base + index + k * step);
        }
        for (var k = 0u; k < UNROLL; k++) {
            state = absorb(state, items[k], ALL_VALID, index + k * step + LANES);
        }
    }
    for (; index < end; index += step) {
        state = absorb(state, load(base + index), LANES < vec4(end - index), index + LANES);
    }
    return Share(array(state), row, u32(present), tile.x);
}

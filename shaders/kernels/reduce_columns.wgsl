// A thread's share of a reduction where inner is more than 1. It owns four adjacent columns, and
// reads four rows of them at a time. `params.near` adjacent threads sit side by side along a row, and
// a team takes turns down one part of the length.
// Needs: Item, load, lane_of, absorb.

const WIDTH = 4u;

fn accumulate(tile: vec3<u32>, thread: u32) -> Share {
    let across = countTrailingZeros(params.near);
    let outer = tile.z * (WORKGROUP / params.far) + thread / params.far;
    let column = (tile.x * params.near + (thread & (params.near - 1u))) * 4u;
    let result = outer * params.inner + column;
    let results = select(0u, left_of(params.inner, column), outer < params.outer);
    let start = tile.y * params.part_length;
    let end = select(0u, start + min(params.part_length, params.length - start), results > 0u);
    let base = outer * params.length * params.inner + column;
    let step = params.far >> across;
    var states = array(identity(), identity(), identity(), identity());

    for (var first = start + ((thread & (params.far - 1u)) >> across); first < end; first += 4u * step) {
        let rows = first + LANES * step;
        let valid = rows < vec4(end);
        let at = base + select(vec4(first), rows, valid) * params.inner;
        let items = array(load(at.x), load(at.y), load(at.z), load(at.w));
        states[0] = absorb(states[0], lane_of(items, 0u), valid, rows);
        states[1] = absorb(states[1], lane_of(items, 1u), valid, rows);
        states[2] = absorb(states[2], lane_of(items, 2u), valid, rows);
        states[3] = absorb(states[3], lane_of(items, 3u), valid, rows);
    }
    return Share(states, result, results, tile.y);
}

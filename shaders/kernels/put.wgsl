// Copies `params.count` values, but for those at a few sorted places, which get the last value that is given for them.
// Needs: Item, Quad, load, place_at, value_at, store, QUADS, QUAD, WORKGROUP.

// Of the places from `start` up to `end`, the first that is at least `at`, or else `end`.
fn first_from(at: u32, start: u32, end: u32) -> u32 {
    var low = start;
    var high = end;
    while low < high {
        let middle = low + (high - low) / 2u;
        if place_at(middle) >= at {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return low;
}

fn with_puts(values: Quad, at: u32, start: u32) -> Quad {
    var changed = values;
    var next = first_from(at, start, params.places);
    for (var turn = 0u; turn < 4u && next < params.places && place_at(next) - at < 4u; turn++) {
        let place = place_at(next);
        next = first_from(place + 1u, next, params.places);
        for (var lane = 0u; lane < QUAD; lane++) {
            changed[lane] = select(changed[lane], value_at(next - 1u), place == at + lane);
        }
    }
    return changed;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    const TILE = WORKGROUP * QUADS * 4u;
    let tile = unfold(tile_of(group).x, tile_of(group).y);
    if tile > (params.count - 1u) / TILE {
        return;
    }
    var items: array<Item, QUADS>;
    for (var k = 0u; k < QUADS; k++) {
        items[k] = load(tile * TILE + (k * WORKGROUP + thread) * 4u);
    }
    let start = first_from(tile * TILE, 0u, params.places);
    let touched = start < params.places && place_at(start) - tile * TILE < TILE;
    for (var k = 0u; k < QUADS; k++) {
        let at = tile * TILE + (k * WORKGROUP + thread) * 4u;
        if touched {
            items[k].m0 = with_puts(items[k].m0, at, start);
        }
        if at < params.count {
            store(at, params.count - at, items[k].m0);
        }
    }
}

// For each segment, the total of its part in the tile where it ends; and for each tile, the total of what is left
// after the last such end. An empty segment gets nothing.
//
// A thread takes 16 neighbouring values and searches for their segments, so its work is bounded whatever the lengths.
// Needs: Item, load, state_of, offset_at, passed_by, store_part, store_rest, QUADS, QUAD, and `scan.wgsl`.

const EACH = 4u * QUADS;

// The first of the offsets from `start` up to `end` that is past `at`, or else `end`. That is usually `start`.
fn offset_past(at: u32, start: u32, end: u32) -> u32 {
    var low = start;
    var high = end;
    for (var middle = low; low < high; middle = low + (high - low) / 2u) {
        if offset_at(middle) > at {
            high = middle;
        } else {
            low = middle + 1u;
        }
    }
    return low;
}

fn finish_segment(end_offset: u32, total: Value) {
    if end_offset - 1u < params.segments {
        store_part(end_offset - 1u, total);
    }
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let tile = unfold(group.x, group.y);
    if tile >= params.tiles || tile * WORKGROUP * EACH >= extent(params.count) {
        return;
    }
    let at = (tile * WORKGROUP + thread) * EACH;
    var items: array<Item, QUADS>;
    for (var k = 0u; k < QUADS; k++) {
        items[k] = load(at + 4u * k);
    }
    let last = passed_by(tile + 1u);
    var next = offset_past(at, passed_by(tile), last);
    let first_end = next;
    var first_total = neutral();
    var state = identity();
    var start = 0u;
    for (var piece = 0u; piece <= EACH; piece++) {
        let end = select(EACH + 1u, offset_at(next) - at, next < last);
        state.value = neutral();
        for (var k = 0u; k < QUADS; k++) {
            for (var lane = 0u; lane < QUAD; lane++) {
                if 4u * k + lane >= start && 4u * k + lane < end {
                    state.value = operate(state.value, state_of(items[k], at + 4u * k, lane).value);
                }
            }
        }
        if end > EACH { break; }
        if state.restarts {
            finish_segment(next, state.value);
        } else {
            first_total = state.value;
        }
        state.restarts = true;
        start = end;
        next = offset_past(at + end, next + 1u, last);
    }

    let scanned = workgroup_scan(state, thread, lanes);
    if state.restarts {
        finish_segment(first_end, operate(scanned.before.value, first_total));
    }
    if thread == 0u {
        store_rest(tile, scanned.total.value);
    }
}

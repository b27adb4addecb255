// Packs the values `m0` whose mask `m1` is true, in order, and stores how many there are.
//
// Only those that land from `params.first_place` up to `params.end_place` are written, so that an output
// in more chunks than there are bindings can be filled by several sweeps.
// Needs: Kept, store, store_count, and what `look_back.wgsl` needs.

// The tile's survivors are lined up here, so that their writes coalesce.
var<workgroup> survivors: array<Kept, TILE>;

fn marks(item: Item, at: u32) -> vec4<bool> {
    return vec4(item.m1[0], item.m1[1], item.m1[2], item.m1[3]) & (LANES < vec4(left_of(extent(params.count), at)));
}

fn quad_total(item: Item, at: u32) -> State {
    let marked = vec4<u32>(marks(item, at));
    return State(marked.x + marked.y + marked.z + marked.w, false);
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    // The first tile runs even if there is nothing, to store the count.
    let last = (max(extent(params.count), 1u) - 1u) / TILE;
    if unfold(group.x, group.y) > last {
        return;
    }
    let number = take_tile(thread);
    var tile = scan_tile(number, thread, lanes);
    announce(number, tile.total, thread);
    for (var k = 0u; k < QUADS; k++) {
        let marked = marks(tile.items[k], quad_start(number, thread, lanes, k));
        var slot = tile.before[k].value;
        for (var lane = 0u; lane < 4u; lane++) {
            if marked[lane] {
                survivors[slot] = tile.items[k].m0[lane];
                slot++;
            }
        }
    }

    // Its barriers also make the survivors visible.
    let first = look_back(number, tile.total, thread, lanes).value;
    for (var k = 0u; k < QUADS * 4u; k++) {
        let slot = k * WORKGROUP + thread;
        if slot < tile.total.value && first + slot - params.first_place < params.end_place - params.first_place {
            store(first + slot, survivors[slot]);
        }
    }
    if number == last && thread == 0u {
        store_count(0u, first + tile.total.value);
    }
}

// Packs the values `m0` whose mask `m1` is true, in order, and stores how many there are.
//
// Only those that land from `params.first_place` up to `params.end_place` are written, so that an output
// in more chunks than there are bindings can be filled by several sweeps.
// Places wrap at `params.ring`, a mask, within the page that the tile lies in; it is all ones unless the
// output is streamed.
// Needs: Kept, store, store_count, note_count, and what `look_back.wgsl` needs.

// A part's survivors are lined up here, so that their writes coalesce.
var<workgroup> survivors: array<Kept, PART>;

fn marks(item: Item, at: u32) -> vec4<bool> {
    return vec4(item.m1[0], item.m1[1], item.m1[2], item.m1[3]) & (LANES < vec4(left_of(extent(params.count), at)));
}

fn quad_total(item: Item, at: u32) -> State {
    let marked = vec4<u32>(marks(item, at));
    return State(marked.x + marked.y + marked.z + marked.w, false);
}

// Lines up the survivors of the part from `first` on, and returns how many there are. One scan serves the counts of
// two quads, and its barriers also keep the previous part's survivors until they have been read.
fn line_up(first: u32, thread: u32, lanes: u32) -> u32 {
    var items: array<Item, QUADS>;
    var counts: array<u32, (QUADS + 1u) / 2u>;
    for (var k = 0u; k < QUADS; k++) {
        items[k] = load(first + (k * WORKGROUP + thread) * 4u);
    }
    for (var k = 0u; k < QUADS; k++) {
        counts[k / 2u] += quad_total(items[k], first + (k * WORKGROUP + thread) * 4u).value << (k % 2u * 16u);
    }
    var kept = 0u;
    var scanned: Scanned;
    for (var k = 0u; k < QUADS; k++) {
        if k % 2u == 0u {
            scanned = workgroup_scan(State(counts[k / 2u], false), thread, lanes);
        }
        let marked = marks(items[k], first + (k * WORKGROUP + thread) * 4u);
        var slot = kept + ((scanned.before.value >> (k % 2u * 16u)) & 0xffffu);
        for (var lane = 0u; lane < 4u; lane++) {
            if marked[lane] {
                survivors[slot] = items[k].m0[lane];
                slot++;
            }
        }
        kept += (scanned.total.value >> (k % 2u * 16u)) & 0xffffu;
    }
    workgroupBarrier();
    return kept;
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    // The first tile runs even if there is nothing, to store the count.
    let last = (max(extent(params.count), 1u) - 1u) / (PART * params.parts);
    if unfold(group.x, group.y) > last {
        return;
    }
    let tile = take_tile(thread);
    var first = look_back(tile, last, thread, lanes).value;
    for (var number = tile * params.parts; number < (tile + 1u) * params.parts; number++) {
        let end = first + line_up(number * PART, thread, lanes);
        for (var place = max(first, params.first_place) + thread; place < min(end, params.end_place); place += WORKGROUP) {
            store(((number * PART) & ~params.ring) + (place & params.ring), survivors[place - first]);
        }
        first = end;
    }
    if tile == last && thread == 0u {
        store_count(0u, first);
    }
    if (tile == last || tile + 1u == params.tile_end) && thread == 0u {
        note_count(first);
    }
}

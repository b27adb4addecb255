// A workgroup scans one part of its tile at a time.
// Needs: Item, load, quad_total, QUADS, and `scan.wgsl`.

const PART = WORKGROUP * QUADS * 4u;

// A subgroup takes consecutive quads side by side, QUADS times over.
fn quad_start(first: u32, thread: u32, lanes: u32, k: u32) -> u32 {
    let lane = thread & (lanes - 1u);
    return first + ((thread - lane) * QUADS + k * lanes + lane) * 4u;
}

struct Part {
    items: array<Item, QUADS>,
    // What comes before each of this thread's quads, within the part.
    before: array<State, QUADS>,
    total: State,
}

// The part that starts at `first`, which is a multiple of four.
fn scan_part(first: u32, thread: u32, lanes: u32) -> Part {
    var part: Part;
    for (var k = 0u; k < QUADS; k++) {
        part.items[k] = load(quad_start(first, thread, lanes, k));
    }
    var carry = identity();
    for (var k = 0u; k < QUADS; k++) {
        let scanned = subgroup_scan(quad_total(part.items[k], quad_start(first, thread, lanes, k)), thread, lanes);
        part.before[k] = combine(carry, scanned.before);
        carry = combine(carry, scanned.total);
    }
    let across = scan_subgroups(carry, thread, lanes);
    for (var k = 0u; k < QUADS; k++) {
        part.before[k] = combine(across.before, part.before[k]);
    }
    part.total = across.total;
    return part;
}

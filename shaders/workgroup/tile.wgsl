// A tile is `params.parts` parts, and a workgroup scans one part at a time.
// Needs: Item, load, quad_total, QUADS, COMMUTES, and `scan.wgsl`.

const PART = WORKGROUP * QUADS * 4u;

// A subgroup takes consecutive quads side by side, QUADS times over.
fn quad_start(part: u32, thread: u32, lanes: u32, k: u32) -> u32 {
    let lane = thread & (lanes - 1u);
    return part * PART + ((thread - lane) * QUADS + k * lanes + lane) * 4u;
}

struct Part {
    items: array<Item, QUADS>,
    // What comes before each of this thread's quads, within the part.
    before: array<State, QUADS>,
    total: State,
}

fn scan_part(number: u32, thread: u32, lanes: u32) -> Part {
    var part: Part;
    for (var k = 0u; k < QUADS; k++) {
        part.items[k] = load(quad_start(number, thread, lanes, k));
    }
    var carry = identity();
    for (var k = 0u; k < QUADS; k++) {
        let scanned = subgroup_scan(quad_total(part.items[k], quad_start(number, thread, lanes, k)), thread, lanes);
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

fn tile_total(tile: u32, thread: u32, lanes: u32) -> State {
    var total = identity();
    for (var part = tile * params.parts; part < (tile + 1u) * params.parts; part++) {
        if !COMMUTES {
            total = combine(total, scan_part(part, thread, lanes).total);
        } else {
            // Order does not matter, so each thread keeps its own total.
            for (var k = 0u; k < QUADS; k++) {
                let at = quad_start(part, thread, lanes, k);
                total = combine(total, quad_total(load(at), at));
            }
        }
    }
    if !COMMUTES {
        return total;
    }
    return workgroup_scan(total, thread, lanes).total;
}

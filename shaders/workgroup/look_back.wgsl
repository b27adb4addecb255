// The total of all the tiles before this one, in a single pass, without relying on any other workgroup.
//
// Totals are published on a board with four levels: of each tile, of each RADIX tiles, and so on. A
// tile's number, written in base RADIX, says which entries make up its prefix, and each thread fetches
// one. So floats are added in the same order on every run, and the error grows only with the logarithm.
//
// A workgroup first totals the tile that lies `params.lead` ahead of its own. So by the time that a
// tile's turn comes, the totals before it are on the board and its elements are in the cache.
//
// A thread polls a bounded number of times. If an entry is still missing, this workgroup computes and
// publishes it itself, with the same bits that its owner would: the decoupled fallback of Smith,
// Levien and Owens (SPAA 2025). Atomics are relaxed, so each 16 bits travel with their own ready flag.
// Needs: Item, load, quad_total, to_words, from_words, the board's functions, HALVES, QUADS, RADIX, POLLS, STALLS.

const PART = WORKGROUP * QUADS * 4u;
const LEVELS = 4u;
const RADIX_BITS = countTrailingZeros(RADIX);
const SPARE = WORKGROUP / RADIX - LEVELS;
const READY = 0x10000u;
const RESTARTS = 0x20000u;

// For the latest missing entry: twice the tile after its last, plus one if it is on the lowest level.
var<workgroup> missing: atomic<u32>;
var<workgroup> notice: u32;

// Tiles are handed out in the order in which workgroups start, so every earlier one is under way.
fn take_tile(thread: u32) -> u32 {
    if thread == 0u {
        notice = add_board(params.sweep, 1u);
        atomicStore(&missing, 0u);
    }
    return workgroupUniformLoad(&notice);
}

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
        if SEGMENTED {
            total = combine(total, scan_part(part, thread, lanes).total);
        } else {
            // Without segments the operators commute, so each thread can keep its own total.
            for (var k = 0u; k < QUADS; k++) {
                let at = quad_start(part, thread, lanes, k);
                total = combine(total, quad_total(load(at), at));
            }
        }
    }
    if SEGMENTED {
        return total;
    }
    return workgroup_scan(total, thread, lanes).total;
}

// The board starts with a ticket counter for each sweep over the tiles.
fn entry_at(level: u32, index: u32) -> u32 {
    let start = select(params.tiles + (level - 1u) * (params.tiles / RADIX + 1u), 0u, level == 0u);
    return params.sweeps + (start + index) * HALVES;
}

fn publish(tile: u32, level: u32, state: State, thread: u32) {
    if thread < HALVES {
        let half = shift_right_wide(to_words(state.value), thread * 16u).x & 0xffffu;
        write_board(entry_at(level, tile >> (level * RADIX_BITS)) + thread, half | READY | select(0u, RESTARTS, state.restarts));
    }
}

struct Gathered {
    total: State,
    missing: u32,
}

// With all the levels, the total of the tiles before `tile`. With fewer, that of the entry that it ends.
fn gather(tile: u32, levels: u32, thread: u32, lanes: u32) -> Gathered {
    let level = LEVELS - 1u - min(thread / RADIX, LEVELS - 1u);
    // The latest entries above the lowest level are still being made, so for a whole prefix the spare
    // threads fetch the tiles that those stand for, and nobody waits twice over.
    let skipped = select(0u, min(tile / RADIX, SPARE), levels == LEVELS);
    let boundary = (tile / RADIX - skipped) * RADIX;
    let end = select(boundary >> (level * RADIX_BITS), tile + u32(levels < LEVELS), level == 0u);
    let index = select(end / RADIX * RADIX + thread % RADIX, boundary + thread - (LEVELS - 1u) * RADIX, level == 0u);
    var state = identity();
    if level < levels && index < end {
        let at = entry_at(level, index);
        var halves = vec4(0u);
        for (var poll = 0u; poll < POLLS && (halves.x & halves.y & halves.z & halves.w & READY) == 0u; poll++) {
            halves = vec4(read_board(at), read_board(at + 1u), READY, READY);
            if HALVES > 2u {
                halves = vec4(halves.xy, read_board(at + 2u), read_board(at + 3u));
            }
        }
        if (halves.x & halves.y & halves.z & halves.w & READY) == 0u {
            atomicMax(&missing, ((index + 1u) << (level * RADIX_BITS + 1u)) + u32(level == 0u));
        }
        let words = (halves.xz & vec2(0xffffu)) | (halves.yw << vec2(16u));
        state = State(from_words(words), SEGMENTED && (halves.x & RESTARTS) != 0u);
    }
    let total = workgroup_scan(state, thread, lanes).total;
    if thread == 0u {
        notice = atomicExchange(&missing, 0u);
    }
    return Gathered(total, workgroupUniformLoad(&notice));
}

// Whether `tile` is the last of an entry on `level`, and so publishes it.
fn ends_entry(tile: u32, level: u32) -> bool {
    return level < LEVELS && ((tile + 1u) & ((1u << (level * RADIX_BITS)) - 1u)) == 0u;
}

// When stalls are forced, to test the fallback, some tiles publish nothing. The last of a dispatch must,
// because the next dispatch may not have its input bound.
fn is_silent(tile: u32) -> bool {
    return STALLS && (tile % 3u == 1u || tile % 128u == 63u) && tile + 1u != params.tile_end;
}

// `last` is the last tile that has any elements.
fn look_back(tile: u32, last: u32, thread: u32, lanes: u32) -> State {
    // Nobody runs ahead of a dispatch's first tiles, so they also total themselves.
    let early = tile < unfold(params.tile_x, params.tile_y) + params.lead;
    let furthest = min(tile + params.lead, min(last, params.tile_end - 1u));
    for (var ahead = select(tile + params.lead, tile, early); ahead <= furthest; ahead += params.lead) {
        let total = tile_total(ahead, thread, lanes);
        if !is_silent(ahead) {
            publish(ahead, 0u, total, thread);
        }
    }

    // The tile whose entries are being published, which is this one unless it is standing in for a late
    // one. A lower level is published before a higher is waited for, or the waits would form a chain.
    var acting = tile;
    var level = 1u;
    // Each turn publishes an entry or moves to an earlier tile, so this bound is never reached.
    for (var turn = 0u; turn / 16u <= tile; turn++) {
        if acting != tile && !ends_entry(acting, level) {
            storageBarrier();
            acting = tile;
            level = 1u;
        }
        let publishing = ends_entry(acting, level) && !(acting == tile && is_silent(tile));
        let gathered = gather(acting, select(LEVELS, level, publishing), thread, lanes);
        if gathered.missing != 0u {
            acting = gathered.missing / 2u - 1u;
            level = 1u;
            if gathered.missing % 2u == 1u {
                publish(acting, 0u, tile_total(acting, thread, lanes), thread);
                storageBarrier();
            }
        } else if publishing {
            publish(acting, level, gathered.total, thread);
            level++;
        } else {
            return gathered.total;
        }
    }
    return identity();
}

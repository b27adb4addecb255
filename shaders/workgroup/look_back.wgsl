// The total of all the tiles before this one, in a single pass, without relying on any other workgroup.
//
// Totals are published on a board with four levels: of each tile, of each RADIX tiles, and so on. A
// tile's number, written in base RADIX, says which entries make up its prefix, and each thread fetches
// one. So floats are added in the same order on every run, and the error grows only with the logarithm.
//
// A workgroup reads its tile for the total, and again from the cache, a part at a time, once it has its
// prefix. Keeping it in registers while waiting leaves room for too few workgroups to hide the wait.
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

// One more than the last tile of the latest missing entry.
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

// The total of the entries before `tile` on the lowest `levels`.
fn gather(tile: u32, levels: u32, thread: u32, lanes: u32) -> Gathered {
    let level = LEVELS - 1u - min(thread / RADIX, LEVELS - 1u);
    // The latest entries above the lowest level are still being made, so for a whole prefix the spare
    // threads fetch the tiles that those stand for, and nobody waits twice over.
    let skipped = select(0u, min(tile / RADIX, SPARE), levels == LEVELS);
    let boundary = (tile / RADIX - skipped) * RADIX;
    let end = select(boundary >> (level * RADIX_BITS), tile, level == 0u);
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
            atomicMax(&missing, (index + 1u) << (level * RADIX_BITS));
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

// When stalls are forced, to test the fallback, some tiles publish nothing. The last of a window must,
// because the next dispatch may not have its input bound.
fn is_silent(tile: u32) -> bool {
    return STALLS && (tile % 3u == 1u || tile % 128u == 63u) && (tile + 1u) % params.window_tiles != 0u;
}

fn look_back(tile: u32, thread: u32, lanes: u32) -> State {
    // The tile whose entries are being published, which is this one unless it is standing in for a late
    // one. A lower level is published before a higher is waited for, or the waits would form a chain.
    var acting = tile;
    var level = 0u;
    var total = identity();
    var own_total = identity();
    // Each turn publishes an entry or moves to an earlier tile, so this bound is never reached.
    for (var turn = 0u; turn / 16u <= tile; turn++) {
        let silent = acting == tile && is_silent(tile);
        if level == 0u {
            total = tile_total(acting, thread, lanes);
            if acting == tile {
                own_total = total;
            }
            if !silent {
                publish(acting, 0u, total, thread);
            }
            level = 1u;
        }
        if acting != tile && !ends_entry(acting, level) {
            storageBarrier();
            acting = tile;
            total = own_total;
            level = 1u;
            continue;
        }
        let publishing = ends_entry(acting, level) && !silent;
        let gathered = gather(acting, select(LEVELS, level, publishing), thread, lanes);
        if gathered.missing != 0u {
            acting = gathered.missing - 1u;
            level = 0u;
        } else if publishing {
            publish(acting, level, combine(gathered.total, total), thread);
            level++;
        } else {
            return gathered.total;
        }
    }
    return identity();
}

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
// Needs: `tile_total.wgsl`, Words, to_words, from_words, the board's functions, WORDS, RADIX, POLLS, STALLS.

const HALVES = 2u * WORDS;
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

// The board starts with a ticket counter for each sweep over the tiles.
fn entry_at(level: u32, index: u32) -> u32 {
    let start = select(params.tiles + (level - 1u) * (params.tiles / RADIX + 1u), 0u, level == 0u);
    return params.sweeps + (start + index) * HALVES;
}

fn publish(tile: u32, level: u32, state: State, thread: u32) {
    if thread < HALVES {
        var words = to_words(state.value);
        let half = (words[thread / 2u] >> (thread % 2u * 16u)) & 0xffffu;
        write_board(entry_at(level, tile >> (level * RADIX_BITS)) + thread, half | READY | select(0u, RESTARTS, state.restarts));
    }
}

// With all the levels, the total of the tiles before `tile`. With fewer, that of the entry that it ends.
fn gather(tile: u32, levels: u32, thread: u32, lanes: u32) -> State {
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
        var words: Words;
        var flags = 0u;
        for (var poll = 0u; poll < POLLS && (flags & READY) == 0u; poll++) {
            flags = READY | RESTARTS;
            for (var k = 0u; k < WORDS; k++) {
                let halves = vec2(read_board(at + 2u * k), read_board(at + 2u * k + 1u));
                flags &= halves.x & halves.y;
                words[k] = (halves.x & 0xffffu) | (halves.y << 16u);
            }
        }
        if (flags & READY) == 0u {
            atomicMax(&missing, ((index + 1u) << (level * RADIX_BITS + 1u)) + u32(level == 0u));
        } else {
            state = State(from_words(words), SEGMENTED && (flags & RESTARTS) != 0u);
        }
    }
    return workgroup_scan(state, thread, lanes).total;
}

// Apart from `gather`, since a browser takes a struct to be uniform only if all of it is.
fn take_missing(thread: u32) -> u32 {
    if thread == 0u {
        notice = atomicExchange(&missing, 0u);
    }
    return workgroupUniformLoad(&notice);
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
    var ahead = select(tile + params.lead, tile, early);
    // The tile whose entries are being published, which is this one unless it is standing in for a late
    // one. A lower level is published before a higher is waited for, or the waits would form a chain.
    var acting = tile;
    var level = 1u;
    var lacks_total = false;
    // Each turn publishes an entry or moves to an earlier tile, so this bound is never reached.
    for (var turn = 0u; turn / 16u <= tile; turn++) {
        // One call serves both needs, since it is most of what a driver has to compile.
        if lacks_total || ahead <= furthest {
            let totalled = select(ahead, acting, lacks_total);
            let total = tile_total(totalled, thread, lanes);
            if lacks_total || !is_silent(totalled) {
                publish(totalled, 0u, total, thread);
            }
            if lacks_total {
                storageBarrier();
            } else {
                ahead += params.lead;
            }
            lacks_total = false;
            if ahead <= furthest {
                continue;
            }
        }
        if acting != tile && !ends_entry(acting, level) {
            storageBarrier();
            acting = tile;
            level = 1u;
        }
        let publishing = ends_entry(acting, level) && !(acting == tile && is_silent(tile));
        let total = gather(acting, select(LEVELS, level, publishing), thread, lanes);
        let late = take_missing(thread);
        if late != 0u {
            acting = late / 2u - 1u;
            level = 1u;
            lacks_total = late % 2u == 1u;
        } else if publishing {
            publish(acting, level, total, thread);
            level++;
        } else {
            return total;
        }
    }
    return identity();
}

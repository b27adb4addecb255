// Moves a tile's keys, and a payload, to where the table says each digit's run from this tile starts.
//
// Ranking needs only atomics in workgroup memory, so it is the same on every device. A team of 16
// threads takes 16 consecutive keys at a time. Each adds to its digit's cell: one to the count in the
// high half, and its own bit in the low half, so that it can see which teammates have the same digit.
// Needs: Item, load, key_of, payload_of, start_of, store_key, store_payload, KEYS, TEAMS, SHARE, WIDE_PAYLOAD,
// HAS_PAYLOAD, and a scan of sums.

const TEAM = 16u;

// First each team's cells, and then the tile in sorted order, a piece and a word at a time.
const CELLS = WORKGROUP * SHARE;
var<workgroup> cells: array<atomic<u32>, CELLS>;
// For each digit, what to add to a place in the sorted tile to get a place in the output.
var<workgroup> offsets: array<u32, DIGITS>;

alias Items = array<u32x2, KEYS>;
var<private> keys: Items;
// Two to a word, since registers limit how many workgroups run at once.
var<private> ranks: array<u32, KEYS / 2u>;

fn rank_at(k: u32) -> u32 { return (ranks[k / 2u] >> (k % 2u * 16u)) & 0xffffu; }
fn add_to_rank(k: u32, amount: u32) { ranks[k / 2u] += amount << (k % 2u * 16u); }

fn index_in_tile(thread: u32, k: u32) -> u32 { return (thread / TEAM * KEYS + k) * TEAM + thread % TEAM; }

// Padding takes the last digit, and being last in the tile too, sorts after every key.
fn cell_of(thread: u32, k: u32, count: u32) -> u32 {
    return thread / TEAM * DIGITS + select(DIGITS - 1u, digit_of(keys[k]), index_in_tile(thread, k) < count);
}

// Finds each key's rank among its team's keys with the same digit.
fn rank_in_team(thread: u32, count: u32) {
    let own = 1u << (thread % TEAM);
    for (var k = 0u; k < KEYS; k++) {
        let cell = cell_of(thread, k, count);
        atomicAdd(&cells[cell], 0x10000u + own);
        workgroupBarrier();
        let seen = atomicLoad(&cells[cell]);
        let peers = seen & 0xffffu;
        add_to_rank(k, (seen >> 16u) - countOneBits(peers & (0u - own)));
        workgroupBarrier();
        // This commutes with the next turn's additions, so it needs no barrier of its own.
        if peers < 2u * own {
            atomicSub(&cells[cell], peers);
        }
    }
}

// Turns each cell's count into the place in the sorted tile at which those keys start.
fn place_digits(stretch: Stretch, thread: u32, lanes: u32) {
    var carry = 0u;
    for (var first = 0u; first < DIGITS; first += WORKGROUP) {
        let digit = first + thread;
        var counts: array<u32, TEAMS>;
        var total = 0u;
        var start = 0u;
        if digit < DIGITS {
            start = start_of(stretch.column + digit * params.tiles);
            for (var k = 0u; k < TEAMS; k++) {
                counts[k] = total;
                total += atomicLoad(&cells[k * DIGITS + digit]) >> 16u;
            }
        }
        let scanned = workgroup_scan(State(total, false), thread, lanes);
        if digit < DIGITS {
            let place = carry + scanned.before.value;
            offsets[digit] = start - place;
            for (var k = 0u; k < TEAMS; k++) {
                atomicStore(&cells[k * DIGITS + digit], place + counts[k]);
            }
        }
        carry += scanned.total.value;
    }
    workgroupBarrier();
}

// Sends the items whose ranks lie in one piece of the sorted tile there, and gives each thread every
// WORKGROUP-th of that piece.
fn exchange_word(items: Items, piece: u32, thread: u32, high: bool) -> array<u32, SHARE> {
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        if TILE == CELLS || rank_at(k) / CELLS == piece {
            atomicStore(&cells[rank_at(k) % CELLS], select(items[k].x, items[k].y, high));
        }
    }
    workgroupBarrier();
    var words: array<u32, SHARE>;
    for (var k = 0u; k < SHARE; k++) {
        words[k] = atomicLoad(&cells[k * WORKGROUP + thread]);
    }
    return words;
}

fn exchange(items: Items, piece: u32, thread: u32, wide: bool) -> array<u32x2, SHARE> {
    let low = exchange_word(items, piece, thread, false);
    var high: array<u32, SHARE>;
    if wide {
        high = exchange_word(items, piece, thread, true);
    }
    var arrived: array<u32x2, SHARE>;
    for (var k = 0u; k < SHARE; k++) {
        arrived[k] = u32x2(low[k], high[k]);
    }
    return arrived;
}

fn write_piece(stretch: Stretch, piece: u32, thread: u32) {
    let sorted = exchange(keys, piece, thread, WIDE_KEYS);
    let first = piece * CELLS + thread;
    var places: array<u32, SHARE>;
    for (var k = 0u; k < SHARE; k++) {
        places[k] = offsets[digit_of(sorted[k])] + first + k * WORKGROUP;
        if first + k * WORKGROUP < stretch.count {
            store_key(places[k], sorted[k]);
        }
    }
    if !HAS_PAYLOAD {
        return;
    }
    var payload: Items;
    for (var k = 0u; k < KEYS; k++) {
        payload[k] = payload_of(load(stretch.first + index_in_tile(thread, k)), 0u);
    }
    let carried = exchange(payload, piece, thread, WIDE_PAYLOAD);
    for (var k = 0u; k < SHARE; k++) {
        if first + k * WORKGROUP < stretch.count {
            store_payload(places[k], carried[k]);
        }
    }
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let stretch = stretch_of(group);
    if stretch.count == 0u {
        return;
    }
    for (var k = 0u; k < KEYS; k++) {
        keys[k] = key_of(load(stretch.first + index_in_tile(thread, k)), 0u);
    }
    for (var cell = 0u; cell < CELLS; cell += WORKGROUP) {
        atomicStore(&cells[cell + thread], 0u);
    }
    workgroupBarrier();
    rank_in_team(thread, stretch.count);
    place_digits(stretch, thread, lanes);
    for (var k = 0u; k < KEYS; k++) {
        add_to_rank(k, atomicLoad(&cells[cell_of(thread, k, stretch.count)]));
    }

    for (var piece = 0u; piece < TILE / CELLS; piece++) {
        write_piece(stretch, piece, thread);
    }
}

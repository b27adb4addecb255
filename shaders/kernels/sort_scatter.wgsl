// Moves a tile's keys, and a payload, to where the table says each digit's run from this tile starts.
//
// Ranking needs only atomics in workgroup memory, so it is the same on every device. A team of 16
// threads takes 16 consecutive keys at a time. Each adds to its digit's cell: one to the count in the
// high bits, and its own bit in the low ones. So the cell's change shows which teammates have the same digit.
//
// The time to compile this goes by the calls in its unrolled loops, so they make few. A division is a call too.
// Needs: load_key, load_payload, start_of, store_key, store_payload, KEYS, SHARE, WIDE_PAYLOAD, HAS_PAYLOAD,
// ONE_PIECE, COLUMN_DIGITS, and a scan of sums.

const TEAM = 16u;
const TEAMS = WORKGROUP / TEAM;
const THREAD_BITS = countTrailingZeros(WORKGROUP);
// Below the count there is room for the bits of 32 turns.
const COUNT_SHIFT = 21u;

// First a cell for each digit and team, in that order down the columns. Then the tile in sorted order, along the rows,
// a piece and a word at a time. A thread's share is a column, so that the checks of its indices cost no registers.
// The spare column spreads the rows over the banks.
var<workgroup> cells: array<array<atomic<u32>, WORKGROUP + 1u>, SHARE>;
const PIECE = WORKGROUP * SHARE;
// For each digit, what to add to a place in the sorted tile to get a place in the output.
var<workgroup> offsets: array<u32, DIGITS>;

// The low words of the keys or of the payload, and the high ones.
alias Items = array<array<u32, KEYS>, 2>;
var<private> keys: Items;
var<private> payload: Items;
// The row and the column of each key's cell.
var<private> homes: array<vec2<u32>, KEYS>;
// Two to a word, since registers limit how many workgroups run at once.
var<private> ranks: array<u32, KEYS / 2u>;
// The digits of the keys that this thread has written from each piece, four to a word.
var<private> written: array<vec4<u32>, 2>;

// Finds each key's rank among its team's keys with the same digit.
fn rank_in_team(thread: u32) {
    let own = 1u << (thread % TEAM);
    var before = 0u;
    var nothing = 0u;
    for (var k = 0u; k < KEYS; k++) {
        let cell = &cells[homes[k].x][homes[k].y];
        let found = atomicAdd(cell, (1u << COUNT_SHIFT) + own + nothing);
        workgroupBarrier();
        ranks[k / 2u] += ((before >> COUNT_SHIFT) + countOneBits((atomicLoad(cell) - before) & (own - 1u))) << (k % 2u * 16u);
        // Otherwise NVIDIA's compiler holds this turn's values until the end, and wraps the addition in a slow vote.
        nothing = (found | ranks[k / 2u]) & params.zero;
        before = atomicLoad(&cells[homes[(k + 1u) % KEYS].x][homes[(k + 1u) % KEYS].y]);
        workgroupBarrier();
    }
}

// Turns each cell's count into the place in the sorted tile at which those keys start.
fn place_digits(thread: u32, lanes: u32) {
    var total = 0u;
    var counts: array<u32, SHARE>;
    for (var k = 0u; k < SHARE; k++) {
        counts[k] = total;
        total += atomicLoad(&cells[k][thread]) >> COUNT_SHIFT;
    }
    let first = workgroup_scan(State(total, false), thread, lanes).before.value;
    for (var k = 0u; k < SHARE; k++) {
        atomicStore(&cells[k][thread], first + counts[k]);
    }
    for (var k = 0u; k < COLUMN_DIGITS; k++) {
        offsets[thread * COLUMN_DIGITS + k] -= atomicLoad(&cells[k * TEAMS][thread]);
    }
    workgroupBarrier();
}

// Sends the words whose ranks lie in one piece of the sorted tile there, and gives each thread every
// WORKGROUP-th of that piece.
fn exchange(words: array<u32, KEYS>, piece: u32, thread: u32) -> array<u32, SHARE> {
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        let rank = (ranks[k / 2u] >> (k % 2u * 16u)) & 0xffffu;
        let row = (rank >> THREAD_BITS) - piece * SHARE;
        if ONE_PIECE || row < SHARE {
            atomicStore(&cells[row][rank & (WORKGROUP - 1u)], words[k]);
        }
    }
    workgroupBarrier();
    var arrived: array<u32, SHARE>;
    for (var k = 0u; k < SHARE; k++) {
        arrived[k] = atomicLoad(&cells[k][thread]);
    }
    return arrived;
}

fn write_keys(count: u32, piece: u32, thread: u32) {
    let low = exchange(keys[0], piece, thread);
    var high: array<u32, SHARE>;
    if WIDE_KEYS {
        high = exchange(keys[1], piece, thread);
    }
    let first = piece * PIECE + thread;
    let left = left_of(count, first);
    var digits = vec4(0u);
    for (var k = 0u; k < SHARE; k++) {
        let digit = digit_of(u32x2(low[k], high[k]));
        let offset = offsets[digit];
        digits[k / 4u] |= digit << (k % 4u * 8u);
        if k * WORKGROUP < left {
            store_key(offset + first + k * WORKGROUP, u32x2(low[k], high[k]));
        }
    }
    written[0] = select(written[0], digits, piece == 0u);
    written[1] = digits;
}

fn write_payload(count: u32, piece: u32, thread: u32) {
    let low = exchange(payload[0], piece, thread);
    var high: array<u32, SHARE>;
    if WIDE_PAYLOAD {
        high = exchange(payload[1], piece, thread);
    }
    let first = piece * PIECE + thread;
    let left = left_of(count, first);
    let digits = select(written[1], written[0], piece == 0u);
    for (var k = 0u; k < SHARE; k++) {
        let offset = offsets[(digits[k / 4u] >> (k % 4u * 8u)) & (DIGITS - 1u)];
        if k * WORKGROUP < left {
            store_payload(offset + first + k * WORKGROUP, u32x2(low[k], high[k]));
        }
    }
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let stretch = stretch_of(group);
    if stretch.count == 0u {
        return;
    }
    let team = thread / TEAM;
    let first = team * TEAM * KEYS + thread % TEAM;
    let left = left_of(stretch.count, first);
    for (var k = 0u; k < KEYS; k++) {
        let key = load_key(stretch.first + first + k * TEAM);
        keys[0][k] = key.x;
        keys[1][k] = key.y;
    }
    for (var k = 0u; k < SHARE; k++) {
        atomicStore(&cells[k][thread], 0u);
    }
    for (var digit = thread; digit < DIGITS; digit += WORKGROUP) {
        offsets[digit] = start_of(stretch.column + digit * params.tiles);
    }
    workgroupBarrier();

    for (var k = 0u; k < KEYS; k++) {
        // Padding takes the last digit, and being last in the tile too, sorts after every key.
        let digit = select(DIGITS - 1u, digit_of(u32x2(keys[0][k], keys[1][k])), k * TEAM < left);
        homes[k] = vec2((digit & (COLUMN_DIGITS - 1u)) * TEAMS + team, digit >> countTrailingZeros(COLUMN_DIGITS));
    }
    rank_in_team(thread);
    place_digits(thread, lanes);
    for (var k = 0u; k < KEYS; k++) {
        ranks[k / 2u] += atomicLoad(&cells[homes[k].x][homes[k].y]) << (k % 2u * 16u);
    }

    for (var piece = 0u; piece < TILE / PIECE; piece++) {
        write_keys(stretch.count, piece, thread);
    }
    if HAS_PAYLOAD {
        for (var k = 0u; k < KEYS; k++) {
            let words = load_payload(stretch.first + first + k * TEAM);
            payload[0][k] = words.x;
            payload[1][k] = words.y;
        }
        for (var piece = 0u; piece < TILE / PIECE; piece++) {
            write_payload(stretch.count, piece, thread);
        }
    }
}

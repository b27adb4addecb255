// Moves a tile's keys, and a payload, to where the table says each digit's run from this tile starts.
//
// Ranking needs only atomics in workgroup memory, so it is the same on every device. A team of 16
// threads takes 16 consecutive keys at a time. Each adds to its digit's cell: one to the count in the
// high half, and its own bit in the low half, so that it can see which teammates have the same digit.
// Needs: Item, load, key_of, payload_of, start_of, store_key, store_payload, KEYS, WIDE_PAYLOAD,
// HAS_PAYLOAD, and a scan of sums.

const TEAM = 16u;
const TEAMS = WORKGROUP / TEAM;

// First each team's cells, and then the tile in sorted order, a word at a time.
var<workgroup> cells: array<atomic<u32>, max(TEAMS * DIGITS, TILE)>;
// For each digit, what to add to a place in the sorted tile to get a place in the output.
var<workgroup> offsets: array<u32, DIGITS>;

var<private> moving: array<u32x2, KEYS>;
var<private> ranks: array<u32, KEYS>;

fn index_in_tile(thread: u32, k: u32) -> u32 { return (thread / TEAM * KEYS + k) * TEAM + thread % TEAM; }

// Padding takes the last digit, and being last in the tile too, sorts after every key.
fn cell_of(thread: u32, k: u32, count: u32) -> u32 {
    return thread / TEAM * DIGITS + select(DIGITS - 1u, digit_of(moving[k]), index_in_tile(thread, k) < count);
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
        ranks[k] = (seen >> 16u) - countOneBits(peers & (0u - own));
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
            for (var team = 0u; team < TEAMS; team++) {
                counts[team] = total;
                total += atomicLoad(&cells[team * DIGITS + digit]) >> 16u;
            }
        }
        let scanned = workgroup_scan(State(total, false), thread, lanes);
        if digit < DIGITS {
            let place = carry + scanned.before.value;
            offsets[digit] = start - place;
            for (var team = 0u; team < TEAMS; team++) {
                atomicStore(&cells[team * DIGITS + digit], place + counts[team]);
            }
        }
        carry += scanned.total.value;
    }
    workgroupBarrier();
}

// Sends each thread's items to their ranks, and gives each thread every WORKGROUP-th of the result.
fn exchange_word(thread: u32, high: bool) {
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        atomicStore(&cells[ranks[k]], select(moving[k].x, moving[k].y, high));
    }
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        let word = atomicLoad(&cells[k * WORKGROUP + thread]);
        moving[k] = select(u32x2(word, moving[k].y), u32x2(moving[k].x, word), high);
    }
}

fn exchange(thread: u32, wide: bool) {
    exchange_word(thread, false);
    if wide {
        exchange_word(thread, true);
    }
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let stretch = stretch_of(group);
    if stretch.count == 0u {
        return;
    }
    for (var k = 0u; k < KEYS; k++) {
        moving[k] = key_of(load(stretch.first + index_in_tile(thread, k)), 0u);
    }
    for (var cell = 0u; cell < TEAMS * DIGITS; cell += WORKGROUP) {
        atomicStore(&cells[cell + thread], 0u);
    }
    workgroupBarrier();
    rank_in_team(thread, stretch.count);
    place_digits(stretch, thread, lanes);
    for (var k = 0u; k < KEYS; k++) {
        ranks[k] += atomicLoad(&cells[cell_of(thread, k, stretch.count)]);
    }

    exchange(thread, WIDE_KEYS);
    var places: array<u32, KEYS>;
    for (var k = 0u; k < KEYS; k++) {
        places[k] = offsets[digit_of(moving[k])] + k * WORKGROUP + thread;
        if k * WORKGROUP + thread < stretch.count {
            store_key(places[k], moving[k]);
        }
    }
    if !HAS_PAYLOAD {
        return;
    }
    for (var k = 0u; k < KEYS; k++) {
        moving[k] = payload_of(load(stretch.first + index_in_tile(thread, k)), 0u);
    }
    exchange(thread, WIDE_PAYLOAD);
    for (var k = 0u; k < KEYS; k++) {
        if k * WORKGROUP + thread < stretch.count {
            store_payload(places[k], moving[k]);
        }
    }
}

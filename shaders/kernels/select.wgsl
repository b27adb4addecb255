// The key that would be at place `params.rank` of each row of unsigned keys, if it were sorted.
//
// A workgroup takes a row. From the top digit down, it counts the digits of the keys that start with what it has
// found so far, and picks the one that the place falls in. Nothing moves, and all but the first read are cached.
// Needs: Item, load, key_of, store, BITS, WORKGROUP, and a scan of sums.

const DIGITS = 256u;
// Several copies of each count, so that equal digits do not all meet on one.
const COPIES = 4u;
var<workgroup> counts: array<atomic<u32>, DIGITS * COPIES>;
// The digit, and the place among the keys that have it.
var<workgroup> chosen: vec2<u32>;

// Of a key that has been brought down to the digit in hand, and that starts as it should, only that digit is left.
fn digit_of(key: u32x2, found: u32x2, shift: u32) -> u32 {
    if BITS > 32u {
        let rest = shift_right_wide(key ^ found, shift);
        return select(DIGITS, rest.x, rest.y == 0u);
    }
    return (key.x ^ found.x) >> shift;
}

fn choose_digit(place: u32, thread: u32, lanes: u32) -> vec2<u32> {
    var carry = 0u;
    for (var first = 0u; first < DIGITS; first += WORKGROUP) {
        var total = 0u;
        for (var copy = 0u; copy < COPIES; copy++) {
            total += atomicExchange(&counts[(first + thread) * COPIES + copy], 0u);
        }
        let scanned = workgroup_scan(State(total, false), thread, lanes);
        let among = place - (carry + scanned.before.value);
        if among < total {
            chosen = vec2(first + thread, among);
        }
        carry += scanned.total.value;
    }
    return workgroupUniformLoad(&chosen);
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let row = unfold(group.x, group.y);
    if row >= params.rows {
        return;
    }
    for (var cell = thread; cell < DIGITS * COPIES; cell += WORKGROUP) {
        atomicStore(&counts[cell], 0u);
    }
    workgroupBarrier();
    var found = u32x2();
    var place = params.rank;
    for (var unknown = BITS; unknown > 0u; unknown -= 8u) {
        for (var at = thread * 4u; at < params.length; at += WORKGROUP * 4u) {
            let item = load(row * params.length + at);
            for (var lane = 0u; lane < 4u; lane++) {
                let digit = digit_of(key_of(item, lane), found, unknown - 8u);
                if digit < DIGITS && at + lane < params.length {
                    atomicAdd(&counts[digit * COPIES + thread % COPIES], 1u);
                }
            }
        }
        workgroupBarrier();
        let choice = choose_digit(place, thread, lanes);
        found |= shift_left_wide(u32x2(choice.x, 0u), unknown - 8u);
        place = choice.y;
    }
    if thread == 0u {
        store(row, found);
    }
}

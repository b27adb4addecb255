// Sorts runs that fit on chip.
//
// Runs are padded to 2^`levels`, and a workgroup sorts SLOTS keys' worth of them with Batcher's bitonic
// network. Ties go by slot, which makes it stable and puts the padding last. A thread holds the 16 slots that differ
// in four neighbouring bits, and so does four steps of the network in its registers. Then the workgroup deals the
// slots out again, by the next four bits. Runs of up to 16 never leave their thread.
// Where BARE, there is no payload and one word tells the key, so its slot need not travel with it.
// Needs: Runs, with index_of and is_key for a slot of them; load_key, load_payload, rank_of, masked_rank,
// key_in_order, store_key, store_payload, BARE, FLOAT_KEYS, WIDE_KEYS, WORKGROUP, KEYS, PAIRS, STEPS, BATCH.

const SLOTS = WORKGROUP * KEYS;
const THREAD_BITS = countTrailingZeros(WORKGROUP);

// A word of each entry at a time.
var<workgroup> words: array<u32, SLOTS>;
// The slot that a key came from, and the two words of its rank.
var<private> entries: array<vec3<u32>, KEYS>;

// Where a slot's word is, so that the lanes of a subgroup keep to different banks.
fn seat_of(slot: u32) -> u32 { return slot ^ ((slot >> 4u) & 31u); }

// The seats of a thread whose slots differ in the bits from `low` on. Where `half` is one of those bits, the
// slots that have it are taken backwards, which makes two sorted runs one bitonic run.
fn seats_of(thread: u32, low: u32, half: u32) -> array<u32, KEYS> {
    let bits = vec4(1u, 2u, 4u, 8u) << vec4(low);
    let turned = select(bits, bits * 2u - 1u, bits == vec4(half));
    let steps = vec4(seat_of(turned.x), seat_of(turned.y), seat_of(turned.z), seat_of(turned.w));
    let first = seat_of(((thread >> low) << (low + STEPS)) | (thread & (bits.x - 1u)));
    var seats: array<u32, KEYS>;
    for (var k = 0u; k < KEYS; k++) {
        let taken = select(vec4(0u), steps, (vec4(k) & vec4(1u, 2u, 4u, 8u)) != vec4(0u));
        seats[k] = first ^ taken.w ^ taken.z ^ taken.y ^ taken.x;
    }
    return seats;
}

fn put_word(seats: array<u32, KEYS>, word: u32) {
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        words[seats[k]] = word_of(entries[k], word);
    }
}

fn take_word(seats: array<u32, KEYS>, word: u32) {
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        entries[k] = select(entries[k], vec3(words[seats[k]]), LANES.xyz == vec3(word));
    }
}

fn word_of(entry: vec3<u32>, word: u32) -> u32 { return select(select(entry.x, entry.y, word == 1u), entry.z, word == 2u); }

fn deal(before: array<u32, KEYS>, after: array<u32, KEYS>) {
    if !BARE {
        put_word(before, 0u);
        take_word(after, 0u);
    }
    put_word(before, 1u);
    take_word(after, 1u);
    if WIDE_KEYS {
        put_word(before, 2u);
        take_word(after, 2u);
    }
}

fn precedes(a: vec3<u32>, b: vec3<u32>) -> bool {
    if WIDE_KEYS {
        return (a.z < b.z) | ((a.z == b.z) & key_less_u32x2(a.xy, b.xy));
    }
    return key_less_u32x2(a.xy, b.xy);
}

// A thread's part of the merge into runs of 2^`level`, for the bits from `low` up to `high`.
fn merge_bits(level: u32, low: u32, high: u32) {
    for (var turn = 0u; turn < STEPS; turn++) {
        const APART = PAIRS >> turn;
        if APART * 2u == 1u << level {
            for (var pair = 0u; pair < PAIRS; pair++) {
                const ONE = (2u * pair - pair % APART) | APART;
                if ONE < (ONE ^ (APART - 1u)) {
                    let held = entries[ONE];
                    entries[ONE] = entries[ONE ^ (APART - 1u)];
                    entries[ONE ^ (APART - 1u)] = held;
                }
            }
        }
        if low + (STEPS - 1u - turn) < high {
            for (var pair = 0u; pair < PAIRS; pair++) {
                const ONE = 2u * pair - pair % APART;
                let a = entries[ONE];
                let b = entries[ONE + APART];
                let swapped = precedes(b, a);
                entries[ONE] = select(select(a, b, swapped), min(a, b), BARE);
                entries[ONE + APART] = select(select(b, a, swapped), max(a, b), BARE);
            }
        }
    }
}

// Zeros tie though their bits differ, and so do NaNs. Floats leave ranks to spare, so each gets one by its slot.
fn zero_rank() -> u32 { return rank_of(u32x2()).x; }
fn nan_rank() -> u32 { return rank_of(u32x2(0xffffffffu)).x; }

fn untied(rank: u32, slot: u32) -> u32 {
    let spread = select(0u, SLOTS, rank > zero_rank()) + select(0u, slot, (rank == zero_rank()) | (rank == nan_rank()));
    return rank + select(0u, spread, BARE && FLOAT_KEYS);
}

fn bare_key(runs: Runs, rank: u32) -> u32x2 {
    let slot = min(rank - zero_rank(), rank - nan_rank() - SLOTS);
    if FLOAT_KEYS && slot < SLOTS {
        return load_key(index_of(runs, slot));
    }
    // In the one-to-one order, the second zero comes before the positive numbers.
    return key_in_order(rank - select(0u, SLOTS - 1u, FLOAT_KEYS && rank > zero_rank()));
}

// BATCH loads are in flight at a time.
fn load_word(runs: Runs, thread: u32, word: u32) {
    workgroupBarrier();
    for (var first = thread; first < SLOTS; first += BATCH * WORKGROUP) {
        var ranks: array<u32x2, BATCH>;
        for (var k = 0u; k < BATCH; k++) {
            ranks[k] = masked_rank(load_key(index_of(runs, first + k * WORKGROUP)));
        }
        for (var k = 0u; k < BATCH; k++) {
            let slot = first + k * WORKGROUP;
            words[seat_of(slot)] = select(0xffffffffu, select(untied(ranks[k].x, slot), ranks[k].y, word == 2u), is_key(runs, slot));
        }
    }
    take_word(seats_of(thread, 0u, 0u), word);
}

fn store_bare(runs: Runs, thread: u32) {
    for (var slot = thread; slot < SLOTS; slot += WORKGROUP) {
        if is_key(runs, slot) {
            store_key(index_of(runs, slot), bare_key(runs, words[seat_of(slot)]));
        }
    }
}

fn store_from_slots(runs: Runs, thread: u32) {
    for (var first = thread; first < SLOTS; first += BATCH * WORKGROUP) {
        var items: array<vec4<u32>, BATCH>;
        for (var k = 0u; k < BATCH; k++) {
            let source = index_of(runs, words[seat_of(first + k * WORKGROUP)]);
            items[k] = vec4(load_key(source), load_payload(source));
        }
        for (var k = 0u; k < BATCH; k++) {
            let slot = first + k * WORKGROUP;
            if is_key(runs, slot) {
                store_key(index_of(runs, slot), items[k].xy);
                store_payload(index_of(runs, slot), items[k].zw);
            }
        }
    }
}

fn sort_runs(runs: Runs, levels: u32, thread: u32) {
    for (var k = 0u; k < KEYS; k++) {
        entries[k] = vec3(thread * KEYS + k, 0u, 0u);
    }
    load_word(runs, thread, 1u);
    if WIDE_KEYS {
        load_word(runs, thread, 2u);
    }

    var low = 0u;
    for (var level = 1u; level <= levels; level++) {
        for (var high = level; high > 0u; high = low) {
            let next = min((high - 1u) / STEPS * STEPS, THREAD_BITS);
            if level > STEPS {
                deal(seats_of(thread, low, 0u), seats_of(thread, next, select(0u, 1u << (level - 1u), high == level)));
            }
            low = next;
            merge_bits(level, low, high);
        }
    }

    put_word(seats_of(thread, 0u, 0u), u32(BARE));
    workgroupBarrier();
    if BARE {
        store_bare(runs, thread);
    } else {
        store_from_slots(runs, thread);
    }
}

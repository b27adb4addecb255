// Running totals of `params.count` values, which start again at each head if SEGMENTED.
// Needs: Values, heads_of, store, EXCLUSIVE, and what `look_back.wgsl` needs.

fn state_of(item: Item, lane: u32) -> State { return State(item.m0[lane], heads_of(item)[lane]); }

// Values past the end affect only totals past the end, so nothing is masked.
fn quad_total(item: Item, at: u32) -> State {
    return combine(combine(combine(state_of(item, 0u), state_of(item, 1u)), state_of(item, 2u)), state_of(item, 3u));
}

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let count = extent(params.count);
    if unfold(group.x, group.y) * PART * params.parts >= count {
        return;
    }
    let tile = take_tile(thread);
    // The prefix is far larger than the values, so it is added last, and rounds once.
    let prefix = look_back(tile, (count - 1u) / (PART * params.parts), thread, lanes);
    var carry = identity();
    for (var number = tile * params.parts; number < (tile + 1u) * params.parts; number++) {
        var part = scan_part(number, thread, lanes);
        for (var k = 0u; k < QUADS; k++) {
            var totals: Values;
            var within = combine(carry, part.before[k]);
            for (var lane = 0u; lane < 4u; lane++) {
                let own = state_of(part.items[k], lane);
                let through = combine(within, own);
                if EXCLUSIVE {
                    totals[lane] = select(combine(prefix, within).value, neutral(), own.restarts);
                } else {
                    totals[lane] = combine(prefix, through).value;
                }
                within = through;
            }
            let at = quad_start(number, thread, lanes, k);
            if at < count {
                store(at, totals);
            }
        }
        carry = combine(carry, part.total);
    }
}

// Running totals of `params.count` values, which start again at each head if SEGMENTED.
// Needs: store, outgrows, report_wrap, EXCLUSIVE, `quad.wgsl` and `look_back.wgsl`.

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let count = extent(params.count);
    if unfold(group.x, group.y) * PART * params.parts >= count {
        return;
    }
    let tile = take_tile(thread);
    // The prefix is far larger than the values, so it is added last, and rounds once.
    let prefix = look_back(tile, (count - 1u) / (PART * params.parts), thread, lanes);
    var carry = identity();
    var wrapped = false;
    for (var number = tile * params.parts; number < (tile + 1u) * params.parts; number++) {
        var part = scan_part(number, thread, lanes);
        for (var k = 0u; k < QUADS; k++) {
            let at = quad_start(number, thread, lanes, k);
            var totals: array<Value, 4>;
            var within = combine(carry, part.before[k]);
            for (var lane = 0u; lane < 4u; lane++) {
                let own = state_of(part.items[k], at, lane);
                let through = combine(within, own);
                if EXCLUSIVE && own.restarts {
                    totals[lane] = neutral();
                } else if EXCLUSIVE {
                    totals[lane] = combine(prefix, within).value;
                } else {
                    totals[lane] = combine(prefix, through).value;
                }
                // Every total before the first that wraps is right, so that one shows it.
                wrapped |= outgrows(combine(prefix, within).value, own.value) & !own.restarts & (at + lane < count);
                within = through;
            }
            if at < count {
                store(at, count - at, totals);
            }
        }
        carry = combine(carry, part.total);
    }
    if wrapped {
        report_wrap();
    }
}

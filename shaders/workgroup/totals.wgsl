// Stores the running totals of `parts` parts from `first` on, up to `end`. They start again at each head if SEGMENTED.
// Needs: store, outgrows, report_wrap, CHECKED, EXCLUSIVE, QUAD, `quad.wgsl` and `tile.wgsl`.

// The prefix is far larger than the values, so it is added last, and rounds once.
fn store_totals(first: u32, parts: u32, end: u32, prefix: State, thread: u32, lanes: u32) {
    var carry = identity();
    var wrapped = false;
    for (var number = 0u; number < parts; number++) {
        var part = scan_part(first + number * PART, thread, lanes);
        for (var k = 0u; k < QUADS; k++) {
            let at = quad_start(first + number * PART, thread, lanes, k);
            let room = left_of(end - first, at - first);
            var totals: array<Value, 4>;
            var within = combine(carry, part.before[k]);
            for (var lane = 0u; lane < QUAD; lane++) {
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
                if CHECKED {
                    wrapped |= outgrows(combine(prefix, within).value, own.value) & !own.restarts & (lane < room);
                }
                within = through;
            }
            if room > 0u {
                store(at, room, totals);
            }
        }
        carry = combine(carry, part.total);
    }
    if wrapped {
        report_wrap();
    }
}

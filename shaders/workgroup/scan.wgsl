// Running totals across a workgroup, in thread order. The operator need not commute.
//
// Every thread must make each call. The scratch memory is free again on return.
// Needs: Value, neutral, operate, shuffle_value, shuffle_flag, SEGMENTED, WORKGROUP.

// The total of a stretch of values; or, if a segment starts within it, of those from the last start on.
struct State {
    value: Value,
    restarts: bool,
}

fn identity() -> State { return State(neutral(), false); }

fn combine(a: State, b: State) -> State {
    var value = operate(a.value, b.value);
    if SEGMENTED && b.restarts {
        value = b.value;
    }
    return State(value, SEGMENTED && (a.restarts || b.restarts));
}

fn shuffle(state: State, lane: u32) -> State {
    var restarts = false;
    if SEGMENTED {
        restarts = shuffle_flag(state.restarts, lane);
    }
    return State(shuffle_value(state.value, lane), restarts);
}

struct Scanned {
    before: State,
    total: State,
}

fn subgroup_scan(state: State, thread: u32, lanes: u32) -> Scanned {
    if lanes == 1u {
        return Scanned(identity(), state);
    }
    let lane = thread & (lanes - 1u);
    var through = state;
    for (var distance = 1u; distance < lanes; distance *= 2u) {
        let earlier = shuffle(through, (lane - distance) & (lanes - 1u));
        if lane >= distance {
            through = combine(earlier, through);
        }
    }
    var before = shuffle(through, (lane - 1u) & (lanes - 1u));
    if lane == 0u {
        before = identity();
    }
    return Scanned(before, shuffle(through, lanes - 1u));
}

// Where there are many subgroups, their totals are first summed in blocks of this many.
const BLOCK = 16u;
var<workgroup> subgroup_totals: array<State, WORKGROUP / KNOWN_LANES>;
var<workgroup> block_totals: array<State, WORKGROUP / BLOCK>;

// Given each thread's own subgroup's total, finds that of the subgroups before it, and of all.
fn scan_subgroups(state: State, thread: u32, lanes: u32) -> Scanned {
    let subgroup = thread / lanes;
    let subgroups = WORKGROUP / lanes;
    if thread % lanes == 0u {
        subgroup_totals[subgroup] = state;
    }
    workgroupBarrier();
    var scanned = Scanned(identity(), identity());
    if subgroups <= BLOCK {
        for (var other = 0u; other < subgroups; other++) {
            if other == subgroup {
                scanned.before = scanned.total;
            }
            scanned.total = combine(scanned.total, subgroup_totals[other]);
        }
    } else {
        if thread < subgroups / BLOCK {
            var total = identity();
            for (var other = thread * BLOCK; other < (thread + 1u) * BLOCK; other++) {
                let next = combine(total, subgroup_totals[other]);
                subgroup_totals[other] = total;
                total = next;
            }
            block_totals[thread] = total;
        }
        workgroupBarrier();
        for (var block = 0u; block < subgroups / BLOCK; block++) {
            if block == subgroup / BLOCK {
                scanned.before = combine(scanned.total, subgroup_totals[subgroup]);
            }
            scanned.total = combine(scanned.total, block_totals[block]);
        }
    }
    workgroupBarrier();
    return scanned;
}

fn workgroup_scan(state: State, thread: u32, lanes: u32) -> Scanned {
    let within = subgroup_scan(state, thread, lanes);
    let across = scan_subgroups(within.total, thread, lanes);
    return Scanned(combine(across.before, within.before), across.total);
}

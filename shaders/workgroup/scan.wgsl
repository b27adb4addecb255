// Running totals across a workgroup, in thread order. The operator need not commute.
//
// Every thread must make each call. The scratch memory is free again on return.
// Needs: Value, neutral, operate, shuffle_value, shuffle_flag, SEGMENTED, LANE_STEPS, FEW_SUBGROUPS, WORKGROUP.

// The total of a stretch of values; or, if a segment starts within it, of those from the last start on.
struct State {
    value: Value,
    restarts: bool,
}

fn identity() -> State { return State(neutral(), false); }

fn combine(a: State, b: State) -> State {
    let restarts = SEGMENTED & a.restarts;
    var total = State(operate(a.value, b.value), restarts);
    if SEGMENTED && b.restarts {
        total = b;
    }
    return total;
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

// The running totals of a subgroup's first `width` lanes.
fn scan_lanes(state: State, thread: u32, lanes: u32, width: u32) -> State {
    var through = state;
    for (var step = 0u; step < LANE_STEPS; step++) {
        if (1u << step) < width {
            let earlier = shuffle(through, (thread - (1u << step)) & (lanes - 1u));
            if (thread & (lanes - 1u)) >= (1u << step) {
                through = combine(earlier, through);
            }
        }
    }
    return through;
}

// From those running totals, the total of the lanes before `own`, and of all.
fn take_totals(through: State, own: u32, width: u32) -> Scanned {
    var before = shuffle(through, (own - 1u) & (width - 1u));
    if own == 0u {
        before = identity();
    }
    return Scanned(before, shuffle(through, width - 1u));
}

fn subgroup_scan(state: State, thread: u32, lanes: u32) -> Scanned {
    if lanes == 1u {
        return Scanned(identity(), state);
    }
    return take_totals(scan_lanes(state, thread, lanes, lanes), thread & (lanes - 1u), lanes);
}

// Where there are more subgroups than lanes, their totals are first summed in blocks of up to this many.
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
    if FEW_SUBGROUPS || subgroups <= lanes {
        scanned = take_totals(scan_lanes(subgroup_totals[thread % subgroups], thread, lanes, subgroups), subgroup, subgroups);
    } else {
        let each = min(BLOCK, subgroups);
        if thread < subgroups / each {
            var total = identity();
            for (var other = thread * each; other < (thread + 1u) * each; other++) {
                let next = combine(total, subgroup_totals[other]);
                subgroup_totals[other] = total;
                total = next;
            }
            block_totals[thread] = total;
        }
        workgroupBarrier();
        for (var block = 0u; block < subgroups / each; block++) {
            if block == subgroup / each {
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

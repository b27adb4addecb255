// Reduces [outer, length, inner] along its middle axis. Each of the outer x inner seats has WIDTH results, and a
// thread takes TERMS consecutive terms of each at a time. `params.team_step` adjacent threads take adjacent inner
// seats, and those of `params.team_span` that have the same seat take turns along the length.
//
// The length is cut into `params.parts`, each short enough to bound both the rounding error and the
// turns of any loop. With more than one, the kernel runs twice: first it leaves a partial state for
// each part of each result, and then, with `params.merging` set, it combines those.
// Needs: State, identity, combine, read_partial, write_partial, finish, MERGE_UNROLL;
// enter, Item, load, absorb, WIDTH, TERMS, UNROLL, HEAVY.

alias States = array<State, WIDTH>;

// What one thread has gathered, for `results` consecutive results starting at `result`.
struct Share {
    states: States,
    result: u32,
    results: u32,
    part: u32,
}

fn accumulate(tile: vec3<u32>, thread: u32) -> Share {
    let across = countTrailingZeros(params.team_step);
    let outer = (tile.z * WORKGROUP + thread) >> countTrailingZeros(params.team_span);
    let inner = tile.x * params.team_step + (thread & (params.team_step - 1u));
    let result = (outer * params.inner + inner) * WIDTH;
    let present = outer < params.outer && inner < params.inner;
    let start = tile.y * params.part_length;
    let end = select(0u, start + min(params.part_length, left_of(extent(params.length), start)), present);
    let step = (params.team_span >> across) * TERMS;
    var index = start + ((thread & (params.team_span - 1u)) >> across) * TERMS;
    var states: States;
    for (var k = 0u; k < WIDTH; k++) {
        states[k] = identity();
    }
    enter(outer, inner);

    // Several loads in flight at once, while every term counts. Heavy work would only be compiled twice.
    for (; !HEAVY && index + (UNROLL - 1u) * step + TERMS <= end; index += UNROLL * step) {
        var items: array<Item, UNROLL>;
        for (var k = 0u; k < UNROLL; k++) {
            items[k] = load(outer, (index + k * step) / TERMS, inner);
        }
        for (var k = 0u; k < UNROLL; k++) {
            states = absorb(states, items[k], LANES < vec4(TERMS), index + k * step + LANES);
        }
    }
    for (; index < end; index += step) {
        states = absorb(states, load(outer, index / TERMS, inner), LANES < vec4(min(end - index, TERMS)), index + LANES);
    }
    return Share(states, result, select(0u, left_of(params.results, result), present), tile.y);
}

// Partial states are summed in runs of this many, and then the runs, to keep each chain short.
const RUN = 16u;

fn merge(tile: vec3<u32>, thread: u32) -> Share {
    var share = Share();
    share.result = (unfold(tile.y, tile.z) * WORKGROUP + thread) >> countTrailingZeros(params.team_span);
    share.results = u32(share.result < params.results);
    var total = identity();
    let parts = params.parts * share.results;
    for (var start = thread & (params.team_span - 1u); start < parts; start += RUN * params.team_span) {
        var subtotal = identity();
        for (var part = start; part < min(parts, start + RUN * params.team_span); part += MERGE_UNROLL * params.team_span) {
            var partials: array<State, MERGE_UNROLL>;
            for (var k = 0u; k < MERGE_UNROLL; k++) {
                partials[k] = read_partial(share.result * params.parts + part + k * params.team_span);
            }
            for (var k = 0u; k < MERGE_UNROLL; k++) {
                if part + k * params.team_span < parts {
                    subtotal = combine(subtotal, partials[k]);
                }
            }
        }
        total = combine(total, subtotal);
    }
    share.states[0] = total;
    return share;
}

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    let merging = params.merging != 0u;
    var share: Share;
    if merging {
        share = merge(tile, thread);
    } else {
        share = accumulate(tile, thread);
    }
    for (var k = 0u; k < WIDTH; k++) {
        if merging && k > 0u {
            break;
        }
        let total = workgroup_reduce(share.states[k], thread, lanes, params.team_step, params.team_span);
        if k < share.results && is_leader(thread, params.team_step, params.team_span) {
            if merging || params.parts == 1u {
                finish(share.result + k, total);
            } else {
                write_partial((share.result + k) * params.parts + share.part, total);
            }
        }
    }
}

// Reduces [outer, length, inner] along its middle axis.
//
// The length is cut into `params.parts`, each short enough to bound both the rounding error and the
// turns of any loop. With more than one, the kernel runs twice: first it leaves a partial state for
// each part of each result, and then, with `params.merging` set, it combines those.
// Needs: State, identity, combine, read_partial, write_partial, finish, MERGE_UNROLL; accumulate and WIDTH.

// What one thread has gathered, for `results` consecutive results starting at `result`.
struct Share {
    states: array<State, WIDTH>,
    result: u32,
    results: u32,
    part: u32,
}

// Partial states are summed in runs of this many, and then the runs, to keep each chain short.
const RUN = 16u;

fn merge(tile: vec3<u32>, thread: u32) -> Share {
    var share = Share();
    share.result = row_of(tile, thread);
    share.results = u32(share.result < params.results);
    var total = identity();
    let parts = params.parts * share.results;
    for (var start = thread & (params.far - 1u); start < parts; start += RUN * params.far) {
        var subtotal = identity();
        for (var part = start; part < min(parts, start + RUN * params.far); part += MERGE_UNROLL * params.far) {
            var partials: array<State, MERGE_UNROLL>;
            for (var k = 0u; k < MERGE_UNROLL; k++) {
                partials[k] = read_partial(share.result * params.parts + part + k * params.far);
            }
            for (var k = 0u; k < MERGE_UNROLL; k++) {
                if part + k * params.far < parts {
                    subtotal = combine(subtotal, partials[k]);
                }
            }
        }
        total = combine(total, subtotal);
    }
    share.states[0] = total;
    return share;
}

// Where teams of `params.far` adjacent threads take a row each.
fn row_of(tile: vec3<u32>, thread: u32) -> u32 {
    return (unfold(tile.y, tile.z) * WORKGROUP + thread) >> countTrailingZeros(params.far);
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
        let total = workgroup_reduce(share.states[k], thread, lanes, params.near, params.far);
        if k < share.results && is_leader(thread, params.near, params.far) {
            if merging || params.parts == 1u {
                finish(share.result + k, total);
            } else {
                write_partial((share.result + k) * params.parts + share.part, total);
            }
        }
    }
}

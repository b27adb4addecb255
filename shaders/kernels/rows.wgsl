// Row reductions whose results flow back into their rows, as in softmax. A team of `params.team_span`
// threads keeps a row in its registers, so that memory is read once however many phases there are.
// Needs: State, identity, prepare, advance, settle, store, conclude, PHASES, HOLD, ALIGNED;
// FULL, the number of a thread's quads that always lie within the row.

struct Seat {
    row: u32,
    // The thread's place in its team.
    member: u32,
    // The row's length, or 0 past the last row.
    end: u32,
}

// The columns of a thread's quad. Unless it can be one wide load, neighbouring threads have neighbouring columns.
fn columns_of(seat: Seat, k: u32) -> vec4<u32> {
    if ALIGNED {
        return (k * params.team_span + seat.member) * 4u + LANES;
    }
    return (k * 4u + LANES) * params.team_span + seat.member;
}

fn run_phase(phase: u32, seat: Seat, thread: u32, lanes: u32) {
    var state = identity();
    prepare(phase, seat.row);
    for (var k = 0u; k < HOLD; k++) {
        let columns = columns_of(seat, k);
        let valid = vec4(k < FULL) | (columns < vec4(seat.end));
        // A lane past the end reads the row's start again, which is cached, and needs no branch.
        state = advance(phase, state, k, seat.row, select(vec4(0u), columns, valid), valid, columns);
    }
    settle(phase, workgroup_all_reduce(state, thread, lanes, params.team_span));
}

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    let row = (unfold(tile.y, tile.z) * WORKGROUP + thread) >> countTrailingZeros(params.team_span);
    let seat = Seat(row, thread & (params.team_span - 1u), select(0u, params.length, row < params.results));

    // Spelled out, so that each call sees a constant phase.
    run_phase(0u, seat, thread, lanes);
    if PHASES > 1u { run_phase(1u, seat, thread, lanes); }
    if PHASES > 2u { run_phase(2u, seat, thread, lanes); }
    if PHASES > 3u { run_phase(3u, seat, thread, lanes); }

    prepare(PHASES, row);
    for (var k = 0u; k < HOLD; k++) {
        if columns_of(seat, k).x < seat.end {
            store(k, row, columns_of(seat, k));
        }
    }
    if seat.member == 0u && row < params.results {
        conclude(row);
    }
}

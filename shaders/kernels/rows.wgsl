// Row reductions whose results flow back into their rows, as in softmax. A team of `params.team_span`
// threads keeps a row in its registers, so that memory is read once however many phases there are.
// Needs: run_phases, prepare_stores, store, conclude, HOLD, ALIGNED.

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

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    let row = (unfold(tile.y, tile.z) * WORKGROUP + thread) >> countTrailingZeros(params.team_span);
    let seat = Seat(row, thread & (params.team_span - 1u), select(0u, params.length, row < params.results));
    run_phases(seat, thread, lanes);
    prepare_stores(row);
    for (var k = 0u; k < HOLD; k++) {
        if columns_of(seat, k).x < seat.end {
            store(k, row, columns_of(seat, k));
        }
    }
    if seat.member == 0u && row < params.results {
        conclude(row);
    }
}

// Row reductions whose results flow back into their rows, as in softmax. A team of `params.far`
// threads keeps a row in its registers, so that memory is read once however many phases there are.
// Needs: State, identity, advance, settle, load, store, finish, PHASES, HOLD.

struct Seat {
    // The flat index of this thread's first quad, and its index in the row.
    at: u32,
    index: u32,
    // The row's length, or 0 past the last row.
    end: u32,
}

fn run_phase(phase: u32, seat: Seat, thread: u32, lanes: u32) {
    var state = identity();
    for (var k = 0u; k < HOLD; k++) {
        let index = seat.index + k * params.far * 4u;
        // A quad past the end reads the first again, which is cached, and needs no branch.
        let at = seat.at + select(0u, index - seat.index, index < seat.end);
        state = advance(phase, state, k, at, LANES < vec4(left_of(seat.end, index)), index + LANES);
    }
    settle(phase, workgroup_all_reduce(state, thread, lanes, params.far));
}

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    let row = (unfold(tile.y, tile.z) * WORKGROUP + thread) >> countTrailingZeros(params.far);
    let index = (thread & (params.far - 1u)) * 4u;
    let seat = Seat(row * params.length + index, index, select(0u, params.length, row < params.results));

    // Spelled out, so that each call sees a constant phase.
    run_phase(0u, seat, thread, lanes);
    if PHASES > 1u { run_phase(1u, seat, thread, lanes); }
    if PHASES > 2u { run_phase(2u, seat, thread, lanes); }
    if PHASES > 3u { run_phase(3u, seat, thread, lanes); }

    for (var k = 0u; k < HOLD; k++) {
        let offset = k * params.far * 4u;
        if index + offset < seat.end {
            store(seat.at + offset, seat.end - index - offset, load(seat.at + offset, k));
        }
    }
    if index == 0u && row < params.results {
        finish(row);
    }
}

// The reductions of `rows.wgsl` that need only those of earlier phases.
// Needs: State, identity, prepare_T, advance_T, settle_T; FULL, the number of a thread's quads that always lie within the row.

fn run_phase_T(seat: Seat, thread: u32, lanes: u32) {
    var state = identity();
    prepare_T(seat.row);
    for (var k = 0u; k < HOLD; k++) {
        let columns = columns_of(seat, k);
        let valid = vec4(k < FULL) | (columns < vec4(seat.end));
        // A lane past the end reads the row's start again, which is cached, and needs no branch.
        state = advance_T(state, k, seat.row, select(vec4(0u), columns, valid), valid, columns);
    }
    settle_T(workgroup_all_reduce(state, thread, lanes, params.team_span));
}

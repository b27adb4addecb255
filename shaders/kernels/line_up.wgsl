// Lines up the consecutive quads that each thread stores, so that neighbouring threads write neighbouring ones.
// Memory takes parts of a cache line slowly.
// Needs: Cell_T, CELLS_T, cells_of_T, write_T, WORKGROUP.

// It is odd, so that neighbouring threads start in different banks.
const PITCH_T = CELLS_T | 1u;
var<workgroup> lined_up_T: array<Cell_T, WORKGROUP * PITCH_T>;

fn line_up_T(seat: u32, number: u32, cell: Cell_T) { lined_up_T[seat % WORKGROUP * PITCH_T + number] = cell; }

// `first` is the workgroup's first seat.
fn flush_T(first: u32, thread: u32) {
    for (var k = 0u; k < CELLS_T; k++) {
        let number = k * WORKGROUP + thread;
        if first * CELLS_T + number < cells_of_T() {
            write_T(first * CELLS_T + number, lined_up_T[number / CELLS_T * PITCH_T + number % CELLS_T]);
        }
    }
}

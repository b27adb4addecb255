// Solves each of `params.count` small systems in a thread's registers, by Gauss-Jordan elimination with partial
// pivoting. After each step the rows move up and the columns left, so that every index is a constant.
// Needs: load, store_pivots, store_answers, SIDE, OTHERS (one fewer), COLUMNS, WIDTH (their sum), REST (one fewer), WORKGROUP.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let system = unfold(tile.x, tile.y) * WORKGROUP + thread;
    if system >= params.count {
        return;
    }
    var rows = load(system);
    var pivots: array<T, SIDE>;
    var flipped = false;
    var singular = false;
    for (var step = 0u; step < params.side; step++) {
        var top: array<T, WIDTH>;
        for (var j = 0u; j < WIDTH; j++) {
            top[j] = rows[j];
        }
        for (var r = 0u; r < OTHERS; r++) {
            let larger = (r + step < OTHERS) & lt_T(abs_T(top[0]), abs_T(rows[(r + 1u) * WIDTH]));
            flipped = flipped != larger;
            for (var j = 0u; j < WIDTH; j++) {
                let own = rows[(r + 1u) * WIDTH + j];
                rows[(r + 1u) * WIDTH + j] = select(own, top[j], larger);
                top[j] = select(top[j], own, larger);
            }
        }
        let regular = to_bool_T(top[0]);
        singular = singular | !regular;
        for (var r = 0u; r < OTHERS; r++) {
            let times = select(T(), div_T(rows[(r + 1u) * WIDTH], top[0]), regular);
            for (var j = 0u; j < REST; j++) {
                rows[r * WIDTH + j] = sub_T(rows[(r + 1u) * WIDTH + j + 1u], mul_T(times, top[j + 1u]));
            }
            pivots[r] = pivots[r + 1u];
        }
        for (var j = 0u; j < REST; j++) {
            rows[OTHERS * WIDTH + j] = top[j + 1u];
        }
        pivots[OTHERS] = top[0];
    }
    // Each answer is its numerator over its row's pivot, and 0 / 0 if there is none.
    var answers: array<T, max(1u, SIDE * COLUMNS)>;
    for (var r = 0u; r < SIDE; r++) {
        for (var j = 0u; j < COLUMNS; j++) {
            answers[r * COLUMNS + j] = div_T(select(rows[r * WIDTH + j], T(), singular), select(pivots[r], T(), singular));
        }
    }
    store_answers(system, answers);
    pivots[0] = select(pivots[0], neg_T(pivots[0]), flipped);
    store_pivots(system, pivots);
}

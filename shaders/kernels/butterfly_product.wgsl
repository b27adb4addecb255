// The transform of a table of points, by Cooley and Tukey: down each column, a turn, and along each row.
// Needs: HEIGHT_T, WIDTH_T, SIZE_T (their product), ROOTS_T, and the butterflies `of_column` and `of_row`.

fn butterfly_T(x: array<Point, SIZE_T>) -> array<Point, SIZE_T> {
    var rows: array<array<Point, WIDTH_T>, HEIGHT_T>;
    for (var j = 0u; j < WIDTH_T; j++) {
        var column: array<Point, HEIGHT_T>;
        for (var k = 0u; k < HEIGHT_T; k++) {
            column[k] = x[k * WIDTH_T + j];
        }
        let done = of_column(column);
        for (var k = 0u; k < HEIGHT_T; k++) {
            if j * k == 0u {
                rows[k][j] = done[k];
            } else if 4u * j * k == SIZE_T {
                rows[k][j] = over_i(done[k]);
            } else {
                rows[k][j] = turned(done[k], ROOTS_T[j * k]);
            }
        }
    }
    var y: array<Point, SIZE_T>;
    for (var k = 0u; k < HEIGHT_T; k++) {
        let done = of_row(rows[k]);
        for (var j = 0u; j < WIDTH_T; j++) {
            y[j * HEIGHT_T + k] = done[j];
        }
    }
    return y;
}

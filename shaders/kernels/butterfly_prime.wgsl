// The transform of an odd number of points. Opposite points share their cosines and sines, which halves the work twice.
// Needs: SIZE_T, HALF_T (rounded down) and ROOTS_T.

fn butterfly_T(x: array<Point, SIZE_T>) -> array<Point, SIZE_T> {
    var y: array<Point, SIZE_T>;
    var sums: array<Point, HALF_T>;
    var differences: array<Point, HALF_T>;
    y[0] = x[0];
    for (var j = 0u; j < HALF_T; j++) {
        sums[j] = x[j + 1u] + x[SIZE_T - 1u - j];
        differences[j] = x[j + 1u] - x[SIZE_T - 1u - j];
        y[0] += sums[j];
    }
    for (var k = 0u; k < HALF_T; k++) {
        var even = x[0];
        var odd = Point();
        for (var j = 0u; j < HALF_T; j++) {
            even += sums[j] * ROOTS_T[(j + 1u) * (k + 1u) % SIZE_T].x;
            odd += differences[j] * ROOTS_T[(j + 1u) * (k + 1u) % SIZE_T].y;
        }
        y[k + 1u] = even - over_i(odd);
        y[SIZE_T - 1u - k] = even + over_i(odd);
    }
    return y;
}

// The transform of four points, written out. Most larger ones are made of it, and compile sooner this way.

fn butterfly_4(x: array<Point, 4>) -> array<Point, 4> {
    let even = x[0] - x[2];
    let odd = over_i(x[1] - x[3]);
    let evens = x[0] + x[2];
    let odds = x[1] + x[3];
    return array<Point, 4>(evens + odds, even + odd, evens - odds, even - odd);
}

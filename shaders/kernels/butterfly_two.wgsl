// The transform of two points.

fn butterfly_2(x: array<Point, 2>) -> array<Point, 2> { return array<Point, 2>(x[0] + x[1], x[0] - x[1]); }

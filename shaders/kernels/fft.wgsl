// Fourier transforms of `params.lines` lines of LENGTH complex points. A workgroup takes LINES of them through its memory.
//
// Passes go forward over POINTS points: LENGTH, or with CHIRPS as many as Bluestein's convolution takes. An inverse is
// the same between conjugates. A real line is taken two values to a point, and its half spectrum is untangled from theirs.
// Work that is fused in has a copy for each point that a thread holds, unless it is STAGED through the cells in a loop.
// Needs: Point, opaque, load, store, entry (of the table), passes, WORKGROUP, CELLS, RESULTS, where each of the table's sections
// starts, and the flags.

var<workgroup> cells: array<Point, CELLS>;
var<private> first_line: u32;

fn conjugate(z: Point) -> Point { return Point(z.x, -z.y); }
fn halved(z: Point) -> Point { return Point(opaque(z.x * 0.5), opaque(z.y * 0.5)); }
fn over_i(z: Point) -> Point { return Point(z.y, -z.x); }
fn turned(z: Point, w: Point) -> Point { return Point(z.x * w.x - z.y * w.y, z.x * w.y + z.y * w.x); }

fn cell_of(line: u32, at: u32) -> u32 {
    let cell = select(line * POINTS + at, at * LINES + line, READS_ACROSS);
    // Strides that are powers of two would meet in one bank.
    return select(cell, cell ^ (((cell >> 4u) ^ (cell >> 8u)) & 15u), SWIZZLES);
}

// The line of an item, and its place among the `each` of that. Neighbours follow the memory: along a line, or across them.
fn seat_of(item: u32, each: u32, across: bool) -> vec2<u32> {
    return select(vec2(item / each, item % each), vec2(item % LINES, item / LINES), across);
}

// The sheet and the column at which a line is read. Those past the end repeat the last.
fn source_of(line: u32) -> vec2<u32> {
    let number = min(first_line + line, params.lines - 1u);
    if READS_ACROSS {
        return vec2(number / params.inner, number % params.inner);
    }
    return vec2(number, 0u);
}

// Those at which it is written, and whether it exists.
fn sink_of(line: u32) -> vec3<u32> {
    let number = first_line + line;
    if WRITES_ACROSS {
        return vec3(number / params.columns, number % params.columns, u32(number < params.lines));
    }
    return vec3(number, 0u, u32(number < params.lines));
}

// What turns the result at `at` for the rest of a longer transform.
fn twist_of(sink: vec3<u32>, at: u32) -> Point {
    let turn = sink.x % params.rest * at;
    return turned(entry(COARSE + (turn >> params.shift)), entry(params.fine + (turn & ((1u << params.shift) - 1u))));
}

fn fetch(source: vec2<u32>, at: u32) -> Point {
    if CHIRPS && at >= LENGTH {
        return Point();
    }
    var z = load(source.x, at, source.y);
    if TO_REAL {
        var far = conjugate(load(source.x, LENGTH - at, source.y));
        if at == 0u {
            z = Point(z.x, 0.0);
            far = Point(far.x, 0.0);
        }
        z = z + far - over_i(turned(z - far, conjugate(entry(TANGLES + at))));
    }
    if INVERSE {
        z = conjugate(z);
    }
    if CHIRPS {
        z = turned(z, entry(CHIRP + at));
    }
    return z;
}

fn deliver(sink: vec3<u32>, at: u32, z: Point) {
    if sink.z != 0u && (POINTS == RESULTS || at < RESULTS) {
        store(sink.x, at, sink.y, Point(z.x, select(z.y, -z.y, INVERSE)));
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    if unfold(tile.x, tile.y) > (params.lines - 1u) / LINES {
        return;
    }
    first_line = unfold(tile.x, tile.y) * LINES;
    if STAGED_IN {
        for (var turn = 0u; turn < (LINES * POINTS + WORKGROUP - 1u) / WORKGROUP; turn++) {
            let item = min(thread + turn * WORKGROUP, LINES * POINTS - 1u);
            let seat = seat_of(item, POINTS, READS_ACROSS);
            let z = fetch(source_of(seat.x), seat.y);
            if item == thread + turn * WORKGROUP {
                cells[cell_of(seat.x, seat.y)] = z;
            }
        }
        workgroupBarrier();
    }
    if CHIRPS {
        // A count that the compiler cannot see keeps it to one copy of the passes.
        for (var trip = 0u; trip < params.trips; trip++) {
            passes(thread, trip != 0u);
        }
    } else {
        passes(thread, false);
    }
    if STAGED_OUT {
        for (var item = thread; item < LINES * RESULTS; item += WORKGROUP) {
            let seat = seat_of(item, RESULTS, WRITES_ACROSS);
            var z = cells[cell_of(seat.x, select(seat.y, 0u, seat.y == LENGTH))];
            if FROM_REAL {
                // Halved first, they cannot overflow on the way.
                let near = halved(z);
                let far = halved(conjugate(cells[cell_of(seat.x, select(LENGTH - seat.y, 0u, seat.y == 0u))]));
                z = near + far + over_i(turned(near - far, entry(TANGLES + seat.y)));
            }
            deliver(sink_of(seat.x), seat.y, z);
        }
    }
}

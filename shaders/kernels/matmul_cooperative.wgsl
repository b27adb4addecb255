// A product of f16 matrices on the device's matrix units, summed in f32.
//
// Each subgroup has a patch of DOWN x ACROSS cooperative matrices of SIDE x SIDE. DEPTH terms at a time
// pass through workgroup memory as they lie in each factor, and the next are loaded while those are used.
// Needs: Left, Right, Totals, SIDE, Unit, UNIT, put_left, put_right, load_left, load_right, LEFT_ALONG_TERMS,
// RIGHT_ALONG_TERMS, LEFT_LOADS, RIGHT_LOADS, DEPTH, STEPS, DOWN, ACROSS, BUFFERS, WORKGROUP.

alias Cell = vec4<f16>;

const PATCH = vec2(DOWN, ACROSS) * SIDE;
const PATCHES = ROWS * COLUMNS / (PATCH.x * PATCH.y);
// The values in a run of each factor, and between runs. The gap spreads the runs over the memory's banks.
const LEFT_RUN = select(ROWS, DEPTH, LEFT_ALONG_TERMS);
const RIGHT_RUN = select(COLUMNS, DEPTH, RIGHT_ALONG_TERMS);
const LEFT_PITCH = LEFT_RUN + 8u;
const RIGHT_PITCH = RIGHT_RUN + 8u;

var<workgroup> left: array<array<Unit, ROWS * DEPTH / LEFT_RUN * LEFT_PITCH / UNIT>, BUFFERS>;
var<workgroup> right: array<array<Unit, COLUMNS * DEPTH / RIGHT_RUN * RIGHT_PITCH / UNIT>, BUFFERS>;
var<workgroup> results: array<array<f32, SIDE * SIDE>, PATCHES>;
var<private> held_left: array<Cell, LEFT_LOADS>;
var<private> held_right: array<Cell, RIGHT_LOADS>;

fn cell_of(quad: Quad) -> Cell { return Cell(vec4(quad[0], quad[1], quad[2], quad[3])); }

// A cell's run and its place there, in a factor whose runs have `run` values.
fn spot_of(cell: u32, run: u32) -> vec2<u32> { return vec2(cell / (run / 4u), cell % (run / 4u) * 4u); }

fn fetch(place: Place, thread: u32, first: u32) {
    let left_start = place.matrices.x + index_of(LEFT_ALONG_TERMS, params.rows, place.lines.x, first);
    for (var k = 0u; k < LEFT_LOADS; k++) {
        let spot = spot_of(k * WORKGROUP + thread, LEFT_RUN);
        held_left[k] = load_left(left_start + spot.x * select(params.rows, params.terms, LEFT_ALONG_TERMS) + spot.y);
    }
    let right_start = place.matrices.y + index_of(RIGHT_ALONG_TERMS, params.columns, place.lines.y, first);
    for (var k = 0u; k < RIGHT_LOADS; k++) {
        let spot = spot_of(k * WORKGROUP + thread, RIGHT_RUN);
        held_right[k] = load_right(right_start + spot.x * select(params.columns, params.terms, RIGHT_ALONG_TERMS) + spot.y);
    }
}

fn cut(cell: Cell, spot: vec2<u32>, along_terms: bool, room: u32) -> Cell {
    return select(Cell(), cell, select(vec4(spot.x), spot.y + LANES, along_terms) < vec4(room));
}

// Puts what was fetched into workgroup memory. Terms from `room` on become zeros.
fn commit(thread: u32, buffer: u32, room: u32) {
    if room < DEPTH {
        for (var k = 0u; k < LEFT_LOADS; k++) {
            held_left[k] = cut(held_left[k], spot_of(k * WORKGROUP + thread, LEFT_RUN), LEFT_ALONG_TERMS, room);
        }
        for (var k = 0u; k < RIGHT_LOADS; k++) {
            held_right[k] = cut(held_right[k], spot_of(k * WORKGROUP + thread, RIGHT_RUN), RIGHT_ALONG_TERMS, room);
        }
    }
    for (var k = 0u; k < LEFT_LOADS; k++) {
        let spot = spot_of(k * WORKGROUP + thread, LEFT_RUN);
        if WORKGROUP * 4u <= ROWS * DEPTH || thread * 4u < ROWS * DEPTH {
            put_left(buffer, spot.x * LEFT_PITCH + spot.y, held_left[k]);
        }
    }
    for (var k = 0u; k < RIGHT_LOADS; k++) {
        let spot = spot_of(k * WORKGROUP + thread, RIGHT_RUN);
        if WORKGROUP * 4u <= COLUMNS * DEPTH || thread * 4u < COLUMNS * DEPTH {
            put_right(buffer, spot.x * RIGHT_PITCH + spot.y, held_right[k]);
        }
    }
}

fn left_matrix(buffer: u32, line: u32, term: u32) -> Left {
    if LEFT_ALONG_TERMS {
        return coopLoadT<Left>(&left[buffer][(line * LEFT_PITCH + term) / UNIT], LEFT_PITCH / UNIT);
    }
    return coopLoad<Left>(&left[buffer][(term * LEFT_PITCH + line) / UNIT], LEFT_PITCH / UNIT);
}

fn right_matrix(buffer: u32, line: u32, term: u32) -> Right {
    if RIGHT_ALONG_TERMS {
        return coopLoad<Right>(&right[buffer][(line * RIGHT_PITCH + term) / UNIT], RIGHT_PITCH / UNIT);
    }
    return coopLoadT<Right>(&right[buffer][(term * RIGHT_PITCH + line) / UNIT], RIGHT_PITCH / UNIT);
}

fn corner_of(number: u32) -> vec2<u32> { return vec2(number / (COLUMNS / PATCH.y), number % (COLUMNS / PATCH.y)) * PATCH; }

// Delivers one matrix of each of the patches from `first` up to `end`, which is at `offset` in its patch.
fn drain(place: Place, thread: u32, first: u32, end: u32, offset: vec2<u32>) {
    workgroupBarrier();
    for (var at = first * SIDE * SIDE + thread * 4u; at < end * SIDE * SIDE; at += WORKGROUP * 4u) {
        let number = at / (SIDE * SIDE);
        let i = at % (SIDE * SIDE);
        let sums = Quad(results[number][i], results[number][i + 1u], results[number][i + 2u], results[number][i + 3u]);
        deliver(place, corner_of(number) + offset + vec2(i / SIDE, i % SIDE), sums);
    }
    workgroupBarrier();
}

@compute @workgroup_size(WORKGROUP)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_id) subgroup: u32,
) {
    let place = place_of(group);
    // One round, unless subgroups are larger than was expected. If they are smaller, some repeat others' work.
    for (var round = 0u; round < PATCHES; round += select(max(subgroups, 1u), PATCHES, KNOWN_LANES > 1u)) {
        let number = (round + subgroup) % PATCHES;
        let corner = corner_of(number);
        var totals: array<array<Totals, ACROSS>, DOWN>;
        fetch(place, thread, place.first_term);
        for (var first = place.first_term; first < place.end_term; first += DEPTH) {
            let buffer = first / DEPTH % BUFFERS;
            commit(thread, buffer, place.end_term - first);
            workgroupBarrier();
            fetch(place, thread, first + DEPTH);
            for (var step = 0u; step < STEPS; step++) {
                var columns: array<Right, ACROSS>;
                for (var c = 0u; c < ACROSS; c++) {
                    columns[c] = right_matrix(buffer, corner.y + c * SIDE, step * SIDE);
                }
                for (var r = 0u; r < DOWN; r++) {
                    let rows = left_matrix(buffer, corner.x + r * SIDE, step * SIDE);
                    for (var c = 0u; c < ACROSS; c++) {
                        totals[r][c] = coopMultiplyAdd(rows, columns[c], totals[r][c]);
                    }
                }
            }
            if BUFFERS == 1u {
                workgroupBarrier();
            }
        }
        for (var r = 0u; r < DOWN; r++) {
            for (var c = 0u; c < ACROSS; c++) {
                coopStoreT(totals[r][c], &results[number][0], SIDE);
                drain(place, thread, round, min(PATCHES, round + subgroups), vec2(r, c) * SIDE);
            }
        }
    }
}

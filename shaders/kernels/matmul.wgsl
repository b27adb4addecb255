// A matrix product, with each thread's results in registers.
//
// DEPTH terms at a time pass through workgroup memory, and the next are loaded while those are used.
// They move in blocks of four lines by four terms, which a thread turns round if need be, so that every
// access is a whole cell of four values whichever way a factor lies.
// A factor whose terms lie in a row, but not in aligned quads, is read SINGLY. Its blocks are one term of 16 lines,
// so that neighbours still read neighbours.
// Needs: Value, Quad, Cell, cell_of, quad_of, multiply_add, IN_WORDS, load_left, load_right, LEFT_ALONG_TERMS,
// RIGHT_ALONG_TERMS, LEFT_SINGLY, RIGHT_SINGLY, DEPTH, DEPTH_QUADS, ROW_QUADS, COLUMN_QUADS, QUAD, LOADS, BUFFERS, PADDING, WORKGROUP.

// A thread's quads of rows, and of columns, are this many apart, so that neighbours read neighbours.
const DOWN = ROWS / (4u * ROW_QUADS);
const ACROSS = COLUMNS / (4u * COLUMN_QUADS);
// Thirty-two adjacent threads read the fewest cells if they are eight across.
const STRIP = min(8u, ACROSS);
const LEFT_BLOCKS = ROWS / 4u * DEPTH_QUADS;
const BLOCKS = (ROWS + COLUMNS) / 4u * DEPTH_QUADS;
const RIGHT_START = ROWS / 4u + PADDING;

// By the term within its block, and then by the block, the left factor's lines and then the right one's.
// Each index has its own dimension, so that the checks of those that are constant cost nothing.
var<workgroup> staged: array<array<array<array<Cell, (ROWS + COLUMNS) / 4u + PADDING>, DEPTH_QUADS>, 4>, BUFFERS>;
var<private> held: array<array<Cell, 4>, LOADS>;
var<private> totals: array<array<array<Quad, 4>, COLUMN_QUADS>, ROW_QUADS>;

struct Block {
    left: bool,
    along_terms: bool,
    singly: bool,
    // In quads, within the tile.
    line: u32,
    term: u32,
    // If it is read singly, which term of that quad it has.
    within: u32,
}

fn block_of(number: u32) -> Block {
    let left = number < LEFT_BLOCKS;
    let own = number - select(LEFT_BLOCKS, 0u, left);
    let along_terms = select(RIGHT_ALONG_TERMS, LEFT_ALONG_TERMS, left);
    let across = select(vec2(own % (COLUMNS / 4u), own / (COLUMNS / 4u)), vec2(own % (ROWS / 4u), own / (ROWS / 4u)), left);
    let at = select(across, vec2(own / DEPTH_QUADS, own % DEPTH_QUADS), along_terms);
    let singly = select(RIGHT_SINGLY, LEFT_SINGLY, left);
    let within = select(0u, at.x % 4u, singly);
    return Block(left, along_terms, singly, at.x - within, at.y, within);
}

fn firsts_of(a: Cell, b: Cell, c: Cell, d: Cell) -> Cell { return cell_of(Quad(quad_of(a)[0], quad_of(b)[0], quad_of(c)[0], quad_of(d)[0])); }

fn fetch(place: Place, thread: u32, first: u32) {
    for (var k = 0u; k < LOADS; k++) {
        let block = block_of(k * WORKGROUP + thread);
        let term = first + block.term * 4u + block.within;
        if (k + 1u) * WORKGROUP <= LEFT_BLOCKS || (k * WORKGROUP < LEFT_BLOCKS && block.left) {
            let at = place.matrices.x + index_of(LEFT_ALONG_TERMS, params.rows, place.lines.x + block.line * 4u, term);
            for (var i = 0u; i < QUAD; i++) {
                if LEFT_SINGLY {
                    let four = at + (i * 4u + LANES) * params.terms;
                    held[k][i] = firsts_of(load_left(four.x), load_left(four.y), load_left(four.z), load_left(four.w));
                } else {
                    held[k][i] = load_left(at + i * select(params.rows, params.terms, LEFT_ALONG_TERMS));
                }
            }
        } else if (k + 1u) * WORKGROUP <= BLOCKS || k * WORKGROUP + thread < BLOCKS {
            let at = place.matrices.y + index_of(RIGHT_ALONG_TERMS, params.columns, place.lines.y + block.line * 4u, term);
            for (var i = 0u; i < QUAD; i++) {
                if RIGHT_SINGLY {
                    let four = at + (i * 4u + LANES) * params.terms;
                    held[k][i] = firsts_of(load_right(four.x), load_right(four.y), load_right(four.z), load_right(four.w));
                } else {
                    held[k][i] = load_right(at + i * select(params.columns, params.terms, RIGHT_ALONG_TERMS));
                }
            }
        }
    }
}

// Puts what was fetched into workgroup memory. Terms from `room` on become zeros.
fn commit(thread: u32, buffer: u32, room: u32) {
    for (var k = 0u; k < LOADS; k++) {
        let block = block_of(k * WORKGROUP + thread);
        if (k + 1u) * WORKGROUP <= BLOCKS || k * WORKGROUP + thread < BLOCKS {
            let column = block.line + select(RIGHT_START, 0u, block.left);
            if block.singly {
                for (var i = 0u; i < QUAD; i++) {
                    staged[buffer][block.within][block.term][column + i] = held[k][i];
                }
            } else if block.along_terms {
                let lines = array<Quad, 4>(quad_of(held[k][0]), quad_of(held[k][1]), quad_of(held[k][2]), quad_of(held[k][3]));
                for (var i = 0u; i < QUAD; i++) {
                    staged[buffer][i][block.term][column] = cell_of(Quad(lines[0][i], lines[1][i], lines[2][i], lines[3][i]));
                }
            } else {
                for (var i = 0u; i < QUAD; i++) {
                    staged[buffer][i][block.term][column] = held[k][i];
                }
            }
            if room < DEPTH {
                for (var i = 0u; i < QUAD; i++) {
                    let within = select(i, block.within, block.singly);
                    if block.term * 4u + within >= room {
                        staged[buffer][within][block.term][column + select(0u, i, block.singly)] = Cell();
                    }
                }
            }
        }
    }
}

fn add_outer_product(sums: array<Quad, 4>, a: Quad, b: Quad) -> array<Quad, 4> {
    var next = sums;
    for (var i = 0u; i < QUAD; i++) {
        for (var j = 0u; j < QUAD; j++) {
            // A thousand calls would be slow to compile.
            if IN_WORDS {
                next[i][j] = multiply_add(a[i], b[j], sums[i][j]);
            } else {
                next[i][j] = sums[i][j] + a[i] * b[j];
            }
        }
    }
    return next;
}

fn add_term(buffer: u32, within: u32, block: u32, seat: vec2<u32>) {
    var right: array<Quad, COLUMN_QUADS>;
    for (var c = 0u; c < COLUMN_QUADS; c++) {
        right[c] = quad_of(staged[buffer][within][block][RIGHT_START + c * ACROSS + seat.y]);
    }
    for (var r = 0u; r < ROW_QUADS; r++) {
        let left = quad_of(staged[buffer][within][block][r * DOWN + seat.x]);
        for (var c = 0u; c < COLUMN_QUADS; c++) {
            totals[r][c] = add_outer_product(totals[r][c], left, right[c]);
        }
    }
}

// Four adjacent threads lie two by two, so that each cell is read by a pair of them, which NVIDIA's memory serves as one.
fn seat_of(thread: u32) -> vec2<u32> {
    const PAIR = min(2u, DOWN);
    let row = thread / (PAIR * STRIP) * PAIR + thread % PAIR;
    return vec2(row % DOWN, (thread / (STRIP * DOWN) * STRIP + thread / PAIR % STRIP) % ACROSS);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let place = place_of(group);
    let seat = seat_of(thread);
    fetch(place, thread, place.first_term);
    for (var first = place.first_term; first < place.end_term; first += DEPTH) {
        let buffer = first / DEPTH % BUFFERS;
        commit(thread, buffer, place.end_term - first);
        workgroupBarrier();
        fetch(place, thread, first + DEPTH);
        for (var block = 0u; block < DEPTH_QUADS; block++) {
            for (var i = 0u; i < QUAD; i++) {
                add_term(buffer, i, block, seat);
            }
        }
        if BUFFERS == 1u {
            workgroupBarrier();
        }
    }
    for (var r = 0u; r < ROW_QUADS; r++) {
        for (var c = 0u; c < COLUMN_QUADS; c++) {
            for (var i = 0u; i < QUAD; i++) {
                deliver(place, (seat + vec2(r * DOWN, c * ACROSS)) * 4u + vec2(i, 0u), totals[r][c][i]);
            }
        }
    }
}

// Adds each of `params.count` terms to the total at its place, or else raises that to it. A term whose place is not
// among `params.places` is dropped. Totals are integers of WORDS words, so the order does not matter. They start at zero.
//
// With ROWS, a place is a row of `params.inner` totals. A workgroup then takes a strip of `params.width` columns.
// Needs: Item, load, term_of, change, peek, WORKGROUP, UNROLL, QUAD, WORDS, CELLS, RUNS, and the flags.

// Words past WORDS mean nothing.
alias Total = vec3<u32>;

// With ON_CHIP, totals are gathered here first, in several copies so that threads seldom meet on one.
var<workgroup> cells: array<atomic<u32>, CELLS>;

// Atomic operations on one word queue, so a thread gathers each run of terms for one total.
var<private> run_at: array<u32, RUNS>;
var<private> run_total: array<Total, RUNS>;

fn merged(a: Total, b: Total) -> Total {
    if RAISES {
        return max(a, b);
    }
    let low = plus_u32x2(a.xy, b.xy);
    return Total(low, a.z + b.z + u32(key_less_u32x2(low, b.xy)));
}

fn is_nothing(total: Total) -> bool {
    return (total.x | select(0u, total.y, WORDS > 1u) | select(0u, total.z, WORDS > 2u)) == 0u;
}

fn own_totals() -> u32 { return params.places * select(1u, params.width, ROWS); }

fn cell_of(word: u32, at: u32, copy: u32) -> u32 {
    return (word * own_totals() + at) * params.copies + (copy & (params.copies - 1u));
}

// Each word is changed atomically, and what it held tells whether that carried. Most terms change only one.
fn deposit(on_chip: bool, at: u32, total: Total, copy: u32) {
    if RAISES {
        if on_chip {
            atomicMax(&cells[cell_of(0u, at, copy)], total.x);
        } else if !PEEKS || total.x > peek(at) {
            change(at, total.x);
        }
        return;
    }
    var carry = 0u;
    for (var word = 0u; word < WORDS; word++) {
        let amount = total[word] + carry;
        carry = u32(amount < carry);
        if WORDS == 1u || amount != 0u {
            var before: u32;
            if on_chip {
                before = atomicAdd(&cells[cell_of(word, at, copy)], amount);
            } else {
                before = change(word * params.places * params.inner + at, amount);
            }
            carry += u32(before + amount < amount);
        }
    }
}

fn end_run(run: u32, thread: u32) {
    if !is_nothing(run_total[run]) {
        deposit(ON_CHIP, run_at[run], run_total[run], thread);
    }
}

fn take(run: u32, at: u32, term: Total, thread: u32) {
    if !GATHERS {
        deposit(ON_CHIP, at, term, thread);
    } else if at == run_at[run] {
        run_total[run] = merged(run_total[run], term);
    } else {
        end_run(run, thread);
        run_at[run] = at;
        run_total[run] = term;
    }
}

// The flat index of an element of the strip that starts at column `left`.
fn flat_of(item: u32, left: u32) -> u32 {
    if ROWS {
        return item + item / params.width * (params.inner - params.width) + left;
    }
    return item;
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    var stretch = unfold(tile.x, tile.y);
    if stretch >= params.tile_end {
        return;
    }
    var count = extent(params.count);
    var left = 0u;
    var stride = WORKGROUP * 4u;
    if ROWS {
        left = stretch % params.strips * params.width;
        stretch /= params.strips;
        count = count / params.inner * params.width;
        // If it can, it keeps each of a thread's lanes in one column. In a strip it always does.
        stride = params.stride;
    }
    if count == 0u || stretch > (count - 1u) / params.tile_length {
        return;
    }
    let first = stretch * params.tile_length;
    let end = first + min(params.tile_length, count - first);
    if ON_CHIP {
        for (var cell = thread; cell < WORDS * own_totals() * params.copies; cell += WORKGROUP) {
            atomicStore(&cells[cell], 0u);
        }
        workgroupBarrier();
    }

    var start = select(end, first + thread * 4u, thread * 4u < stride);
    var flat = flat_of(start, left);
    var columns = (start + LANES) % params.width;
    let leap = flat_of(stride, 0u);
    let turn = stride % params.width;
    for (; start < end; start += UNROLL * stride) {
        var items: array<Item, UNROLL>;
        for (var k = 0u; k < UNROLL; k++) {
            items[k] = load(flat);
            flat += leap;
        }
        for (var k = 0u; k < UNROLL; k++) {
            for (var lane = 0u; lane < QUAD; lane++) {
                let item = start + k * stride + lane;
                var at = items[k].m0[lane];
                var valid = (item < end) & (at < params.places);
                if ROWS {
                    valid &= left + columns[lane] < params.inner;
                    at = at * params.width + columns[lane];
                    columns[lane] = min(columns[lane] + turn, columns[lane] + turn - params.width);
                }
                if valid {
                    take(lane % RUNS, at, term_of(items[k], lane, item), thread);
                }
            }
        }
    }
    if GATHERS {
        for (var run = 0u; run < RUNS; run++) {
            end_run(run, thread);
        }
    }

    if ON_CHIP {
        workgroupBarrier();
        for (var at = thread; at < own_totals(); at += WORKGROUP) {
            var total = Total();
            // Neighbouring threads start at different copies, which lie in different banks.
            for (var copy = 0u; copy < params.copies; copy++) {
                var part = Total();
                for (var word = 0u; word < WORDS; word++) {
                    part[word] = atomicLoad(&cells[cell_of(word, at, copy + thread)]);
                }
                total = merged(total, part);
            }
            if !is_nothing(total) {
                deposit(false, flat_of(at, left), total, 0u);
            }
        }
    }
}

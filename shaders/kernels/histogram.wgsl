// Counts how many of `params.count` bin numbers equal each of `params.bins`; others are dropped.
// The counts start at zero.
// Needs: Item, load, add_count, WORKGROUP, UNROLL, CELLS.

// Bins that fit are counted here first, in several copies so that threads seldom meet on one.
// CELLS is 1 when they do not fit.
var<workgroup> cells: array<atomic<u32>, CELLS>;

// Counting straight into memory is slow when bins repeat, so a thread adds up each run of one bin.
var<private> run_bin: u32;
var<private> run_length: u32;

fn end_run() {
    if run_length > 0u {
        add_count(run_bin, run_length);
    }
}

fn tally(bin: u32, valid: bool, thread: u32) {
    if !valid || bin >= params.bins {
        return;
    }
    if CELLS > 1u {
        atomicAdd(&cells[bin * params.copies + (thread & (params.copies - 1u))], 1u);
    } else if bin == run_bin {
        run_length++;
    } else {
        end_run();
        run_bin = bin;
        run_length = 1u;
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let start = unfold(tile.x, tile.y);
    let count = extent(params.count);
    if count == 0u || start > (count - 1u) / params.tile_length {
        return;
    }
    let first = start * params.tile_length;
    let end = first + min(params.tile_length, count - first);
    if CELLS > 1u {
        for (var cell = thread; cell < params.bins * params.copies; cell += WORKGROUP) {
            atomicStore(&cells[cell], 0u);
        }
        workgroupBarrier();
    }

    for (var at = first + thread * 4u; at < end; at += UNROLL * WORKGROUP * 4u) {
        var items: array<Item, UNROLL>;
        for (var k = 0u; k < UNROLL; k++) {
            items[k] = load(at + k * WORKGROUP * 4u);
        }
        for (var k = 0u; k < UNROLL; k++) {
            let valid = LANES < vec4(left_of(end, at + k * WORKGROUP * 4u));
            tally(items[k].m0[0], valid.x, thread);
            tally(items[k].m0[1], valid.y, thread);
            tally(items[k].m0[2], valid.z, thread);
            tally(items[k].m0[3], valid.w, thread);
        }
    }

    if CELLS == 1u {
        end_run();
        return;
    }
    workgroupBarrier();
    for (var bin = thread; bin < params.bins; bin += WORKGROUP) {
        var total = 0u;
        // Neighbouring threads start at different copies, which lie in different banks.
        for (var copy = 0u; copy < params.copies; copy++) {
            total += atomicLoad(&cells[bin * params.copies + ((copy + thread) & (params.copies - 1u))]);
        }
        if total > 0u {
            add_count(bin, total);
        }
    }
}

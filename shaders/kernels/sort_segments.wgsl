// Sorts the segments that fit on chip. They are listed by class, which is the power of two that they are padded to,
// and each workgroup takes as many of one class as fill it.
// Needs: listed_at, bound_at, in_class, and `network.wgsl`.

// A workgroup's segments: where they start in the list, how many of the class are left there, and that class.
alias Runs = vec3<u32>;

fn within_run(runs: Runs, slot: u32) -> u32 { return slot & ((1u << runs.z) - 1u); }
fn segment_of(runs: Runs, slot: u32) -> u32 { return listed_at(runs.x + (slot >> runs.z)); }
fn index_of(runs: Runs, slot: u32) -> u32 { return bound_at(segment_of(runs, slot)) + within_run(runs, slot); }

// Bad offsets may point anywhere.
fn is_key(runs: Runs, slot: u32) -> bool {
    return ((slot >> runs.z) < runs.y) & (index_of(runs, slot) < min(bound_at(segment_of(runs, slot) + 1u), params.count));
}

fn share_of(tile: u32) -> Runs {
    var first = 0u;
    var later = tile;
    for (var levels = 0u; levels <= THREAD_BITS + STEPS; levels++) {
        let each = SLOTS >> levels;
        let tiles = (in_class(levels) + each - 1u) / each;
        if later < tiles {
            return Runs(first + later * each, in_class(levels) - later * each, levels);
        }
        first += in_class(levels);
        later -= tiles;
    }
    return Runs();
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    // The network may have all the workgroup's memory, so the share is passed round in that.
    if thread == 0u {
        let share = share_of(unfold(tile_of(group).x, tile_of(group).y));
        words[0] = share.x;
        words[1] = share.y;
        words[2] = share.z;
    }
    let runs = Runs(workgroupUniformLoad(&words[0]), workgroupUniformLoad(&words[1]), workgroupUniformLoad(&words[2]));
    if runs.y > 0u {
        sort_runs(runs, runs.z, thread);
    }
}

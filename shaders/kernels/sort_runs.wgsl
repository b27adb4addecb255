// Sorts whole rows, or each SLOTS keys of a longer one.
// Needs: `network.wgsl`.

// A workgroup's runs: the flat index of its first key, the keys in each, and how many runs there are.
struct Runs {
    first: u32,
    length: u32,
    count: u32,
}

fn within_run(slot: u32) -> u32 { return slot & ((1u << params.levels) - 1u); }
fn index_of(runs: Runs, slot: u32) -> u32 { return runs.first + (slot >> params.levels) * params.length + within_run(slot); }
fn is_key(runs: Runs, slot: u32) -> bool { return (within_run(slot) < runs.length) & ((slot >> params.levels) < runs.count); }

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = unfold(tile_of(group).x, tile_of(group).y);
    let row = tile / params.runs * (SLOTS >> params.levels);
    let skipped = tile % params.runs * SLOTS;
    if row >= params.rows || skipped >= extent(params.length) {
        return;
    }
    let runs = Runs(row * params.length + skipped, extent(params.length) - skipped, params.rows - row);
    sort_runs(runs, params.levels, thread);
}

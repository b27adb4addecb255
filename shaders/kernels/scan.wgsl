// Running totals of `params.count` values, each tile's from the total of those before it.
// Needs: `totals.wgsl` and `look_back.wgsl`.

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let count = extent(params.count);
    if unfold(group.x, group.y) * PART * params.parts >= count {
        return;
    }
    let tile = take_tile(thread);
    let prefix = look_back(tile, (count - 1u) / (PART * params.parts), thread, lanes);
    store_totals(tile * PART * params.parts, params.parts, count, prefix, thread, lanes);
}

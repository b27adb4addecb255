// Running totals along rows. A tile is `params.tile` values, which are whole rows and whole quads, so it needs nothing
// from any other.
// Needs: `totals.wgsl`.

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let tile = unfold(group.x, group.y);
    if tile > (params.count - 1u) / params.tile {
        return;
    }
    let first = tile * params.tile;
    let length = min(params.tile, params.count - first);
    store_totals(first, (length - 1u) / PART + 1u, first + length, identity(), thread, lanes);
}

// For each of `params.places` places, one more than the last position in the input that names it.
// The places start at zero. Taking the maximum makes the winner the same on every run.
// Needs: load, claim, WORKGROUP.

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let at = (unfold(tile.x, tile.y) * WORKGROUP + thread) * 4u;
    let count = extent(params.count);
    if at >= count {
        return;
    }
    let places = load(at).m0;
    for (var lane = 0u; lane < 4u; lane++) {
        if lane < count - at && places[lane] < params.places {
            claim(places[lane], at + lane + 1u);
        }
    }
}

// The total of each tile of `params.count` values, in order.
// Needs: store_value, `quad.wgsl` and `tile_total.wgsl`.

fn run(group: vec3<u32>, thread: u32, lanes: u32) {
    let tile = unfold(group.x, group.y);
    if tile > (params.count - 1u) / (PART * params.parts) {
        return;
    }
    var total = identity();
    if tile * PART * params.parts < extent(params.count) {
        total = tile_total(tile, thread, lanes);
    }
    if thread == 0u {
        store_value(tile, total.value);
    }
}

// The total of a tile of `params.parts` parts.
// Needs: COMMUTES, and `tile.wgsl`.

fn tile_total(tile: u32, thread: u32, lanes: u32) -> State {
    var total = identity();
    for (var part = tile * params.parts; part < (tile + 1u) * params.parts; part++) {
        if !COMMUTES {
            total = combine(total, scan_part(part * PART, thread, lanes).total);
        } else {
            // Order does not matter, so each thread keeps its own total.
            for (var k = 0u; k < QUADS; k++) {
                let at = quad_start(part * PART, thread, lanes, k);
                total = combine(total, quad_total(load(at), at));
            }
        }
    }
    if COMMUTES {
        total = workgroup_scan(total, thread, lanes).total;
    }
    return total;
}

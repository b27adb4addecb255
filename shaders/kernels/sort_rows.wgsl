// For rows that fit on chip, finds the flat index of the key that each place of the sorted row takes.
//
// Rows are padded to `params.padded`, a power of two, and a workgroup sorts SLOTS keys' worth of them
// with Batcher's bitonic network. Ties go by index, which makes it stable and puts the padding last.
// Needs: Item, load, key_of, rank_of, store, WORKGROUP, SLOTS.

var<workgroup> ranks: array<u32x2, SLOTS>;
var<workgroup> indices: array<u32, SLOTS>;

fn put_in_order(low: u32, high: u32) {
    let a = ranks[low];
    let b = ranks[high];
    let index = indices[low];
    if key_less_u32x2(b, a) || (all(a == b) && indices[high] < index) {
        ranks[low] = b;
        ranks[high] = a;
        indices[low] = indices[high];
        indices[high] = index;
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let tile = tile_of(group);
    let first_row = unfold(tile.x, tile.y) * (SLOTS / params.padded);
    if first_row >= params.rows {
        return;
    }
    for (var slot = thread; slot < SLOTS; slot += WORKGROUP) {
        let index = slot % params.padded;
        let rank = rank_of(key_of(load((first_row + slot / params.padded) * params.length + index), 0u));
        ranks[slot] = select(u32x2(0xffffffffu), rank & u32x2(params.low_mask, params.high_mask), index < params.length);
        indices[slot] = index;
    }
    workgroupBarrier();

    for (var merged = 2u; merged <= params.padded; merged *= 2u) {
        for (var distance = merged / 2u; distance > 0u; distance /= 2u) {
            // The first step of a merge mirrors one half, so that every comparison points the same way.
            let partner = select(distance, merged - 1u, distance * 2u == merged);
            for (var pair = thread; pair < SLOTS / 2u; pair += WORKGROUP) {
                let low = 2u * pair - (pair & (distance - 1u));
                put_in_order(low, low ^ partner);
            }
            workgroupBarrier();
        }
    }

    for (var slot = thread; slot < SLOTS; slot += WORKGROUP) {
        let row = first_row + slot / params.padded;
        if row < params.rows && slot % params.padded < params.length {
            store(row * params.length + slot % params.padded, row * params.length + indices[slot]);
        }
    }
}

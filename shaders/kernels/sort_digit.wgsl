// A pass of a radix sort orders rows of `params.length` keys, stably, by one digit. A tile is TILE keys
// of one row. The table of counts, and of the places that they become, is [row, digit, tile].
// Needs: rank_of, which gives a key's place in the order as an integer; WIDE_KEYS.

const DIGITS = 256u;

fn digit_of(key: u32x2) -> u32 {
    if WIDE_KEYS {
        return shift_right_wide(rank_of(key), params.shift).x & params.mask;
    }
    return (rank_of(key).x >> params.shift) & params.mask;
}

struct Stretch {
    // The flat index of the tile's first key, and how many it has.
    first: u32,
    count: u32,
    // Where its first digit is in the table. Each further one is `params.tiles` on.
    column: u32,
}

fn stretch_of(group: vec3<u32>) -> Stretch {
    let tile = unfold(group.x, group.y);
    let count = min(left_of(extent(params.length), tile * TILE), TILE);
    return Stretch(group.z * params.length + tile * TILE, count, group.z * DIGITS * params.tiles + tile);
}

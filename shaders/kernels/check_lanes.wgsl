// Some drivers report one size of subgroup and compute with another.

fn is_right(thread: u32, lanes: u32) -> bool {
    var right = (lanes & (lanes - 1u)) == 0u;
    for (var distance = 1u; distance < min(lanes, WORKGROUP); distance *= 2u) {
        let other = subgroupShuffle(thread, (thread ^ distance) & (lanes - 1u));
        right &= other == (thread ^ distance);
    }
    return right;
}

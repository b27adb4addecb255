// Each thread marks its own word if shuffles gave it what they should. Needs: WORKGROUP.

@group(0) @binding(0) var<storage, read_write> marks: array<atomic<u32>>;

fn tile_of(group: vec3<u32>) -> vec3<u32> { return group; }

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    var right = (lanes & (lanes - 1u)) == 0u;
    for (var distance = 1u; distance < min(lanes, WORKGROUP); distance *= 2u) {
        let other = subgroupShuffle(thread, (thread ^ distance) & (lanes - 1u));
        right &= other == (thread ^ distance);
    }
    atomicAdd(&marks[thread], select(2u, 1u, right));
}

// Each thread marks its own word, which starts as zero, if the device gave it what it should.
// Needs: is_right, WORKGROUP.

@group(0) @binding(0) var<storage, read_write> marks: array<atomic<u32>>;

struct Params {
    zero: u32,
}

var<private> params: Params;

fn tile_of(group: vec3<u32>) -> vec3<u32> { return group; }

fn run(tile: vec3<u32>, thread: u32, lanes: u32) {
    params.zero = atomicLoad(&marks[thread]);
    atomicAdd(&marks[thread], select(2u, 1u, is_right(thread, lanes)));
}

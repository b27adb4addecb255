// Work is a grid of tiles, one a workgroup, and a dispatch runs a box of them.
//
// Kernels move four consecutive elements at a time: a quad. `load(at)` gives the quad that starts at
// flat index `at`, and is safe for any `at`: elements past the end have unspecified values.
// `extent(count)` is `count`, or less if the array has a shorter length that only the device knows.

const LANES = vec4(0u, 1u, 2u, 3u);

fn tile_of(group: vec3<u32>) -> vec3<u32> { return group + vec3(params.tile_x, params.tile_y, params.tile_z); }

// A count of tiles that may pass the limit for one axis is spread over two.
fn unfold(low: u32, high: u32) -> u32 { return high * FOLD + low; }

// How much of `length` lies at or after `start`.
fn left_of(length: u32, start: u32) -> u32 { return length - min(start, length); }

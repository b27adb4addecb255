// Copies as much of a buffer as the other holds, unless the count of a loop's steps has any of the bits in `mask`.

struct Params {
    mask: u32,
    groups: u32,
}

@group(0) @binding(0) var<storage, read> steps: u32;
@group(0) @binding(1) var<storage, read> source: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> quads: array<vec4<u32>>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let end = select(0u, min(arrayLength(&source), arrayLength(&quads)), (steps & params.mask) == 0u);
    for (var at = id.x; at < end; at += params.groups * 64u) {
        quads[at] = source[at];
    }
}

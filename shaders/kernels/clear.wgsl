// Fills a buffer with zeros. Unlike a clear command, it does not end the compute pass, and a loop can skip it.

struct Params {
    groups: u32,
}

@group(0) @binding(0) var<storage, read_write> quads: array<vec4<u32>>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    for (var at = id.x; at < arrayLength(&quads); at += params.groups * 64u) {
        quads[at] = vec4(0u);
    }
}

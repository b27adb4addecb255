// Fills a small buffer with zeros. Unlike a clear command, it does not end the compute pass.

@group(0) @binding(0) var<storage, read_write> quads: array<vec4<u32>>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&quads) {
        quads[id.x] = vec4(0u);
    }
}

// Finds the size of a view of a texture, which only a shader can ask for.
// Needs: size_of_view.

@group(0) @binding(0) var<storage, read_write> size: vec3<u32>;

@compute @workgroup_size(1)
fn main() {
    size = size_of_view();
}

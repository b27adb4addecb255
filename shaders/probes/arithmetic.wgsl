// 256 multiply-adds a turn, in 16 chains that do not wait for each other.

fn once(x: mat4x4<f32>, a: vec4<f32>, b: vec4<f32>) -> mat4x4<f32> {
    return mat4x4(x[0] * a + b, x[1] * a + b, x[2] * a + b, x[3] * a + b);
}

fn four_times(x: mat4x4<f32>, a: vec4<f32>, b: vec4<f32>) -> mat4x4<f32> {
    return once(once(once(once(x, a, b), a, b), a, b), a, b);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let a = vec4(1.0 / f32(params.setting + 1u));
    let b = vec4(f32(params.turns));
    let start = f32(id.x) + vec4(0.0, 0.1, 0.2, 0.3);
    var x = mat4x4(start, start + 0.4, start + 0.8, start + 1.2);
    for (var turn = 0u; turn < params.turns; turn++) {
        x = four_times(four_times(four_times(four_times(x, a, b), a, b), a, b), a, b);
    }
    leave(bitcast<u32>(dot(x[0] + x[1], x[2] + x[3])));
}

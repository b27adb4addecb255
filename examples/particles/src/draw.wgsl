// Each instance is one particle, drawn as a soft disc. Blending needs them furthest first.

struct Particle {
    position: vec3<f32>,
    hue: f32,
    velocity: vec3<f32>,
    size: f32,
}

@group(0) @binding(0) var<storage, read> particles: array<Particle>;

override DISTANCE: f32;

struct Corner {
    @builtin(position) place: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) colour: vec3<f32>,
}

@vertex
fn corner(@builtin(vertex_index) vertex: u32, @location(0) index: u32) -> Corner {
    let particle = particles[index];
    let offset = vec2(f32(vertex % 2u), f32(vertex / 2u)) * 2.0 - 1.0;
    let place = vec4((particle.position.xy + offset * particle.size) * 1.35, 0.0, particle.position.z + DISTANCE);
    return Corner(place, offset, mix(vec3(1.0, 0.8, 0.35), vec3(0.25, 0.5, 1.0), particle.hue));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4<f32> {
    return vec4(corner.colour, 1.0) * 0.6 * (1.0 - smoothstep(0.2, 1.0, length(corner.offset)));
}

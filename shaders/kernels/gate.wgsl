// Starts a loop that can stop, or ends one of its steps. The next step's dispatches heed `progress`, or take their
// counts of workgroups from `counts`, which this fills with `params.grids`, or with zeros from the last step on.

struct Params {
    // How many have been taken.
    step: u32,
    most: u32,
    grids: array<vec4<u32>, 1023>,
}

struct Progress {
    steps: u32,
    goes_on: u32,
}

// A `bool`, in the first byte.
@group(0) @binding(0) var<storage, read> verdict: u32;
@group(0) @binding(1) var<storage, read_write> progress: Progress;
@group(0) @binding(2) var<storage, read_write> counts: array<vec4<u32>>;
@group(1) @binding(0) var<uniform> params: Params;

@compute @workgroup_size(1)
fn main() {
    if params.step > 0u && progress.goes_on == 0u {
        return;
    }
    let goes_on = u32(((verdict & 0xffu) != 0u || params.step == 0u) && params.step < params.most);
    progress = Progress(params.step, goes_on);
    if params.step == 0u || goes_on == 0u {
        for (var slot = 0u; slot < arrayLength(&counts); slot++) {
            counts[slot] = params.grids[slot] * goes_on;
        }
    }
}

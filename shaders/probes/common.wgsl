// Each probe runs `params.turns` turns of one loop, and leaves a result so that no work can be left out.
// Needs: WORKGROUP.

struct Params {
    turns: u32,
    // What the probe varies.
    setting: u32,
    // One less than the words of `table` that may be read, which are a power of two and all zero.
    mask: u32,
    seed: u32,
}

@group(0) @binding(0) var<storage, read> table: array<u32>;
@group(0) @binding(1) var<storage, read_write> results: array<u32>;
@group(1) @binding(0) var<uniform> params: Params;

// Few threads store, and no compiler can know which.
fn leave(result: u32) {
    if result == params.seed {
        results[0] = result;
    }
}

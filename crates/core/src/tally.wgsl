// Counts the pass that it ends, and a run of copies before it, which clears `no_copies`.

struct Tally {
    count: u32,
    no_copies: u32,
}

@group(0) @binding(0) var<storage, read_write> tally: Tally;

@compute @workgroup_size(1)
fn main() {
    tally = Tally(tally.count + 2u - tally.no_copies, 1u);
}

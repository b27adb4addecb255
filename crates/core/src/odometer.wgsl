// Counts the pass that it ends, and a run of copies before it, which clears `no_copies`.

struct Odometer {
    count: u32,
    no_copies: u32,
}

@group(0) @binding(0) var<storage, read_write> odometer: Odometer;

@compute @workgroup_size(1)
fn main() {
    odometer = Odometer(odometer.count + 2u - odometer.no_copies, 1u);
}

// The classic steps of making a sum fast, after Mark Harris's "Optimizing Parallel Reduction in CUDA".
// Each kernel leaves one total for each workgroup, so it runs again on those until one is left.

const THREADS = 256u;

@group(0) @binding(0) var<storage, read> values: array<u32>;
@group(0) @binding(1) var<storage, read> quads: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> totals: array<u32>;
var<workgroup> partial: array<u32, THREADS>;

// Workgroups come in rows, since one axis may allow only 65,535.
struct Seat {
    @builtin(local_invocation_index) thread: u32,
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
}

fn number(seat: Seat) -> u32 { return seat.group.y * seat.groups.x + seat.group.x; }

fn value(index: u32) -> u32 { return select(0u, values[index], index < arrayLength(&values)); }
fn quad(index: u32) -> vec4<u32> { return select(vec4(0u), quads[index], index < arrayLength(&quads)); }

fn load_one(seat: Seat) -> u32 { return value(number(seat) * THREADS + seat.thread); }

fn load_two(seat: Seat) -> u32 {
    let index = number(seat) * 2u * THREADS + seat.thread;
    return value(index) + value(index + THREADS);
}

fn share(seat: Seat, own: u32) {
    partial[seat.thread] = own;
    workgroupBarrier();
}

fn publish(seat: Seat) {
    if seat.thread == 0u {
        totals[number(seat)] = partial[0];
    }
}

// 1. The threads at work are scattered, so every subgroup stays busy for a few lanes.
@compute @workgroup_size(THREADS)
fn divergent(seat: Seat) {
    share(seat, load_one(seat));
    for (var step = 1u; step < THREADS; step *= 2u) {
        if seat.thread % (2u * step) == 0u {
            partial[seat.thread] += partial[seat.thread + step];
        }
        workgroupBarrier();
    }
    publish(seat);
}

// 2. The first threads do the work, but their strided reads meet in the memory's banks.
@compute @workgroup_size(THREADS)
fn interleaved(seat: Seat) {
    share(seat, load_one(seat));
    for (var step = 1u; step < THREADS; step *= 2u) {
        let index = 2u * step * seat.thread;
        if index < THREADS {
            partial[index] += partial[index + step];
        }
        workgroupBarrier();
    }
    publish(seat);
}

fn halve(seat: Seat, half: u32) {
    if seat.thread < half {
        partial[seat.thread] += partial[seat.thread + half];
    }
    workgroupBarrier();
}

fn fold(seat: Seat, own: u32) {
    share(seat, own);
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        halve(seat, half);
    }
    publish(seat);
}

// 3. Neighbours read neighbours.
@compute @workgroup_size(THREADS)
fn sequential(seat: Seat) { fold(seat, load_one(seat)); }

// 4. No thread loads a value only to go idle.
@compute @workgroup_size(THREADS)
fn add_while_loading(seat: Seat) { fold(seat, load_two(seat)); }

// 5. No loop. CUDA's trick of dropping the last barriers is a race in WGSL, so they stay.
@compute @workgroup_size(THREADS)
fn unrolled(seat: Seat) {
    share(seat, load_two(seat));
    halve(seat, 128u);
    halve(seat, 64u);
    halve(seat, 32u);
    halve(seat, 16u);
    halve(seat, 8u);
    halve(seat, 4u);
    halve(seat, 2u);
    halve(seat, 1u);
    publish(seat);
}

var<workgroup> total: atomic<u32>;

// Right for subgroups of any size, full or not.
fn fold_in_subgroups(seat: Seat, lane: u32, own: u32) {
    let sum = subgroupAdd(own);
    if lane == subgroupBroadcastFirst(lane) {
        atomicAdd(&total, sum);
    }
    workgroupBarrier();
    if seat.thread == 0u {
        totals[number(seat)] = atomicLoad(&total);
    }
}

// 6. A subgroup adds in registers, and one barrier is left.
@compute @workgroup_size(THREADS)
fn subgroups(seat: Seat, @builtin(subgroup_invocation_id) lane: u32) { fold_in_subgroups(seat, lane, load_two(seat)); }

// 7. Each thread adds 64 values, with four wide loads in flight, so the tree hardly matters.
@compute @workgroup_size(THREADS)
fn many_a_thread(seat: Seat) {
    var sum = vec4(0u);
    for (var turn = 0u; turn < 4u; turn++) {
        let index = (number(seat) * 4u + turn) * 4u * THREADS + seat.thread;
        sum += quad(index) + quad(index + THREADS) + quad(index + 2u * THREADS) + quad(index + 3u * THREADS);
    }
    fold(seat, sum.x + sum.y + sum.z + sum.w);
}

// Elementwise work over `params.count` structs of SPAN / 4 words. A tile of them is read in memory
// order into workgroup memory, from which each thread takes the fields of four.
// Needs: word_at, load, store, WORKGROUP, SPAN.

// One more than a thread's share, so that neighbours start in different banks.
const PITCH = SPAN + 1u;

var<workgroup> tile: array<u32, WORKGROUP * PITCH>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let place = tile_of(group);
    let first = unfold(place.x, place.y) * WORKGROUP * 4u;
    let count = extent(params.count);
    if first >= count {
        return;
    }

    var words: array<u32, SPAN>;
    for (var k = 0u; k < SPAN; k++) {
        words[k] = word_at(first * (SPAN / 4u) + k * WORKGROUP + thread);
    }
    for (var k = 0u; k < SPAN; k++) {
        let index = k * WORKGROUP + thread;
        tile[index + index / SPAN] = words[k];
    }
    workgroupBarrier();

    let at = first + thread * 4u;
    if at < count {
        store(at, count - at, load(at, thread * PITCH));
    }
}

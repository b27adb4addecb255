// Running totals down the columns of matrices of `params.length` by `params.inner`.
//
// A workgroup takes `params.across` quads of columns, from top to bottom, a slab at a time. Its other threads lie
// one under another, and each has DEPTH rows of the slab in its registers.
// Needs: Item, load, state_of, store, outgrows, report_wrap, EXCLUSIVE, DEPTH, QUAD, WORKGROUP, and `scan.wgsl`.

alias Totals = array<Value, 4>;
var<workgroup> thread_totals: array<Totals, WORKGROUP>;

fn operate_on_quads(a: Totals, b: Totals) -> Totals {
    return Totals(operate(a[0], b[0]), operate(a[1], b[1]), operate(a[2], b[2]), operate(a[3], b[3]));
}

fn values_at(at: u32) -> Totals {
    let item = load(at);
    return Totals(state_of(item, at, 0u).value, state_of(item, at, 1u).value, state_of(item, at, 2u).value, state_of(item, at, 3u).value);
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = tile_of(id);
    if unfold(group.x, group.y) >= params.tiles {
        return;
    }
    let layers = WORKGROUP / params.across;
    let layer = thread / params.across;
    let beside = thread % params.across;
    let column = (unfold(group.x, group.y) * params.across + beside) * 4u;
    let room = left_of(params.inner, column);
    let nothing = Totals(neutral(), neutral(), neutral(), neutral());
    var carry = nothing;
    var wrapped = false;
    for (var slab = 0u; slab < params.length; slab += layers * DEPTH) {
        let row = slab + layer * DEPTH;
        let first = (group.z * params.length + row) * params.inner + column;
        var values: array<Totals, DEPTH>;
        var total = nothing;
        for (var k = 0u; k < DEPTH; k++) {
            values[k] = values_at(first + k * params.inner);
            total = operate_on_quads(total, values[k]);
        }
        workgroupBarrier();
        thread_totals[thread] = total;
        workgroupBarrier();
        var within = nothing;
        total = nothing;
        for (var other = 0u; other < layers; other++) {
            if other == layer {
                within = total;
            }
            total = operate_on_quads(total, thread_totals[other * params.across + beside]);
        }

        var before = operate_on_quads(carry, within);
        for (var k = 0u; k < DEPTH; k++) {
            within = operate_on_quads(within, values[k]);
            let through = operate_on_quads(carry, within);
            if row + k < params.length && room > 0u {
                var totals = through;
                if EXCLUSIVE {
                    totals = before;
                }
                store(first + k * params.inner, room, totals);
                for (var lane = 0u; lane < QUAD; lane++) {
                    wrapped |= outgrows(before[lane], values[k][lane]) & (lane < room);
                }
            }
            before = through;
        }
        carry = operate_on_quads(carry, total);
    }
    if wrapped {
        report_wrap();
    }
}

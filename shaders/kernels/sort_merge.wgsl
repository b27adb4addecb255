// Merges each four sorted runs of `params.run` keys, a power of two, within rows of `params.length`.
//
// A key's place is its own, plus how many keys of the other three runs come before it. Its three searches go
// side by side, and its neighbours' take nearly the same paths.
// Needs: load_key, load_payload, masked_rank, key_at, store_key, store_payload, WORKGROUP.

const WAYS = 4u;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let at = unfold(tile_of(group).x, tile_of(group).y) * WORKGROUP + thread;
    if at >= extent(params.count) {
        return;
    }
    let key = load_key(at);
    let rank = masked_rank(key);
    let within = at % params.length % (WAYS * params.run);
    let own = within / params.run;
    let others = (own + LANES.yzw) % WAYS;
    let first = at - within;
    let keys = extent(params.length) - first % params.length;
    let lengths = min(keys - min(others * params.run, vec3(keys)), vec3(params.run));
    let starts = first + others * params.run;

    var passed = vec3(0u);
    for (var step = params.run; step > 0u; step /= 2u) {
        let last = starts + passed + step - 1u;
        let tried = array(masked_rank(key_at(last.x)), masked_rank(key_at(last.y)), masked_rank(key_at(last.z)));
        let less = vec3(key_less_u32x2(tried[0], rank), key_less_u32x2(tried[1], rank), key_less_u32x2(tried[2], rank));
        let equal = vec3(all(tried[0] == rank), all(tried[1] == rank), all(tried[2] == rank));
        passed += select(vec3(0u), vec3(step), (less | (equal & (others < vec3(own)))) & (passed + step <= lengths));
    }
    let place = first + within % params.run + passed.x + passed.y + passed.z;
    store_key(place, key);
    store_payload(place, load_payload(at));
}

// Eight reads of workgroup memory a turn, in which neighbouring threads are `params.setting` words apart.

const WORDS = 2048u;
// Each holds the place of the next to read, which is in the next bank.
var<workgroup> words: array<u32, WORDS>;

fn follow(at: vec4<u32>) -> vec4<u32> { return vec4(words[at.x], words[at.y], words[at.z], words[at.w]); }

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(local_invocation_index) thread: u32) {
    for (var word = thread; word < WORDS; word += WORKGROUP) {
        words[word] = (word + 1u + table[0]) % WORDS;
    }
    workgroupBarrier();
    var at = (thread * params.setting + vec4(0u, 100u, 200u, 300u)) % WORDS;
    for (var turn = 0u; turn < params.turns; turn++) {
        at = follow(follow(at));
    }
    leave(at.x + at.y + at.z + at.w);
}

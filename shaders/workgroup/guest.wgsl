// `scan.wgsl` for a kernel of the caller's, in which that file's names start with `wavefold_`.
// Needs: Value, identity, combine, WORKGROUP.

struct Scanned {
    before: Value,
    total: Value,
}

fn workgroup_scan(value: Value, thread: u32) -> Scanned {
    let scanned = wavefold_workgroup_scan(wavefold_State(value, false), thread, 1u);
    return Scanned(scanned.before.value, scanned.total.value);
}

fn workgroup_reduce(value: Value, thread: u32) -> Value {
    return workgroup_scan(value, thread).total;
}

const_assert WORKGROUP % 16 == 0;
const wavefold_WORKGROUP = u32(WORKGROUP);
const wavefold_SEGMENTED = false;
const wavefold_KNOWN_LANES = 1u;
const wavefold_LANE_STEPS = 0u;
const wavefold_FEW_SUBGROUPS = false;

fn wavefold_neutral() -> Value { return identity(); }
fn wavefold_operate(a: Value, b: Value) -> Value { return combine(a, b); }
fn wavefold_shuffle_value(value: Value, lane: u32) -> Value { return value; }
fn wavefold_shuffle_flag(flag: bool, lane: u32) -> bool { return flag; }

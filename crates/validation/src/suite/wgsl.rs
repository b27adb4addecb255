//! The caller's own WGSL: functions, operators that do not commute, and kernels.

use wavefold::{Array, DType, Param, Scan, Wgsl};

use super::Outcome;
use super::bench::{Bench, listing};

const FUNCTIONS: &str = "
    struct Item { low: u32, odd: bool }
    const LANES = 3u;
    fn load(x: u32) -> u32 { return x * LANES; }
    fn split(pair: vec2<u32>, mask: u32) -> Item { return Item(load(pair.x ^ pair.y) & mask, pair.x % 2u == 1u); }
    // Garbage in `n` would keep this going for minutes.
    fn triangle(n: u32) -> u32 {
        var total = 0u;
        for (var i = 1u; i <= n; i++) { total = (total ^ (i >> 8u)) + i; }
        return total;
    }
";

/// 2 x 2 matrices.
const MATRICES: &str = "
    alias Value = vec4<u32>;
    fn identity() -> Value { return vec4(1u, 0u, 0u, 1u); }
    fn combine(a: Value, b: Value) -> Value { return a.xxzz * b.xyxy + a.yyww * b.zwzw; }
";

/// The first and the last value, if there are any.
const ENDS: &str = "
    struct Ends { any: bool, first: i32, last: f32 }
    fn identity() -> Ends { return Ends(false, 0, 0.0); }
    fn combine(a: Ends, b: Ends) -> Ends {
        return Ends(a.any || b.any, select(b.first, a.first, a.any), select(a.last, b.last, b.any));
    }
";

const BLOCKS: &str = "
    const WORKGROUP = 48u;
    struct Settings { seed: u32, shift: vec2<u32> }
    @group(2) @binding(5) var<storage, read_write> before: array<Value>;
    @group(0) @binding(0) var<uniform> settings: Settings;
    @group(0) @binding(1) var<storage, read> x: array<u32>;
    @group(0) @binding(2) var<storage, read_write> corners: array<atomic<u32>>;

    @compute @workgroup_size(WORKGROUP)
    fn blocks(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
        var value = identity();
        if id.x < arrayLength(&x) { value = vec4(x[id.x] + settings.seed, settings.shift, 0u); }
        let scanned = workgroup_scan(value, thread);
        let total = workgroup_reduce(value, thread);
        if id.x < arrayLength(&before) { before[id.x] = scanned.before; }
        if thread == 5u { atomicAdd(&corners[id.x / WORKGROUP], total.x); }
    }
";

/// DXC loses this assignment, as it is written.
const PRIVATE: &str = "
    @group(0) @binding(0) var<storage, read> x: array<vec4<u32>>;
    @group(0) @binding(1) var<storage, read_write> ends: array<vec4<u32>>;
    var<private> kept: array<vec4<u32>, 2>;

    fn keep(at: u32) { kept = array(select(kept[0], x[at], at == 0u), x[at]); }

    @compute @workgroup_size(1)
    fn first_and_last() {
        for (var at = 0u; at < arrayLength(&x); at++) { keep(at); }
        for (var at = 0u; at < 2u; at++) { ends[at] = select(kept[1], kept[0], at == 0u); }
    }
";

type Matrix = [u32; 4];
const UNIT: Matrix = [1, 0, 0, 1];

fn times(a: Matrix, b: Matrix) -> Matrix {
    [0, 1, 2, 3].map(|at| a[at & 2].wrapping_mul(b[at & 1]).wrapping_add(a[at | 1].wrapping_mul(b[at | 2])))
}

/// The products of the matrices `[x, 1, 1, 0]` before each `x`, and then of all. They never become zero.
fn products(values: &[u32]) -> Vec<Matrix> {
    let running = values.iter().scan(UNIT, |total, &x| {
        *total = times(*total, [x, 1, 1, 0]);
        Some(*total)
    });
    [UNIT].into_iter().chain(running).collect()
}

pub(super) fn functions(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let wgsl = Wgsl::new(FUNCTIONS)?;
    for count in [0, 1, 1027] {
        let host: Vec<u32> = bench.random.ordinary(dtype, &[count]).to_vec();
        let x = Array::from_vec(host.clone());
        let (low, odd): (Array<u32>, Array<bool>) =
            wgsl.call("split", ([&x, &Array::scalar(5)], Param::new(31_u32)));
        let lows = || host.iter().map(|x| (x ^ 5).wrapping_mul(3) & 31);
        let odd_lows = || lows().zip(&host).filter(|(_, x)| *x % 2 == 1).map(|(low, _)| low);
        let triangles: Array<u32> = wgsl.call("triangle", low.filter(&odd));
        let expectations = [
            listing("a result", low.clone(), lows()),
            listing("a loop", triangles, odd_lows().map(|n| n * (n + 1) / 2)),
            listing("a reduction", low.sum(), [lows().map(u64::from).sum()]),
        ];
        bench.expect(&expectations, &[])?;
    }
    Ok(())
}

pub(super) fn operators(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let (matrices, ends) = (Wgsl::new(MATRICES)?, Wgsl::new(ENDS)?);
    for count in [0, 1, 4095, 4097, 12_300] {
        let host: Vec<u32> = bench.random.ordinary(dtype, &[count]).to_vec();
        let (x, want) = (Array::from_vec(host.clone()), products(&host));
        let [_, scanned, ..] =
            matrices.scan([&x, &Array::scalar(1), &Array::scalar(1), &Array::scalar(0)], Scan::inclusive());
        let (corner, .., last) = matrices.reduce((&x, 1_u32, 1_u32, 0_u32));
        let odd = x.filter(&(&x & 1).eq(1));
        let (any, first, latest) = ends.reduce((true, odd.bitcast::<i32>(), odd.cast::<f32>()));
        let odds = || host.iter().copied().filter(|x| x % 2 == 1);
        let expectations = [
            listing("scan", scanned, want[1..].iter().map(|total| total[1])),
            listing("reduce", Array::stack([corner, last], 0), [want[count][0], want[count][3]]),
            listing("any", any, [odds().count() > 0]),
            listing("first", first, [odds().next().unwrap_or(0) as i32]),
            listing("last", latest, [odds().next_back().unwrap_or(0) as f32]),
        ];
        bench.expect(&expectations, &[])?;
    }
    let host: Vec<u32> = bench.random.ordinary(dtype, &[3 * 2500]).to_vec();
    let columns = Array::from_vec(host.clone()).reshape([3, 2500]).transpose();
    let (before, ..) = matrices.scan((&columns, 1_u32, 1_u32, 0_u32), Scan::exclusive().axis(0));
    let want = host.chunks(2500).flat_map(|row| products(row).into_iter().take(2500)).map(|total| total[0]);
    bench.expect(&[listing("along an axis", before.transpose(), want)], &[])
}

pub(super) fn kernels(bench: &mut Bench<'_>, dtype: DType) -> Outcome {
    let wgsl = Wgsl::new(&[MATRICES, BLOCKS].concat())?;
    for count in [0, 1, 48, 301] {
        let (host, groups): (Vec<u32>, _) =
            (bench.random.ordinary(dtype, &[count]).to_vec(), count.div_ceil(48));
        let start = Array::<u32>::arange(groups);
        let kernel =
            wgsl.kernel("blocks", [groups as u32, 1, 1]).input("x", Array::from_vec(host.clone()) - 9);
        let kernel = kernel
            .input("settings", (9_u32, [1_u32; 2]))
            .output("before", [count, 4])
            .update("corners", &start);
        let tiles = || host.chunks(48).map(products);
        let corners =
            (0..).zip(tiles()).map(|(group, totals)| totals[totals.len() - 1][0].wrapping_add(group));
        let corners = [listing("corners", kernel.result::<u32>("corners"), corners)];
        bench.expect(&corners, &[])?;
        let before = tiles().flat_map(|totals| totals[..totals.len() - 1].concat());
        let [corners] = corners;
        bench.expect(&[listing("before", kernel.result("before"), before), corners], &[])?;
    }
    let kernel = Wgsl::new(PRIVATE)?.kernel("first_and_last", [1; 3]).input("x", Array::<u32>::arange(12));
    let ends = kernel.output("ends", [8]).result::<u32>("ends");
    bench.expect(&[listing("a private array", ends, [0, 1, 2, 3, 8, 9, 10, 11])], &[])
}

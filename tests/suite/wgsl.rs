use wavefold::{Array, Engine, Error, Result, Scan, Wgsl, wgpu};
use wavefold_validation::Trial;

use crate::{ENGINE, assert_fails};

const KERNEL: &str = "
    @group(0) @binding(0) var<storage, read> x: array<vec2<u32>>;
    @group(0) @binding(1) var<storage, read_write> y: array<u32>;
    var<workgroup> fresh: u32;
    fn peek() -> u32 { return y[0]; }
    fn twice(x: f32) -> f32 { return x * 2.0; }
    @compute @workgroup_size(64)
    fn main(@builtin(global_invocation_id) id: vec3<u32>) {
        if id.x < arrayLength(&y) { y[id.x] = x[id.x].x / x[id.x].y + fresh; }
    }
";

#[test]
fn a_compile_error_points_at_the_users_own_line() {
    let blocks = "const WORKGROUP = 64u;\nalias Value = f32;\nfn identity() -> f32 { return 0.0; }\nfn combine(a: f32, b: f32) -> f32 { return a + b; }\n";
    for (source, want, quoted) in [
        ("fn f() -> f32 {\n    return 1.0 +;\n}".to_owned(), 2, "1.0 +;"),
        ("fn f(x: f32) -> f32 {\n\n    return nowhere(x);\n}".to_owned(), 3, "nowhere"),
        ("fn f(x: f32, n: u32) -> f32 {\n    let y = x;\n    return y + n;\n}".to_owned(), 3, "y + n"),
        (format!("{blocks}fn f() -> f32 {{\n    return workgroup_reduce(1.0, 0u) + typo;\n}}"), 6, "typo"),
    ] {
        let Err(Error::Shader { line, report, .. }) = Wgsl::new(&source) else { panic!("{source}") };
        assert!(line == Some(want) && report.contains(quoted), "{line:?} {report}");
    }
    assert_fails(Wgsl::new("fn f() -> f32 { return workgroup_reduce(1.0, 0u); }"), &["`Value`", "WORKGROUP"]);
}

#[test]
fn functions_fuse_and_their_names_never_meet() -> Result<()> {
    let source = |by| {
        format!(
            "struct State {{ x: f32 }} const K = {by}; fn run(x: f32) -> f32 {{ return State(modf(x).whole).x * K; }}"
        )
    };
    let (double, triple) = (Wgsl::new(&source("2.0"))?, Wgsl::new(&source("3.0"))?);
    let doubled: Array<f32> = double.call("run", Array::from_vec(vec![1.5_f32, 2.5]) + 1.0);
    let (total, kernels) = ENGINE.explain(&triple.call::<Array<f32>>("run", &doubled).sum())?;
    assert_eq!(
        (ENGINE.scalar(&total)?, &kernels[0].name[..], kernels.len()),
        (30.0, "reduce(sum) with add, run", 1)
    );
    Ok(())
}

#[test]
fn the_widest_operator_works_on_a_default_device() -> Result<()> {
    let engine =
        Engine::builder().limits(wgpu::Limits::default()).disable_features(wgpu::Features::all()).gpu()?;
    let wgsl = Wgsl::new(
        "fn identity() -> mat4x4f { return mat4x4f(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1); }
         fn combine(a: mat4x4f, b: mat4x4f) -> mat4x4f { return a * b; }",
    )?;
    // Each moves one step along x.
    let steps: [Array<f32>; 16] =
        std::array::from_fn(|cell| Array::full([5000], f32::from(cell % 5 == 0 || cell == 12)));
    let (running, total) = (wgsl.scan(steps.clone(), Scan::exclusive()), wgsl.reduce(steps));
    assert_eq!(engine.scalar((&running[12].max(), &total[12], &total[3]))?, (4999.0, 5000.0, 0.0));
    Ok(())
}

#[test]
fn a_kernel_keeps_wgpus_checks_and_can_be_tried_against_a_closure() -> Result<(), Box<dyn std::error::Error>>
{
    let wgsl = Wgsl::new(KERNEL)?;
    let divide = |x: &Array<u32>| {
        let (count, pairs) = (x.size().unwrap(), Array::stack([x.clone(), x % 3], 1));
        wgsl.kernel("main", [count.div_ceil(64) as u32, 1, 1])
            .input("x", pairs)
            .output("y", [count])
            .result::<u32>("y")
    };
    // WGSL's division by zero gives the dividend, and workgroup memory starts as zeros.
    Trial::new(&ENGINE).run(divide, |x| x.iter().map(|x| x / (x % 3).max(1)).collect())?;
    let failure = Trial::new(&ENGINE).seed(5).run(divide, |x| x.to_vec()).unwrap_err().to_string();
    assert!(["elements", "at index", "seed 5"].iter().all(|part| failure.contains(part)), "{failure}");
    Ok(())
}

#[test]
fn an_array_stands_for_a_whole_vector_or_matrix() -> Result<()> {
    let wgsl = Wgsl::new(
        "fn place(camera: mat4x4f, at: vec3f) -> vec3f { return (camera * vec4(at, 1.0)).xyz; }
         @group(0) @binding(0) var<storage, read_write> points: array<vec3f>;
         @compute @workgroup_size(2)
         fn turn(@builtin(local_invocation_index) at: u32) { points[at] = points[at].yzx; }",
    )?;
    let points = Array::from_vec(vec![1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0]).reshape([2, 3]);
    let mut columns = Vec::from_iter((0..16).map(|cell| f32::from(cell % 5 == 0)));
    columns[12] = 10.0;
    let camera = Array::from_vec(columns).reshape([4, 4]);
    let placed: Array<f32> = wgsl.call("place", (&camera, &points));
    assert_eq!((placed.shape()?, ENGINE.read(&placed)?), (&[2, 3][..], vec![11.0, 2.0, 3.0, 14.0, 5.0, 6.0]));
    let kept = points.filter_axis(0, &points.index_axis(1, 0).gt(2.0));
    let [x, ..]: [Array<f32>; 3] = wgsl.call("place", (&camera, &kept));
    assert_eq!(ENGINE.read(&x)?, [14.0]);

    let turned = wgsl.kernel("turn", [1; 3]).update("points", &points).result::<f32>("points");
    assert_eq!((turned.shape()?, ENGINE.read(&turned)?), (&[2, 3][..], vec![2.0, 3.0, 1.0, 5.0, 6.0, 4.0]));
    assert_fails(
        ENGINE.read(&wgsl.call::<Array<f32>>("place", (&camera, &camera))),
        &["camera: [4, 4] of f32, at: [3] of f32", "19 scalars", "2 x f32[4, 4]"],
    );
    Ok(())
}

#[test]
fn a_kernel_is_dispatched_over_a_count_on_the_device() -> Result<()> {
    let wgsl = Wgsl::new(
        "@group(0) @binding(0) var<storage, read_write> threads: array<atomic<u32>>;
         @compute @workgroup_size(8)
         fn main() { atomicAdd(&threads[0], 1u); }",
    )?;
    let run = |count: &Array<u32>, before: &Array<u32>| {
        wgsl.kernel_over("main", count).update("threads", before).result::<u32>("threads")
    };
    let (none, number) = (Array::zeros([1]), |count: u32| Array::from_vec(vec![count]).reshape([]));
    for (count, want) in [(0, 0), (1, 8), (8, 8), (9, 16), (1000, 1000)] {
        assert_eq!(ENGINE.read(&run(&number(count), &none))?, [want]);
    }
    // The count is that of the step before, and steps not taken launch nothing.
    let (doubled, steps) = wavefold::iterate_while(Array::full([1], 8), 9, |before| {
        (run(&before.reshape([]), &before), before.max().lt(32))
    });
    assert_eq!((ENGINE.read(&doubled)?, ENGINE.scalar(&steps)?), (vec![64], 3));
    assert_fails(ENGINE.read(&run(&number(600_000), &none)), &["600000", "524280", file!()]);
    Ok(())
}

#[test]
fn each_misuse_says_what_was_given_and_what_is_needed() -> Result<()> {
    let (wgsl, x) = (Wgsl::new(KERNEL)?, Array::<u32>::ones([4]));
    let call = |name| ENGINE.read(&wgsl.call::<Array<u32>>(name, [&x; 0]));
    assert_fails(call("twice(1.0); //"), &["no function", "\"twice\"", file!()]);
    assert_fails(call("peek"), &["`y`", "only a kernel"]);
    assert_fails(ENGINE.read(&wgsl.call::<Array<f32>>("twice", 2.0)), &["takes (x: f32)", "(f64)"]);
    assert_fails(
        ENGINE.read(&wgsl.call::<Array<u32>>("twice", 2.0_f32)),
        &["returns (result: f32)", "(u32)"],
    );
    assert_fails(ENGINE.read(&wgsl.reduce(&x)), &["identity"]);

    let (kernel, run) =
        (|| wgsl.kernel("main", [1; 3]), |kernel: wavefold::Kernel| ENGINE.read(&kernel.result::<u32>("y")));
    assert_fails(run(kernel().output("y", [2])), &["`x`", "no array", file!()]);
    assert_fails(run(kernel().input("z", &x)), &["\"z\"", "[\"x\", \"y\"]"]);
    assert_fails(run(kernel().input("y", &x)), &["read_write"]);
    assert_fails(run(kernel().update("x", &x)), &["read-only"]);
    assert_fails(run(kernel().input("x", &x).input("x", &x)), &["twice"]);
    assert_fails(run(kernel().input("x", &x)), &["`output`"]);
    assert_fails(run(kernel().input("x", x.cast::<f32>()).output("y", [2])), &["holds u32", "f32"]);
    assert_fails(run(kernel().input("x", x.head(3)).output("y", [2])), &["multiple of 8", "12"]);
    assert_fails(run(wgsl.kernel("other", [1; 3]).output("y", [2])), &["entry point", "\"main\""]);
    let wide = wgsl.kernel("main", [u32::MAX, 1, 1]).input("x", &x).output("y", [2]);
    assert_fails(run(wide), &["max_compute_workgroups_per_dimension"]);
    assert_fails(ENGINE.read(&kernel().output("y", [2]).result::<f32>("y")), &["u32", "f32"]);

    let unset = Wgsl::new(
        &KERNEL
            .replace("size(64)", "size(N)")
            .replace("* 2.0; }", "* B; } override N = 64u; override B = f32(N) * 2.0;"),
    )?;
    assert_fails(ENGINE.read(&unset.call::<Array<f32>>("twice", 1.0_f32)), &["override", "`const`"]);
    assert_fails(run(unset.kernel("main", [1; 3]).input("x", &x).output("y", [2])), &["override `N`"]);

    let plain = Engine::builder().disable_features(wgpu::Features::all()).gpu()?;
    let halves = Wgsl::new("enable f16;\nfn rough(x: f32) -> f32 {\n    return f32(f16(x));\n}")?;
    assert_fails(plain.read(&halves.call::<Array<f32>>("rough", 1.0_f32)), &["rough", "SHADER_F16"]);
    Ok(())
}

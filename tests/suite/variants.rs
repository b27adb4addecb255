//! Every kernel variant, for devices that are not here: validated by naga and translated for each backend.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use wavefold::wgpu::{Features, Limits};
use wavefold::{AnyArray, Array, Axes, Bins, DType, Edge, Number, Order, Precision, Scan, Wgsl, f16};
use wavefold_ops::testing::{Cooperative, Pace, Traits, kernel_sources, other_sources};
use wavefold_validation::suite::Profile;
use wavefold_validation::{DTYPES, Function, Sample, Statistic, with_type};

use crate::translation::{Translations, translate};

const GUEST: &str = "
    alias Value = vec2<u32>;
    const WORKGROUP = 64u;
    fn identity() -> Value { return vec2(1u, 0u); }
    fn combine(a: Value, b: Value) -> Value { return vec2(a.x * b.x, a.y * b.x + b.y); }
    fn twice(x: u32) -> u32 { return 2u * x; }
    @group(0) @binding(0) var<storage, read_write> out: array<u32>;
    var<private> last: array<u32, 2>;
    @compute @workgroup_size(WORKGROUP)
    fn main(@builtin(local_invocation_index) thread: u32) {
        for (var turn = 0u; turn < thread; turn++) { last = array(turn, last[0]); }
        out[thread] = workgroup_scan(vec2(thread), thread).before.y + last[1];
    }
";

fn data<T: Sample>(shape: &[usize]) -> Array<T> {
    Array::from_vec(vec![T::default(); shape.iter().product()]).reshape(shape)
}

/// Each function and reduction, on each type.
fn operators(dtype: DType) -> Vec<Vec<AnyArray>> {
    let [x, y, z] =
        [(); 3].map(|()| with_type!(Element T = dtype => AnyArray::from(data::<T>(&[64, 64]))).unwrap());
    let functions = Function::ALL.iter().filter(|function| function.accepts(dtype));
    let casts = DTYPES.iter().filter(|&&to| to != DType::F64 || dtype == to);
    vec![
        functions.filter_map(|function| function.apply(&[&x, &y, &z][..function.arity()])).collect(),
        casts.filter_map(|&to| with_type!(Element T = to => x.cast::<T>().into())).collect(),
        Statistic::ALL.iter().filter_map(|statistic| statistic.apply(&x, &Axes::all())).collect(),
    ]
}

/// Each algorithm, on a type of one size.
fn algorithms<T: Sample + Number>() -> Vec<Vec<AnyArray>> {
    let (x, square, odd, indices) =
        (data::<T>(&[40_000]), data::<T>(&[64, 64]), data::<T>(&[33, 35]), data::<u32>(&[9]));
    let kept = x.filter(&x.gt(x.mean().cast::<T>()));
    let arrays: [AnyArray; 28] = [
        x.cumprod().into(),
        square.sum_axis(0).into(),
        odd.max_axis(1).into(),
        (&square - square.max_axis(Axes::keep(1))).into(),
        square.transpose().into(),
        x.cumsum().into(),
        x.cummax_with(Scan::exclusive().segments(&indices)).into(),
        kept.sort().into(),
        x.argsort_with(Order::descending()).into(),
        square.sort().into(),
        x.scatter(&indices, x.gather(&indices)).into(),
        x.histogram(&Bins::even(9, x.min(), x.max())).into(),
        x.histogram(&Bins::between(&x)).into(),
        x.searchsorted(&square).into(),
        square.matmul(&square).into(),
        odd.transpose().matmul(&odd).into(),
        odd.matmul(&odd.transpose()).into(),
        odd.cumsum_with(Scan::exclusive().axis(0)).into(),
        square.cumprod_with(Scan::inclusive().axis(1)).into(),
        x.max_segments(&indices).into(),
        square.flatten().sort_with(Order::ascending().segments(&indices)).into(),
        Array::<T>::zeros([1 << 20]).scatter(&indices, x.gather(&indices)).into(),
        x.slice(0, ..9000).argsort().into(),
        x.reshape([40, 1000]).median_axis(1).into(),
        x.scatter_add(&indices, x.gather(&indices)).into(),
        odd.scatter_add_axis(0, &indices, odd.gather_axis(0, &indices)).into(),
        odd.flatten().scatter_min(&indices, x.gather(&indices)).into(),
        square.filter_axis(0, &square.index_axis(1, 0).gt(square.mean().cast::<T>())).into(),
    ];
    arrays.into_iter().map(|array| vec![array]).collect()
}

/// Each shape of loop nest.
fn nests() -> Vec<Vec<AnyArray>> {
    let (points, grid, odd) = (data::<f32>(&[500, 3]), data::<f32>(&[64, 64]), data::<f32>(&[33, 35]));
    let distances = (points.insert_axis(1) - points.slice(0, ..40)).square().sum_axis(2);
    let arrays: [AnyArray; 9] = [
        (&points / points.norm_axis(Axes::keep(1))).into(),
        (&points * 255.0).cast::<u8>().flip(1).into(),
        (grid.roll(0, 1) + grid.roll(1, -1)).pad([(1, 1), (4, 4)], 0.0).into(),
        (&odd + odd.index_axis(0, 0)).gather_axis(0, &data::<u32>(&[9])).cumsum().into(),
        (&odd + odd.index_axis(0, 0)).flatten().flip(0).cumsum().into(),
        distances.argmin_axis(1).into(),
        distances.min_axis(1).mean().into(),
        grid.softmax(0).into(),
        (data::<i64>(&[99]).diff(0) + 1).into(),
    ];
    arrays.into_iter().map(|array| vec![array]).collect()
}

fn grids() -> Vec<Vec<AnyArray>> {
    let (grid, at) = (data::<f32>(&[64, 64]), data::<f32>(&[99]));
    let arrays: [AnyArray; 8] = [
        grid.correlate(&data(&[3, 3]), Edge::Reflect).into(),
        grid.gaussian_filter([3.0, 3.0], Edge::Mirror).into(),
        data::<i64>(&[99]).convolve(&data(&[2]), Edge::Wrap).into(),
        grid.cast::<u8>().median_filter([4, 4], Edge::Clamp).into(),
        grid.minimum_filter([11, 1], 0.0).into(),
        grid.sample([&at, &at], 0.0).into(),
        grid.sample_nearest([&at], Edge::Reflect).into(),
        grid.resample([20, 99]).into(),
    ];
    arrays.into_iter().map(|array| vec![array]).collect()
}

/// Each form along and across lines: smooth, by Bluestein's method, and in several kernels.
fn transforms<P: Precision + Sample>() -> Vec<Vec<AnyArray>> {
    let forms = |shape: [usize; 2], axis: isize| {
        let (x, z) = (data::<P>(&shape), Array::from_pairs(&data::<P>(&[shape[0], shape[1], 2])));
        [
            z.fft(axis).to_pairs(),
            z.ifft(axis).abs(),
            x.rfft(axis).to_pairs(),
            z.irfft(axis, shape[axis as usize]),
        ]
    };
    let arrays = [forms([3, 1120], 1), forms([38, 9], 0), forms([1, 8192], 1)];
    arrays.into_iter().flatten().map(|array| vec![array.into()]).collect()
}

/// The kernels that read and write each kind of view. Only a plan has those, so they take a device.
fn textures() -> Vec<(String, String)> {
    use wavefold::wgpu::{self, TextureDimension::*, TextureFormat::*, TextureUsages};
    let engine = Profile::Portable.apply(wavefold::Engine::builder()).gpu().unwrap();
    let (device, queue) = engine.device().zip(engine.queue()).unwrap();
    let (mut plan, mut encoder) = (engine.plan(), device.create_command_encoder(&Default::default()));
    for (format, dimension, depth_or_array_layers) in
        [(Rgba16Float, D2, 1), (Rg32Uint, D2, 2), (R32Sint, D3, 3)]
    {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::STORAGE_BINDING;
        let descriptor = wavefold_ops::testing::texture_descriptor(
            (format, usage),
            dimension,
            [5, 5, depth_or_array_layers],
        );
        let view = device.create_texture(&descriptor).create_view(&Default::default());
        plan = match format {
            Rg32Uint => plan.write_texture(&engine.wrap_texture::<u32>(&view).unwrap(), &view),
            R32Sint => plan.write_texture(&engine.wrap_texture::<i32>(&view).unwrap(), &view),
            _ => plan.write_texture(&engine.wrap_texture::<f32>(&view).unwrap(), &view),
        };
    }
    let mut reports = plan.build().unwrap().encode_timed(&mut encoder).unwrap();
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    reports.try_take().unwrap().unwrap().into_iter().map(|report| (report.name, report.wgsl)).collect()
}

fn others() -> Vec<Vec<AnyArray>> {
    let (wgsl, x, records) = (Wgsl::new(GUEST).unwrap(), data::<u32>(&[5000]), data::<f32>(&[100, 4]));
    vec![
        vec![wgsl.call::<Array<u32>>("twice", &x).into(), wgsl.reduce((&x, &x)).1.into()],
        vec![data::<f32>(&[99, 4, 4]).inv().into(), data::<f32>(&[99, 1, 1]).det().into()],
        vec![data::<f32>(&[99, 3, 3]).solve(&data(&[3])).into()],
        vec![wgsl.scan((&x, &x), Scan::inclusive()).1.into()],
        vec![wgsl.kernel("main", [1; 3]).output("out", [64]).result::<u32>("out").into()],
        vec![
            (records.index_axis(1, 0) + records.index_axis(1, 2)).into(),
            Array::<f32>::random_normal([9], 1).into(),
        ],
    ]
}

fn traits(
    features: Features,
    subgroup_sizes: [u32; 2],
    cooperative: Option<Cooperative>,
    in_browser: bool,
) -> Traits {
    let limits = Limits { max_immediate_size: 128, ..Limits::default() };
    let pace = Pace { slice_bytes: 1 << 30, operations_per_byte: 10.0 };
    Traits {
        limits,
        features,
        subgroup_sizes,
        chunk_bytes: 128 << 10,
        cooperative,
        pace,
        compiles_slowly: false,
        compiles_late: false,
        in_browser,
    }
}

/// By source, each kernel's name.
fn catalogue(in_browser: bool) -> BTreeMap<String, String> {
    let extra = if in_browser {
        Features::SHADER_F16
    } else {
        Features::IMMEDIATES | Features::SHADER_F16 | Features::SHADER_F64 | Features::SHADER_INT64
    };
    let plain = traits(Features::empty(), [4, 128], None, in_browser);
    let [fixed, varying] =
        [[32, 32], [4, 64]].map(|sizes| traits(Features::SUBGROUP | extra, sizes, None, in_browser));
    let each_type = DTYPES
        .iter()
        .filter(|&&dtype| !in_browser || dtype != DType::F64)
        .flat_map(|&dtype| operators(dtype));
    let common =
        [algorithms::<f32>(), algorithms::<u64>(), nests(), grids(), transforms::<f32>(), others()].concat();
    let narrow = [algorithms::<i8>(), algorithms::<f16>()].concat();
    let mut jobs = vec![
        (fixed.clone(), false, each_type.chain(common.clone()).collect::<Vec<_>>()),
        (plain, false, [common, narrow, operators(DType::F16), operators(DType::I64)].concat()),
        (varying, true, algorithms::<i32>()),
    ];
    if !in_browser {
        jobs.push((fixed.clone(), false, [algorithms::<f64>(), transforms::<f64>()].concat()));
        for (side, takes_vectors) in [(16, true), (8, false)] {
            let cooperative = Some(Cooperative { side, lanes: 32, takes_vectors });
            jobs.push((Traits { cooperative, ..fixed.clone() }, false, algorithms::<f16>()[14..17].to_vec()));
        }
    }
    let computed = jobs.iter().flat_map(|(traits, stalls, jobs)| {
        jobs.iter().flat_map(|job| kernel_sources(Vec::from_iter(job), traits, *stalls).unwrap())
    });
    computed
        .chain(other_sources(&fixed).unwrap())
        .chain(textures())
        .map(|(name, source)| (source, name))
        .collect()
}

/// An empty folder, for what a script is to give to another compiler.
fn export_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    folder
}

/// `.ci/dxc/run` compiles the HLSL.
#[test]
fn every_variant_is_valid_and_translates() {
    let catalogue = catalogue(false);
    let folder = export_folder("hlsl");
    let fault = |(number, (source, name)): (usize, (&String, &String))| match translate(source) {
        Ok(Translations { hlsl, .. }) => hlsl.and_then(|text| {
            fs::write(folder.join(format!("{number}.hlsl")), format!("// {name}\n{text}"))
                .err()
                .map(|error| error.to_string())
        }),
        Err(error) => Some(format!("{name}: {error}")),
    };
    let faults: Vec<String> =
        Vec::from_iter(&catalogue).into_par_iter().enumerate().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {}: {}", faults.len(), catalogue.len(), faults[0]);

    use wavefold_shaders::{OPERATORS, kernels, probes, workgroup};
    let used = |text: &str| catalogue.keys().any(|source| source.contains(text));
    for (name, file) in [kernels::ALL, probes::ALL, workgroup::ALL].concat() {
        // The caller's code is written out again, without comments.
        assert!(
            used(if name == "guest" { "workgroup_scan" } else { file.lines().next().unwrap() }),
            "no variant has {name}.wgsl"
        );
    }
    let declared = OPERATORS
        .iter()
        .flat_map(|file| file.source.lines())
        .filter_map(|line| line.strip_prefix("fn ")?.split('(').next());
    let unused: Vec<&str> =
        declared.filter(|name| !used(&format!("fn {}", name.strip_suffix('T').unwrap_or(name)))).collect();
    assert!(unused.is_empty(), "no variant has {unused:?}");
}

/// `.ci/fast-maths/run.py` compiles these as Metal would.
#[test]
fn each_function_has_a_kernel_for_metal() {
    let (folder, [x, y]) = (export_folder("msl"), [(); 2].map(|()| AnyArray::from(data::<f32>(&[8]))));
    let plain = traits(Features::empty(), [4, 64], None, false);
    let metal = |array: &AnyArray| {
        translate(&kernel_sources(array, &plain, false).unwrap()[0].1).unwrap().msl.unwrap()
    };
    let exact = [Function::Add, Function::Sub, Function::Mul, Function::Round];
    for function in wavefold_validation::accuracy::functions().chain(exact) {
        let (name, array) =
            (format!("{function:?}").to_lowercase(), function.apply(&[&x, &y][..function.arity()]).unwrap());
        // Division has a form for one value, and another for four.
        let both = || (x.cast::<f32>() / (Array::full([], 1.0_f32) / 3.0)).into();
        let msl = metal(&if function == Function::Div { both() } else { array });
        assert!(msl.contains(&format!("float {name}_f32_(")), "{name}");
        let ulps = match function.tolerance(DType::F32) {
            wavefold_validation::Tolerance::Ulps(ulps) => ulps,
            _ => 0.5,
        };
        fs::write(folder.join(format!("{name}.metal")), format!("// {ulps}\n{msl}")).unwrap();
    }
    let [x, y] = [x, y].map(|array| array.cast::<f32>());
    fs::write(folder.join("contraction.metal"), metal(&(&x * &y - x + y).into())).unwrap();
}

/// `examples/web/test.py` gives these to a browser.
#[test]
fn browsers_are_told_of_subgroups() {
    let catalogue = catalogue(true);
    let shuffling = Vec::from_iter(catalogue.keys().filter(|source| source.contains("subgroupShuffle")));
    assert!(shuffling.len() > 30 && shuffling.iter().all(|source| source.contains("enable subgroups;")));
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernels.json");
    fs::write(path, serde_json::to_string(&Vec::from_iter(catalogue)).unwrap()).unwrap();
}

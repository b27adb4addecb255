use std::time::Duration;

use wavefold::wgpu::{BufferUsages, DeviceType, Limits};
use wavefold::{Array, Engine, EngineBuilder, Error, Result, Side, Speeds, Wgsl};

use crate::{ENGINE, assert_fails};

/// An engine that takes its adapter for a fast card beside two cores.
fn with_a_card(builder: EngineBuilder) -> Engine {
    let mut speeds = Speeds::typical(DeviceType::DiscreteGpu);
    (speeds.cpu_threads, speeds.cpu_bytes_per_second) = (2, 20e9);
    (speeds.upload_bytes_per_second, speeds.download_bytes_per_second) = (12e9, 12e9);
    builder.speeds(speeds).auto().unwrap()
}

/// The result of `work`, and where its one job ran.
fn placed<R>(engine: &Engine, work: impl FnOnce() -> Result<R>) -> (R, Side) {
    let before = engine.stats();
    let (result, after) = (work().unwrap(), engine.stats());
    match (after.cpu_jobs - before.cpu_jobs, after.gpu_jobs - before.gpu_jobs) {
        (1, 0) => (result, Side::Cpu),
        (0, 1) => (result, Side::Gpu),
        jobs => panic!("{jobs:?}"),
    }
}

#[test]
fn each_job_goes_where_its_estimate_says() -> Result<()> {
    let engine = with_a_card(Engine::builder());
    let values = vec![1.0_f32; 1 << 20];
    let (host, device, few) =
        (Array::from_vec(values.clone()), engine.upload(&values)?, Array::from_vec(vec![1.0_f32; 9]));
    let heavy = |x: &Array<f32>| x.pow(x).asinh().max();
    for (array, want, side) in [
        (host.sum(), 1_048_576.0, Side::Cpu),
        (device.sum(), 1_048_576.0, Side::Gpu),
        (heavy(&host), 0.881_373_6, Side::Gpu),
        (heavy(&few), 0.881_373_6, Side::Cpu),
    ] {
        let (estimate, (got, ran)) = (engine.estimate(&array)?, placed(&engine, || engine.scalar(&array)));
        assert!((got - want).abs() < 1e-6 && (ran, estimate.choice) == (side, side), "{got} {estimate:?}");
        assert_eq!(estimate.gpu < estimate.cpu, side == Side::Gpu);
    }
    assert!(engine.estimate(&host.sum())?.transfer_share > 0.9);
    assert_eq!(engine.estimate(&host.sum())?.flips_at, None);

    let flip = engine.estimate(&heavy(&few))?.flips_at.unwrap();
    let choice = |size| engine.estimate(&heavy(&Array::from_vec(vec![1.0; size]))).unwrap().choice;
    assert_eq!((choice(flip * 8 / 10), choice(flip * 12 / 10)), (Side::Cpu, Side::Gpu));
    Ok(())
}

#[test]
fn resident_data_stays_where_it_is() -> Result<()> {
    let engine = with_a_card(Engine::builder());
    for size in [1, 100, 100_000] {
        let (mut host, mut device) = (Array::from_vec(vec![0_u32; size]), engine.upload(&vec![0_u32; size])?);
        let before = engine.stats();
        for _ in 0..5 {
            (host, device) = (engine.eval(&(host + 1))?, engine.eval(&(device + 1).cummax())?);
        }
        let after = engine.stats();
        assert_eq!(
            (after.uploaded_bytes, after.downloaded_bytes),
            (before.uploaded_bytes, before.downloaded_bytes)
        );
        assert_eq!(engine.read(&(host + device))?, vec![10; size]);
    }
    Ok(())
}

#[test]
fn what_the_gpu_cannot_do_goes_to_the_cpu_unless_only_the_gpu_was_asked_for() -> Result<()> {
    let cramped = || {
        Engine::builder().limits(Limits { max_storage_buffer_binding_size: 64 << 10, ..Limits::default() })
    };
    let reversed = Array::from_vec((0..900_000_u32).rev().collect());
    for builder in [cramped(), Engine::builder().memory_budget(2 << 20)] {
        let engine = with_a_card(builder.clone());
        let (sorted, side) = placed(&engine, || engine.read(&reversed.sort()));
        assert!(side == Side::Cpu && sorted.into_iter().eq(0..900_000));
        assert!(matches!(
            builder.gpu()?.read(&reversed.sort()),
            Err(Error::Limit { .. } | Error::OverBudget { .. })
        ));
    }

    let without_doubles = || Engine::builder().disable_features(wavefold::wgpu::Features::SHADER_F64);
    let engine = with_a_card(without_doubles());
    let wrapped =
        engine.wrap::<f32>(&engine.to_buffer(&Array::full([3], 1.0_f32), BufferUsages::empty())?, 3)?;
    let powers = (engine.upload(&[0.0_f32, 1.0, -1.0])? * wrapped).cast::<f64>().exp();
    let (got, side) = placed(&engine, || engine.read(&powers));
    assert!(
        side == Side::Cpu
            && got.iter().zip([0.0, 1.0, -1.0]).all(|(got, x)| (got - f64::exp(x)).abs() < 1e-15)
    );
    assert_eq!(engine.estimate(&powers)?.gpu, None);
    assert!(matches!(
        without_doubles().gpu()?.read(&Array::scalar(1.0_f64).exp()),
        Err(Error::Unsupported { .. })
    ));
    Ok(())
}

#[test]
fn a_transform_that_the_gpu_cannot_bind_goes_to_the_cpu() -> Result<()> {
    let cramped =
        Engine::builder().limits(Limits { max_storage_buffer_binding_size: 1 << 16, ..Limits::default() });
    let (engine, peak) =
        (with_a_card(cramped.clone()), Array::from_vec(vec![1.0_f32; 1 << 21]).rfft(0).re().max());
    assert!(matches!(cramped.gpu()?.scalar(&peak), Err(Error::Limit { .. })));
    assert_eq!(placed(&engine, || engine.scalar(&peak)), (2_097_152.0, Side::Cpu));
    Ok(())
}

#[test]
fn wgsl_goes_to_any_adapter_and_the_cpu_says_why_it_cannot_run_it() -> Result<()> {
    let twice: Array<u32> =
        Wgsl::new("fn twice(x: u32) -> u32 { return 2u * x; }")?.call("twice", Array::from_vec(vec![4_u32]));
    let (engine, cpu) = (Engine::new()?, Engine::cpu()?);
    assert_eq!(placed(&engine, || engine.read(&twice)), (vec![8], Side::Gpu));
    assert_eq!(engine.estimate(&twice)?.cpu, None);
    assert_fails(cpu.read(&twice), &["`twice`", "cannot run on the CPU"]);
    assert_fails(cpu.estimate(&twice), &["`twice`"]);
    assert_fails(cpu.to_buffer(&twice, BufferUsages::VERTEX), &["to_buffer", "only the CPU"]);
    assert!(matches!(cpu.read(&ENGINE.upload(&[1_u8])?), Err(Error::ForeignArray)));

    if engine.device().unwrap().adapter_info().device_type == DeviceType::Cpu {
        let x = engine.upload(&vec![2.0_f32; 1 << 20])?;
        assert_eq!(placed(&engine, || engine.scalar(&x.pow(&x).sort().max())), (4.0, Side::Cpu));
    }
    Ok(())
}

#[test]
fn impossible_speeds_and_a_missing_adapter_are_errors() {
    let mut speeds = Speeds::typical(DeviceType::IntegratedGpu);
    (speeds.launch, speeds.upload_bytes_per_second) = (Duration::MAX, f64::NAN);
    assert_fails(Engine::builder().speeds(speeds).auto(), &["positive", "NaN"]);
    assert_fails(Engine::builder().adapter("no such card").auto(), &["no such card"]);
}

#[test]
fn the_cpu_gives_the_same_bits_with_any_number_of_threads() -> Result<()> {
    let x = Array::<f32>::random_normal([2_200_003], 1);
    let read = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Engine::cpu()?.read((&x.sum(), &x.var(), &x.cumsum(), &x.argsort())))
    };
    let (one, five) = (read(1)?, read(5)?);
    let values = Engine::cpu()?.read(&x)?;
    assert!(one == five && one.3.is_sorted_by_key(|&index| (values[index as usize], index)));
    Ok(())
}

/// Alone, a sum reads its input where it lies, a whole task at once. Beside another result it goes by blocks.
#[test]
fn the_cpu_sums_an_input_as_finely_alone_as_beside_other_results() -> Result<()> {
    let engine = Engine::cpu()?;
    let x = engine.eval(&Array::<f32>::full([1_200_000], 0.1))?;
    for x in [x.reshape([1_200_000, 1]), x.reshape([150, 8000]), x.reshape([400_000, 3])] {
        let (sums, maxima) = (x.sum_axis(0), x.max_axis(0));
        assert!(engine.read(&sums)? == engine.read((&sums, &maxima))?.0);
    }
    Ok(())
}

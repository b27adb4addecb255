//! What checks cost, and how far their marks go. The conformance suite has what they find.

use wavefold::wgpu::DeviceType;
use wavefold::{AnyArray, Array, Bins, Engine, Result, Scan, Side, Speeds};

use crate::{ENGINE, assert_fails, fresh};

fn kernels(array: impl Into<AnyArray>) -> Vec<String> {
    ENGINE.explain(&array.into()).unwrap().1.into_iter().map(|kernel| kernel.wgsl).collect()
}

fn is_checked(array: impl Into<AnyArray>) -> bool {
    kernels(array).iter().any(|wgsl| wgsl.contains("fn mark_"))
}

#[test]
fn a_check_takes_no_kernel_and_no_round_trip_of_its_own() -> Result<()> {
    let engine = fresh();
    let (x, at) = (Array::from_vec(vec![1.0_f32; 100]), Array::from_vec(vec![3_u32; 64]));
    for array in
        [x.gather(&at), x.gather(&at).exp().sum(), x.gather(&at).cumsum(), at.cumsum().cast::<f32>().max()]
    {
        let alone = kernels(array.clone());
        assert_eq!(alone.iter().filter(|wgsl| wgsl.contains("fn mark_")).count(), 1);
        assert!(alone.iter().all(|wgsl| wgsl.contains("fn write_")), "a kernel stores nothing");
        let before = engine.stats().submissions;
        engine.read(&array)?;
        assert_eq!(engine.stats().submissions, before + 1);
    }
    assert_eq!(kernels(x.gather(&at).exp().sum()).len(), 1);
    assert_eq!(kernels(x.gather(&at).cumsum()).len(), 1);
    assert_eq!(kernels(at.cumsum()).len(), 1);
    Ok(())
}

#[test]
fn a_range_makes_a_check_needless() -> Result<()> {
    let (x, any) = (Array::from_vec(vec![1.0_f32; 300]), Array::from_vec(vec![3_u32; 8]));
    let signed = any.cast::<i32>();
    let safe = [
        ENGINE.eval(&x.argsort())?,
        x.gt(0.0).nonzero(),
        x.argmax(),
        Array::arange(150) * 2 + 1,
        &any % 300,
        &any & 255,
        &any >> 24,
        any.minimum(299),
        any.cast::<u8>().cast(),
        signed.clamp(0, 299).cast(),
        signed.mod_floor(300).cast(),
    ];
    assert!(safe.iter().all(|at| !is_checked(x.gather(at))));
    let doubtful =
        [&any % 301, &any >> 23, Array::arange(300) - 1, signed.minimum(299).cast(), (&signed % 300).cast()];
    assert!(doubtful.iter().all(|at| is_checked(x.gather(at))));

    assert!(!is_checked(any.cast::<u8>().cumsum()) && !is_checked(any.gt(0).cumprod()));
    assert!(!is_checked(any.cumsum_with(Scan::inclusive().wrapping())) && is_checked(any.cumsum()));
    assert!(
        !is_checked(x.histogram(&Bins::even(2, 0.0, 1.0)))
            && !is_checked(x.sum_segments(&Array::from_vec(vec![0, 9])))
    );
    Ok(())
}

#[test]
fn the_last_byte_to_outgrow_a_running_sum_is_found() -> Result<()> {
    let (engine, most) = (Engine::cpu()?, u32::MAX as usize / 255);
    assert_eq!(engine.scalar(&Array::full([most], 255_u8).cumsum().max())?, u32::MAX);
    assert_fails(
        engine.scalar(&Array::full([most + 1], 255_u8).cumsum().max()),
        &["does not fit u32", file!()],
    );
    Ok(())
}

#[test]
fn a_mark_outlasts_any_number_of_steps_and_takes_no_more_room() -> Result<()> {
    for engine in [fresh(), Engine::cpu()?] {
        let (good, bad) = (engine.upload(&[1_u32, 0])?, engine.upload(&[0_u32, 2])?);
        let mut x = engine.upload(&[1.0_f32, 2.0])?;
        let mut used = Vec::new();
        for step in 0..600 {
            x = engine.eval(&x.gather(if step == 300 { &bad } else { &good }))?;
            used.push(engine.stats().used_bytes);
            assert!(step != 299 || engine.read(&x)? == [1.0, 2.0]);
        }
        assert_eq!(used[10], used[599]);
        assert_fails(engine.scalar(&x.sum()), &["index 2 is out of range for a length of 2", file!()]);
    }
    Ok(())
}

#[test]
fn a_mark_goes_from_one_side_to_the_other() -> Result<()> {
    let engine = Engine::builder().speeds(Speeds::typical(DeviceType::DiscreteGpu)).auto()?;
    let (large, small) = (engine.upload(&vec![1_u32 << 20; 1 << 20])?, Array::from_vec(vec![5_u32]));
    let (from_gpu, from_cpu) =
        (engine.eval(&large.gather(&large).max())?, engine.eval(&small.gather(&small))?);
    let (on_cpu, on_gpu) = (from_gpu.cast::<f64>().exp(), (&large + from_cpu).sum());
    assert_eq!((engine.estimate(&on_cpu)?.choice, engine.estimate(&on_gpu)?.choice), (Side::Cpu, Side::Gpu));
    assert_fails(engine.read(&on_cpu), &["index 1048576 "]);
    assert_fails(engine.read(&on_gpu), &["index 5 "]);
    Ok(())
}

#[test]
fn a_streamed_job_is_checked() -> Result<()> {
    let engine = Engine::builder().memory_budget(2 << 20).gpu()?;
    let (table, mut indices) = (Array::from_vec(vec![0_u32, 1]), vec![1_u32; 1_000_000]);
    assert_eq!(engine.read(&table.gather(&Array::from_vec(indices.clone())).cumsum())?[999_999], 1_000_000);
    indices[700_001] = u32::MAX - 9;
    let indices = Array::from_vec(indices);
    assert_fails(engine.read(&table.gather(&indices)), &["index 4294967286 "]);
    assert_fails(engine.read(&indices.cumsum()), &["does not fit u32"]);
    Ok(())
}

#[test]
fn a_long_chain_of_checks_builds_runs_and_drops() -> Result<()> {
    let at = Array::from_vec(vec![1_u32, 0]);
    let chain = (0..20_001).fold(Array::from_vec(vec![0_u32, 1]), |x, _| at.gather(&x).materialize());
    assert_eq!(Engine::cpu()?.read(&chain)?, [1, 0]);
    Ok(())
}

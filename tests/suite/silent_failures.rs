//! Work that fails with no word from wgpu, as on Metal, and kernels that a driver refuses.

use std::cell::Cell;
use std::ops::Range;

use wavefold::wgpu::{self, DeviceType, Features};
use wavefold::{Array, Engine, EngineBuilder, Error, Result, Side, Speeds};
use wavefold_ops::testing::{drop_commands, rewrite_kernels};

use crate::assert_fails;

thread_local! {
    /// The passes and runs of copies so far, and those that are to be left out.
    static RUNS: Cell<usize> = const { Cell::new(0) };
    static DOOMED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

fn doom(runs: Range<usize>) {
    RUNS.set(0);
    DOOMED.set((runs.start, runs.end));
}

fn is_doomed() -> bool {
    (DOOMED.get().0..DOOMED.get().1).contains(&RUNS.replace(RUNS.get() + 1))
}

/// Gives one more than its number.
type Job = fn(&Engine, u32) -> Result<u32>;

fn in_a_frame(engine: &Engine, array: &Array<u32>) -> Result<u32> {
    let (device, queue) = engine.device().zip(engine.queue()).unwrap();
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut later = engine.read_later(&mut encoder, array)?;
    queue.submit([encoder.finish()]);
    device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
    Ok(later.try_take()?.unwrap()[0])
}

fn jobs() -> [(EngineBuilder, Job); 6] {
    let staged =
        Engine::builder().disable_features(Features::MAPPABLE_PRIMARY_BUFFERS | Features::IMMEDIATES);
    [
        (Engine::builder(), |engine, number| engine.scalar(&(engine.upload(&[number])? + 1))),
        // Each step is a submission of its own, and the last only copies.
        (staged.clone(), |engine, number| {
            let x = engine.upload(&[number])?;
            engine.wait()?;
            let y = engine.eval(&(x + 1))?;
            engine.wait()?;
            engine.scalar(&y)
        }),
        // Large enough to be read where it lies, on an adapter that can.
        (Engine::builder(), |engine, number| Ok(engine.read(&(Array::full([300_000], number) + 1))?[0])),
        (Engine::builder(), |engine, number| {
            engine.scalar(&engine.explain(&(engine.upload(&[number])? + 1))?.0)
        }),
        (staged.clone(), |engine, number| in_a_frame(engine, &(Array::from_vec(vec![number]) + 1))),
        (staged.memory_budget(1 << 20), |engine, number| {
            Ok(engine.read(&(Array::from_vec(vec![number; 140_000]) + 1))?[70_000])
        }),
    ]
}

#[test]
fn work_that_did_not_run_is_never_a_result() -> Result<()> {
    for (builder, job) in jobs() {
        let mut failures = 0;
        for first in 0.. {
            // One command buffer fails, or all of a submission's.
            for count in [1, 4] {
                doom(0..0);
                let engine = drop_commands(builder.clone(), is_doomed).gpu()?;
                // This leaves a likely result, and a receipt, in every buffer that the next run will use.
                assert_eq!(job(&engine, 10)?, 11);
                doom(first..first + count);
                match job(&engine, 20) {
                    Ok(value) => assert_eq!(value, 21),
                    Err(Error::DeviceLost { reason, .. }) if reason.contains("did not run") => {
                        assert!(matches!(engine.wait(), Err(Error::DeviceLost { .. })));
                        failures += 1;
                    }
                    // A host's submission is its own affair, and the engine goes on.
                    failed => {
                        assert_fails(failed, &["failed on the device"]);
                        failures += 1;
                    }
                }
            }
            if RUNS.get() <= first || first == 9 {
                break;
            }
        }
        assert!(failures >= 4);
    }
    Ok(())
}

#[test]
fn a_kernel_that_is_refused_goes_to_the_cpu_if_that_may_be_used() -> Result<()> {
    let builder = rewrite_kernels(Engine::builder(), |wgsl| wgsl.replace("fn mul_u32", "not WGSL"));
    assert_fails(
        builder.clone().gpu()?.read(&(Array::<u32>::arange(3) * 2)),
        &["compiling the kernel", "mul"],
    );

    let engine = builder.speeds(Speeds::typical(DeviceType::DiscreteGpu)).auto()?;
    let x = engine.upload(&vec![3_u32; 1 << 20])?;
    let (refused, taken) = ((&x * 2).max(), (&x + 2).max());
    assert_eq!(engine.estimate(&refused)?.choice, Side::Gpu);
    assert_eq!((engine.scalar(&refused)?, engine.scalar(&refused)?, engine.scalar(&taken)?), (6, 6, 5));
    assert_eq!((engine.stats().cpu_jobs, engine.stats().gpu_jobs), (2, 1));
    assert_eq!(engine.estimate(&refused)?.gpu, None);
    Ok(())
}

#[test]
fn a_self_check_that_is_refused_costs_only_the_subgroups() -> Result<()> {
    let engine =
        rewrite_kernels(Engine::builder(), |wgsl| wgsl.replace("@builtin(subgroup_id)", "not WGSL")).gpu()?;
    assert_eq!(engine.scalar(&Array::<u32>::arange(1000).sum())?, 499_500);
    Ok(())
}

#[test]
fn arithmetic_that_fails_its_check_is_not_used() -> Result<()> {
    let engine = rewrite_kernels(Engine::builder(), |wgsl| {
        wgsl.replace("u64(a) * u64(b)", "u64(a * b)")
            .replace("pack2x16float(vec2(x, 0.0))", "pack2x16float(vec2(x, 0.0)) / 2u * 2u")
    })
    .gpu()?;
    assert_eq!(engine.read(&(Array::from_vec(vec![1_u64 << 31]) * (1 << 31)))?, [1 << 62]);
    let odd = wavefold::f16::from_bits(0x3c01);
    assert_eq!(engine.read(&(Array::from_vec(vec![odd]) * wavefold::f16::ONE))?, [odd]);
    Ok(())
}

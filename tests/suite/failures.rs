//! A lost device, or no memory, before each call into wgpu that a job makes.

use std::cell::Cell;
use std::ops::Range;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use wavefold::wgpu::{self, BufferUsages, Features};
use wavefold::{Array, Engine, EngineBuilder, Error, Result};
use wavefold_ops::testing::sabotage;

use crate::fresh;

thread_local! {
    /// The calls that could have failed so far, and those that are to.
    static CALLS: Cell<usize> = const { Cell::new(0) };
    static DOOMED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

fn doom(calls: Range<usize>) {
    CALLS.set(0);
    DOOMED.set((calls.start, calls.end));
}

fn doomed() -> bool {
    (DOOMED.get().0..DOOMED.get().1).contains(&CALLS.replace(CALLS.get() + 1))
}

fn lose(_: &str, device: &wgpu::Device) -> Result<()> {
    if doomed() {
        device.destroy();
    }
    Ok(())
}

fn exhaust(action: &str, _: &wgpu::Device) -> Result<()> {
    let takes_memory =
        ["allocating", "compiling", "binding buffers"].iter().any(|start| action.starts_with(start));
    if takes_memory && doomed() { Err(wavefold_core::raise::out_of_memory(action)) } else { Ok(()) }
}

type Job = fn(&Engine) -> Result<Vec<u32>>;

/// With the options that each needs. Each gives 2, 3, 4.
fn jobs() -> [(EngineBuilder, Job); 5] {
    let staged =
        Engine::builder().disable_features(Features::MAPPABLE_PRIMARY_BUFFERS | Features::IMMEDIATES);
    let in_place: Job =
        |engine| Ok(engine.read(&(engine.upload(&Vec::from_iter(1..300_000_u32))? + 1))?[..3].to_vec());
    let asynchronous: Job = |engine| {
        pollster::block_on(async {
            let x = engine.eval_async(&(engine.upload_async(&[1_u32, 2, 3]).await? + 1)).await?;
            engine.wait_async().await?;
            engine.read_async(&x).await
        })
    };
    let frame: Job = |engine| {
        let (device, buffer) = (
            engine.device().unwrap(),
            engine.to_buffer(&Array::from_vec(vec![1_u32, 2, 3]), BufferUsages::empty())?,
        );
        let (x, mut encoder) =
            (engine.wrap::<u32>(&buffer, 3)?, device.create_command_encoder(&Default::default()));
        engine.plan().write(&(&x + 1), &buffer, 0).build()?.encode(&mut encoder)?;
        let mut later = engine.read_later(&mut encoder, &x)?;
        engine.queue().unwrap().submit([encoder.finish()]);
        std::iter::repeat_with(|| later.try_take().transpose()).flatten().next().unwrap()
    };
    [
        (staged.clone(), |engine| engine.read(&(engine.upload(&[1_u32, 2, 3])? + 1))),
        (Engine::builder(), in_place),
        (Engine::builder(), asynchronous),
        (staged.clone(), frame),
        (staged.memory_budget(1 << 20), |engine| {
            Ok(engine.read(&(Array::from_vec(Vec::from_iter(1..140_000_u32)) + 1))?[..3].to_vec())
        }),
    ]
}

/// Runs `trial` with each number of calls in turn, until a job makes fewer than that.
fn at_each_call(open: impl Fn() -> Engine, count: usize, trial: impl Fn(&Engine)) {
    let mut first = 0;
    loop {
        doom(0..0);
        let engine = open();
        doom(first..first + count);
        trial(&engine);
        if CALLS.get() <= first {
            return assert!(first > 3);
        }
        // A streamed job's later pages are like its first.
        first += 1 + first / 24;
    }
}

fn is_lost<T: std::fmt::Debug>(result: Result<T>) {
    assert!(matches!(result, Err(Error::DeviceLost { .. })), "{result:?}");
}

#[test]
fn after_a_loss_every_call_fails() {
    for (number, (builder, job)) in jobs().into_iter().enumerate() {
        let builder = sabotage(builder, lose);
        // On a host's device nobody tells the engine of the loss.
        let as_guest = || {
            let host = builder.clone().gpu().unwrap();
            builder.clone().on_wgpu(host.device().unwrap(), host.queue().unwrap()).unwrap()
        };
        let trial = |engine: &Engine| {
            match job(engine) {
                Ok(values) => assert_eq!(values, [2, 3, 4]),
                failed => is_lost(failed),
            }
            if CALLS.get() > DOOMED.get().0 {
                is_lost(job(engine));
                is_lost(engine.wait());
                is_lost(engine.eval(&Array::<u32>::arange(3)));
            }
        };
        at_each_call(|| builder.clone().gpu().unwrap(), 1, trial);
        if number % 3 == 0 {
            at_each_call(as_guest, 1, trial);
        }
    }
}

#[test]
fn a_pending_read_ends_when_the_device_is_lost() -> Result<()> {
    let (engine, array) = (Engine::builder().auto()?, Array::<u32>::arange(1 << 22).cumsum());
    let gpu = fresh();
    let mut pending = pin!(gpu.read_async(&array));
    let first = pending.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    gpu.device().unwrap().destroy();
    match if let Poll::Ready(result) = first { result } else { pollster::block_on(pending) } {
        Ok(values) => assert_eq!(values[..4], [0, 1, 3, 6]),
        failed => is_lost(failed),
    }
    // Work that would have gone to the CPU fails too.
    engine.device().unwrap().destroy();
    engine.device().unwrap().poll(wgpu::PollType::Poll).ok();
    is_lost(engine.read(&Array::<u32>::arange(3)));
    Ok(())
}

#[test]
fn out_of_memory_is_tried_again_once_and_leaves_the_engine_usable() {
    for (builder, job) in jobs() {
        let open = || sabotage(builder.clone(), exhaust).gpu().unwrap();
        at_each_call(open, 1, |engine| assert_eq!(job(engine).unwrap(), [2, 3, 4]));
        at_each_call(open, 1000, |engine| {
            let (result, calls) = (job(engine), CALLS.get());
            assert_eq!(
                matches!(result, Err(Error::OutOfMemory { .. })),
                calls > DOOMED.get().0,
                "{result:?}"
            );
            doom(0..0);
            assert_eq!(job(engine).unwrap(), [2, 3, 4]);
            CALLS.set(calls);
        });
    }
}

#[test]
fn out_of_memory_frees_the_pool() -> Result<()> {
    let engine = sabotage(Engine::builder(), exhaust).gpu()?;
    drop(engine.eval(&Array::<u32>::arange(1 << 20))?);
    assert_eq!(engine.stats().idle_bytes, 4 << 20);
    doom(0..1);
    let _kept = engine.eval(&Array::<u32>::arange(64))?;
    assert_eq!(engine.stats().idle_bytes, 0);
    Ok(())
}

#[test]
fn a_long_job_is_cut_into_short_submissions() -> Result<()> {
    let host = fresh();
    let engine = Engine::from_wgpu(host.device().unwrap(), host.queue().unwrap())?;
    // One kernel, of a size that is long for this kind of adapter.
    let side = if host.device().unwrap().adapter_info().device_type == wgpu::DeviceType::Cpu {
        4096
    } else {
        16_384
    };
    let (tall, terms) = (Array::<f32>::ones([side, side * side / (1 << 18)]), side * side / (1 << 18));
    let product = engine.eval(&tall.matmul(&tall.transpose()))?;
    engine.wait()?;
    assert!(engine.stats().submissions >= 4, "{:?}", engine.stats());
    assert_eq!(engine.scalar((&product.min(), &product.max()))?, (terms as f32, terms as f32));
    Ok(())
}

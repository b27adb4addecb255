use std::sync::atomic::{AtomicBool, Ordering};

use wavefold::wgpu::{self, BufferUsages};
use wavefold::{Array, DType, Engine, Error, Param, Result, Wgsl};
use wavefold_validation::{DTYPES, with_type};

use super::Host;
use crate::assert_fails;

#[test]
fn the_hosts_handlers_hear_its_errors_and_none_of_ours() -> Result<()> {
    let host = Host::new(false);
    let (engine, destroyed) = (&host.engine, host.buffer(&[1.0_f32]));
    let gone = host.wrap(&destroyed);
    host.submit(host.encoder());
    destroyed.destroy();
    assert_fails(engine.read(&gone), &["destroyed"]);
    assert_fails(engine.plan().write(&Array::scalar(1.0_f32), &destroyed, 0).build(), &["destroyed"]);

    let descriptor = wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: BufferUsages::STORAGE,
        mapped_at_creation: true,
    };
    let mapped = host.device.create_buffer(&descriptor);
    assert_fails(engine.read(&host.wrap(&mapped)), &["mapped"]);
    mapped.unmap();
    assert_eq!(host.read(&mapped), [0.0]);

    let wide = Wgsl::new(
        "@group(0) @binding(0) var<storage, read_write> y: u32; @compute @workgroup_size(1024) fn main() { y = 1u; }",
    )?;
    assert_fails(
        engine.read(&wide.kernel("main", [1; 3]).output("y", []).result::<u32>("y")),
        &["1024", "256"],
    );
    assert_eq!(host.take_heard(), [""; 0]);

    host.empty(u64::MAX / 2, BufferUsages::STORAGE);
    assert_eq!(host.take_heard().len(), 1);
    assert_eq!(engine.scalar(&Array::from_vec(vec![1_u8, 2, 3]).sum())?, 6);
    Ok(())
}

#[test]
fn the_host_hears_of_a_loss_and_the_engine_gives_errors() -> Result<()> {
    let host = Host::new(false);
    let (x, mut encoder) = (host.engine.upload(&[1.0_f32, 2.0])?, host.encoder());
    let mut later = host.engine.read_later(&mut encoder, &x.sum())?;
    host.device.destroy();
    host.submit(encoder);
    assert!(matches!(host.engine.read(&(&x + 1.0)), Err(Error::DeviceLost { .. })));
    assert!(matches!(later.try_take(), Err(Error::DeviceLost { .. })));
    host.idle();
    assert_eq!(host.take_heard(), ["lost: Destroyed"]);
    Ok(())
}

/// The versions of wgpu differ in which types a shader must ask for.
#[test]
fn every_type_computes_on_a_hosts_device() -> Result<()> {
    let host = Host::new(true);
    let has_doubles = host.device.features().contains(wgpu::Features::SHADER_F64);
    let x = host.engine.upload(&[1.0_f32, 0.0, 1.0])?;
    for &dtype in DTYPES.iter().filter(|&&dtype| has_doubles || dtype != DType::F64) {
        let back = with_type!(Element T = dtype => host.engine.eval(&x.cast::<T>())?.cast::<f32>());
        assert_eq!(host.engine.read(&back.unwrap())?, [1.0, 0.0, 1.0], "{dtype}");
    }
    Ok(())
}

#[test]
fn a_wrapped_buffer_is_live_and_eval_takes_a_snapshot() -> Result<()> {
    let host = Host::new(false);
    let buffer = host.buffer(&[1.0_f32, 2.0]);
    let live = host.wrap(&buffer);
    let (snapshot, doubled) = host.engine.eval((&live, &(&live * 2.0)))?;
    host.queue.write_buffer(&buffer, 0, bytemuck::bytes_of(&5.0_f32));
    assert_eq!(host.engine.read(vec![&live, &snapshot, &doubled])?, [[5.0, 2.0], [1.0, 2.0], [2.0, 4.0]]);
    Ok(())
}

#[test]
fn a_results_buffer_is_the_hosts_to_keep() -> Result<()> {
    let host = Host::new(false);
    let buffer =
        host.engine.to_buffer(&Array::from_vec(vec![3.0_f32, 1.0, 2.0]).sort(), BufferUsages::VERTEX)?;
    host.engine.read(&Array::full([3], 9.0_f32))?;
    assert!(buffer.usage().contains(BufferUsages::VERTEX));
    assert_eq!(host.read(&buffer), [1.0, 2.0, 3.0]);
    Ok(())
}

#[test]
fn another_thread_may_poll_and_submit_all_the_while() -> Result<()> {
    let (host, done) = (Host::new(false), AtomicBool::new(false));
    let work = || -> Result<()> {
        let (engine, buffer, step) = (&host.engine, host.buffer(&[0.0_f32; 300]), Param::new(0.0_f32));
        let mut plan = engine.plan().write(&(host.wrap(&buffer) + &step), &buffer, 0).build()?;
        for round in 1..=150_u32 {
            let x = engine.eval(&(engine.upload(&vec![round; 1000])? + round))?;
            let mut encoder = host.encoder();
            plan.set(&step, round as f32)?;
            plan.encode(&mut encoder)?;
            let mut later = engine.read_later(&mut encoder, &host.wrap(&buffer).max())?;
            assert_eq!(pollster::block_on(engine.scalar_async(&x.sum()))?, 2000 * u64::from(round));
            host.submit(encoder);
            let taken = std::iter::repeat_with(|| later.try_take()).find_map(Result::transpose);
            assert_eq!(taken.unwrap()?, [(round * (round + 1) / 2) as f32]);
            assert_eq!(engine.scalar(&x.max())?, 2 * round);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let own = host.buffer(&[0_u32; 16]);
            while !done.load(Ordering::Relaxed) {
                host.queue.write_buffer(&own, 0, &[1; 64]);
                host.submit(host.encoder());
                host.idle();
            }
        });
        let outcome = scope.spawn(work).join();
        done.store(true, Ordering::Relaxed);
        outcome.unwrap()
    })
}

/// wgpu 30 panics in a wait that times out just before another thread sees the queue empty.
#[test]
fn many_threads_may_wait_for_one_job() -> Result<()> {
    let host = Host::new(false);
    let count = 2_000_000;
    for _ in 0..60 {
        let total = host.engine.eval(&Array::<u32>::arange(count).sum())?;
        std::thread::scope(|scope| {
            for _ in 0..64 {
                scope.spawn(|| host.engine.wait().unwrap());
            }
        });
        assert_eq!(host.engine.scalar(&total)?, (count * (count - 1) / 2) as u64);
    }
    Ok(())
}

#[test]
fn asking_for_speed_adds_to_what_the_host_asked_for() -> Result<()> {
    let adapter = pollster::block_on(super::INSTANCE.request_adapter(&Default::default())).unwrap();
    let own = wgpu::Limits { max_bind_groups: 2, ..Default::default() };
    let mut descriptor = wgpu::DeviceDescriptor {
        required_features: wgpu::Features::DEPTH_CLIP_CONTROL,
        required_limits: own,
        ..Default::default()
    };
    wavefold::ask_for_speed(&adapter, &mut descriptor);
    assert!(
        descriptor
            .required_features
            .contains(wgpu::Features::DEPTH_CLIP_CONTROL | (adapter.features() & wgpu::Features::SUBGROUP))
    );
    let limits = &descriptor.required_limits;
    assert_eq!((limits.max_bind_groups, limits.max_immediate_size), (2, adapter.limits().max_immediate_size));

    let host = Host::new(true);
    let engine = Engine::builder().memory_budget(1024).on_wgpu(&host.device, &host.queue)?;
    assert!(matches!(engine.eval(&Array::<u8>::ones([2000])), Err(Error::OverBudget { .. })));
    Ok(())
}

#[test]
fn a_read_in_a_submission_that_wgpu_refuses_is_an_error() -> Result<()> {
    let host = Host::new(false);
    let (x, mut encoder) = (host.engine.upload(&[1.0_f32, 2.0])?, host.encoder());
    let earlier = host.engine.read_later(&mut encoder, &x.max())?;
    host.submit(encoder);
    assert_eq!(host.take(earlier), [2.0]);

    let mut encoder = host.encoder();
    let mut later = host.engine.read_later(&mut encoder, &x.sum())?;
    encoder.clear_buffer(&host.empty(4, BufferUsages::VERTEX), 0, None);
    host.submit(encoder);
    host.idle();
    assert_fails(later.try_take(), &["refused"]);
    assert!(!host.take_heard().is_empty());
    assert_eq!(host.engine.scalar(&x.sum())?, 3.0);
    Ok(())
}

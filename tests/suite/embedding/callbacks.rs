//! A host's callbacks, which wgpu runs inside whichever call polls or submits next.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use wavefold::wgpu::BufferUsages;
use wavefold::{Array, Engine, Result};

use super::Host;

type Call = fn(&Host, &Array<f32>) -> Result<f32>;

/// Each gives 3. They meet a callback as they submit, as they poll, on the polling thread, and as they try a buffer.
const CALLS: [(Call, bool); 4] = [
    (|host, x| host.engine.scalar(&x.sum()), false),
    (|host, _| host.engine.wait().map(|()| 3.0), true),
    (|host, _| pollster::block_on(host.engine.wait_async()).map(|()| 3.0), true),
    (|host, _| host.engine.scalar(&host.wrap(&host.buffer(&[1.0_f32, 2.0])).sum()), false),
];

/// Leaves `callback` for the next poll or submission to run. With `busy`, the engine has work to wait for then.
fn make_due(host: &Host, busy: bool, callback: impl FnOnce() + Send + 'static) {
    host.engine.wait().unwrap();
    if busy {
        drop(host.engine.to_buffer(&Array::<u32>::ones([4]), BufferUsages::empty()).unwrap());
    }
    host.queue.on_submitted_work_done(callback);
}

/// Runs `trial` with each call, on a thread of its own so that a deadlock is a failure.
fn with_each_call(trial: fn(&Host, &Array<f32>, Call, bool)) {
    for (call, busy) in CALLS {
        let (done, finished) = mpsc::channel();
        let worker = thread::spawn(move || {
            let host = Host::new(false);
            let x = host.engine.upload(&[1.0_f32, 2.0]).unwrap();
            trial(&host, &x, call, busy);
            assert_eq!(host.engine.scalar(&x.sum()).unwrap(), 3.0);
            done.send(())
        });
        assert_ne!(finished.recv_timeout(Duration::from_secs(120)), Err(mpsc::RecvTimeoutError::Timeout));
        worker.join().unwrap().unwrap();
    }
}

#[test]
fn a_callback_may_call_the_engine() {
    with_each_call(|host, x, call, busy| {
        let (engine, (send, results)) = (host.engine.clone(), mpsc::channel());
        make_due(host, busy, move || {
            engine.wait().unwrap();
            let y = engine.upload(&[4_u32, 5]).unwrap();
            let later = pollster::block_on(engine.scalar_async(&y.max())).unwrap();
            // Nor does it hold up another thread, for which it then waits.
            let sum = thread::scope(|scope| scope.spawn(|| engine.scalar(&y.sum())).join().unwrap());
            send.send((later, sum.unwrap())).unwrap();
        });
        assert_eq!(call(host, x).unwrap(), 3.0);
        host.idle();
        assert_eq!(results.recv(), Ok((5, 9)));
    });
}

#[test]
fn a_callbacks_panic_reaches_the_host_and_the_engine_lives() {
    with_each_call(|host, x, call, busy| {
        make_due(host, busy, || panic!("the host's own"));
        // On the polling thread it may come just too late for the call that was waiting.
        let calls = || {
            (0..10_000)
                .for_each(|_| assert_eq!(call(host, x).and(host.engine.scalar(&x.sum())).unwrap(), 3.0))
        };
        let panic = catch_unwind(AssertUnwindSafe(calls)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the host's own"));
    });
}

#[test]
fn a_callbacks_error_reaches_the_hosts_handler() {
    with_each_call(|host, x, call, busy| {
        let (device, (send, ran)) = (host.device.clone(), mpsc::channel());
        make_due(host, busy, move || {
            let _ = device.create_buffer(&wavefold::wgpu::BufferDescriptor {
                label: Some("the host's own"),
                size: 4,
                usage: BufferUsages::empty(),
                mapped_at_creation: false,
            });
            send.send(()).unwrap();
        });
        assert_eq!(call(host, x).unwrap(), 3.0);
        ran.recv().unwrap();
        assert!(matches!(&host.take_heard()[..], [error] if error.contains("the host's own")));
    });
}

#[test]
fn a_read_survives_a_panic_that_drops_its_callback() -> Result<()> {
    let host = Host::new(false);
    let (mut encoder, own) = (host.encoder(), host.empty(4, BufferUsages::MAP_READ | BufferUsages::COPY_DST));
    encoder.clear_buffer(&own, 0, None);
    encoder.map_buffer_on_submit(&own, wavefold::wgpu::MapMode::Read, .., |_| panic!("the host's own"));
    let mut later = host.engine.read_later(&mut encoder, &Array::<u32>::arange(4).sum())?;
    host.submit(encoder);
    assert!(catch_unwind(AssertUnwindSafe(|| host.idle())).is_err());
    assert_eq!(std::iter::repeat_with(|| later.try_take()).find_map(Result::transpose).unwrap()?, [6]);
    drop(later);
    assert_eq!(host.engine.scalar(&Array::<u32>::arange(5).sum())?, 10);
    Ok(())
}

#[test]
fn a_hosts_error_on_the_engines_own_device_does_not_lose_it() -> Result<()> {
    let engine = Engine::gpu()?;
    let device = engine.device().unwrap();
    let mistake = || {
        device.create_shader_module(wavefold::wgpu::ShaderModuleDescriptor {
            label: None,
            source: wavefold::wgpu::ShaderSource::Wgsl("not WGSL".into()),
        })
    };
    // With no handler, wgpu tells of an error by a panic.
    assert!(catch_unwind(AssertUnwindSafe(mistake)).is_err());
    assert_eq!(engine.scalar(&Array::<u32>::arange(5).sum())?, 10);
    Ok(())
}

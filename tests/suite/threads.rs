use std::pin::pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

use wavefold::{Array, Engine, Result, wgpu};
use wavefold_ops::testing::sabotage;

use crate::{ENGINE, fresh};

fn sum(engine: &Engine, scale: i32) -> i64 {
    engine.scalar(&(engine.upload(&[1_i32, 2, 3]).unwrap() * scale).sum()).unwrap()
}

#[test]
fn eight_threads_open_their_own_engines() {
    let threads: Vec<_> = (0..8).map(|_| thread::spawn(|| sum(&fresh(), 1))).collect();
    assert!(threads.into_iter().all(|thread| thread.join().unwrap() == 6));
}

#[test]
fn eight_threads_share_an_engine() {
    thread::scope(|scope| {
        for first in (0..800).step_by(100) {
            scope.spawn(move || {
                (first..first + 100).for_each(|scale| assert_eq!(sum(&ENGINE, scale), 6 * i64::from(scale)))
            });
        }
    });
}

#[test]
fn futures_are_send_and_finish_with_nobody_polling_wgpu() -> Result<()> {
    let job = async {
        let engine = Engine::gpu_async().await?;
        let x = engine.upload_async(&vec![2_u32; 5_000_000]).await?;
        let doubled = engine.eval_async(&(&x + &x)).await?;
        let mut first = [0; 2];
        engine.read_into_async(&doubled.slice(0, ..2), &mut first).await?;
        engine.wait_async().await?;
        Ok::<_, wavefold::Error>((first, engine.scalar_async(&doubled.sum()).await?))
    };
    assert_eq!(thread::spawn(|| pollster::block_on(job)).join().unwrap()?, ([4, 4], 20_000_000));
    Ok(())
}

#[test]
fn a_task_is_woken_only_when_its_result_has_come() -> Result<()> {
    struct Bell(mpsc::Sender<()>);
    impl Wake for Bell {
        fn wake(self: Arc<Self>) {
            self.0.send(()).unwrap();
        }
    }
    let (engine, (bell, rung)) = (fresh(), mpsc::channel());
    let (waker, total) = (Waker::from(Arc::new(Bell(bell))), Array::<u32>::arange(20_000_000).sum());
    let mut read = pin!(engine.scalar_async(&total));
    let mut poll = || read.as_mut().poll(&mut Context::from_waker(&waker));
    assert!(poll().is_pending());
    rung.recv().unwrap();
    assert!(matches!(poll(), Poll::Ready(Ok(199_999_990_000_000))) && rung.try_recv().is_err());
    Ok(())
}

#[test]
fn a_stalled_or_dropped_future_blocks_nobody() -> Result<()> {
    let engine = fresh();
    let large = Array::<u32>::arange(30_000_000);
    {
        let mut stalled = pin!(engine.read_async(&large));
        let _ = stalled.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        assert_eq!(engine.read(&large)?[29_999_999], 29_999_999);
    }
    assert_eq!(sum(&engine, 1), 6);
    Ok(())
}

#[test]
fn large_work_starts_without_another_call() -> Result<()> {
    let engine = fresh();
    let x = Array::<f32>::arange(1 << 23);
    let results: Vec<_> = (0..3).map(|_| engine.eval(&x)).collect::<Result<_>>()?;
    // Dispatches are counted as they are submitted.
    let started = (0..60_000).any(|_| {
        thread::sleep(Duration::from_millis(1));
        engine.stats().dispatches == results.len() as u64
    });
    assert!(started);
    Ok(())
}

/// Or the process could end while the device is at work, which crashes lavapipe.
#[test]
fn dropping_an_engine_waits_for_its_polling_thread() -> Result<()> {
    static BEGUN: AtomicBool = AtomicBool::new(false);
    static ENDED: AtomicBool = AtomicBool::new(false);
    fn dawdle(_: &str, _: &wgpu::Device) -> Result<()> {
        if thread::current().name() == Some("wavefold-poll") {
            BEGUN.store(true, SeqCst);
            thread::sleep(Duration::from_millis(300));
            ENDED.store(true, SeqCst);
        }
        Ok(())
    }

    let (engine, x) = (sabotage(Engine::builder(), dawdle).gpu()?, Array::<f32>::arange(1 << 23));
    let begun = (0..1000).any(|_| {
        // The second is left to the polling thread, if the first is still running.
        (0..2).for_each(|_| drop(engine.eval(&x).unwrap()));
        thread::sleep(Duration::from_millis(50));
        BEGUN.load(SeqCst)
    });
    assert!(begun);
    drop(engine);
    assert!(ENDED.load(SeqCst));
    Ok(())
}

#[test]
fn eight_threads_run_random_operations() {
    thread::scope(|scope| {
        for mut random in (0..8).map(wavefold_validation::Generator::new) {
            scope.spawn(move || {
                (0..6).for_each(|_| wavefold_validation::soak::step(&ENGINE, &mut random, 20_000).unwrap())
            });
        }
    });
    // Some steps abandon their work, and this engine is never dropped.
    ENGINE.wait().unwrap();
}

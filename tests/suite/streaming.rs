use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use wavefold::{Array, Engine, Error, Progress, Result};

use crate::assert_fails;

const MIB: u64 = 1 << 20;

#[test]
fn a_streamed_input_is_sent_about_once_within_the_budget() -> Result<()> {
    let engine = Engine::builder().memory_budget(4 * MIB).gpu()?;
    let x = Array::<u32>::from_shared(Arc::<[u32]>::from_iter(0..8 << 20));
    assert_eq!(engine.scalar(&x.sum())?, (8 << 20) * ((8 << 20) - 1) / 2);
    assert!(engine.read(&x.filter(&(&x % 3).eq(0)))?.into_iter().eq((0..8 << 20).step_by(3)));
    let stats = engine.stats();
    assert!(stats.peak_bytes <= 4 * MIB && stats.uploaded_bytes < 65 * MIB, "{stats:?}");
    assert!(matches!(engine.eval(&(&x + 1)), Err(Error::OverBudget { .. })));
    Ok(())
}

#[test]
fn progress_is_reported_and_a_job_can_be_cancelled() -> Result<()> {
    for (engine, size) in
        [(Engine::builder().memory_budget(2 * MIB).gpu()?, 2 << 20), (Engine::cpu()?, 8 << 20)]
    {
        let (seen, running) =
            (Arc::new(Mutex::new(Vec::<Progress>::new())), Array::from_vec(vec![1_u32; size]).cumsum());
        let log = seen.clone();
        let watched = engine.with_progress(move |progress| {
            log.lock().unwrap().push(progress);
            ControlFlow::Continue(())
        });
        assert_eq!(watched.read(&running)?[size - 1], size as u32);
        let seen = seen.lock().unwrap();
        let last = seen[seen.len() - 1];
        assert!(
            seen.len() >= 4 && seen.is_sorted_by_key(|progress| progress.done) && last.done == last.total,
            "{seen:?}"
        );

        let mut values = vec![0; size];
        let stopped = engine.with_progress(|_| ControlFlow::Break(())).read_into(&running, &mut values);
        assert!(matches!(stopped, Err(Error::Cancelled)) && values[size - 1] == 0);
        assert_eq!((engine.scalar(&running.max())?, engine.stats().used_bytes), (size as u32, 0));
    }
    Ok(())
}

#[test]
fn a_length_on_the_device_is_read_into_any_slice_that_holds_it() -> Result<()> {
    let x = Array::from_vec(vec![5_u8, 1, 7, 2]);
    for engine in [Engine::cpu()?, crate::ENGINE.clone()] {
        for room in [2, 3, 9] {
            let mut values = vec![0; room];
            assert_eq!((engine.read_into(&x.filter(&x.gt(4)), &mut values)?, &values[..2]), (2, &[5, 7][..]));
        }
        assert_fails(engine.read_into(&x.filter(&x.gt(4)), &mut [0]), &["2 elements", "has 1"]);
        assert_fails(engine.read_into(&x, &mut [0; 5]), &["4 elements", "has 5"]);
    }
    Ok(())
}

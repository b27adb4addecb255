//! Mistakes that only the device can see, in a host's frames.

use wavefold::wgpu::BufferUsages;
use wavefold::{Array, Param, Result};

use super::Host;
use crate::assert_fails;

#[test]
fn a_later_encode_returns_a_frames_mistake_once() -> Result<()> {
    for host in Host::both() {
        let (table, output) = (host.buffer(&[10.0_f32, 20.0, 30.0]), host.buffer(&[0.0_f32; 2]));
        let shift = Param::new(0_u32);
        let (picked, line) = (host.wrap(&table).gather(&(Array::<u32>::arange(2) + &shift)), line!());
        let mut plan = host.engine.plan().write(&(picked + 1.0), &output, 0).build()?;
        let before = host.engine.stats();
        let mut frames = |value: u32, count: usize| {
            let mut encoder = host.encoder();
            plan.set(&shift, value)?;
            (0..count).try_for_each(|_| plan.encode(&mut encoder))?;
            host.submit(encoder);
            host.idle();
            Ok::<_, wavefold::Error>(())
        };
        frames(1, 4)?;
        frames(2, 3)?;
        assert_fails(
            frames(0, 1),
            &["index 3 is out of range for a length of 3", &format!("marks.rs:{line}")],
        );
        frames(0, 1)?;
        frames(1, 1)?;
        let after = host.engine.stats();
        assert_eq!((after.buffers_created, after.submissions), (before.buffers_created, before.submissions));
        assert_eq!(host.read(&output), [21.0, 31.0]);

        // A frame that is thrown away makes no mistake, and a timed one does.
        plan.set(&shift, 9)?;
        plan.encode(&mut host.encoder())?;
        let mut encoder = host.encoder();
        drop(plan.encode_timed(&mut encoder)?);
        host.submit(encoder);
        host.idle();
        assert_fails(plan.encode(&mut host.encoder()), &["index 10 "]);
    }
    Ok(())
}

#[test]
fn a_later_read_and_a_new_buffer_return_the_mistake() -> Result<()> {
    let host = Host::new(false);
    let (x, mut encoder) = (Array::from_vec(vec![1_u32, 2]), host.encoder());
    let wrong = x.gather(&x).filter(&x.gt(1));
    let (mut bad, good) = (
        host.engine.read_later(&mut encoder, &wrong)?,
        host.engine.read_later(&mut encoder, &x.gather(&(&x - 1)))?,
    );
    host.submit(encoder);
    assert_eq!(host.take(good), [1, 2]);
    assert_fails(bad.try_take(), &["index 2 ", file!()]);
    assert_fails(host.engine.to_buffer(&wrong, BufferUsages::VERTEX), &["index 2 ", file!()]);
    Ok(())
}

#[test]
fn a_check_sees_a_buffer_before_the_plan_writes_it() -> Result<()> {
    let host = Host::new(false);
    let buffer = host.buffer(&[1_u32, 0]);
    let moved = Array::from_vec(vec![7_u32, 8]).gather(&host.engine.wrap(&buffer, 2)?);
    let plan = host.engine.plan().write(&moved, &buffer, 0).build()?;
    for _ in 0..2 {
        let mut encoder = host.encoder();
        plan.encode(&mut encoder)?;
        host.submit(encoder);
        host.idle();
    }
    assert_fails(plan.encode(&mut host.encoder()), &["index 8 "]);
    Ok(())
}

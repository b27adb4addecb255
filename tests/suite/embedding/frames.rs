use wavefold::wgpu::{BufferUsages, Features};
use wavefold::{Array, Param, Result};

use super::Host;
use crate::assert_fails;

#[test]
fn each_encode_keeps_its_own_parameters() -> Result<()> {
    for host in Host::both() {
        let (buffer, digit) = (host.buffer(&[0.0_f32]), Param::new(9.0_f32));
        let mut plan = host.engine.plan().write(&(host.wrap(&buffer) * 10.0 + &digit), &buffer, 0).build()?;
        let created = host.engine.stats().buffers_created;
        let (mut first, mut second) = (host.encoder(), host.encoder());
        plan.encode(&mut second)?;
        for value in [1.0, 2.0, 2.0, 3.0] {
            plan.set(&digit, value)?;
            plan.encode(&mut first)?;
        }
        plan.set(&digit, 7.0)?;
        assert_eq!(host.engine.stats().buffers_created, created);
        host.queue.submit([first.finish(), second.finish()]);
        assert_eq!(host.read(&buffer), [12_239.0]);

        // Far more than there was room for.
        let mut plan = host.engine.plan().write(&(host.wrap(&buffer) + &digit), &buffer, 0).build()?;
        let mut encoder = host.encoder();
        for value in 1..=300 {
            plan.set(&digit, value as f32)?;
            plan.encode(&mut encoder)?;
        }
        host.submit(encoder);
        assert_eq!(host.read(&buffer), [12_239.0 + 45_150.0]);
    }
    Ok(())
}

#[test]
fn a_plan_may_be_dropped_and_other_work_run_before_the_host_submits() -> Result<()> {
    for host in Host::both() {
        let (engine, output, mut encoder) = (&host.engine, host.buffer(&[0.0_f32; 5000]), host.encoder());
        let (input, scale) = (engine.eval(&Array::<f32>::arange(5000).flip(0))?, Param::new(1.0_f32));
        let mut plan = engine
            .plan()
            .write(&(input.sort() * &scale + Array::from_vec(vec![1.0; 5000])), &output, 0)
            .build()?;
        plan.set(&scale, 2.0)?;
        plan.encode(&mut encoder)?;
        let later = engine.read_later(&mut encoder, &input.cumsum().max())?;
        drop((plan, input));

        // These would take the plan's memory if it were free.
        let others =
            (0..12).map(|_| engine.eval(&Array::full([5000], -1.0_f32))).collect::<Result<Vec<_>>>()?;
        let mut other =
            engine.plan().write(&(others[0].sort() * &scale), &host.buffer(&[0.0_f32; 5000]), 0).build()?;
        other.set(&scale, 5.0)?;
        let mut earlier = host.encoder();
        other.encode(&mut earlier)?;
        host.submit(earlier);
        engine.wait()?;

        host.submit(encoder);
        assert_eq!(host.take(later), [12_497_500.0]);
        assert!(host.read(&output).into_iter().eq((0..5000).map(|index| index as f32 * 2.0 + 1.0)));
        assert!(engine.read(others.iter().collect::<Vec<_>>())?.concat().iter().all(|&value| value == -1.0));
    }
    Ok(())
}

#[test]
fn all_reads_come_before_all_writes() -> Result<()> {
    let host = Host::new(false);
    let (a, b) = (host.buffer(&[1.0_f32, 2.0, 3.0, 4.0]), host.buffer(&[5.0_f32, 6.0, 7.0, 8.0]));
    let (x, y, total) = (host.wrap(&a), host.wrap(&b), host.buffer(&[0.0_f32]));
    let run = |plan: wavefold::PlanBuilder| -> Result<()> {
        let mut encoder = host.encoder();
        plan.build()?.encode(&mut encoder)?;
        host.submit(encoder);
        Ok(())
    };
    run(host.engine.plan().write(&(x.slice(0, ..2) * 2.0), &a, 8))?;
    assert_eq!(host.read(&a), [1.0, 2.0, 2.0, 4.0]);
    run(host.engine.plan().write(&y, &a, 0).write(&x, &b, 0).write(&x.cumsum().max(), &total, 0))?;
    assert_eq!(
        [a, b, total].map(|buffer| host.read(&buffer)),
        [vec![5.0, 6.0, 7.0, 8.0], vec![1.0, 2.0, 2.0, 4.0], vec![9.0]]
    );
    Ok(())
}

#[test]
fn an_encoder_dropped_unsubmitted_does_nothing_and_holds_nothing() -> Result<()> {
    for host in Host::both() {
        let (engine, buffer, mut encoder) = (&host.engine, host.buffer(&[3.0_f32, 1.0, 2.0]), host.encoder());
        let plan = engine.plan().write(&host.wrap(&buffer).sort(), &buffer, 0).build()?;
        assert_eq!(plan.memory_bytes(), engine.stats().used_bytes);
        plan.encode(&mut encoder)?;
        let mut later = engine.read_later(&mut encoder, &host.wrap(&buffer).min())?;
        assert_eq!(later.try_take()?, None);
        drop(plan);
        assert!(engine.stats().used_bytes > 0);
        drop(encoder);
        assert_fails(later.try_take(), &["dropped without being submitted"]);
        assert_eq!((engine.stats().used_bytes, host.read(&buffer)), (0, vec![3.0, 1.0, 2.0]));
    }
    Ok(())
}

#[test]
fn a_later_read_sees_the_encoder_so_far_and_comes_once() -> Result<()> {
    let host = Host::new(false);
    let (buffer, mut encoder) = (host.buffer(&[3.0_f32, 1.0, 2.0]), host.encoder());
    let x = host.wrap(&buffer);
    let before = host.engine.read_later(&mut encoder, &x)?;
    host.engine.plan().write(&(&x + 1.0), &buffer, 0).build()?.encode(&mut encoder)?;
    let mut after =
        host.engine.read_later(&mut encoder, (&x.filter(&x.gt(2.5)), &x.gt(9.0).any(), &x.slice(0, ..0)))?;
    drop(host.engine.read_later(&mut encoder, &x.max())?);
    host.submit(encoder);
    assert_eq!(host.take(before), [3.0, 1.0, 2.0]);
    assert_eq!(after.try_take()?, Some((vec![4.0, 3.0], vec![false], vec![])));
    assert_eq!(after.try_take()?, None);
    Ok(())
}

#[test]
fn ten_thousand_frames_compile_nothing_and_create_no_buffer() -> Result<()> {
    let host = Host::new(false);
    let engine = &host.engine;
    let depth = host.wrap(&host.buffer(&(0..64).map(|index| (index * 37 % 64) as f32).collect::<Vec<_>>()));
    let (order, draw, live) = (host.buffer(&[0_u32; 64]), host.buffer(&[0_u32; 4]), Param::new(0_u32));
    let visible = depth.head(&live).lt(32.0);
    let mut plan =
        engine.plan().write(&visible.nonzero(), &order, 0).write(&visible.count_true(), &draw, 4).build()?;
    let (drawn, mut warm) = (engine.wrap_at::<u32>(&draw, 4, 1)?, engine.stats());
    for frame in 0..10_010 {
        let (mut encoder, count) = (host.encoder(), frame * 7 % 65);
        plan.set(&live, count)?;
        plan.encode(&mut encoder)?;
        let later = engine.read_later(&mut encoder, &drawn)?;
        host.submit(encoder);
        assert_eq!(host.take(later), [(0..count).filter(|index| index * 37 % 64 < 32).count() as u32]);
        if frame == 9 {
            warm = engine.stats();
        }
    }
    let mut end = engine.stats();
    end.dispatches = warm.dispatches;
    assert_eq!(end, warm);
    Ok(())
}

#[test]
fn other_lengths_offsets_and_buffers_compile_nothing_on_any_thread() -> Result<()> {
    let host = Host::new(true);
    let build = |count: usize, offset: u64| {
        let [input, output, draw] =
            [count + offset as usize / 4, count + 99, 2].map(|words| host.buffer(&vec![0_u32; words]));
        let depth = host.engine.wrap_at::<f32>(&input, offset, count)?;
        let visible = depth.lt(Param::new(1.0));
        let order = Array::<u32>::arange(count).filter(&visible).sort_by_key(&depth.filter(&visible));
        host.engine.plan().write(&order, &output, offset).write(&visible.count_true(), &draw, 4).build()
    };
    let plan = std::thread::scope(|scope| scope.spawn(|| build(1024, 0)).join().unwrap())?;
    plan.encode(&mut host.encoder())?;
    let compiled = host.engine.stats().pipelines_compiled;
    for (count, offset) in
        [(2, 0), (3, 4), (1025, 260), (5000, 0), (100_000, 0), (3_000_001, 0), (5_000_000, 0)]
    {
        build(count, offset)?;
        assert_eq!(host.engine.stats().pipelines_compiled, compiled, "{count} at {offset}");
    }
    Ok(())
}

#[test]
fn a_scatter_into_another_length_compiles_nothing() -> Result<()> {
    let host = Host::new(true);
    let compiled = [(1000, 9), (2_000_000, 9), (1 << 24, 1 << 22)].map(|(count, puts)| {
        let [buffer, places] = [count, puts].map(|words| host.buffer(&vec![0_u32; words]));
        let changed = host.wrap(&buffer).scatter_or_drop(&host.wrap(&places).cast(), 7.0);
        host.engine.plan().write(&changed, &buffer, 0).build().map(|_| host.engine.stats().pipelines_compiled)
    });
    assert_eq!(compiled[0].clone()?, compiled[2].clone()?);
    Ok(())
}

#[test]
fn a_plan_times_its_kernels_where_it_can() -> Result<()> {
    for host in Host::both() {
        let (buffer, mut encoder) = (host.buffer(&[1.0_f32; 9999]), host.encoder());
        let plan = host.engine.plan().write(&host.wrap(&buffer).cumsum(), &buffer, 0).build()?;
        let timing = plan.encode_timed(&mut encoder)?;
        host.submit(encoder);
        let (reports, timed) =
            (host.take(timing), host.device.features().contains(Features::TIMESTAMP_QUERY));
        assert_eq!(reports.iter().map(|report| &report.name[..]).collect::<Vec<_>>(), ["scan(add)", "map()"]);
        assert!(
            reports.iter().all(|report| report.time.is_some_and(|time| !time.is_zero()) == timed),
            "{reports:?}"
        );
        assert_eq!(host.read(&buffer)[9998], 9999.0);
    }
    Ok(())
}

#[test]
fn a_buffer_that_is_not_storage_is_copied_to() -> Result<()> {
    let host = Host::new(false);
    let draw = host.empty(16, BufferUsages::INDIRECT | BufferUsages::COPY_DST | BufferUsages::COPY_SRC);
    let (seen, mut encoder) = (host.buffer(&[9.0_f32; 4]), host.encoder());
    let x = host.wrap(&seen).slice(0, ..2);
    host.engine
        .plan()
        .write(&x.sum(), &draw, 4)
        .write(&(&x + 1.0), &seen, 0)
        .write(&x, &draw, 8)
        .build()?
        .encode(&mut encoder)?;
    encoder.copy_buffer_to_buffer(&draw, 0, &seen, 0, 16);
    host.submit(encoder);
    assert_eq!(host.read(&seen), [0.0, 18.0, 9.0, 9.0]);
    Ok(())
}

#[test]
fn a_plan_for_nothing_still_takes_its_parameters() -> Result<()> {
    let host = Host::new(false);
    let (buffer, far, live) = (host.buffer(&[7.0_f32]), Param::new(1.0_f32), Param::new(1_u32));
    let seen = host.engine.wrap::<f32>(&buffer, 0)?.head(&live).lt(&far * 2.0).count_true();
    let (mut plan, mut encoder) = (host.engine.plan().write(&seen, &buffer, 0).build()?, host.encoder());
    plan.set(&far, 3.0)?;
    plan.set(&live, 3)?;
    plan.encode(&mut encoder)?;
    host.engine.plan().build()?.encode(&mut encoder)?;
    host.submit(encoder);
    assert_eq!(host.read(&buffer), [0.0]);
    Ok(())
}

#[test]
fn outside_a_plan_a_parameter_has_the_value_last_set() -> Result<()> {
    let host = Host::new(false);
    let (far, buffers) = (Param::new(100.0_f32), [(); 3].map(|()| host.buffer(&[0.0_f32])));
    let count = Array::<f32>::arange(100).lt(&far).count_true().cast::<f32>();
    let build = |buffer| host.engine.plan().write(&count, buffer, 0).build();
    let (mut plan, earlier, mut encoder) = (build(&buffers[0])?, build(&buffers[1])?, host.encoder());
    plan.set(&far, 10.0)?;
    [&plan, &earlier, &build(&buffers[2])?].into_iter().try_for_each(|plan| plan.encode(&mut encoder))?;
    let later = host.engine.read_later(&mut encoder, &count)?;

    // This plan does not use it.
    host.engine.plan().build()?.set(&far, 7.0)?;
    host.submit(encoder);
    assert_eq!(
        (host.take(later), buffers.map(|buffer| host.read(&buffer)[0])),
        (vec![10.0], [10.0, 100.0, 10.0])
    );
    assert_eq!((host.engine.scalar(&count)?, wavefold::Engine::cpu()?.scalar(&count)?), (7.0, 7.0));
    Ok(())
}

#[test]
fn a_parameter_may_be_an_array_or_a_seed() -> Result<()> {
    for host in Host::both() {
        let (turn, seed) = (Param::array([2, 2], &[0.0_f32; 4]), Param::new(0_u64));
        let (point, noise) = (host.buffer(&[1.0_f32, 2.0]), host.buffer(&[0.0_f32; 5]));
        let plan = host.engine.plan().write(&turn.to_array().matmul(&host.wrap(&point)), &point, 0);
        let mut plan = plan.write(&Array::<f32>::random_uniform([5], &seed), &noise, 0).build()?;
        let mut encoder = host.encoder();
        for (matrix, frame) in [([0.0, 1.0, -1.0, 0.0], 7), ([3.0, 0.0, 1.0, 1.0], 1 << 40)] {
            plan.set_array(&turn, &matrix)?;
            plan.set(&seed, frame)?;
            plan.encode(&mut encoder)?;
        }
        host.submit(encoder);
        assert_eq!(host.read(&point), [6.0, 1.0]);
        assert_eq!(host.read(&noise), host.engine.read(&Array::<f32>::random_uniform([5], 1 << 40))?);
        assert_fails(plan.set(&turn, 1.0), &["4 elements", "not 1", file!()]);
    }
    Ok(())
}

#[test]
fn one_job_sees_one_value_of_a_parameter_that_is_being_set() -> Result<()> {
    let host = Host::new(false);
    let (value, mut plan) = (Param::new(0_u32), host.engine.plan().build()?);
    let twice = Array::<u32>::zeros([200_000]) + &value - value.to_array().broadcast_to([200_000]);
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let engine = wavefold::Engine::cpu().unwrap();
            (0..50).all(|_| engine.scalar(&twice.max()).unwrap() == 0)
        });
        (1..).take_while(|_| !reader.is_finished()).try_for_each(|next| plan.set(&value, next))?;
        assert!(reader.join().unwrap());
        Ok(())
    })
}

#[test]
fn a_live_array_is_updated_in_its_own_shape() -> Result<()> {
    let host = Host::new(false);
    let (engine, buffer) = (&host.engine, host.buffer(&[9.0_f32; 4]));
    let grid = engine.live(&Array::<f32>::arange(6).reshape([3, 2]))?;
    let (z, tail) = (
        engine.live(&Array::full([2], wavefold::Complex::new(1.0_f32, 2.0)))?,
        engine.wrap_at(&buffer, 8, 2)?,
    );
    let (later, nothing) =
        (grid.filter(&grid.index_axis(1, 0).gt(0.0)), engine.live(&Array::<u8>::zeros([0, 2]))?);
    let plan = engine.plan().update(&later, &grid).update(&z.sum().conj(), &z).update(&grid.sum(), &tail);
    let mut encoder = host.encoder();
    plan.update(&nothing, &nothing).build()?.encode(&mut encoder)?;
    host.submit(encoder);
    assert_eq!((grid.shape()?, engine.read(&grid)?), (&[3, 2][..], vec![2.0, 3.0, 4.0, 5.0, 4.0, 5.0]));
    assert_eq!(
        (engine.read(&z.to_pairs())?, host.read(&buffer)),
        (vec![2.0, -4.0, 2.0, -4.0], vec![9.0, 9.0, 15.0, 15.0])
    );

    let update = |values: &Array<f32>, live: &Array<f32>| engine.plan().update(values, live).build();
    for other in [&grid + 1.0, grid.flip(0), grid.head(2), engine.eval(&grid)?] {
        assert_fails(update(&grid.sum(), &other), &["from `live` or `wrap`", "frames.rs"]);
    }
    assert_fails(update(&grid.transpose(), &grid), &["[2, 3]", "[3, 2]", "frames.rs"]);
    assert_fails(engine.live(&later), &["`resize`", "frames.rs"]);
    Ok(())
}

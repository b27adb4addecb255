use wavefold::{Array, Axes, Engine, Outputs, Result};

use crate::{ENGINE, fresh};

/// The kernels that run, and the most device memory in use beyond what already was.
fn cost(engine: &Engine, outputs: impl Outputs) -> Result<(usize, u64)> {
    engine.trim();
    let before = engine.stats().used_bytes;
    Ok((engine.explain(outputs)?.1.len(), engine.stats().peak_bytes - before))
}

#[test]
fn fused_work_allocates_only_its_results() -> Result<()> {
    const BYTES: u64 = 4 << 20;
    let engine = fresh();
    let [a, b] = [1, 2].map(|seed| engine.eval(&Array::<f32>::random_uniform([1024, 1024], seed)).unwrap());
    let rows = || Axes::keep(1);
    let powers = (&a - a.max_axis(rows())).exp();
    let cases = [
        (cost(&engine, &((&a * &b + 1.0).tanh() * 0.5))?, 1, BYTES),
        (cost(&engine, &(&a - b.transpose()).flip(0))?, 1, BYTES),
        (cost(&engine, &(&a - &b).square().mean())?, 1, 0),
        (cost(&engine, (&a.min(), &a.max(), &a.mean(), &a.var(), &a.argmax()))?, 1, 0),
        (cost(&engine, &((&a - a.mean()) / a.std()))?, 2, BYTES),
        (cost(&engine, &(&powers / powers.sum_axis(rows())))?, 1, BYTES),
        (cost(&engine, &(&a / a.norm_axis(rows())))?, 1, BYTES),
        (
            cost(&engine, &(a.slice(0, ..16).transpose().matmul(&b.slice(0, ..16)) + &a).maximum(0.0))?,
            1,
            BYTES,
        ),
    ];
    for (number, ((kernels, extra), want_kernels, results)) in cases.into_iter().enumerate() {
        assert_eq!(kernels, want_kernels, "case {number}");
        assert!((results..results + (32 << 10)).contains(&extra), "case {number} took {extra} bytes");
    }
    Ok(())
}

#[test]
fn work_before_and_after_a_transform_takes_no_kernel() -> Result<()> {
    let (x, window) = ENGINE.eval((&Array::<f32>::arange(4096), &Array::<f32>::arange(64)))?;
    let levels = (x.windows([64]).step_by(0, 16) * &window).rfft(1).abs().log();
    let turned = Array::from_pairs(&x.reshape([32, 64, 2])).ifft(1) * window.to_complex();
    assert_eq!((ENGINE.explain(&levels)?.1.len(), ENGINE.explain(&turned)?.1.len()), (1, 1));
    Ok(())
}

#[test]
fn explain_reports_bytes_and_source() -> Result<()> {
    let x = ENGINE.upload(&[1.0_f32; 1000])?;
    let (_, kernels) = ENGINE.explain(&(&x + x.exp()))?;
    assert_eq!(
        (kernels[0].name.as_str(), kernels[0].bytes, kernels[0].dispatches),
        ("map(exp, add)", 8000, 1)
    );
    assert!(kernels[0].wgsl.contains("fn exp_f32"));
    let timed = ENGINE.device().unwrap().features().contains(wavefold::wgpu::Features::TIMESTAMP_QUERY);
    assert_eq!(kernels[0].time.is_some(), timed);
    Ok(())
}

#[test]
fn new_lengths_and_scalars_compile_nothing() -> Result<()> {
    let engine = fresh();
    let run = |count: usize, scale: f32| -> Result<u64> {
        let x = engine.upload(&vec![1.0_f32; count])? * scale;
        assert_eq!(engine.scalar(&(&x - x.mean() + 1.0).sum())?, count as f32);
        Ok(engine.stats().pipelines_compiled)
    };
    let compiled = run(10, 2.0)?;
    for (count, scale) in [(3, 0.0), (1023, 1.0), (70_001, 4.0), (3_000_000, -0.5)] {
        assert_eq!(run(count, scale)?, compiled);
    }
    Ok(())
}

#[test]
fn deep_and_shared_graphs_need_no_deep_stack() {
    let work = || -> Result<()> {
        let one = Array::scalar(1_u32);
        let deep = (0..100_000).fold(Array::from_vec(vec![0_u32, 5]), |x, _| x + &one);
        assert_eq!(ENGINE.read(&deep)?, [100_000, 100_005]);
        let shared = (0..1000).fold(Array::from_vec(vec![3_u32]), |x, _| &x ^ (&x + &x));
        assert_eq!(ENGINE.scalar(&shared)?, (0..1000).fold(3_u32, |x, _| x ^ x.wrapping_add(x)));
        let views = (0..10_000).fold(Array::from_vec(vec![1, 2, 3]), |x, _| x.flip(0));
        assert_eq!(ENGINE.read(&views)?, [1, 2, 3]);
        Ok(())
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap().unwrap();
}

#[test]
fn a_histograms_edges_are_computed_once_for_each_range() -> Result<()> {
    let engine = fresh();
    let x = engine.upload(&[0.5_f32, 1.5, 2.5, 2.6])?;
    let run = |bins, high| {
        let before = engine.stats().dispatches;
        Ok::<_, wavefold::Error>((
            engine.read(&x.histogram(&wavefold::Bins::even(bins, 0.0, high)))?,
            engine.stats().dispatches - before,
        ))
    };
    let (used, (counts, dispatches)) = (engine.stats().used_bytes, run(2, 4.0)?);
    assert_eq!(counts, [2, 2]);
    assert_eq!(run(2, 2.0)?, (vec![1, 1], dispatches));
    assert_eq!(run(4, 4.0)?, (vec![1, 1, 2, 0], dispatches));
    assert_eq!(run(2, 4.0)?, (counts, dispatches - 1));
    engine.trim();
    assert_eq!(engine.stats().used_bytes, used);
    Ok(())
}

#[test]
fn an_array_that_is_never_stored_may_pass_two_to_the_32() -> Result<()> {
    const SIDE: usize = 66_000;
    let (engine, x) = (Engine::cpu()?, Array::<u32>::arange(SIDE));
    let closer = x.insert_axis(1).lt(&x);
    assert_eq!(engine.scalar(&closer.sum())?, (SIDE * (SIDE - 1) / 2) as u64);
    let refusals = [
        engine.read(&closer).err(),
        engine.read(&closer.count_true()).err(),
        engine.read(&closer.roll(0, 1).any()).err(),
    ];
    for (refusal, cause) in
        refusals.into_iter().zip(["too many elements to store", "only a sum", "too many elements"])
    {
        let told = refusal.unwrap().to_string();
        assert!(told.contains(cause) && told.contains("fusion.rs"), "{told}");
    }
    // Only the end of it is computed here, where the flat index has passed 32 bits.
    let last = (x.insert_axis(1) * 3 - &x).slice(0, SIDE - 2..).sum_axis(1);
    let expected = [SIDE - 2, SIDE - 1].map(|row| {
        (0..SIDE as u32).map(|column| u64::from((3 * row as u32).wrapping_sub(column))).sum::<u64>()
    });
    assert_eq!(ENGINE.read(&last)?, expected);
    Ok(())
}

#[test]
fn a_long_softmax_keeps_its_special_values() -> Result<()> {
    let (infinity, mut columns) = (f32::INFINITY, vec![[-f32::INFINITY; 5]; 300]);
    columns[299] = [0.0, -infinity, infinity, f32::NAN, f32::MIN];
    let got =
        ENGINE.read(&Array::from_vec(columns.concat()).reshape([300, 5]).softmax(0).index_axis(0, 299))?;
    assert_eq!(format!("{got:?}"), "[1.0, NaN, NaN, NaN, 1.0]");
    Ok(())
}

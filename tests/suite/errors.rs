use wavefold::wgpu::{Features, Limits};
use wavefold::{Array, Bins, Edge, Engine, Error, Order, Result};

use crate::{ENGINE, assert_fails, fresh};

#[test]
fn a_mistake_travels_and_names_its_line() -> Result<()> {
    let (a, b) = (Array::<f32>::zeros([2, 3]), Array::<f32>::zeros([4]));
    let (sum, line) = (&a + &b, line!());
    let later = (sum.exp() * 2.0).transpose().max();
    assert_fails(ENGINE.scalar(&later), &["[2, 3]", "[4]", &format!("errors.rs:{line}")]);
    assert_eq!(ENGINE.scalar(&a.sum())?, 0.0);
    Ok(())
}

#[test]
fn a_loop_is_blamed_for_a_state_that_changes_shape_or_gets_out() {
    let (x, mut escaped) = (Array::<f32>::zeros([4]), None);
    let (shrunk, line) = (wavefold::iterate(x.clone(), 3, |x| escaped.insert(x).diff(0)), line!());
    assert_fails(ENGINE.read(&shrunk), &["[4] to [3]", &format!("errors.rs:{line}")]);
    assert_fails(
        ENGINE.read(&(escaped.unwrap() + x)),
        &["only while the loop runs", &format!("errors.rs:{line}")],
    );
}

#[test]
fn each_mistake_says_what_was_asked_and_what_is_possible() {
    let x = Array::<f32>::zeros([2, 3]);
    let (kept, rows) = (x.filter(&x.gt(0.0)), x.filter_axis(0, &x.index_axis(1, 0).gt(0.0)));
    let cases: &[(Array<f32>, &[&str])] = &[
        (x.sum_axis(2), &["axis 2", "[2, 3]", "from -2 to 1"]),
        (x.sum_axis([1, -1]), &["twice"]),
        (x.sum().flip(0), &["axis 0", "no axes"]),
        (x.reshape([4, 2]), &["6 elements", "[4, 2]", "8"]),
        (x.broadcast_to([4, 3]), &["[2, 3]", "[4, 3]"]),
        (x.permute([0, 0]), &["[0, 0]", "0..2"]),
        (x.slice(1, 2..5), &["2..5", "0..3"]),
        (x.step_by(0, 0), &["step"]),
        (x.index_axis(0, 2), &["index 2", "0..2"]),
        (x.pad([(1, 1)], 0.0), &["1 pairs", "[2, 3]"]),
        (x.pad([(usize::MAX, 1), (0, 0)], 0.0), &["too many elements"]),
        (x.slice(0, ..0).pad([(1, 0), (0, 0)], Edge::Wrap), &["axis 0", "empty", "a value"]),
        (x.inv(), &["square", "[2, 3]"]),
        (Array::zeros([9, 9]).det(), &["up to 8 x 8", "9 x 9"]),
        (x.slice(1, ..2).solve(&x.flatten()), &["one vector of 2", "[6]"]),
        (x.cross(&x.transpose()), &["vectors of 3", "[3, 2]"]),
        (x.merge(&x), &["one-dimensional", "[2, 3]"]),
        (x.unstack::<2>(1)[0].clone(), &["axis 1", "into 2 arrays"]),
        (x.take_along_axis(0, &Array::zeros([2])), &["[2]", "as many axes"]),
        (x.repeat(&Array::zeros([6]), 9), &["counts", "[2, 3]", "[6]"]),
        (Array::random_uniform([2], Array::zeros([2])), &["seed", "scalar"]),
        (x.windows([3, 1]), &["window of 3", "axis 0", "`pad`"]),
        (x.correlate(&x.flatten(), 0.0), &["[6]", "[2, 3]", "as many axes"]),
        (x.convolve(&x.slice(0, ..0), 0.0), &["from 1 to", "[0, 3]"]),
        (x.gaussian_filter([1.0], 0.0), &["1 sigmas", "[2, 3]"]),
        (x.gaussian_filter([1.0, f64::NAN], 0.0), &["sigma", "NaN"]),
        (x.gaussian_filter([1.0, 1e30], 0.0), &["window", "16777216"]),
        (x.uniform_filter([0, 3], 0.0), &["from 1 to"]),
        (x.median_filter([1 << 40, 1 << 40], 0.0), &["16777216"]),
        (x.sample([&x, &x, &x], 0.0), &["at most 2", "3 were given"]),
        (x.sample([&x, &x.transpose()], 0.0), &["[2, 3]", "[3, 2]"]),
        (x.slice(0, ..0).resample([4, 4]), &["empty"]),
        (wavefold::iterate(x.clone(), 2, |x| x.transpose()), &["[2, 3] to [3, 2]"]),
        (wavefold::iterate(x.flatten(), 2, |x| x.filter(&x.gt(0.0))), &["length", "`resize`"]),
        (wavefold::iterate(vec![x.clone()], 2, |_| Vec::new()).remove(0), &["as many arrays"]),
        (wavefold::iterate_while(x.clone(), 2, |x| (x.clone(), x.gt(0.0))).0, &["one value", "`any`"]),
        (x.slice(1, ..0).rfft(1).re(), &["at least 1", "axis 1", "[2, 0]"]),
        (x.rfft(1).irfft(1, 0), &["at least 1"]),
        (x.to_complex().fft([1, -1]).re(), &["twice"]),
        (x.to_complex().ifft(2).re(), &["axis 2", "[2, 3]"]),
        (x.sum().rfft(wavefold::Axes::all()).re(), &["needs an axis"]),
        (kept.rfft(0).re(), &["only the device", "`resize`"]),
        (Array::from_pairs(&x).re(), &["[2, 3]"]),
        (x.dot(&x.transpose()), &["[2, 3]", "[3, 2]"]),
        (x.dot(&x), &["two vectors", "`matmul`"]),
        (x.matmul(&x), &["[2, 3]", "3 columns", "2 rows"]),
        (x.matmul(&x.sum()), &["scalar", "`*`"]),
        (Array::zeros([2, 3, 3]).matmul(&Array::zeros([4, 3, 3])), &["[2, 3, 3]", "[4, 3, 3]", "broadcast"]),
        (x.cast::<u8>().bitcast(), &["u8", "f32"]),
        (x.scatter(&Array::zeros([4]), &x), &["[2, 3]", "[4]"]),
        (Array::concatenate([&x, &x.transpose()], 0), &["[2, 3]", "[3, 2]", "axis 0"]),
        (Array::stack(Vec::<Array<f32>>::new(), 0), &["at least one"]),
        (Array::zeros([0, 3]).max_axis(0), &["max of nothing", "[0, 3]"]),
        (Array::<f32>::zeros([0]).argmin().cast(), &["argmin of nothing"]),
        (Array::zeros([1 << 32, 1 << 32]), &["4294967296", "the most is 4278190080"]),
        (Array::zeros([1 << 20, 1]) + Array::zeros([1 << 20]), &["too many elements"]),
        (x.broadcast_to([usize::MAX, 2, 3]), &["too many elements"]),
        (x.filter(&x.transpose().gt(0.0)), &["mask", "[2, 3]", "[3, 2]"]),
        (kept.clone() + x.filter(&x.lt(1.0)), &["same mask"]),
        (kept.clone() + x.flatten(), &["on the device", "[6]"]),
        (kept.reshape([2, 3]), &["only the device", "`resize`"]),
        (rows.transpose(), &["the device", "`resize`"]),
        (&kept + x.flatten().insert_axis(1), &["on the device", "`insert_axis(-1)`"]),
        (x.filter_axis(1, &Array::zeros([3])), &["first"]),
        (x.scatter_add_axis(0, &Array::zeros([4]), &x), &["[2, 3]", "[4, 3]"]),
        (x.scatter_add(&Array::from_vec(vec![6]), 1.0), &["index 6", "length of 6"]),
        (x.scatter_min_axis(1, &Array::from_vec(vec![3]), 1.0), &["index 3", "length of 3"]),
        (wavefold::Param::array([2], &[1.0]).to_array(), &["[2]", "1"]),
        (wavefold::Param::array([257], &[1.0; 257]).to_array(), &["256", "257"]),
        (x.head(Array::zeros([2])), &["one number", "[2]"]),
        (x.flatten().sum_segments(&Array::from_vec(vec![0, 4, 3])), &["decrease", "3, after 4"]),
        (
            x.flatten().sort_with(Order::ascending().segments(&Array::from_vec(vec![0, 7]))),
            &["7", "past the end", "6"],
        ),
        (x.sort_with(Order::ascending().segments(&Array::zeros([2]))), &["[2, 3]", "`flatten`"]),
        (x.top_k(4).0, &["k is 4", "only 3"]),
        (x.quantile(1.5), &["from 0 to 1", "1.5"]),
        (x.sort_with(Order::ascending().bits(8)), &["integer keys", "f32"]),
        (x.cast::<u8>().sort_with(Order::ascending().bits(9)).cast(), &["1 to 8", "9"]),
        (x.searchsorted(1.0).cast(), &["one-dimensional", "[2, 3]"]),
        (x.histogram(&Bins::even(0, 0.0, 1.0)).cast(), &["at least 1 bin"]),
        (x.histogram(&Bins::even(4, 1.0, -1.0)).cast(), &["from 1 to -1", "reversed"]),
        (
            x.histogram(&Bins::between(&Array::from_vec(vec![0.0, 2.0, 1.0]))).cast(),
            &["decrease", "2 is followed by 1"],
        ),
        (Array::zeros([1; 9]), &["9 dimensions", "8"]),
        (Array::<i32>::random_integers([1], 3..3, 0).cast(), &["at least one"]),
    ];
    for (array, parts) in cases {
        assert_fails(ENGINE.read(array), &[parts, &["errors.rs"][..]].concat());
    }
    assert_fails(ENGINE.scalar(&x), &["[2, 3]", "errors.rs"]);
    assert_fails(ENGINE.read_into(&x, &mut [0.0; 5]), &["6 elements", "5", "errors.rs"]);
}

#[test]
fn an_array_stays_with_its_engine() -> Result<()> {
    let foreign = fresh().upload(&[1_i32, 2, 3])?;
    assert!(matches!(ENGINE.read(&(&foreign + 1)), Err(Error::ForeignArray)));
    assert!(matches!(ENGINE.read(&foreign), Err(Error::ForeignArray)));
    Ok(())
}

#[test]
fn a_missing_adapter_or_feature_is_named() -> Result<()> {
    assert_fails(Engine::builder().adapter("no such card").gpu(), &["no such card", "this machine has"]);
    let tiny = Limits { max_storage_buffers_per_shader_stage: 2, ..Limits::default() };
    assert_fails(Engine::builder().limits(tiny).gpu(), &["max_storage_buffers_per_shader_stage", "4", "2"]);
    let plain = Engine::builder().disable_features(Features::SHADER_F64).gpu()?;
    assert_fails(plain.read(&Array::<f64>::arange(3)), &["f64", "SHADER_F64"]);
    Ok(())
}

#[test]
fn random_access_past_all_the_bindings_names_the_limit() -> Result<()> {
    let engine = Engine::builder()
        .limits(Limits { max_storage_buffer_binding_size: 1 << 16, ..Limits::default() })
        .gpu()?;
    assert_eq!(engine.scalar(&engine.upload(&vec![1_u32; 262_145])?.sum())?, 262_145);
    let (twenty, hundred) =
        engine.eval((&Array::<u32>::arange(20 << 14), &Array::<u32>::arange(100 << 14)))?;
    let indices = Array::from_vec(vec![300_000, 5]);
    assert_fails(engine.read(&hundred.gather(&indices)), &["max_storage_buffer_binding_size", "65536"]);
    assert_fails(engine.read(&hundred.sort()), &["max_storage_buffer_binding_size", "65536"]);
    assert_fails(engine.read(&hundred.cast::<f32>().rfft(0)), &["max_storage_buffer_binding_size", "65536"]);
    assert_eq!(engine.scalar(&twenty.filter(&twenty.gt(0)).cummax().length())?, (20 << 14) - 1);
    assert_eq!(engine.read(&twenty.gather(&indices))?, [300_000, 5]);
    Ok(())
}

#[test]
fn a_lost_device_never_gives_zeros() -> Result<()> {
    let engine = fresh();
    let pending = engine.eval(&(engine.upload(&[1_i32, 2, 3])? + 1))?;
    engine.device().unwrap().destroy();
    for _ in 0..2 {
        assert!(matches!(engine.read(&pending), Err(Error::DeviceLost { .. })));
        assert!(matches!(pollster::block_on(engine.read_async(&pending)), Err(Error::DeviceLost { .. })));
        assert!(matches!(engine.wait(), Err(Error::DeviceLost { .. })));
    }
    Ok(())
}

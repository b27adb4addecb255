use std::sync::Arc;

use wavefold::{AnyArray, Array, Axes, DType, Engine, Result, f16};

use crate::ENGINE;

#[test]
fn literals_and_references_mix_on_either_side() -> Result<()> {
    let x = ENGINE.upload(&[1.0_f32, 2.0])?;
    assert_eq!(ENGINE.read(&(&x * 2.0 + 1.0))?, [3.0, 5.0]);
    assert_eq!(ENGINE.read(&(1.0 - 2.0 * &x).abs())?, [1.0, 3.0]);
    assert_eq!(ENGINE.read(&(x.gt(1.5) | x.lt(0.0)).select(&x, -1.0))?, [-1.0, 2.0]);
    assert_eq!(ENGINE.read(&((1 << Array::<u8>::arange(3)) & 6))?, [0, 2, 4]);
    assert_eq!(ENGINE.scalar(&(x.cast::<f16>() * f16::from_f32(30_000.0)).sum())?, 90_000.0);
    Ok(())
}

#[test]
fn tuples_and_vecs_keep_their_structure() -> Result<()> {
    let x = Array::from_shared(Arc::<[i32]>::from([4, -1, 9]));
    let (low, (kept, again)) = ENGINE.eval((&x.min(), (&x, &x)))?;
    assert_eq!(ENGINE.read((&low, vec![&kept, &again]))?, (vec![-1], vec![vec![4, -1, 9]; 2]));
    assert_eq!(ENGINE.scalar((&x.sum(), &x.mean(), &x.gt(0).all()))?, (12_i64, 4.0_f32, false));
    let mixed: Vec<AnyArray> = vec![x.argmax().into(), x.norm().into()];
    let results = ENGINE.eval(mixed.iter().collect::<Vec<_>>())?;
    assert_eq!(results.iter().map(AnyArray::dtype).collect::<Vec<_>>(), [DType::U32, DType::F32]);
    Ok(())
}

#[test]
fn shapes_follow_numpy() -> Result<()> {
    let x = Array::<f32>::zeros([2, 3, 4]);
    assert_eq!(x.sum().shape()?, [0; 0]);
    assert_eq!(x.sum_axis(-1).shape()?, [2, 3]);
    assert_eq!(x.argmax_axis([0, 2]).shape()?, [3]);
    assert_eq!(x.var_axis(Axes::keep(1_usize)).shape()?, [2, 1, 4]);
    assert_eq!((x.insert_axis(1) + Array::zeros([5, 1, 1])).shape()?, [2, 5, 3, 4]);
    assert_eq!(Array::stack([&x, &x], -1).swap_axes(0, 2).shape()?, [4, 3, 2, 2]);
    assert_eq!(x.gather_axis(1, &Array::zeros([7, 8])).shape()?, [2, 7, 8, 4]);
    assert_eq!(ENGINE.eval(&x.diff(1))?.shape()?, [2, 2, 4]);
    assert_eq!(ENGINE.read(&Array::from_vec(vec![1, 4, 9]).diff(0))?, [3, 5]);
    Ok(())
}

#[test]
fn empty_arrays_have_their_identities() -> Result<()> {
    let none = ENGINE.upload::<f32>(&[])?;
    assert_eq!(
        ENGINE.scalar((&none.sum(), &none.product(), &none.gt(0.0).any(), &none.gt(0.0).all()))?,
        (0.0, 1.0, false, true)
    );
    assert!(
        ENGINE
            .scalar(vec![&none.mean(), &none.var(), &none.exact_mean()])?
            .iter()
            .all(|value| value.is_nan())
    );
    assert_eq!(ENGINE.read(&none.reshape([0, 3]).max_axis(1))?, [0.0; 0]);
    assert_eq!(ENGINE.scalar(&none.logsumexp(0))?, f32::NEG_INFINITY);
    Ok(())
}

#[test]
fn random_numbers_have_the_right_moments() -> Result<()> {
    let (uniform, normal) =
        (Array::<f32>::random_uniform([1 << 20], 1), Array::<f32>::random_normal([1 << 20], 2));
    let dice = Array::<u8>::random_integers([1 << 20], 1..7, 3);
    let got = ENGINE.scalar(vec![
        &uniform.mean(),
        &uniform.var(),
        &normal.mean(),
        &normal.var(),
        &(uniform * normal).mean(),
        &dice.mean(),
    ])?;
    for (got, want) in got.into_iter().zip([0.5, 1.0 / 12.0, 0.0, 1.0, 0.0, 3.5]) {
        assert!((got - want).abs() < 0.006, "{got} is not {want}");
    }
    assert_eq!(ENGINE.scalar((&dice.min(), &dice.max()))?, (1, 6));
    Ok(())
}

#[test]
fn the_end_of_the_longest_array_is_reached() -> Result<()> {
    let last = wavefold::MAX_ELEMENTS - 1;
    let tail = Array::<u32>::arange(last + 1).slice(0, last - 2..);
    assert_eq!(ENGINE.scalar(&tail.max())?, last as u32);
    Ok(())
}

#[test]
fn the_fewest_bindings_that_a_device_may_have_will_do() -> Result<()> {
    let engine = Engine::builder().limits(wavefold::wgpu::Limits::downlevel_defaults()).gpu()?;
    let [a, b, c, d] = [1.0_f32, 2.0, 3.0, f32::NAN].map(|value| Array::from_vec(vec![value, 5.0]));
    let x = a.lt(&b).select(&c * &a, &d * &b) + d;
    assert_eq!(engine.scalar((&x.nanmean(), &x.nanmax(), &x.argmax()))?, (30.0, 30.0, 0));
    Ok(())
}

#[cfg(feature = "ndarray")]
#[test]
fn ndarray_converts_both_ways_in_any_layout() -> Result<()> {
    let host = ndarray::arr2(&[[1, 2, 3], [4, 5, 6]]);
    let cases = [host.clone(), host.clone().reversed_axes(), host.clone().slice_move(ndarray::s![1.., ..])];
    for host in cases {
        assert_eq!(ENGINE.read_ndarray(&(Array::from(host.view()) * 2))?, (&host * 2).into_dyn());
        assert_eq!(ENGINE.read_ndarray(&Array::from(host.clone()))?, host.into_dyn());
    }
    Ok(())
}

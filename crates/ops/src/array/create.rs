//! Constructors.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Array, Operand};
use crate::expr::Expr;
use crate::node::{HostData, Payload};
use crate::{Element, Float, Integer, Item, Number};

struct Shared<T, S>(S, PhantomData<T>);

impl<T: Item, S: AsRef<[T]> + Send + Sync> HostData for Shared<T, S> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

impl<T: Item> Array<T> {
    /// A one-dimensional array that lives on the host, without copying.
    ///
    /// The CPU reads it in place. Each call that runs on the GPU sends it there, in pieces if it is large; to
    /// send it once, [`upload`](crate::Engine::upload) it instead.
    #[doc = example!(x = [1, 2, 3]; x => [1, 2, 3])]
    #[track_caller]
    pub fn from_vec(values: Vec<T>) -> Self {
        Self::from_shared(values)
    }

    /// As [`from_vec`](Self::from_vec), for any owner of a slice: an `Arc<[T]>`, or a memory-mapped file.
    #[doc = example!(; Array::from_shared(std::sync::Arc::<[u8]>::from([1, 2])) => [1, 2])]
    #[track_caller]
    pub fn from_shared(values: impl AsRef<[T]> + Send + Sync + 'static) -> Self {
        let shape = [values.as_ref().len() * T::PARTS];
        Self::from_flat(Expr::input(
            T::Part::DTYPE,
            &shape,
            Payload::Host(Arc::new(Shared(values, PhantomData))),
        ))
    }

    /// `value` everywhere. It takes no memory until it is evaluated.
    #[doc = example!(; Array::full([3], 7) => [7, 7, 7])]
    #[track_caller]
    pub fn full(shape: impl AsRef<[usize]>, value: T) -> Self {
        Self::by_parts(|part| Expr::full(T::Part::DTYPE, shape.as_ref(), value.part_bits(part)))
    }

    /// An array with no axes and one element, which broadcasts against any other.
    #[doc = example!(x = [1, 2]; (Array::scalar(10) - x) => [9, 8])]
    pub fn scalar(value: T) -> Self {
        Self::full([], value)
    }

    /// Zero, or `false`, everywhere.
    #[doc = example!(; Array::<u8>::zeros([2, 2]) => [0, 0, 0, 0])]
    #[track_caller]
    pub fn zeros(shape: impl AsRef<[usize]>) -> Self {
        Self::full(shape, T::default())
    }

    /// One, or `true`, everywhere.
    #[doc = example!(; Array::<f32>::ones([2]) => [1.0, 1.0])]
    #[track_caller]
    pub fn ones(shape: impl AsRef<[usize]>) -> Self {
        let dtype = T::Part::DTYPE;
        Self::by_parts(|part| Expr::full(dtype, shape.as_ref(), dtype.encode([1.0, 0.0][part])))
    }
}

impl<T: Number> Array<T> {
    /// 0, 1, 2 and so on, `count` in all, each converted as by [`cast`](Self::cast).
    #[doc = example!(; Array::<u32>::arange(4) => [0, 1, 2, 3])]
    #[track_caller]
    pub fn arange(count: usize) -> Self {
        Self::new(Expr::iota(&[count]).cast(T::DTYPE))
    }
}

impl<T: Float> Array<T> {
    /// `count` evenly spaced values from `start` to `stop`, both included exactly.
    #[doc = example!(; Array::linspace(1.0_f32, 2.0, 3) => [1.0, 1.5, 2.0])]
    #[track_caller]
    pub fn linspace(start: T, stop: T, count: usize) -> Self {
        Self::new(Expr::linspace(T::DTYPE, start.into(), stop.into(), count))
    }

    /// Random values from 0 up to but not including 1: the same bits on every device.
    ///
    /// Each element depends only on `seed` and its flat index, so give each array a seed of its own. With a
    /// [`Param`](crate::Param) as the seed, a plan draws new values in each frame.
    #[doc = example!(; Array::<f32>::random_uniform([1000], 42).lt(1.0).all() => [true])]
    #[track_caller]
    pub fn random_uniform(shape: impl AsRef<[usize]>, seed: impl Operand<u64>) -> Self {
        Self::new(Expr::random_uniform(T::DTYPE, shape.as_ref(), &seed.into_expr()))
    }

    /// Random values with mean 0 and standard deviation 1, at single precision, and within 6.77 of 0.
    #[doc = example!(; Array::<f32>::random_normal([1000], 42).std().round() => [1.0])]
    #[track_caller]
    pub fn random_normal(shape: impl AsRef<[usize]>, seed: impl Operand<u64>) -> Self {
        Self::new(Expr::random_normal(T::DTYPE, shape.as_ref(), &seed.into_expr()))
    }
}

impl<T: Integer> Array<T> {
    /// Random integers, spread evenly over `range`: the same on every device. An empty range is a mistake.
    #[doc = example!(; Array::<u8>::random_integers([1000], 1..=3, 42).unique() => [1, 2, 3])]
    #[track_caller]
    pub fn random_integers(
        shape: impl AsRef<[usize]>,
        range: impl RangeBounds<T>,
        seed: impl Operand<u64>,
    ) -> Self {
        let span = 1_i128 << (T::DTYPE.bytes() * 8);
        let lowest = if T::DTYPE.is_signed() { -span / 2 } else { 0 };
        let inclusive = |bound: Bound<&T>, inwards: i128, open: i128| match bound {
            Bound::Included(&value) => value.into(),
            Bound::Excluded(&value) => value.into() + inwards,
            Bound::Unbounded => open,
        };
        let low = inclusive(range.start_bound(), 1, lowest);
        let high = inclusive(range.end_bound(), -1, lowest + span - 1);
        Self::new(Expr::random_integers(T::DTYPE, shape.as_ref(), low, high, &seed.into_expr()))
    }
}

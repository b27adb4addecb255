//! Loops that run on the device.

use std::panic::Location;

use super::Array;
use crate::expr::Expr;
use crate::{DType, Item};

mod sealed {
    use super::Expr;

    pub trait Carry: Sized {
        fn collect(&self, exprs: &mut Vec<Expr>);
        /// The same structure, of the next of `exprs`.
        fn rebuild(&self, exprs: &mut impl Iterator<Item = Expr>) -> Self;
    }
}

use sealed::Carry;

/// What [`iterate`] hands from step to step: an [`Array`], or a tuple, a Rust array or a `Vec` of such things.
pub trait State: Carry {}

impl<S: Carry> State for S {}

impl<T: Item> Carry for Array<T> {
    fn collect(&self, exprs: &mut Vec<Expr>) {
        exprs.push(self.expr.clone());
    }

    fn rebuild(&self, exprs: &mut impl Iterator<Item = Expr>) -> Self {
        exprs.next().map_or_else(|| self.clone(), Self::new)
    }
}

impl<S: State> Carry for Vec<S> {
    fn collect(&self, exprs: &mut Vec<Expr>) {
        self.iter().for_each(|state| state.collect(exprs));
    }

    fn rebuild(&self, exprs: &mut impl Iterator<Item = Expr>) -> Self {
        self.iter().map(|state| state.rebuild(exprs)).collect()
    }
}

impl<S: State, const N: usize> Carry for [S; N] {
    fn collect(&self, exprs: &mut Vec<Expr>) {
        self.iter().for_each(|state| state.collect(exprs));
    }

    fn rebuild(&self, exprs: &mut impl Iterator<Item = Expr>) -> Self {
        self.each_ref().map(|state| state.rebuild(exprs))
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: State),*> Carry for ($($name,)*) {
            fn collect(&self, exprs: &mut Vec<Expr>) {
                $(self.$index.collect(exprs);)*
            }

            fn rebuild(&self, exprs: &mut impl Iterator<Item = Expr>) -> Self {
                ($(self.$index.rebuild(exprs),)*)
            }
        }
    };
}

crate::for_each_tuple!(tuple);

fn exprs(state: &impl State) -> Vec<Expr> {
    let mut exprs = Vec::new();
    state.collect(&mut exprs);
    exprs
}

#[track_caller]
fn repeat<S: State>(
    state: S,
    most: usize,
    step: impl FnOnce(S) -> (S, Option<Array<bool>>),
) -> (S, Array<u32>) {
    let (first, location) = (exprs(&state), Location::caller());
    let looped = Expr::iterate(&first, most, location, |stand_ins| {
        let (next, goes_on) = step(state.rebuild(&mut stand_ins.into_iter()));
        (exprs(&next), goes_on.map(|flag| flag.expr))
    });
    let (last, steps) = looped.unwrap_or_else(|mistake| {
        let failed = |dtype| Expr::attempt(dtype, || Err(mistake.clone()));
        (first.iter().map(|state| failed(state.dtype)).collect(), failed(DType::U32))
    });
    (state.rebuild(&mut last.into_iter().map(|last| last.located_at(location))), Array::new(steps))
}

/// `state` after `step` has been applied to it `times` over.
///
/// `step` is called once, to describe the work, and must keep each array's shape. That work is compiled once, and the
/// state swaps between two buffers. Whatever does not depend on the state is computed once, before the loop.
///
/// ```
/// use wavefold::{Array, Edge, Engine};
///
/// let heat = Array::from_vec(vec![0.0_f32, 0.0, 8.0, 0.0, 0.0]);
/// let spread = wavefold::iterate(heat, 2, |u| (u.shift(0, 1, Edge::Clamp) + u.shift(0, -1, Edge::Clamp)) * 0.5);
/// assert_eq!(Engine::gpu()?.read(&spread)?, [2.0, 0.0, 4.0, 0.0, 2.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[track_caller]
pub fn iterate<S: State>(state: S, times: usize, step: impl FnOnce(S) -> S) -> S {
    repeat(state, times, |state| (step(state), None)).0
}

/// As [`iterate`], but `step` also says whether to go on after it, and there are at `most` so many steps. This gives
/// the last state, and the number of steps that were taken.
///
/// In a [`Plan`](crate::Plan) the loop stops on the device: every step is encoded, and those after the last do no
/// work. Elsewhere the call looks now and then whether the loop has stopped, and so may wait for the GPU.
///
/// ```
/// use wavefold::{Array, Engine};
///
/// let (root, steps) = wavefold::iterate_while(Array::scalar(1.0_f32), 100, |x| {
///     let better = (&x + 9.0 / &x) * 0.5;
///     let goes_on = (&better - &x).abs().gt(1e-3);
///     (better, goes_on)
/// });
/// assert_eq!(Engine::gpu()?.scalar((&root, &steps))?, (3.0, 5));
/// # Ok::<(), wavefold::Error>(())
/// ```
#[track_caller]
pub fn iterate_while<S: State>(
    state: S,
    most: usize,
    step: impl FnOnce(S) -> (S, Array<bool>),
) -> (S, Array<u32>) {
    repeat(state, most, |state| {
        let (next, goes_on) = step(state);
        (next, Some(goes_on))
    })
}

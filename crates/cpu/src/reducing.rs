//! The states of a reduction, whatever its reducer and type.

use std::any::Any;

use bytemuck::{cast_slice, cast_slice_mut};
use wavefold_base::{Result, raise};
use wavefold_ir::{DType, Reducer};

use super::ahead::fetch_after;
use super::folds::{ArgMax, Deviation, Exact, Fold, Max, NarrowSum, Product, Sum, Weighted};
use super::lane::{lane_type, with_lane};
use super::simd::{self, BLOCK};

/// Shorter runs are not worth a vectorised loop.
const MIN_RUN: usize = 16;

/// Where a block's first value lies: in which state's stretch, and at which index and column of it. The
/// rest follow in row-major order, in rows of `width` and stretches of `length` rows.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub(super) state: usize,
    pub(super) index: usize,
    pub(super) column: usize,
    pub(super) width: usize,
    pub(super) length: usize,
}

/// The states of one reduction, for some of its results.
pub(super) trait States: Any + Send {
    fn take(&mut self, values: &[u8], mask: Option<&[u8]>, at: Cursor);
    /// Gives each state the value beside it.
    fn take_across(&mut self, values: &[u8], mask: Option<&[u8]>, index: usize);
    /// Leaves this many empty states.
    fn restart(&mut self, count: usize);
    fn join(&mut self, later: &dyn Any);
    fn finish(&self, out: &mut [u8]);
}

impl<F: Fold> States for Vec<F> {
    fn take(&mut self, values: &[u8], mask: Option<&[u8]>, mut at: Cursor) {
        let (values, mut done) = (cast_slice::<u8, F::Value>(values), 0);
        while done < values.len() {
            // A run goes down one column if that is all there is, and otherwise along a row. A fold keeps
            // narrow totals within it, so it is at most a block.
            let down = at.width == 1;
            let rest =
                (if down { at.length - at.index } else { at.width - at.column }).min(values.len() - done);
            let count = rest.min(BLOCK);
            let (run, states, index) =
                (&values[done..][..count], &mut self[at.state + at.column..], at.index as u32);
            if count < rest {
                fetch_after(cast_slice(run));
            }
            match mask.map(|mask| &mask[done..]) {
                None if count >= MIN_RUN && down => states[0].take_all(run, index),
                None if count >= MIN_RUN => {
                    simd::update(states, run, |state, value| state.take(value, index))
                }
                mask => {
                    for (step, &value) in
                        run.iter().enumerate().filter(|(step, _)| mask.is_none_or(|mask| mask[*step] != 0))
                    {
                        if down {
                            states[0].take(value, index + step as u32)
                        } else {
                            states[step].take(value, index)
                        }
                    }
                }
            }
            (done, at.column, at.index) = (done + count, 0, at.index + if down { count } else { 1 });
            if at.index == at.length {
                (at.state, at.index) = (at.state + at.width, 0);
            }
        }
    }

    fn take_across(&mut self, values: &[u8], mask: Option<&[u8]>, index: usize) {
        let (values, index) = (cast_slice::<u8, F::Value>(values), index as u32);
        match mask {
            Some(mask) => F::take_masked(self, values, mask, index),
            None => simd::update(self, values, |state, value| state.take(value, index)),
        }
    }

    fn restart(&mut self, count: usize) {
        self.clear();
        self.resize(count, F::empty());
    }

    fn join(&mut self, later: &dyn Any) {
        self.iter_mut()
            .zip(later.downcast_ref::<Self>().into_iter().flatten())
            .for_each(|(state, later)| state.join(*later));
    }

    fn finish(&self, out: &mut [u8]) {
        cast_slice_mut(out).iter_mut().zip(self).for_each(|(out, state)| *out = state.finish());
    }
}

/// Makes this many empty states.
type Start = fn(usize) -> Box<dyn States>;

/// A reducer for one type, ready to run.
#[derive(Clone, Copy)]
pub(super) struct Reducing {
    pub(super) start: Start,
    pub(super) cycles: f64,
    /// The size of a result, in its lanes.
    pub(super) size: usize,
    pub(super) masked: bool,
    /// Whether its mask is weights, of which one can stand for many that are the same.
    pub(super) weighted: bool,
}

impl Reducing {
    pub(super) fn new(reducer: Reducer, dtype: DType, masked: bool) -> Result<Self> {
        fn of<F: Fold>() -> (Start, f64) {
            (|count| Box::new(vec![F::empty(); count]), F::CYCLES)
        }
        let (start, cycles) = match reducer {
            Reducer::Sum => with_lane!(T = dtype => of::<Sum<T>>()),
            Reducer::Weighted => with_lane!(T = dtype => of::<Weighted<T>>()),
            Reducer::NarrowSum => of::<NarrowSum>(),
            Reducer::ExactSum => of::<Exact<false>>(),
            Reducer::ExactMean => of::<Exact<true>>(),
            Reducer::Product => with_lane!(T = dtype => of::<Product<T>>()),
            Reducer::Max => with_lane!(T = dtype => of::<Max<T>>()),
            Reducer::ArgMax => with_lane!(T = dtype => of::<ArgMax<T>>()),
            Reducer::Deviation if dtype == DType::F64 => of::<Deviation<f64, f64>>(),
            Reducer::Deviation => with_lane!(T = dtype => of::<Deviation<T, f32>>()),
            Reducer::ExpSum => return Err(raise::unsupported(reducer.name(), "a GPU")),
        };
        let size = lane_type(reducer.result(dtype)).bytes();
        let weighted = reducer == Reducer::Weighted;
        Ok(Self {
            start,
            cycles: cycles + if masked && !weighted { 4.0 } else { 0.0 },
            size,
            masked,
            weighted,
        })
    }
}

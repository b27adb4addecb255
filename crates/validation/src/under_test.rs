//! Rearrangements, through wavefold's public API.

use wavefold::{AnyArray, Array};

use crate::{Rearrangement, Sample, Value, with_type};

impl Rearrangement {
    /// Describes `input` rearranged.
    pub fn apply(&self, input: &AnyArray) -> Option<AnyArray> {
        with_type!(Element T = input.dtype() => {
            let x = input.cast::<T>();
            AnyArray::from(match self {
                Self::Reshape(shape) => x.reshape(shape),
                Self::BroadcastTo(shape) => x.broadcast_to(shape),
                Self::Permute(order) => x.permute(order),
                Self::Slice(axis, range, step) => x.slice(*axis as isize, range.clone()).step_by(*axis as isize, *step),
                Self::IndexAxis(axis, index) => x.index_axis(*axis as isize, *index),
                Self::Roll(axis, shift) => x.roll(*axis as isize, *shift),
                Self::Pad(widths) => x.pad(widths, T::from_value(Value::Int(1))),
                Self::GatherAxis(axis, indices) => x.gather_axis_or(*axis as isize, &Array::from_vec(indices.clone()), T::default()),
            })
        })
    }
}

pub(crate) fn concatenate(parts: &[&AnyArray], axis: usize) -> Option<AnyArray> {
    with_type!(Element T = parts.first()?.dtype() => {
        Array::<T>::concatenate(parts.iter().map(|part| part.cast::<T>()), axis as isize).into()
    })
}

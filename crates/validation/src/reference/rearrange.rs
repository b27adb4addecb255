use crate::{Rearrangement, Tensor, Value};

pub(super) fn coordinates(mut index: usize, shape: &[usize]) -> Vec<usize> {
    let mut at = vec![0; shape.len()];
    for axis in (0..shape.len()).rev() {
        (at[axis], index) = (index % shape[axis], index / shape[axis]);
    }
    at
}

pub(super) fn flat_index(at: &[usize], shape: &[usize]) -> usize {
    at.iter().zip(shape).fold(0, |index, (at, size)| index * size + at)
}

/// The tensor of `shape` whose elements come from where `source` says, or are `fill` if that is outside.
fn pull(input: &Tensor, shape: &[usize], fill: i128, source: impl Fn(&mut Vec<usize>)) -> Tensor {
    Tensor::from_fn(input.dtype, shape, |index| {
        let mut at = coordinates(index, shape);
        source(&mut at);
        match at.iter().zip(&input.shape).all(|(at, size)| at < size) {
            true => input.values[flat_index(&at, &input.shape)],
            false => Value::Int(fill).cast(input.dtype),
        }
    })
}

/// NumPy's broadcast of two shapes, if they have one.
pub fn broadcast_shapes(a: &[usize], b: &[usize]) -> Option<Vec<usize>> {
    let rank = a.len().max(b.len());
    let size =
        |shape: &[usize], axis: usize| (axis + shape.len()).checked_sub(rank).map_or(1, |axis| shape[axis]);
    let both = |axis| match (size(a, axis), size(b, axis)) {
        (1, size) | (size, 1) => Some(size),
        (a, b) => (a == b).then_some(a),
    };
    (0..rank).map(both).collect()
}

/// `input`, rearranged.
pub fn rearrange(how: &Rearrangement, input: &Tensor) -> Tensor {
    let old = &input.shape;
    let with = |axis: usize, size: usize| [&old[..axis], &[size], &old[axis + 1..]].concat();
    match how {
        Rearrangement::Reshape(shape) => Tensor { shape: shape.clone(), ..input.clone() },
        Rearrangement::BroadcastTo(shape) if shape == old => input.clone(),
        Rearrangement::BroadcastTo(shape) => pull(input, shape, 0, |at| {
            *at = at[shape.len() - old.len()..].iter().zip(old).map(|(at, size)| at % size).collect();
        }),
        Rearrangement::Permute(order) => {
            pull(input, &order.iter().map(|&axis| old[axis]).collect::<Vec<_>>(), 0, |at| {
                at.clone().into_iter().zip(order).for_each(|(index, &axis)| at[axis] = index);
            })
        }
        Rearrangement::Slice(axis, range, step) => {
            let picked: Vec<usize> = match *step > 0 {
                true => range.clone().step_by(step.unsigned_abs()).collect(),
                false => range.clone().rev().step_by(step.unsigned_abs()).collect(),
            };
            pull(input, &with(*axis, picked.len()), 0, |at| at[*axis] = picked[at[*axis]])
        }
        Rearrangement::IndexAxis(axis, index) => {
            pull(input, &[&old[..*axis], &old[axis + 1..]].concat(), 0, |at| at.insert(*axis, *index))
        }
        Rearrangement::Roll(axis, shift) => pull(input, old, 0, |at| {
            at[*axis] = (at[*axis] as isize - shift).rem_euclid(old[*axis] as isize) as usize;
        }),
        Rearrangement::Pad(widths) => {
            let shape: Vec<usize> =
                old.iter().zip(widths).map(|(size, (before, after))| before + size + after).collect();
            pull(input, &shape, 1, |at| {
                at.iter_mut().zip(widths).for_each(|(at, (before, _))| *at = at.wrapping_sub(*before))
            })
        }
        Rearrangement::GatherAxis(axis, indices) => {
            pull(input, &with(*axis, indices.len()), 0, |at| at[*axis] = indices[at[*axis]] as usize)
        }
    }
}

/// The parts, of which there is at least one, end to end along `axis`.
pub fn concatenate(parts: &[&Tensor], axis: usize) -> Tensor {
    let mut shape = parts[0].shape.clone();
    shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
    let mut values = Vec::new();
    for outer in 0..shape[..axis].iter().product() {
        for part in parts {
            let run: usize = part.shape[axis..].iter().product();
            values.extend(&part.values[outer * run..][..run]);
        }
    }
    Tensor { dtype: parts[0].dtype, shape, values }
}

/// `base` with each value written in turn at its flat index, unless that is out of range.
pub fn scatter(base: &Tensor, indices: &[u32], values: &Tensor) -> Tensor {
    let mut result = base.clone();
    for (&index, &value) in indices.iter().zip(&values.values) {
        if let Some(place) = result.values.get_mut(index as usize) {
            *place = value;
        }
    }
    result
}

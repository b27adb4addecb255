use wavefold::Edge;

use super::sort_order;
use crate::{Tensor, Value};

/// The coordinates of a flat index.
pub(super) fn coordinates(mut index: usize, shape: &[usize]) -> Vec<i64> {
    let mut at = vec![0; shape.len()];
    for (at, &size) in at.iter_mut().zip(shape).rev() {
        (index, *at) = (index / size, (index % size) as i64);
    }
    at
}

/// The element at any coordinates, within `x` or beyond it.
pub fn element(x: &Tensor, at: &[i64], edge: Edge<Value>) -> Value {
    let mut index = 0;
    for (&(mut at), &size) in at.iter().zip(&x.shape) {
        let size = size as i64;
        while !(0..size).contains(&at) {
            at = match edge {
                Edge::Value(value) => return value,
                _ if size == 1 => 0,
                Edge::Clamp => at.clamp(0, size - 1),
                Edge::Wrap => at.rem_euclid(size),
                Edge::Reflect if at < 0 => -1 - at,
                Edge::Reflect => 2 * size - 1 - at,
                Edge::Mirror if at < 0 => -at,
                Edge::Mirror => 2 * size - 2 - at,
            };
        }
        index = index * size + at;
    }
    x.values[index as usize]
}

/// The part of `x` and of what lies beyond it that has this `shape` and starts at `corner`.
pub fn region(x: &Tensor, corner: &[i64], shape: &[usize], edge: Edge<Value>) -> Tensor {
    Tensor::from_fn(x.dtype, shape, |index| {
        let at = coordinates(index, shape).into_iter().zip(corner).map(|(at, corner)| at + corner);
        element(x, &Vec::from_iter(at), edge)
    })
}

/// For each element, what `work` makes of the window of `sizes` whose element at half of those lies on it.
pub fn filter(
    x: &Tensor,
    sizes: &[usize],
    edge: Edge<Value>,
    mut work: impl FnMut(&mut [Value]) -> Value,
) -> Tensor {
    Tensor::from_fn(x.dtype, &x.shape, |index| {
        let corner =
            coordinates(index, &x.shape).into_iter().zip(sizes).map(|(at, size)| at - (size / 2) as i64);
        work(&mut region(x, &Vec::from_iter(corner), sizes, edge).values)
    })
}

/// SciPy's `correlate`, which leaves out the taps that are zero.
pub fn correlate(x: &Tensor, taps: &Tensor, edge: Edge<Value>) -> Tensor {
    filter(x, &taps.shape, edge, |window| {
        let pairs = window.iter().zip(&taps.values).filter(|(_, tap)| tap.float() != 0.0);
        match x.dtype.is_float() {
            true => Value::Float(pairs.fold(0.0, |sum, (x, tap)| sum + x.float() * tap.float())),
            false => {
                let terms = pairs.map(|(x, tap)| x.int().wrapping_mul(tap.int()));
                Value::Int(terms.fold(0, i128::wrapping_add)).cast(x.dtype)
            }
        }
    })
}

/// SciPy's `gaussian_filter`, of floats.
pub fn gaussian_filter(x: &Tensor, sigmas: &[f64], edge: Edge<Value>) -> Tensor {
    sigmas.iter().enumerate().filter(|(_, sigma)| **sigma > 0.0).fold(x.clone(), |x, (axis, sigma)| {
        let (radius, mut shape) = ((4.0 * sigma + 0.5).floor(), vec![1; sigmas.len()]);
        shape[axis] = 2 * radius as usize + 1;
        let height = |index: usize| libm::exp(-0.5 * ((index as f64 - radius) / sigma).powi(2));
        let total: f64 = (0..shape[axis]).map(height).sum();
        correlate(&x, &Tensor::from_fn(x.dtype, &shape, |index| Value::Float(height(index) / total)), edge)
    })
}

/// The element at `rank` of each window's order, or a NaN if it has one.
pub fn rank_filter(x: &Tensor, sizes: &[usize], rank: usize, edge: Edge<Value>) -> Tensor {
    filter(x, sizes, edge, |window| {
        window.sort_by(|a, b| sort_order(*a, *b, false));
        window.iter().copied().find(|value| value.is_nan()).unwrap_or(window[rank])
    })
}

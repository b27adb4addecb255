use super::{broadcast_shapes, rearrange};
use crate::{Rearrangement, Tensor, Value};

/// The product of two stacks of matrices; and for each result, the sum of its terms' magnitudes.
pub fn matmul(a: &Tensor, b: &Tensor) -> (Tensor, Vec<f64>) {
    let ((left, [rows, terms]), (right, [_, columns])) = (split(a), split(b));
    let batches = broadcast_shapes(left, right).unwrap_or_default();
    let stretch = |x: &Tensor, matrix: [usize; 2]| {
        rearrange(&Rearrangement::BroadcastTo([&batches[..], &matrix].concat()), x)
    };
    let (a, b, mut magnitudes) = (stretch(a, [rows, terms]), stretch(b, [terms, columns]), Vec::new());
    let product = Tensor::from_fn(a.dtype, &[&batches[..], &[rows, columns]].concat(), |index| {
        let (row, column, batch) = (index / columns, index % columns, index / columns / rows);
        let pairs = (0..terms)
            .map(|term| (a.values[row * terms + term], b.values[(batch * terms + term) * columns + column]));
        if a.dtype.is_float() {
            let (sum, size) = pairs
                .map(|(x, y)| x.float() * y.float())
                .fold((0.0, 0.0), |(sum, size), term: f64| (sum + term, size + term.abs()));
            magnitudes.push(size);
            Value::Float(sum)
        } else {
            magnitudes.push(0.0);
            Value::Int(pairs.fold(0, |sum: i128, (x, y)| sum.wrapping_add(x.int().wrapping_mul(y.int()))))
                .cast(a.dtype)
        }
    });
    (product, magnitudes)
}

fn split(x: &Tensor) -> (&[usize], [usize; 2]) {
    x.shape.split_last_chunk().map_or((&[], [1, 1]), |(batches, matrix)| (batches, *matrix))
}

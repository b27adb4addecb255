use wavefold::Edge;

use super::stencil::{coordinates, element};
use crate::{Tensor, Value};

/// SciPy's `map_coordinates` along the first axes, of order 1 if `linear` and otherwise 0. The tensors in `at`
/// have one shape, and are finite.
pub fn sample(x: &Tensor, at: &[Tensor], linear: bool, edge: Edge<Value>) -> Tensor {
    let channels = &x.shape[at.len()..];
    let each: usize = channels.iter().product();
    Tensor::from_fn(x.dtype, &[&at[0].shape, channels].concat(), |index| {
        let (point, channel) =
            (Vec::from_iter(at.iter().map(|at| at.values[index / each].float())), index % each);
        let read = |place: Vec<i64>| element(x, &[place, coordinates(channel, channels)].concat(), edge);
        if !linear {
            return read(point.iter().map(|at| (at + 0.5).floor() as i64).collect());
        }
        let corner = |number: usize| {
            let steps = coordinates(number, &vec![2; at.len()]);
            let place = Vec::from_iter(point.iter().zip(steps).map(|(at, step)| at.floor() as i64 + step));
            let weight: f64 =
                point.iter().zip(&place).map(|(at, &place)| 1.0 - (at - place as f64).abs()).product();
            if weight == 0.0 { 0.0 } else { weight * read(place).float() }
        };
        Value::Float((0..1 << at.len()).map(corner).sum())
    })
}

/// Floats stretched to `shape`: each is a mean under a triangle that is as wide as two of the coarser grid's cells.
pub fn resample(x: &Tensor, shape: &[usize]) -> Tensor {
    (0..shape.len()).fold(x.clone(), |x, axis| {
        let (scale, mut new) = (x.shape[axis] as f64 / shape[axis] as f64, x.shape.clone());
        new[axis] = shape[axis];
        Tensor::from_fn(x.dtype, &new, |index| {
            let (mut at, mut sum, mut total) = (coordinates(index, &new), 0.0, 0.0);
            let centre = (at[axis] as f64 + 0.5) * scale;
            for place in 0..x.shape[axis] {
                let weight = 1.0 - (place as f64 + 0.5 - centre).abs() / scale.max(1.0);
                if weight > 1e-12 {
                    at[axis] = place as i64;
                    (sum, total) = (sum + weight * element(&x, &at, Edge::Clamp).float(), total + weight);
                }
            }
            Value::Float(sum / total)
        })
    })
}

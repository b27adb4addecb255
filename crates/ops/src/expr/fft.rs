//! Fourier transforms along any axes, with NumPy's conventions.

use wavefold_ir::Function::Mul;
use wavefold_ir::{Form, Primitive, Split, Transform};

use super::{Axes, Beyond, Built, Expr, count_of};

impl Expr {
    /// Its shape, without the last axis if `form` takes that for pairs.
    fn values_for(&self, form: Form) -> Built<&[usize]> {
        Ok(&self.shape()?[..self.shape()?.len() - usize::from(form != Form::FromReal)])
    }

    /// One transform of `length` along `axis`, which divides by nothing.
    fn transformed(&self, form: Form, axis: usize, length: usize) -> Built {
        let shape = self.values_for(form)?;
        if length == 0 {
            Err(format!(
                "a Fourier transform needs a length of at least 1, but that along axis {axis} of the shape {shape:?} is 0"
            ))?;
        }
        if axis == 0 {
            self.fixed()?;
        }
        let split = Split {
            outer: shape[..axis].iter().product(),
            length,
            inner: shape[axis + 1..].iter().product(),
        };
        let (transform, mut result) = (Transform::new(form, split), shape.to_vec());
        let [[taken, _], [values, elements]] = transform.sides();
        result[axis] = values;
        result.extend((elements == 2).then_some(2));
        count_of(&result)?;
        self.by_rows(|whole| {
            // As in NumPy, a spectrum is cut short or filled out with zeros.
            let kept = whole.range(axis, 0, taken.min(shape[axis]));
            let input =
                kept.pad_axis(axis, (0, taken.saturating_sub(shape[axis])), &Beyond::Value(self.like(0.0)))?;
            Ok(match length == 1 && !form.is_real() {
                true => input,
                false => Self::derive(Primitive::Fft(transform).into(), &[&input], self.dtype, &result),
            })
        })
    }

    /// Transforms along each of `axes`. A real form goes along the last of them, whose signal has `length` if that is given.
    pub(crate) fn fourier(&self, form: Form, axes: &Axes, length: Option<usize>) -> Self {
        Self::attempt(self.dtype, || {
            let shape = self.values_for(form)?;
            let mut steps = Vec::from_iter(axes.in_order(shape)?.into_iter().map(|axis| (axis, shape[axis])));
            let real =
                steps.pop_if(|_| form.is_real()).map(|(axis, own)| (form, axis, length.unwrap_or(own)));
            if form.is_real() && real.is_none() {
                Err(format!(
                    "a real Fourier transform needs an axis, but none of the shape {shape:?} was named"
                ))?;
            }
            let complex = if form.is_inverse() { Form::Inverse } else { Form::Forward };
            let mut steps =
                Vec::from_iter(steps.into_iter().map(|(axis, length)| (complex, axis, length)).chain(real));
            if !form.is_inverse() {
                steps.reverse();
            }
            let done = steps.iter().try_fold(self.clone(), |array, &(form, axis, length)| {
                array.transformed(form, axis, length)
            })?;
            let points: f64 = steps.iter().map(|step| step.2 as f64).product();
            Ok(if form.is_inverse() { done.binary(Mul, &done.like(points.recip())) } else { done })
        })
    }
}

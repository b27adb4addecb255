//! Arrays made of pieces of others. They fuse like any view.

use wavefold_ir::{Function, Op};

use super::{Built, Expr};
use crate::DType;

/// Joins non-empty parts that agree off `axis`.
fn join(parts: &[Expr], axis: usize) -> Built {
    if let [only] = parts {
        return Ok(only.clone());
    }
    let mut shape = parts[0].shape()?.to_vec();
    shape[axis] =
        parts.iter().try_fold(0_usize, |size, part| Built::Ok(size.saturating_add(part.shape()?[axis])))?;
    let rows = shape[..axis].iter().product();
    Ok(Expr::derive(Op::Join { rows }, &Vec::from_iter(parts), parts[0].dtype, &shape))
}

impl Expr {
    pub(crate) fn concatenate(dtype: DType, parts: &[Self], axis: isize) -> Self {
        Self::attempt(dtype, || {
            let first =
                parts.first().ok_or("there is nothing to join; give at least one array".to_owned())?;
            let (axis, model) = (first.axis(axis)?, first.shape()?);
            let mut filled = Vec::new();
            for part in parts {
                let shape = part.shape()?;
                if shape.len() != model.len() || (0..shape.len()).any(|i| i != axis && shape[i] != model[i]) {
                    Err(format!(
                        "the shapes {model:?} and {shape:?} cannot be joined: they may differ only on axis {axis}"
                    ))?;
                }
                filled.extend((shape[axis] > 0).then(|| part.clone()));
            }
            if filled.is_empty() {
                return Ok(first.clone());
            }
            if axis == 0 && filled.iter().any(|part| part.varying(0).is_some()) {
                return super::varying::join(&filled);
            }
            let length = Self::common_length(&Vec::from_iter(&filled), model.len())?;
            Ok(join(&Vec::from_iter(filled.iter().map(Self::whole)), axis)?.with_length(length))
        })
    }

    pub(crate) fn stack(dtype: DType, parts: &[Self], axis: isize) -> Self {
        Self::attempt(dtype, || {
            for pair in parts.windows(2) {
                let (a, b) = (pair[0].shape()?, pair[1].shape()?);
                if a != b {
                    Err(format!("the shapes {a:?} and {b:?} cannot be stacked: they must be equal"))?;
                }
            }
            let parts: Vec<Self> = parts.iter().map(|part| part.insert_axis(axis)).collect();
            Ok(Self::concatenate(dtype, &parts, axis))
        })
    }

    pub(crate) fn roll(&self, axis: isize, shift: isize) -> Self {
        if let Some(varying) = self.varying(axis) {
            return varying.roll(shift);
        }
        Self::attempt(self.dtype, || {
            let (axis, shape) = (self.axis(axis)?, self.shape()?);
            let (size, inner) = (shape[axis], shape[axis + 1..].iter().product::<usize>());
            Ok(match (shift as i64).rem_euclid(size.max(1) as i64) as usize {
                0 => self.clone(),
                by => Self::derive(
                    Op::Roll { row: size * inner, ahead: (size - by) * inner },
                    &[&self.whole()],
                    self.dtype,
                    shape,
                )
                .with_length(self.length()?),
            })
        })
    }

    pub(crate) fn diff(&self, axis: isize) -> Self {
        Self::attempt(self.dtype, || {
            let axis = self.axis(axis)?;
            let size = self.shape()?[axis];
            let later = self.range(axis, size.min(1), size);
            let earlier = self.whole().range(axis, 0, size.saturating_sub(1)).with_length(later.length()?);
            Ok(later.binary(if self.dtype == DType::Bool { Function::Xor } else { Function::Sub }, &earlier))
        })
    }
}

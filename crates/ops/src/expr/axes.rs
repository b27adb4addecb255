use super::Built;

/// The axes that a reduction or a Fourier transform runs along.
///
/// A number or an array of numbers converts to this; negative ones count from the last axis. So
/// `x.sum_axis(1)`, `x.sum_axis([0, -1])` and `x.sum_axis(Axes::keep(1))` all work.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes {
    listed: Option<Vec<i128>>,
    pub(crate) keep: bool,
}

impl Axes {
    /// Every axis.
    pub fn all() -> Self {
        Self { listed: None, keep: false }
    }

    /// These axes, which stay in the result with length 1 so that it broadcasts against the input:
    /// NumPy's `keepdims=True`.
    pub fn keep(axes: impl Into<Self>) -> Self {
        Self { keep: true, ..axes.into() }
    }

    /// For each axis of `shape`, whether it is one of these.
    pub(crate) fn mask(&self, shape: &[usize]) -> Built<Vec<bool>> {
        let Some(listed) = &self.listed else { return Ok(vec![true; shape.len()]) };
        let mut mask = vec![false; shape.len()];
        for &axis in listed {
            if std::mem::replace(&mut mask[resolve(axis, shape.len(), shape)?], true) {
                Err(format!("the axes {listed:?} name one axis twice; each may appear once"))?;
            }
        }
        Ok(mask)
    }

    /// Their positions in `shape`, in the order that they were given in.
    pub(crate) fn in_order(&self, shape: &[usize]) -> Built<Vec<usize>> {
        self.mask(shape)?;
        match &self.listed {
            Some(listed) => listed.iter().map(|&axis| resolve(axis, shape.len(), shape)).collect(),
            None => Ok((0..shape.len()).collect()),
        }
    }
}

/// The position of `axis` among `rank` axes, for an operation on an array of `shape`.
pub(super) fn resolve(axis: i128, rank: usize, shape: &[usize]) -> Built<usize> {
    let rank = rank as i128;
    if (-rank..rank).contains(&axis) {
        return Ok(axis.rem_euclid(rank) as usize);
    }
    let possible = match rank {
        0 => "it has no axes".to_owned(),
        _ => format!("it may be from {} to {}", -rank, rank - 1),
    };
    Err(format!("axis {axis} is out of range for the shape {shape:?}; {possible}").into())
}

macro_rules! from_integers {
    ($($type:ty)*) => {$(
        impl From<$type> for Axes {
            fn from(axis: $type) -> Self {
                [axis].into()
            }
        }

        impl<const N: usize> From<[$type; N]> for Axes {
            fn from(axes: [$type; N]) -> Self {
                axes[..].into()
            }
        }

        impl From<&[$type]> for Axes {
            fn from(axes: &[$type]) -> Self {
                Self { listed: Some(axes.iter().map(|&axis| axis as i128).collect()), keep: false }
            }
        }
    )*};
}

from_integers!(i32 isize usize);

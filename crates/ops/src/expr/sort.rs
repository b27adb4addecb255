//! Stable sorts.

use super::{Along, Built, Expr};
use crate::DType;
use wavefold_ir::Function::Xor;
use wavefold_ir::Order;
use wavefold_ir::Primitive;

#[derive(Clone)]
pub(crate) struct Sorting {
    pub(crate) descending: bool,
    /// How many of the keys' low bits count, if not all.
    pub(crate) bits: Option<u32>,
    pub(crate) along: Along,
}

impl Default for Sorting {
    fn default() -> Self {
        Self { descending: false, bits: None, along: Along::Axis(-1) }
    }
}

impl Expr {
    /// Kernels sort words. This widens narrow keys so that their low bits give their order, and can be undone.
    fn widened(&self) -> Self {
        let wide = self.cast(self.dtype.running());
        match self.dtype {
            DType::I8 | DType::I16 => {
                wide.binary(Xor, &Self::constant_bits(wide.dtype, self.dtype.extreme(false)))
            }
            _ => wide,
        }
    }

    fn narrowed(&self, dtype: DType) -> Self {
        match dtype {
            DType::I8 | DType::I16 => {
                self.binary(Xor, &Self::constant_bits(self.dtype, dtype.extreme(false))).cast(dtype)
            }
            _ => self.cast(dtype),
        }
    }

    /// Sorts each row of the last axis by these keys' low `bits`; gives the `payload`, or else the keys.
    fn sort_rows(&self, payload: Option<&Self>, descending: bool, bits: usize) -> Built {
        let (shape, moved) = (self.shape()?, payload.unwrap_or(self));
        let order = Order { descending, bits, length: shape.last().copied().unwrap_or(1) };
        let inputs: Vec<Self> =
            [self].into_iter().chain(payload).map(|input| input.whole().widened()).collect();
        let sorted = Self::derive(
            Primitive::Sort(order).into(),
            &inputs.iter().collect::<Vec<_>>(),
            moved.dtype.running(),
            shape,
        );
        let live = self.live()?.filter(|_| shape.len() == 1);
        Ok(sorted.bounded(live).narrowed(moved.dtype).with_length(self.length()?))
    }

    fn key_bits(&self, wanted: Option<u32>) -> Built<usize> {
        let (dtype, width) = (self.dtype, if self.dtype == DType::Bool { 1 } else { self.dtype.bytes() * 8 });
        match wanted.map(|bits| bits as usize) {
            None if dtype == DType::F16 => Ok(32),
            None => Ok(width),
            Some(_) if dtype.is_float() => {
                Err(format!("only integer keys can be limited to some bits, not {dtype}"))?
            }
            Some(bits) if (1..=width).contains(&bits) => Ok(bits),
            Some(bits) => Err(format!("keys of {dtype} can be sorted by 1 to {width} bits, not {bits}"))?,
        }
    }

    /// `payload`, or else these keys, in the keys' order.
    pub(crate) fn sort(&self, payload: Option<&Self>, how: &Sorting) -> Self {
        Self::attempt(payload.unwrap_or(self).dtype, || {
            if let Some(payload) = payload {
                if payload.goes_by_rows(self, "keys")? {
                    return payload.rows_at(&self.argsort(how));
                }
                payload.paired(self, "keys")?;
            }
            let bits = self.key_bits(how.bits)?;
            match how.along {
                Along::Flat => {
                    self.flatten().sort_rows(payload.map(Self::flatten).as_ref(), how.descending, bits)
                }
                Along::Axis(axis) => {
                    let payload = payload.map(|payload| payload.axis_last(axis)).transpose()?;
                    Ok(self
                        .axis_last(axis)?
                        .sort_rows(payload.as_ref(), how.descending, bits)?
                        .swap_axes(axis, -1))
                }
                Along::Segments(ref offsets) => {
                    let (keys, moved) = (how.along.arrange(self)?, payload.unwrap_or(self).flatten());
                    let order = Order { descending: how.descending, bits, length: keys.count()? };
                    let inputs = [&keys.whole().widened(), &keys.segment_bounds(offsets)?];
                    let indices = Self::derive(
                        Primitive::SortSegments(order).into(),
                        &inputs,
                        DType::U32,
                        keys.shape()?,
                    );
                    moved
                        .at(&indices.bounded(keys.live()?).with_length(keys.length()?))
                        .if_segments(&keys, offsets)
                }
            }
        })
    }

    /// The indices are along the sorted axis, and otherwise flat.
    pub(crate) fn argsort(&self, how: &Sorting) -> Self {
        Self::attempt(DType::U32, || {
            let (shape, Along::Axis(axis)) = (self.shape()?, &how.along) else {
                return Ok(self.sort(Some(&self.indices()?), how));
            };
            let along =
                Self::coordinate(shape, self.axis(*axis)?).broadcast_to(shape).with_length(self.length()?);
            Ok(self.sort(Some(&along), how))
        })
    }
}

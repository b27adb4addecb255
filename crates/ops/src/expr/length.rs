//! One-dimensional arrays whose length is known only on the device.
//!
//! Such an array has a capacity, which is its shape, and a scalar that says how much of that counts.

use std::hash::{BuildHasher, Hash};
use std::ops::Bound;
use std::sync::Arc;

use foldhash::quality::FixedState;

use super::view::ends;
use super::{Built, Expr, Shaped};
use crate::DType;
use crate::node::{Mark, Node, Payload};
use wavefold_ir::Dim;
use wavefold_ir::Function::{Add, Div, Lt, Maximum, Minimum, ModFloor, Sub};

#[derive(Clone)]
pub(crate) struct Length {
    /// A `u32` scalar, at most the capacity.
    pub(crate) node: Arc<Node>,
    /// A digest of how it came about. Two lengths with one origin are equal.
    origin: u64,
}

impl Length {
    pub(super) fn new(count: &Expr, origin: impl Hash) -> Built<Self> {
        Ok(Self { node: count.get()?.node.clone(), origin: FixedState::default().hash_one(origin) })
    }

    /// The length that `change` makes of this one. `how` tells it from other changes.
    pub(super) fn changed(&self, how: impl Hash, change: impl FnOnce(Expr) -> Expr) -> Built<Self> {
        Self::new(&change(self.count()), (self.origin, how))
    }

    pub(super) fn same_as(&self, other: &Self) -> bool {
        self.origin == other.origin
    }

    pub(super) fn count(&self) -> Expr {
        Expr {
            built: Ok(Shaped { node: self.node.clone(), shape: Default::default(), length: None }),
            dtype: DType::U32,
        }
    }
}

impl Shaped {
    /// Its node, and that of any length.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        [&self.node].into_iter().chain(self.length.iter().map(|length| &length.node))
    }

    /// The same array, as `data` with `marks`. If it has a length, that is the next of `lengths`.
    pub(crate) fn evaluated(
        &self,
        data: Payload,
        lengths: &mut impl Iterator<Item = Payload>,
        marks: &[Mark],
    ) -> Expr {
        let length = self.length.as_ref().and_then(|old| {
            Some(Length { node: old.node.evaluated(lengths.next()?, marks), origin: old.origin })
        });
        let node = self.node.evaluated(data, marks);
        Expr { dtype: node.dtype, built: Ok(Self { node, shape: self.shape, length }) }
    }
}

impl Expr {
    pub(super) fn length(&self) -> Built<Option<&Length>> {
        Ok(self.get()?.length.as_ref())
    }

    /// The number of elements, as a scalar.
    pub(crate) fn size(&self) -> Self {
        Self::attempt(DType::U32, || {
            Ok(self.length()?.map_or(Self::index(super::count_of(self.shape()?)?), Length::count))
        })
    }

    /// What tells this array from every other, to make a length's origin from.
    pub(super) fn identity(&self) -> Built<(u64, Option<u64>)> {
        Ok((self.get()?.node.serial, self.length()?.map(|length| length.origin)))
    }

    pub(super) fn changed(&self, change: impl FnOnce(&mut Shaped)) -> Self {
        let mut changed = self.clone();
        changed.built.iter_mut().next().map(change);
        changed
    }

    /// The whole capacity, with anything past the length.
    pub(crate) fn whole(&self) -> Self {
        self.changed(|shaped| shaped.length = None)
    }

    /// The same step, run over only the first `length` of the elements that it runs over.
    pub(super) fn bounded(self, length: Option<&Length>) -> Self {
        let Some(length) = length else { return self };
        self.changed(|Shaped { node, .. }| {
            if !node.inputs.is_empty() {
                *node = Arc::new(node.copy().limited(Some(length.node.clone())));
            }
        })
    }

    /// The first `length` elements.
    pub(super) fn with_length(self, length: Option<&Length>) -> Self {
        let Some(length) = length else { return self };
        let elementwise = self
            .get()
            .is_ok_and(|shaped| !shaped.node.op.has_kernel() && shaped.node.op.reduction().is_none());
        self.bounded(elementwise.then_some(length)).changed(|shaped| shaped.length = Some(length.clone()))
    }

    /// The length that arrays to be combined element by element share, if it is on the device.
    pub(super) fn common_length<'a>(inputs: &[&'a Self]) -> Built<Option<&'a Length>> {
        let Some(length) = inputs.iter().find_map(|input| input.length().ok()?) else { return Ok(None) };
        for input in inputs {
            match (input.length()?, input.shape()?) {
                (Some(other), _) if other.same_as(length) => {}
                (Some(_), _) => {
                    Err("two arrays whose lengths are on the device combine only if the same mask or \
                                  count gave both lengths"
                        .to_owned())?
                }
                (None, [] | [1]) => {}
                (None, shape) => Err(format!(
                    "an array whose length is on the device combines with scalars, not with \
                     the shape {shape:?}"
                ))?,
            }
        }
        Ok(Some(length))
    }

    /// Each element's flat index, with the same length.
    pub(super) fn indices(&self) -> Built {
        Ok(Self::iota(self.shape()?).with_length(self.length()?))
    }

    pub(crate) fn head(&self, count: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (flat, shape) = (self.flatten(), count.fixed()?.shape);
            if count.count()? != 1 {
                Err(format!("a count must be one number, not an array of shape {shape:?}"))?;
            }
            let origin = ("head", count.identity()?, flat.count()?, flat.identity()?.1);
            let length = Length::new(&count.reshape(&[]).binary(Minimum, &flat.size()), origin)?;
            Ok(flat.with_length(Some(&length)))
        })
    }

    pub(crate) fn first(&self, count: usize) -> Self {
        Self::attempt(self.dtype, || Ok(self.flatten().range(0, 0, count.min(self.count()?))))
    }

    pub(crate) fn resize(&self, count: usize) -> Self {
        Self::attempt(self.dtype, || {
            let (flat, zero) = (self.flatten(), self.like(0.0));
            if flat.count()? == 0 {
                return Ok(zero.broadcast_to(&[count]));
            }
            let stretched =
                flat.whole().view(&[Dim { size: super::count_of(&[count])? as i64, stride: 1 }], 0)?;
            Ok(Self::iota(&[count]).binary(Lt, &flat.size()).select(&stretched, &zero))
        })
    }

    /// This array, if its length is on the device and `axis` is its one axis.
    pub(crate) fn varying(&self, axis: isize) -> Option<Varying<'_>> {
        Some(Varying { array: self, length: self.length().ok()?? }).filter(|_| matches!(axis, 0 | -1))
    }
}

/// The views of an array whose length is on the device.
pub(crate) struct Varying<'a> {
    array: &'a Expr,
    length: &'a Length,
}

impl Varying<'_> {
    fn resized(&self, whole: Expr, count: &Expr, how: impl Hash) -> Built {
        Ok(whole.with_length(Some(&Length::new(count, (self.length.origin, how))?)))
    }

    /// The range is cut short where the array is.
    pub(super) fn slice(&self, range: (Bound<usize>, Bound<usize>)) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (start, end) = ends(range, self.array.count()?);
            let (first, last) = (Expr::index(start), Expr::index(end));
            let count = self.length.count().clamp(&first, &last).binary(Sub, &first);
            self.resized(self.array.whole().range(0, start, end), &count, ("slice", start, end))
        })
    }

    pub(super) fn step_by(&self, step: isize) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (count, one) = (self.length.count(), Expr::index(1));
            let mut forwards = self.array.clone();
            if step < 0 && forwards.count()? > 0 {
                forwards = forwards.at(&count.binary(Sub, &one).binary(Sub, &forwards.indices()?));
            }
            if step.unsigned_abs() == 1 {
                return Ok(forwards);
            }
            let stride = Expr::index(step.unsigned_abs().min(u32::MAX as usize));
            let count = count
                .cast(DType::Bool)
                .select(&count.binary(Sub, &one).binary(Div, &stride).binary(Add, &one), &count);
            self.resized(
                forwards.whole().step_by(0, step.saturating_abs()),
                &count,
                ("step", step.unsigned_abs()),
            )
        })
    }

    pub(super) fn roll(&self, shift: isize) -> Expr {
        Expr::attempt(self.array.dtype, || {
            let (count, index) = (self.length.count(), self.array.indices()?);
            let modulus = count.binary(Maximum, &Expr::index(1)).cast(DType::I64);
            let shift = Expr::full(DType::I64, &[], shift as u64)
                .binary(ModFloor, &modulus)
                .cast(DType::U32)
                .stored();
            let back = index.binary(Sub, &shift);
            Ok(self.array.at(&index.binary(Lt, &shift).select(&back.binary(Add, &count), &back)))
        })
    }
}

/// Joins one-dimensional parts, none without capacity, of which some have their length on the device.
pub(super) fn join(parts: &[Expr]) -> Built {
    if let [only] = parts {
        return Ok(only.clone());
    }
    let (front, back) = parts.split_at(parts.len() / 2);
    let (front, back) = (join(front)?, join(back)?);
    let capacities = [front.count()?, back.count()?];
    let (index, seam) = (Expr::iota(&[capacities[0] + capacities[1]]), front.size());
    let joined = index.binary(Lt, &seam).select(&front.at(&index), &back.at(&index.binary(Sub, &seam)));
    let origin = ("join", capacities, front.identity()?.1, back.identity()?.1);
    Ok(joined.with_length(Some(&Length::new(&seam.binary(Add, &back.size()), origin)?)))
}

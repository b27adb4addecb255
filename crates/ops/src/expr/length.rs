//! Arrays whose first axis has a length that is known only on the device.
//!
//! Such an array has a capacity, which is its shape, and a scalar that says how many of its rows count.

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::quality::FixedState;

use super::{Built, Expr, Shaped};
use crate::node::{Mark, Measured, Node, Payload};
use crate::{DType, MAX_ELEMENTS};
use wavefold_ir::Dim;
use wavefold_ir::Function::{Lt, Minimum, Mul};

#[derive(Clone)]
pub(crate) struct Length {
    /// A `u32` scalar.
    pub(crate) node: Arc<Node>,
    /// The rows for each that it counts. So a flattened array can take its shape again.
    times: usize,
    /// A digest of how that scalar came about. Two with one origin are equal.
    origin: u64,
}

fn digest(origin: impl Hash) -> u64 {
    FixedState::default().hash_one(origin)
}

impl Length {
    pub(super) fn new(count: &Expr, origin: impl Hash) -> Built<Self> {
        Ok(Self { node: count.get()?.node.clone(), times: 1, origin: digest(origin) })
    }

    /// Two lengths with one key are equal.
    pub(super) fn key(&self) -> u64 {
        if self.times == 1 { self.origin } else { digest((self.origin, self.times)) }
    }

    /// The length that `change` makes of this one. `how` tells it from other changes.
    pub(super) fn changed(&self, how: impl Hash, change: impl FnOnce(Expr) -> Expr) -> Built<Self> {
        Self::new(&change(self.count()), (self.key(), how))
    }

    pub(super) fn times(&self, factor: usize) -> Self {
        Self { times: self.times * factor, ..self.clone() }
    }

    /// For the same elements in rows of `new` instead of `old`, if they are sure to fill the last.
    pub(super) fn regrouped(&self, old: usize, new: usize) -> Option<Self> {
        let times = if old == new { self.times } else { (self.times * old).checked_div(new)? };
        (times * new == self.times * old).then(|| Self { times, ..self.clone() })
    }

    pub(super) fn same_as(&self, other: &Self) -> bool {
        self.key() == other.key()
    }

    pub(super) fn count(&self) -> Expr {
        let shaped = Shaped { node: self.node.clone(), shape: Default::default(), length: None };
        let counted = Expr { built: Ok(shaped), dtype: DType::U32 };
        if self.times == 1 { counted } else { counted.binary(Mul, &Expr::index(self.times)) }
    }
}

impl Shaped {
    /// Its node, and that of any length.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        [&self.node].into_iter().chain(self.length.iter().map(|length| &length.node))
    }

    /// The elements of one row.
    pub(super) fn width(&self) -> usize {
        self.shape.iter().skip(1).product()
    }

    /// The elements for each that its length's node counts, if it has one.
    pub(crate) fn unit(&self) -> Option<usize> {
        Some(self.length.as_ref()?.times * self.width())
    }

    /// The scalar that says how many of its elements count, unless all do.
    pub(crate) fn live_count(&self) -> Option<Arc<Node>> {
        Some(self.length.as_ref()?.times(self.width()).count().built.ok()?.node)
    }

    /// The same array, as `data` with `marks`. If it has a length, that is the next of `lengths`.
    pub(crate) fn evaluated(
        &self,
        data: Payload,
        lengths: &mut impl Iterator<Item = Payload>,
        marks: &[Mark],
    ) -> Expr {
        let length = self
            .length
            .as_ref()
            .and_then(|old| Some(Length { node: old.node.evaluated(lengths.next()?, marks), ..*old }));
        let node = self.node.evaluated(data, marks);
        Expr { dtype: node.dtype, built: Ok(Self { node, shape: self.shape, length }) }
    }
}

impl Expr {
    pub(super) fn length(&self) -> Built<Option<&Length>> {
        Ok(self.get()?.length.as_ref())
    }

    /// The length that it would have if it were flat.
    pub(super) fn live(&self) -> Built<Option<Length>> {
        let shaped = self.get()?;
        Ok(shaped.length.as_ref().map(|length| length.times(shaped.width())))
    }

    /// The number of elements, as a scalar.
    pub(crate) fn size(&self) -> Self {
        Self::attempt(DType::U32, || {
            let all = super::count_of(self.shape()?)?;
            Ok(self.live()?.map_or_else(|| Self::index(all), |length| length.count()))
        })
    }

    /// The length of an axis, as a scalar.
    pub(super) fn extent(&self, axis: isize) -> Built {
        let axis = self.axis(axis)?;
        Ok(self.length()?.filter(|_| axis == 0).map_or(Self::index(self.shape()?[axis]), Length::count))
    }

    /// With a first axis, which a scalar lacks.
    pub(super) fn listed(&self) -> Built {
        Ok(if self.shape()?.is_empty() { self.flatten() } else { self.clone() })
    }

    fn measure(&self) -> Built<Measured> {
        let capacity = self.shape()?[0];
        Ok(Measured { key: self.length()?.map_or(digest(capacity), Length::key), capacity })
    }

    /// The length of the first axis, as a scalar by which [`head`](Self::head) knows that length again.
    pub(crate) fn rows(&self) -> Self {
        Self::attempt(DType::U32, || {
            let rows = self.listed()?;
            let measured = rows.measure()?;
            Ok(rows
                .extent(0)?
                .changed(|shaped| shaped.node = Arc::new(shaped.node.copy().measuring(measured))))
        })
    }

    /// What tells this array from every other, to make a length's origin from.
    pub(super) fn identity(&self) -> Built<(u64, Option<u64>)> {
        Ok((self.get()?.node.serial, self.length()?.map(Length::key)))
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

    /// One value for each of its rows, in a shape that broadcasts along them.
    pub(super) fn for_rows(&self, values: &Self) -> Built {
        Ok(values.reshape(&[values.shape()?, &vec![1; self.shape()?.len() - 1]].concat()))
    }

    /// Whether each row of the whole capacity counts, in a shape that broadcasts along them.
    pub(super) fn counts(&self) -> Built {
        self.for_rows(&Self::iota(&self.shape()?[..1]).binary(Lt, &self.extent(0)?))
    }

    /// The whole capacity, with zeros past any length.
    pub(super) fn zeroed(&self) -> Built {
        Ok(match self.length()? {
            Some(_) => self.counts()?.select(&self.whole(), &self.like(0.0)),
            None => self.clone(),
        })
    }

    /// What `work` makes of the whole capacity, with the same length. It must keep the rows apart.
    pub(super) fn by_rows(&self, work: impl FnOnce(&Self) -> Built) -> Built {
        Ok(work(&self.whole())?.with_length(self.length()?))
    }

    /// The same step, run over only the first `live` of the elements that it runs over.
    pub(super) fn bounded(self, live: Option<Length>) -> Self {
        let Some(Ok(count)) = live.map(|live| live.count().built) else { return self };
        self.changed(|Shaped { node, .. }| {
            if !node.inputs.is_empty() {
                *node = Arc::new(node.copy().limited(Some(count.node)));
            }
        })
    }

    /// The first `length` rows.
    pub(super) fn with_length(self, length: Option<&Length>) -> Self {
        let (Some(length), Ok(shaped)) = (length, self.get()) else { return self };
        let Node { op, count, .. } = &*shaped.node;
        let elementwise = !op.has_kernel() && op.reduction().is_none() && *count <= MAX_ELEMENTS;
        let live = elementwise.then(|| length.times(shaped.width()));
        self.bounded(live).changed(|shaped| shaped.length = Some(length.clone()))
    }

    /// The length that arrays share, if it is on the device, when they broadcast to `rank` axes.
    pub(super) fn common_length<'a>(inputs: &[&'a Self], rank: usize) -> Built<Option<&'a Length>> {
        let Some(length) = inputs.iter().find_map(|input| input.length().ok()?) else { return Ok(None) };
        for input in inputs {
            match (input.length()?, input.shape()?) {
                (Some(other), _) if !other.same_as(length) => Err(
                    "two arrays whose lengths are on the device combine only if the same mask or count gave both \
                     lengths; `x.head(y.length())` and `y.head(x.length())` do combine"
                        .to_owned(),
                )?,
                (Some(_), shape) if shape.len() != rank => Err(format!(
                    "the shape {shape:?} has its first length on the device, so it cannot broadcast to {rank} axes; \
                     `insert_axis(-1)` adds one after its own"
                ))?,
                (None, shape) if shape.len() >= rank && shape.first().is_some_and(|&rows| rows != 1) => Err(format!(
                    "an array whose length is on the device combines with scalars and single rows, not with the \
                     shape {shape:?}; if that has enough rows, cut it with `head(x.length())`"
                ))?,
                _ => {}
            }
        }
        Ok(Some(length))
    }

    /// Its whole capacity broadcast to `shape`, if it can have the same rows as `other` does there.
    pub(super) fn fitted(&self, shape: &[usize], other: &Self) -> Built {
        if Self::common_length(&[other, self], shape.len())?.is_some() && other.length()?.is_none() {
            self.fixed()?;
        }
        Ok(self.whole().broadcast_to(shape))
    }

    /// Each element's flat index, with the same length.
    pub(super) fn indices(&self) -> Built {
        Ok(Self::iota(self.shape()?).with_length(self.length()?))
    }

    /// Each row's number, with the same length.
    pub(super) fn row_numbers(&self) -> Built {
        Ok(Self::iota(&[self.shape()?[self.axis(0)?]]).with_length(self.length()?))
    }

    /// As a scalar, if it is one number.
    pub(super) fn as_count(&self) -> Built {
        match self.fixed()? {
            one if one.node.count == 1 => Ok(self.reshape(&[])),
            many => Err(format!("a count must be one number, not an array of shape {:?}", many.shape))?,
        }
    }

    pub(crate) fn head(&self, count: &Self) -> Self {
        Self::attempt(self.dtype, || {
            let (rows, count) = (self.listed()?, count.as_count()?);
            let (node, own) = (&count.get()?.node, rows.measure()?);
            let fewer = count.binary(Minimum, &rows.extent(0)?);
            let is_fixed = |its: Measured| its.key == digest(its.capacity);
            let covers =
                |a: Measured, b: Measured| a.key == b.key || (is_fixed(a) && a.capacity >= b.capacity);
            let length = match (node.measured, rows.length()?) {
                (Some(its), None) if is_fixed(its) => return Ok(rows.first(its.capacity)),
                (Some(its), Some(length)) if covers(its, own) => length.clone(),
                (Some(its), _) if covers(own, its) => {
                    Length { node: node.clone(), times: 1, origin: its.key }
                }
                (Some(its), _) => Length::new(&fewer, ("both", its.key.min(own.key), its.key.max(own.key)))?,
                (None, _) => Length::new(&fewer, ("head", node.serial, own.key, own.capacity))?,
            };
            let most = node.measured.map_or(own.capacity, |its| its.capacity.min(own.capacity));
            Ok(rows.whole().range(0, 0, most).with_length(Some(&length)))
        })
    }

    pub(crate) fn first(&self, count: usize) -> Self {
        Self::attempt(self.dtype, || {
            let rows = self.listed()?;
            Ok(rows.range(0, 0, count.min(rows.shape()?[0])))
        })
    }

    pub(crate) fn resize(&self, count: usize) -> Self {
        Self::attempt(self.dtype, || {
            let (rows, zero) = (self.listed()?, self.like(0.0));
            let (shape, mut dims) = ([&[count], &rows.shape()?[1..]].concat(), rows.dims()?);
            if super::count_of(&shape)?.min(rows.count()?) == 0 {
                return Ok(zero.broadcast_to(&shape));
            }
            dims[0] = Dim { size: count as i64, ..dims[0] };
            let counts = rows.for_rows(&Self::iota(&[count]).binary(Lt, &rows.extent(0)?))?;
            Ok(counts.select(&rows.whole().view(&dims, 0)?, &zero))
        })
    }
}

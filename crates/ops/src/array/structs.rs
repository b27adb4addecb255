use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bytemuck::Pod;
use wavefold_core::Result;

use super::{Array, Count, Operand, Order};
use crate::expr::{Built, Expr, Records};
use crate::node::{HostData, Payload};
use crate::{DType, Element, Number};

mod sealed {
    pub trait Shape {
        fn shape() -> Vec<usize>;
    }
}

/// The type of a struct's field that can be seen as an array: a number, or a Rust array of such fields.
pub trait Field: sealed::Shape {
    /// The type of its numbers.
    type Element: Number;
}

impl<T: Number> sealed::Shape for T {
    fn shape() -> Vec<usize> {
        Vec::new()
    }
}

impl<T: Number> Field for T {
    type Element = T;
}

impl<F: Field, const N: usize> sealed::Shape for [F; N] {
    fn shape() -> Vec<usize> {
        [vec![N], F::shape()].concat()
    }
}

impl<F: Field, const N: usize> Field for [F; N] {
    type Element = F::Element;
}

/// The offset and the size of the part of a struct that `pick` gives.
fn find<S: Pod, P: ?Sized>(pick: impl FnOnce(&S) -> &P) -> Built<(usize, usize)> {
    let sample: Box<S> =
        bytemuck::allocation::try_zeroed_box().map_err(|()| "no memory for one struct".to_owned())?;
    let part = pick(&sample);
    let offset = std::ptr::from_ref(part).addr().wrapping_sub(std::ptr::from_ref(&*sample).addr());
    if offset.checked_add(size_of_val(part)).is_none_or(|end| end > size_of::<S>()) {
        Err("the closure must return a reference to a part of the struct that it is given".to_owned())?;
    }
    Ok((offset, size_of_val(part)))
}

/// The numbers of a field, in each of `structs`.
pub(crate) fn locate<S: Pod, F: Field>(structs: &Structs<S>, field: impl FnOnce(&S) -> &F) -> Records {
    Records::attempt(|| Ok(structs.records.within(find(field)?.0, &F::shape(), size_of::<F::Element>())))
}

struct Owned<S>(Vec<S>);

impl<S: Pod + Send + Sync> HostData for Owned<S> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

/// An array of `#[repr(C)]` structs, whose size is a multiple of 4 bytes. Like an [`Array`] it is only a
/// description, and a mistake travels with it.
///
/// A closure names a field, so its offset and type come from the Rust type. To change fields in a host's
/// buffer, see [`PlanBuilder::write_field`](crate::PlanBuilder::write_field).
///
/// ```
/// use wavefold::{Engine, Structs};
///
/// #[repr(C)]
/// #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
/// struct Particle {
///     position: [f32; 3],
///     id: u32,
/// }
///
/// let at = |z, id| Particle { position: [0.0, 0.0, z], id };
/// let particles = Structs::from_vec(vec![at(5.0, 10), at(-1.0, 11), at(2.0, 12)]);
/// let ahead = particles.filter(&particles.field(|p| &p.position[2]).gt(0.0));
/// let sorted = ahead.sort_by_key(&ahead.field(|p| &p.position[2]));
/// assert_eq!(Engine::gpu()?.read(&sorted.field(|p| &p.id))?, [12, 10]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use = "structs are only a description until an engine evaluates them"]
#[derive(Clone)]
pub struct Structs<S> {
    records: Records,
    element: PhantomData<S>,
}

impl<S: Pod> Structs<S> {
    #[track_caller]
    fn new(records: Records) -> Self {
        Self { records: records.located(), element: PhantomData }
    }

    /// Structs that live on the host, without copying.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// assert_eq!(pairs.shape()?, [3]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn from_vec(values: Vec<S>) -> Self
    where
        S: Send + Sync,
    {
        let shape = [size_of_val(&values[..]) / 4];
        Self::from_words(&Array::new(Expr::input(DType::U32, &shape, Payload::Host(Arc::new(Owned(values))))))
    }

    /// The structs whose bytes are `words`.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::<[u32; 2]>::from_words(&Array::arange(4));
    /// assert_eq!(engine.read_structs(&pairs)?, [[0, 1], [2, 3]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn from_words(words: &Array<u32>) -> Self {
        Self::new(Records::new(&words.expr, size_of::<S>()))
    }

    /// `count` structs of zeros, to fill from columns by [`with`](Self::with).
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::<[u32; 2]>::zeroed(2).with(|pair| &pair[0], Array::arange(2));
    /// assert_eq!(engine.read_structs(&pairs)?, [[0, 0], [1, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn zeroed(count: usize) -> Self {
        Self::from_words(&Array::zeros([count.saturating_mul(size_of::<S>() / 4)]))
    }

    /// Their bytes, packed, as a flat array: what to `eval`, to write to a buffer, or to give to a kernel.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// assert_eq!(engine.read(&pairs.words())?, [1, 30, 2, 10, 3, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn words(&self) -> Array<u32> {
        Array::new(self.records.packed())
    }

    /// As [`Array::shape`].
    pub fn shape(&self) -> Result<Vec<usize>> {
        self.records.words.resolve()?;
        Ok(self.records.shape().unwrap_or_default())
    }

    /// One field of each struct. A field that is a Rust array adds its axes. Fields asked for together are read in one pass.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// assert_eq!(engine.read(&pairs.field(|pair| &pair[1]))?, [30, 10, 20]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn field<F: Field>(&self, field: impl FnOnce(&S) -> &F) -> Array<F::Element> {
        Array::new(locate(self, field).values(F::Element::DTYPE))
    }

    /// The array of structs that is inside each struct, along one more axis.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// assert_eq!(pairs.nested(|pair| &pair[..]).shape()?, [3, 2]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn nested<U: Pod>(&self, field: impl FnOnce(&S) -> &[U]) -> Structs<U> {
        Structs::new(Records::attempt(|| {
            let (offset, bytes) = find(field)?;
            Ok(self.records.within(offset, &[bytes.checked_div(size_of::<U>()).unwrap_or(0)], size_of::<U>()))
        }))
    }

    /// The same structs with other `values` in one field, which broadcast to what [`field`](Self::field) gives.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.with(|pair| &pair[1], 0);
    /// assert_eq!(engine.read_structs(&result)?, [[1, 0], [2, 0], [3, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn with<F: Field>(&self, field: impl FnOnce(&S) -> &F, values: impl Operand<F::Element>) -> Self {
        Self::new(Records::attempt(|| {
            Ok(self.records.with(find(field)?.0, &F::shape(), &values.into_expr()))
        }))
    }

    /// Those at one-dimensional `indices` along the first axis. One out of range is an error.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.gather(&Array::from_vec(vec![2, 0]));
    /// assert_eq!(engine.read_structs(&result)?, [[3, 20], [1, 30]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn gather(&self, indices: &Array<u32>) -> Self {
        Self::new(self.records.gather(&indices.expr))
    }

    /// As [`gather`](Self::gather), but an index out of range gives a struct of zeros.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.gather_or_zeroed(&Array::from_vec(vec![2, 9]));
    /// assert_eq!(engine.read_structs(&result)?, [[3, 20], [0, 0]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn gather_or_zeroed(&self, indices: &Array<u32>) -> Self {
        Self::new(self.records.gather_or_zeroed(&indices.expr))
    }

    /// As [`Array::filter`], along the first axis.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.filter(&pairs.field(|pair| &pair[1]).gt(15));
    /// assert_eq!(engine.read_structs(&result)?, [[1, 30], [3, 20]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn filter(&self, mask: &Array<bool>) -> Self {
        Self::new(self.records.choose(|rows| rows.filter(&mask.expr)))
    }

    /// As [`Array::head`], along the first axis.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.head(1);
    /// assert_eq!(engine.read_structs(&result)?, [[1, 30]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn head(&self, count: impl Count) -> Self {
        Self::new(self.records.choose(|rows| count.number().shorten(rows)))
    }

    /// As [`Array::sort_by_key`], along the first axis. Only indices are sorted, and each struct moves once.
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.sort_by_key(&pairs.field(|pair| &pair[1]));
    /// assert_eq!(engine.read_structs(&result)?, [[2, 10], [3, 20], [1, 30]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key<K: Element>(&self, keys: &Array<K>) -> Self {
        self.sort_by_key_with(keys, Order::ascending())
    }

    /// As [`sort_by_key`](Self::sort_by_key), in an [`Order`].
    ///
    /// ```
    /// # use wavefold::*;
    /// # let engine = Engine::cpu()?;
    /// let pairs = Structs::from_vec(vec![[1_u32, 30], [2, 10], [3, 20]]);
    /// let result = pairs.sort_by_key_with(&Array::<u32>::arange(3), Order::descending());
    /// assert_eq!(engine.read_structs(&result)?, [[3, 20], [2, 10], [1, 30]]);
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn sort_by_key_with<K: Element>(&self, keys: &Array<K>, order: Order) -> Self {
        Self::new(self.records.choose(|rows| keys.expr.sort(Some(rows), &order.0)))
    }
}

impl<S: Pod> fmt::Debug for Structs<S> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.shape() {
            Ok(shape) => write!(formatter, "Structs<{}>{shape:?}", std::any::type_name::<S>()),
            Err(error) => write!(formatter, "Structs<{}>({error})", std::any::type_name::<S>()),
        }
    }
}

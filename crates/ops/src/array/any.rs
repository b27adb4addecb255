use std::fmt;

use wavefold_core::Result;

use super::{Array, describe};
use crate::expr::Expr;
use crate::{DType, Element};

/// An [`Array`] whose element type is known only at run time, as when it comes from a file.
///
/// [`Engine::eval`](crate::Engine::eval) takes a `Vec` of these, so any number of results of mixed
/// types can share their passes.
#[must_use = "an array is only a description until an engine evaluates it"]
#[derive(Clone)]
pub struct AnyArray(pub(crate) Expr);

impl AnyArray {
    /// The element type.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// As [`Array::shape`].
    pub fn shape(&self) -> Result<&[usize]> {
        Ok(&self.0.resolve()?.shape)
    }

    /// As [`Array::has_fixed_length`].
    pub fn has_fixed_length(&self) -> bool {
        self.0.varying(0).is_none()
    }

    /// The typed array, converted as by [`Array::cast`] unless `T` is its type already.
    #[doc = example!(x = [1.5_f32]; AnyArray::from(x).cast::<u8>() => [1])]
    pub fn cast<T: Element>(&self) -> Array<T> {
        Array::new(self.0.cast(T::DTYPE))
    }

    /// As [`cast`](Self::cast), to a type that is known only at run time.
    #[doc = example!(x = [1.5_f32]; AnyArray::from(x).cast_to(DType::U8).cast::<f32>() => [1.0])]
    pub fn cast_to(&self, dtype: DType) -> Self {
        Self(self.0.cast(dtype))
    }
}

impl<T: Element> From<Array<T>> for AnyArray {
    fn from(array: Array<T>) -> Self {
        Self(array.expr)
    }
}

impl<T: Element> From<&Array<T>> for AnyArray {
    fn from(array: &Array<T>) -> Self {
        Self(array.expr.clone())
    }
}

impl fmt::Debug for AnyArray {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        describe(&self.0, false, formatter)
    }
}

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::Array;
use crate::Element;
use crate::expr::Expr;
use crate::node::Variable;

/// A scalar, or a small array, that a [`Plan`](crate::Plan) can [`set`](crate::Plan::set) before each frame.
///
/// It stands wherever an operand does. Outside a plan, and in one that is being built, it has the value that it
/// was last set to, or at first the one given here. A clone is the same parameter. For a complex one, give two to
/// [`Array::from_parts`].
///
/// ```
/// use wavefold::{Array, Engine, Param};
///
/// let gain = Param::new(2.0_f32);
/// assert_eq!(Engine::gpu()?.read(&(Array::from_vec(vec![1.0, 3.0]) * &gain))?, [2.0, 6.0]);
/// # Ok::<(), wavefold::Error>(())
/// ```
#[derive(Clone)]
pub struct Param<T> {
    pub(super) expr: Expr,
    /// One for each element.
    pub(crate) variables: Arc<[Arc<Variable>]>,
    element: PhantomData<T>,
}

impl<T: Element> Param<T> {
    /// A new parameter, apart from every other.
    pub fn new(value: T) -> Self {
        Self::array([], &[value])
    }

    /// A new parameter of up to 256 `values`, in row-major order, which [`Plan::set_array`](crate::Plan::set_array) sets.
    ///
    /// ```
    /// # use wavefold::{Array, Engine, Param};
    /// let turn = Param::array([2, 2], &[0.0_f32, 1.0, -1.0, 0.0]);
    /// let points = Array::from_vec(vec![1.0, 2.0]).reshape([1, 2]);
    /// assert_eq!(Engine::gpu()?.read(&points.matmul(&turn.to_array()))?, [-2.0, 1.0]);
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn array(shape: impl AsRef<[usize]>, values: &[T]) -> Self {
        let variables: Arc<[_]> = values.iter().map(|value| Arc::new(Variable::new(value.bits()))).collect();
        Self {
            expr: Expr::variables(T::DTYPE, shape.as_ref(), &variables).located(),
            variables,
            element: PhantomData,
        }
    }

    /// The parameter as an array, which has all of an array's methods.
    #[doc = example!(x = [1.0_f32]; Param::new(9.0_f32).to_array().maximum(&x) => [9.0])]
    pub fn to_array(&self) -> Array<T> {
        Array::new(self.expr.clone())
    }
}

impl<T> fmt::Debug for Param<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Param<{}>", self.expr.dtype)
    }
}

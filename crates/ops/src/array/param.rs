use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::Array;
use crate::Element;
use crate::expr::Expr;
use crate::node::Variable;

/// A scalar that a [`Plan`](crate::Plan) can [`set`](crate::Plan::set) before each frame.
///
/// It stands wherever a scalar does. Outside a plan, and in one that is being built, it has the value that it
/// was last set to, or at first the one given here. A clone is the same parameter.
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
    pub(crate) variable: Arc<Variable>,
    element: PhantomData<T>,
}

impl<T: Element> Param<T> {
    /// A new parameter, apart from every other.
    pub fn new(value: T) -> Self {
        let variable = Arc::new(Variable::new(value.bits()));
        Self { expr: Expr::variable(T::DTYPE, &[], variable.clone()), variable, element: PhantomData }
    }

    /// The parameter as an array with no axes, which has all of an array's methods.
    pub fn to_array(&self) -> Array<T> {
        Array::new(self.expr.clone())
    }
}

impl<T> fmt::Debug for Param<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Param<{}>", self.expr.dtype)
    }
}

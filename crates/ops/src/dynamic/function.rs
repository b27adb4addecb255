use wavefold_ir::Accuracy;

use crate::expr::Expr;
use crate::{AnyArray, DType};

/// How far a float may be from the true value. Integers must always be equal, and NaN matches only NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Tolerance {
    /// The true value rounded to the type, with the sign of zero.
    Exact,
    /// As `Exact`, but a subnormal may have been flushed to zero.
    Rounded,
    /// Within this many units in the last place, of the true value.
    Ulps(f64),
    /// Within this distance.
    Absolute(f64),
    /// Anything: the result is not specified.
    Any,
}

/// The types that a function takes, named after their traits.
enum Types {
    Element,
    Number,
    Signed,
    Bitwise,
    Integer,
    Float,
}

#[derive(PartialEq)]
enum Gives {
    Same,
    Flag,
}

struct Row {
    arity: usize,
    types: Types,
    gives: Gives,
    accuracy: Accuracy,
    /// Nothing if it is composed of others.
    kernel: Option<wavefold_ir::Function>,
}

macro_rules! functions {
    ($($variant:ident $arity:literal $types:ident $gives:ident $accuracy:expr $(=> $name:literal $size:literal)?;)*) => {
        /// An elementwise function, named after the method or operator of [`Array`](crate::Array).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Function {
            $($variant,)*
        }

        impl Function {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn row(self) -> Row {
                use Accuracy::*;
                match self {
                    $(Self::$variant => {
                        let kernel = functions!(@kernel $variant $($name)?);
                        Row { arity: $arity, types: Types::$types, gives: Gives::$gives, accuracy: $accuracy, kernel }
                    })*
                }
            }
        }
    };
    (@kernel $variant:ident $name:literal) => { Some(wavefold_ir::Function::$variant) };
    (@kernel $variant:ident) => { None };
}

wavefold_ir::with_functions!(functions);

impl Function {
    /// How many arrays it takes. The first of `Select`'s is true where it is not zero.
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// Whether it has no exact result, on floats.
    pub fn is_transcendental(self) -> bool {
        matches!(self.row().accuracy, Accuracy::Ulps(_))
    }

    /// Whether it is defined for `dtype`.
    pub fn accepts(self, dtype: DType) -> bool {
        match self.row().types {
            Types::Element => true,
            Types::Number => dtype != DType::Bool,
            Types::Signed => dtype.is_signed(),
            Types::Bitwise => !dtype.is_float(),
            Types::Integer => dtype != DType::Bool && !dtype.is_float(),
            Types::Float => dtype.is_float(),
        }
    }

    /// The type that it gives from `dtype`.
    pub fn result(self, dtype: DType) -> DType {
        if self.row().gives == Gives::Flag { DType::Bool } else { dtype }
    }

    /// Whether it does arithmetic, which may flush subnormals.
    pub fn may_flush(self) -> bool {
        self.row().accuracy != Accuracy::Exact
    }

    /// The error that wavefold allows itself on `dtype`.
    pub fn tolerance(self, dtype: DType) -> Tolerance {
        match (self.row().accuracy, dtype) {
            (Accuracy::Ulps(_), DType::F16) => Tolerance::Ulps(0.51),
            (Accuracy::Ulps(_), DType::F64) => Tolerance::Ulps(4.0),
            (Accuracy::Ulps(most), _) => Tolerance::Ulps(most.into()),
            (Accuracy::Quotient, DType::F64) => Tolerance::Ulps(1.0),
            (Accuracy::Quotient | Accuracy::Rounded, _) => Tolerance::Rounded,
            (Accuracy::Exact, _) => Tolerance::Exact,
        }
    }

    /// Describes the function of `inputs`, in the type of the first. Nothing if that type lacks it, or if they
    /// are too few or too many.
    ///
    /// ```
    /// use wavefold::dynamic::{Function, Value};
    /// use wavefold::{AnyArray, Array, Engine};
    ///
    /// let x = AnyArray::from(Array::from_vec(vec![-3_i16]));
    /// let absolute = Function::Abs.apply(&[&x]).unwrap();
    /// assert_eq!(Engine::gpu()?.read_values(&absolute)?, [Value::Int(3)]);
    /// assert!(Function::Sin.apply(&[&x]).is_none());
    /// # Ok::<(), wavefold::Error>(())
    /// ```
    #[track_caller]
    pub fn apply(self, inputs: &[&AnyArray]) -> Option<AnyArray> {
        use wavefold_ir::Function::{Div, Eq, Le, Lt, Not};
        let dtype = Some(inputs.first()?.dtype())
            .filter(|&dtype| inputs.len() == self.arity() && self.accepts(dtype))?;
        let inputs: Vec<Expr> = inputs.iter().map(|input| input.0.cast(dtype)).collect();
        let result = match (self, &inputs[..]) {
            (Self::Ne, [a, b]) => a.binary(Eq, b).unary(Not),
            (Self::Gt, [a, b]) => b.binary(Lt, a),
            (Self::Ge, [a, b]) => b.binary(Le, a),
            (Self::Clamp, [a, low, high]) => a.clamp(low, high),
            (Self::Select, [a, yes, no]) => a.cast(DType::Bool).select(yes, no),
            (Self::Square, [a]) => a.square(),
            (Self::Recip, [a]) => a.like(1.0).binary(Div, a),
            (Self::IsFinite, [a]) => a.is_finite(),
            (_, [a]) => a.unary(self.row().kernel?),
            (_, both) => both[0].binary(self.row().kernel?, &both[1]),
        };
        Some(AnyArray(result.located()))
    }
}

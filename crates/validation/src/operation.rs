//! wavefold's operations as values, so that one description drives both the engine and its reference.

use wavefold::DType;

use crate::Tolerance;

macro_rules! listed {
    ($(#[$doc:meta])* $name:ident: $($variant:ident)*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum $name {
            $($variant,)*
        }

        impl $name {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }
    };
}

listed! {
    /// An elementwise function, named after the method or operator of [`Array`](wavefold::Array).
    Function:
    Eq Ne Lt Le Gt Ge Minimum Maximum Clamp Select
    Add Sub Mul Div Rem DivFloor ModFloor Pow Square Abs Sign Neg And Or Xor Not Shl Shr
    Floor Ceil Trunc Round IsNan IsInfinite IsFinite Copysign Recip Sqrt
    Exp Exp2 Expm1 Log Log2 Log10 Log1p Sigmoid Erf Sin Cos Tan Asin Acos Atan
    Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Hypot
}

impl Function {
    /// How many arrays it takes. The first of `Select`'s is true where it is not zero.
    pub fn arity(self) -> usize {
        use Function::*;
        match self {
            Clamp | Select => 3,
            Eq | Ne | Lt | Le | Gt | Ge | Minimum | Maximum | Add | Sub | Mul | Div | Rem | DivFloor
            | ModFloor => 2,
            Pow | And | Or | Xor | Shl | Shr | Copysign | Atan2 | Hypot => 2,
            _ => 1,
        }
    }

    /// Whether it has no exact result, on floats.
    pub fn is_transcendental(self) -> bool {
        self == Self::Pow || self as u8 >= Self::Exp as u8
    }

    /// Whether GPUs run it on `dtype`.
    pub fn accepts(self, dtype: DType) -> bool {
        use Function::*;
        let number = dtype != DType::Bool;
        match self {
            _ if self.is_transcendental() && dtype == DType::F64 => false,
            Eq | Ne | Lt | Le | Gt | Ge | Minimum | Maximum | Clamp | Select => true,
            Add | Sub | Mul | Div | Rem | DivFloor | ModFloor | Pow | Square | Abs | Sign => number,
            Neg => dtype.is_signed(),
            And | Or | Xor | Not => !dtype.is_float(),
            Shl | Shr => number && !dtype.is_float(),
            _ => dtype.is_float(),
        }
    }

    /// The type that it gives from `dtype`.
    pub fn result(self, dtype: DType) -> DType {
        use Function::*;
        if matches!(self, Eq | Ne | Lt | Le | Gt | Ge | IsNan | IsInfinite | IsFinite) {
            DType::Bool
        } else {
            dtype
        }
    }

    /// Whether it does arithmetic, which may flush subnormals.
    pub fn may_flush(self) -> bool {
        use Function::*;
        self.is_transcendental()
            || matches!(
                self,
                Add | Sub | Mul | Div | DivFloor | ModFloor | Square | Recip | Sqrt | Floor | Ceil
            )
    }

    /// The error that wavefold allows itself on `dtype`.
    pub fn tolerance(self, dtype: DType) -> Tolerance {
        match (self, dtype) {
            (_, DType::F16) if self.is_transcendental() => Tolerance::Ulps(0.51),
            (Self::Pow, _) => Tolerance::Ulps(16.0),
            _ if self.is_transcendental() => Tolerance::Ulps(4.0),
            (Self::Div | Self::DivFloor | Self::Recip | Self::Sqrt, DType::F64) => Tolerance::Ulps(1.0),
            _ if self.may_flush() => Tolerance::Rounded,
            _ => Tolerance::Exact,
        }
    }
}

listed! {
    /// A reduction, named after the method of [`Array`](wavefold::Array).
    Statistic:
    Sum Product Min Max ArgMin ArgMax Mean Var Std SampleVar Norm Any All CountTrue ExactSum ExactMean
    NanSum NanProduct NanMin NanMax NanArgMin NanArgMax NanMean NanVar NanStd NanSampleVar
}

impl Statistic {
    /// The same statistic without the skipping of NaN.
    pub fn plain(self) -> Self {
        Self::ALL[(self as usize).checked_sub(Self::NanSum as usize).unwrap_or(self as usize)]
    }

    /// Whether arrays of `dtype` have it.
    pub fn accepts(self, dtype: DType) -> bool {
        match self {
            Self::Any | Self::All | Self::CountTrue => dtype == DType::Bool,
            Self::ExactSum | Self::ExactMean => dtype == DType::F32,
            _ => self == self.plain() || dtype.is_float(),
        }
    }

    /// Whether it is an error on nothing.
    pub fn needs_elements(self) -> bool {
        matches!(self.plain(), Self::Min | Self::Max | Self::ArgMin | Self::ArgMax)
    }

    /// The type that it gives from `dtype`.
    pub fn result(self, dtype: DType) -> DType {
        use Statistic::*;
        match self.plain() {
            Min | Max | Any | All => dtype,
            ArgMin | ArgMax | CountTrue => DType::U32,
            Sum | Product if !dtype.is_signed() => DType::U64,
            Sum | Product if !dtype.is_float() => DType::I64,
            _ if dtype == DType::F64 => dtype,
            _ => DType::F32,
        }
    }
}

/// A way to move an array's elements, named after the method of [`Array`](wavefold::Array).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Rearrangement {
    /// To this shape.
    Reshape(Vec<usize>),
    /// To this shape.
    BroadcastTo(Vec<usize>),
    /// Into this order of axes.
    Permute(Vec<usize>),
    /// An axis, a range of it, and the step to take through that.
    Slice(usize, std::ops::Range<usize>, isize),
    /// An axis and an index.
    IndexAxis(usize, usize),
    /// An axis and a shift.
    Roll(usize, isize),
    /// These widths of ones.
    Pad(Vec<(usize, usize)>),
    /// An axis, and these indices along it.
    GatherAxis(usize, Vec<u32>),
}

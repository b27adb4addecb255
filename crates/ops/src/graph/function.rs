//! The functions and reducers that `shaders/operators` has.

use crate::DType;

macro_rules! functions {
    ($($variant:ident $name:literal $weight:literal,)*) => {
        /// An elementwise function.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Function {
            $($variant,)*
        }

        impl Function {
            /// The stem of its WGSL functions' names.
            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            fn code_size(self) -> usize {
                match self {
                    $(Self::$variant => $weight,)*
                }
            }
        }
    };
}

functions! {
    Add "add" 1, Sub "sub" 1, Mul "mul" 1, Div "div" 8, Rem "rem" 10, Pow "pow" 32,
    DivFloor "div_floor" 28, ModFloor "mod_floor" 16,
    Neg "neg" 1, Abs "abs" 1, Sign "sign" 2, Copysign "copysign" 1, Mirror "mirror" 1,
    Minimum "minimum" 2, Maximum "maximum" 2, Select "select" 1,
    And "and" 1, Or "or" 1, Xor "xor" 1, Not "not" 1, Shl "shl" 1, Shr "shr" 1,
    Eq "eq" 2, Lt "lt" 2, Le "le" 2, IsNan "isnan" 1, IsInf "isinf" 1,
    Floor "floor" 1, Ceil "ceil" 1, Trunc "trunc" 1, Round "round" 2,
    Cast "cast" 2, Bitcast "bitcast" 1, Sqrt "sqrt" 6, Threefry "threefry" 12, SortKey "sort_key" 1,
    Exp "exp" 4, Exp2 "exp2" 4, Expm1 "expm1" 6, Sigmoid "sigmoid" 12, Erf "erf" 8,
    Log "log" 6, Log2 "log2" 8, Log10 "log10" 8, Log1p "log1p" 8, Hypot "hypot" 10,
    Sin "sin" 20, Cos "cos" 20, Tan "tan" 30, Asin "asin" 12, Acos "acos" 12, Atan "atan" 14, Atan2 "atan2" 14,
    Sinh "sinh" 10, Cosh "cosh" 8, Tanh "tanh" 6, Asinh "asinh" 28, Acosh "acosh" 20, Atanh "atanh" 16,
}

impl Function {
    /// The most turns that its loops take on one element of `dtype`.
    pub(crate) fn loop_turns(self, dtype: DType) -> usize {
        match (self, dtype) {
            (Self::Rem | Self::ModFloor | Self::DivFloor, DType::F64) => 190,
            (Self::Rem | Self::ModFloor | Self::DivFloor, DType::F32 | DType::F16) => 35,
            (Self::Div | Self::Rem, DType::I64 | DType::U64) => 65,
            (Self::ModFloor | Self::DivFloor, DType::I64 | DType::U64) => 130,
            (Self::Pow, _) if !dtype.is_float() => 65,
            _ => 0,
        }
    }

    /// What it counts towards a kernel's size: its code, and its loops so that they too are bounded.
    pub(crate) fn weight(self, dtype: DType) -> usize {
        self.code_size() + self.loop_turns(dtype) / 4
    }

    /// The bits of the value that changes nothing, for the functions that can be scanned.
    pub(crate) fn neutral(self, dtype: DType) -> u64 {
        match self {
            Self::Minimum | Self::Maximum => dtype.extreme(self == Self::Minimum),
            Self::Mul => dtype.encode(1.0),
            _ => 0,
        }
    }

    /// Whether GPUs have it only at single precision.
    pub(crate) fn is_transcendental(self, dtype: DType) -> bool {
        use Function::*;
        dtype.is_float()
            && [
                Pow, Exp, Exp2, Expm1, Sigmoid, Erf, Log, Log2, Log10, Log1p, Hypot, Sin, Cos, Tan, Asin,
                Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
            ]
            .contains(&self)
    }

    /// Whether, on narrow `dtype` values widened to 32 bits, it gives a value of that narrow type.
    pub(crate) fn stays_narrow(self, dtype: DType) -> bool {
        use Function::*;
        matches!(self, Select | Minimum | Maximum | And | Or | Xor | Shr | Sign | Bitcast)
            || (dtype.is_float()
                && matches!(self, Neg | Abs | Mirror | Copysign | Floor | Ceil | Trunc | Round))
    }
}

/// A way to reduce many elements to one. Each is a file in `shaders/operators`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reducer {
    Sum,
    NarrowSum,
    ExactSum,
    ExactMean,
    Product,
    Max,
    ArgMax,
    /// The sum of squared deviations from the mean. For 64-bit integers, over 2^40.
    Deviation,
}

impl Reducer {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::NarrowSum => "narrow_sum",
            Self::ExactSum => "exact_sum",
            Self::ExactMean => "exact_mean",
            Self::Product => "product",
            Self::Max => "max",
            Self::ArgMax => "argmax",
            Self::Deviation => "deviation",
        }
    }

    /// The file whose state it gathers; only its `finish` goes by its own name.
    pub(crate) fn stem(self) -> &'static str {
        if self == Self::ExactMean { Self::ExactSum.name() } else { self.name() }
    }

    pub(crate) fn result(self, input: DType) -> DType {
        match self {
            Self::NarrowSum => input.sum(),
            Self::ArgMax => DType::U32,
            Self::Deviation => input.real(),
            _ => input,
        }
    }

    /// The size and alignment of its WGSL state.
    pub(crate) fn state(self, input: DType) -> (usize, usize) {
        let value = input.bytes().max(4);
        match self {
            Self::Product if input.is_float() => (value + 8, value),
            Self::Sum | Self::Product | Self::Max => (value, value),
            Self::NarrowSum => (8, 8),
            Self::ExactSum | Self::ExactMean => (64, 8),
            Self::ArgMax => (2 * value, value),
            Self::Deviation => ((value + 3 * input.real().bytes()).next_multiple_of(value), value),
        }
    }
}

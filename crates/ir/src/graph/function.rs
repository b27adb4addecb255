//! The elementwise functions.

use crate::DType;

/// Calls a macro with the table of functions.
///
/// A row has the name, the number of arguments, the types that they may have, whether the result is a flag, and
/// the [`Accuracy`]. Then come the stem of its WGSL functions and the size of their code, unless it is composed of others.
#[macro_export]
macro_rules! with_functions {
    ($then:ident) => {
        $then! {
            Eq         2 Element Flag Exact    => "eq" 2;
            Ne         2 Element Flag Exact;
            Lt         2 Element Flag Exact    => "lt" 2;
            Le         2 Element Flag Exact    => "le" 2;
            Gt         2 Element Flag Exact;
            Ge         2 Element Flag Exact;
            Minimum    2 Element Same Exact    => "minimum" 2;
            Maximum    2 Element Same Exact    => "maximum" 2;
            Clamp      3 Element Same Exact;
            Select     3 Element Same Exact    => "select" 1;
            Add        2 Number  Same Rounded  => "add" 1;
            Sub        2 Number  Same Rounded  => "sub" 1;
            Mul        2 Number  Same Rounded  => "mul" 1;
            Div        2 Number  Same Quotient => "div" 8;
            Rem        2 Number  Same Exact    => "rem" 10;
            DivFloor   2 Number  Same Quotient => "div_floor" 28;
            ModFloor   2 Number  Same Rounded  => "mod_floor" 16;
            Pow        2 Number  Same Ulps(16) => "pow" 32;
            Square     1 Number  Same Rounded;
            Abs        1 Number  Same Exact    => "abs" 1;
            Sign       1 Number  Same Exact    => "sign" 2;
            Neg        1 Signed  Same Exact    => "neg" 1;
            And        2 Bitwise Same Exact    => "and" 1;
            Or         2 Bitwise Same Exact    => "or" 1;
            Xor        2 Bitwise Same Exact    => "xor" 1;
            Not        1 Bitwise Same Exact    => "not" 1;
            Shl        2 Integer Same Exact    => "shl" 1;
            Shr        2 Integer Same Exact    => "shr" 1;
            Floor      1 Float   Same Rounded  => "floor" 1;
            Ceil       1 Float   Same Rounded  => "ceil" 1;
            Trunc      1 Float   Same Exact    => "trunc" 1;
            Round      1 Float   Same Exact    => "round" 2;
            IsNan      1 Float   Flag Exact    => "isnan" 1;
            IsInfinite 1 Float   Flag Exact    => "isinf" 1;
            IsFinite   1 Float   Flag Exact;
            Copysign   2 Float   Same Exact    => "copysign" 1;
            Recip      1 Float   Same Quotient;
            Sqrt       1 Float   Same Quotient => "sqrt" 6;
            Exp        1 Float   Same Ulps(4)  => "exp" 4;
            Exp2       1 Float   Same Ulps(4)  => "exp2" 4;
            Expm1      1 Float   Same Ulps(4)  => "expm1" 6;
            Log        1 Float   Same Ulps(4)  => "log" 6;
            Log2       1 Float   Same Ulps(4)  => "log2" 8;
            Log10      1 Float   Same Ulps(4)  => "log10" 8;
            Log1p      1 Float   Same Ulps(4)  => "log1p" 8;
            Sigmoid    1 Float   Same Ulps(4)  => "sigmoid" 12;
            Erf        1 Float   Same Ulps(4)  => "erf" 8;
            Sin        1 Float   Same Ulps(4)  => "sin" 20;
            Cos        1 Float   Same Ulps(4)  => "cos" 20;
            Tan        1 Float   Same Ulps(4)  => "tan" 30;
            Asin       1 Float   Same Ulps(4)  => "asin" 12;
            Acos       1 Float   Same Ulps(4)  => "acos" 12;
            Atan       1 Float   Same Ulps(4)  => "atan" 14;
            Sinh       1 Float   Same Ulps(4)  => "sinh" 10;
            Cosh       1 Float   Same Ulps(4)  => "cosh" 8;
            Tanh       1 Float   Same Ulps(4)  => "tanh" 6;
            Asinh      1 Float   Same Ulps(4)  => "asinh" 28;
            Acosh      1 Float   Same Ulps(4)  => "acosh" 20;
            Atanh      1 Float   Same Ulps(4)  => "atanh" 16;
            Atan2      2 Float   Same Ulps(4)  => "atan2" 14;
            Hypot      2 Float   Same Ulps(4)  => "hypot" 10;
        }
    };
}

/// How near to the true value a function of floats comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    Exact,
    /// Correctly rounded, but a subnormal may be flushed.
    Rounded,
    /// The same, but within a last place for `f64`.
    Quotient,
    /// It is transcendental, and within this many last places.
    Ulps(u8),
}

macro_rules! functions {
    ($($variant:ident $arity:literal $types:ident $gives:ident $accuracy:expr $(=> $name:literal $size:literal)?;)*) => {
        functions! {
            @kernels $($($variant $name $size $accuracy,)?)*
            // These are for wavefold's own use.
            Mirror "mirror" 1 Exact, Cast "cast" 2 Exact, Bitcast "bitcast" 1 Exact, Threefry "threefry" 12 Exact, SortKey "sort_key" 1 Exact,
        }
    };
    (@kernels $($variant:ident $name:literal $size:literal $accuracy:expr,)*) => {
        /// An elementwise function that kernels have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Function {
            $($variant,)*
        }

        impl Function {
            fn row(self) -> (&'static str, usize, Accuracy) {
                use Accuracy::*;
                match self {
                    $(Self::$variant => ($name, $size, $accuracy),)*
                }
            }
        }
    };
}

with_functions!(functions);

impl Function {
    /// The stem of its WGSL functions' names.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The most turns that its loops take on one element of `dtype`.
    pub fn loop_turns(self, dtype: DType) -> usize {
        match (self, dtype) {
            (Self::Rem | Self::ModFloor | Self::DivFloor, DType::F64) => 190,
            (Self::Rem | Self::ModFloor | Self::DivFloor, DType::F32 | DType::F16) => 35,
            (Self::Div, DType::F32) => 2,
            (Self::Pow, _) if !dtype.is_float() => 65,
            _ => 0,
        }
    }

    /// What it counts towards a kernel's size: its code, and its loops so that they too are bounded.
    pub fn weight(self, dtype: DType) -> usize {
        let (_, size, accuracy) = self.row();
        let code = match (self, dtype) {
            (Self::Div | Self::Rem | Self::DivFloor | Self::ModFloor, DType::I64 | DType::U64) => 32,
            (_, DType::F64) if matches!(accuracy, Accuracy::Ulps(_)) => size * 3 / 2,
            _ => size,
        };
        code + self.loop_turns(dtype) / 4
    }

    /// The bits of the value that changes nothing, for the functions that can be scanned.
    pub fn neutral(self, dtype: DType) -> u64 {
        match self {
            Self::Minimum | Self::Maximum => dtype.extreme(self == Self::Minimum),
            Self::Mul => dtype.encode(1.0),
            _ => 0,
        }
    }

    /// Whether, on narrow `dtype` values widened to 32 bits, it gives a value of that narrow type.
    pub fn stays_narrow(self, dtype: DType) -> bool {
        use Function::*;
        matches!(self, Select | Minimum | Maximum | And | Or | Xor | Shr | Sign | Bitcast)
            || (dtype.is_float()
                && matches!(self, Neg | Abs | Mirror | Copysign | Floor | Ceil | Trunc | Round))
    }
}

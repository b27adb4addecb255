use crate::expr::{Measure, Nans};
use crate::{AnyArray, Axes, DType};

macro_rules! statistics {
    ([$($variant:ident $measure:expr,)*] [$($skipping:ident $plain:ident,)*]) => {
        /// A reduction, named after the method of [`Array`](crate::Array).
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Statistic {
            $($variant,)*
            $($skipping,)*
        }

        impl Statistic {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$variant,)* $(Self::$skipping,)*];

            /// The same statistic without the skipping of NaN.
            pub fn plain(self) -> Self {
                match self {
                    $(Self::$skipping => Self::$plain,)*
                    plain => plain,
                }
            }

            fn measure(self) -> Measure {
                use Measure::*;
                match self {
                    $(Self::$variant => $measure,)*
                    $(Self::$skipping => Self::$plain.measure(),)*
                }
            }
        }
    };
}

statistics! {
    [Sum Sum, Product Product, Min Min, Max Max, ArgMin ArgMin, ArgMax ArgMax, Mean Mean, Var Var(0), Std Std(0), SampleVar Var(1),
    Norm Norm, Any Any, All All, CountTrue CountTrue, ExactSum ExactSum, ExactMean ExactMean,]
    [NanSum Sum, NanProduct Product, NanMin Min, NanMax Max, NanArgMin ArgMin, NanArgMax ArgMax, NanMean Mean, NanVar Var,
    NanStd Std, NanSampleVar SampleVar,]
}

impl Statistic {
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

    /// Describes the statistic of `input` along `axes`. Nothing if its type lacks that.
    #[track_caller]
    pub fn apply(self, input: &AnyArray, axes: &Axes) -> Option<AnyArray> {
        let (nans, dtype) = (if self == self.plain() { Nans::Keep } else { Nans::Skip }, input.dtype());
        self.accepts(dtype).then_some(())?;
        Some(AnyArray(input.0.reduce(self.measure(), axes, nans, self.result(dtype)).located()))
    }
}

//! Each operation, through wavefold's public API. Nothing if the element type lacks it.

use wavefold::{AnyArray, Array, Axes, DType};

use crate::{Function, Rearrangement, Sample, Statistic, Value, with_type};

impl Function {
    /// Describes the function of `inputs`, which have one type.
    pub fn apply(self, inputs: &[&AnyArray]) -> Option<AnyArray> {
        let dtype = inputs.first().filter(|_| inputs.len() == self.arity())?.dtype();
        macro_rules! table {
            ($class:ident $a:ident $b:ident $c:ident: $($variant:ident $result:expr),* $(,)?) => {
                with_type!($class T = dtype => {
                    let [$a, $b, $c] = [0, 1, 2].map(|number| inputs[number % inputs.len()].cast::<T>());
                    match self {
                        $(Self::$variant => Some(AnyArray::from($result)),)*
                        _ => None,
                    }
                })
                .flatten()
            };
        }
        [
            table! { Element a b c:
                Eq a.eq(b), Ne a.ne(b), Lt a.lt(b), Le a.le(b), Gt a.gt(b), Ge a.ge(b),
                Minimum a.minimum(b), Maximum a.maximum(b), Clamp a.clamp(b, c), Select a.cast::<bool>().select::<T>(b, c),
            },
            table! { Number a b _c:
                Add a + b, Sub a - b, Mul a * b, Div a / b, Rem a % b, DivFloor a.div_floor(b), ModFloor a.mod_floor(b),
                Pow a.pow(b), Square a.square(), Abs a.abs(), Sign a.sign(),
            },
            table! { Signed a _b _c: Neg -a },
            table! { Bitwise a b _c: And a & b, Or a | b, Xor a ^ b, Not !a },
            table! { Integer a b _c: Shl a << b, Shr a >> b },
            table! { Float a b _c:
                Floor a.floor(), Ceil a.ceil(), Trunc a.trunc(), Round a.round(), Copysign a.copysign(b),
                IsNan a.is_nan(), IsInfinite a.is_infinite(), IsFinite a.is_finite(), Recip a.recip(), Sqrt a.sqrt(),
                Exp a.exp(), Exp2 a.exp2(), Expm1 a.expm1(), Log a.log(), Log2 a.log2(), Log10 a.log10(), Log1p a.log1p(),
                Sigmoid a.sigmoid(), Erf a.erf(), Sin a.sin(), Cos a.cos(), Tan a.tan(), Asin a.asin(), Acos a.acos(),
                Atan a.atan(), Sinh a.sinh(), Cosh a.cosh(), Tanh a.tanh(), Asinh a.asinh(), Acosh a.acosh(),
                Atanh a.atanh(), Atan2 a.atan2(b), Hypot a.hypot(b),
            },
        ]
        .into_iter()
        .find_map(|found| found)
    }
}

impl Statistic {
    /// Describes the statistic of `input` along `axes`.
    pub fn apply(self, input: &AnyArray, axes: &Axes) -> Option<AnyArray> {
        macro_rules! table {
            ($class:tt: $($variant:ident $method:ident $(($ddof:literal))?),* $(,)?) => {
                with_type!($class T = input.dtype() => match self {
                    $(Self::$variant => Some(AnyArray::from(input.cast::<T>().$method(axes.clone() $(, $ddof)?))),)*
                    _ => None,
                })
                .flatten()
            };
        }
        [
            table! { Element:
                Sum sum_axis, Product product_axis, Min min_axis, Max max_axis, ArgMin argmin_axis, ArgMax argmax_axis,
                Mean mean_axis, Var var_axis, Std std_axis, SampleVar var_ddof(1), Norm norm_axis,
            },
            table! { Float:
                NanSum nansum_axis, NanProduct nanproduct_axis, NanMin nanmin_axis, NanMax nanmax_axis,
                NanArgMin nanargmin_axis, NanArgMax nanargmax_axis, NanMean nanmean_axis, NanVar nanvar_axis,
                NanStd nanstd_axis, NanSampleVar nanvar_ddof(1),
            },
            table! { [Bool]: Any any_axis, All all_axis, CountTrue count_true_axis },
            table! { [F32]: ExactSum exact_sum_axis, ExactMean exact_mean_axis },
        ]
        .into_iter()
        .find_map(|found| found)
    }
}

impl Rearrangement {
    /// Describes `input` rearranged.
    pub fn apply(&self, input: &AnyArray) -> Option<AnyArray> {
        with_type!(Element T = input.dtype() => {
            let x = input.cast::<T>();
            AnyArray::from(match self {
                Self::Reshape(shape) => x.reshape(shape),
                Self::BroadcastTo(shape) => x.broadcast_to(shape),
                Self::Permute(order) => x.permute(order),
                Self::Slice(axis, range, step) => x.slice(*axis as isize, range.clone()).step_by(*axis as isize, *step),
                Self::IndexAxis(axis, index) => x.index_axis(*axis as isize, *index),
                Self::Roll(axis, shift) => x.roll(*axis as isize, *shift),
                Self::Pad(widths) => x.pad(widths, T::from_value(Value::Int(1))),
                Self::GatherAxis(axis, indices) => x.gather_axis_or(*axis as isize, &Array::from_vec(indices.clone()), T::default()),
            })
        })
    }
}

pub(crate) fn cast(input: &AnyArray, dtype: DType) -> Option<AnyArray> {
    with_type!(Element T = dtype => input.cast::<T>().into())
}

pub(crate) fn concatenate(parts: &[&AnyArray], axis: usize) -> Option<AnyArray> {
    with_type!(Element T = parts.first()?.dtype() => {
        Array::<T>::concatenate(parts.iter().map(|part| part.cast::<T>()), axis as isize).into()
    })
}

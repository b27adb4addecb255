//! The element types, and which operations each has.

use std::fmt::Debug;

use half::f16;

use crate::DType;
use wavefold_cpu::Sink;

pub(crate) mod sealed {
    pub trait Stored: bytemuck::NoUninit + bytemuck::Zeroable {
        fn sink(values: &mut [Self]) -> wavefold_cpu::Sink<'_>;

        /// Its bytes, in the low end of a word.
        fn bits(self) -> u64 {
            bytemuck::bytes_of(&self).iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        }
    }
}

/// A type that an [`Array`](crate::Array) can hold.
pub trait Element: sealed::Stored + Copy + Debug + Default + PartialOrd + Send + Sync + 'static {
    /// This type, as a value.
    const DTYPE: DType;
    /// The type of sums and products: `i64` or `u64` for integers and `bool`, `f32` for `f16`, else the same.
    type Sum: Number;
    /// The type of running sums and products: narrower types widen to 32 bits.
    type Running: Number;
    /// The type of means, variances and norms: `f64` for `f64`, else `f32`.
    type Real: Float;
}

/// An element type with arithmetic: all but `bool`.
pub trait Number: Element {}
/// A number with negative values.
pub trait Signed: Number {}
/// An element type with `&`, `|`, `^` and `!`: the integers and `bool`.
pub trait Bitwise: Element {}
/// An integer of 8 to 64 bits.
pub trait Integer: Number + Bitwise + Into<i128> {}
/// `f16`, `f32` or `f64`.
pub trait Float: Signed + Into<f64> {}

macro_rules! numbers {
    ($($type:ty: $dtype:ident, $sum:ty, $running:ty, $real:ty, $($class:ident)+;)*) => {$(
        impl sealed::Stored for $type {
            fn sink(values: &mut [Self]) -> Sink<'_> {
                Sink::Bytes(bytemuck::cast_slice_mut(values))
            }
        }
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
            type Sum = $sum;
            type Running = $running;
            type Real = $real;
        }
        impl Number for $type {}
        $(impl $class for $type {})+
    )*};
}

numbers! {
    u8: U8, u64, u32, f32, Bitwise Integer;
    u16: U16, u64, u32, f32, Bitwise Integer;
    u32: U32, u64, u32, f32, Bitwise Integer;
    u64: U64, u64, u64, f32, Bitwise Integer;
    i8: I8, i64, i32, f32, Bitwise Integer Signed;
    i16: I16, i64, i32, f32, Bitwise Integer Signed;
    i32: I32, i64, i32, f32, Bitwise Integer Signed;
    i64: I64, i64, i64, f32, Bitwise Integer Signed;
    f16: F16, f32, f32, f32, Signed Float;
    f32: F32, f32, f32, f32, Signed Float;
    f64: F64, f64, f64, f64, Signed Float;
}

impl sealed::Stored for bool {
    fn sink(values: &mut [Self]) -> Sink<'_> {
        Sink::Flags(values)
    }
}

impl Element for bool {
    const DTYPE: DType = DType::Bool;
    type Sum = u64;
    type Running = u32;
    type Real = f32;
}

impl Bitwise for bool {}

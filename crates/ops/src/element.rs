//! The element types, and which operations each has.

use std::fmt::Debug;

use half::f16;
use num_complex::Complex;

use crate::DType;
use wavefold_cpu::Sink;

pub(crate) mod sealed {
    pub trait Stored: bytemuck::NoUninit + bytemuck::Zeroable {
        fn sink(values: &mut [Self]) -> wavefold_cpu::Sink<'_>;

        /// How many elements of the graph each takes.
        const PARTS: usize = 1;

        /// The bytes of one of those, in the low end of a word.
        fn part_bits(self, part: usize) -> u64 {
            let bytes = bytemuck::bytes_of(&self)
                .chunks(size_of::<Self>() / Self::PARTS)
                .nth(part)
                .unwrap_or_default();
            bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
        }

        fn bits(self) -> u64 {
            self.part_bits(0)
        }
    }
}

/// `bool`, an integer or a float: any [`Item`] but a complex number.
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

/// `f32` or `f64`: the parts of a [`Complex`] number.
pub trait Precision: Float<Sum = Self, Real = Self> + bytemuck::Pod {}

impl Precision for f32 {}
impl Precision for f64 {}

/// A type that an [`Array`](crate::Array) can hold: an [`Element`], or a [`Complex`] number.
pub trait Item: sealed::Stored + Copy + Debug + Default + PartialEq + Send + Sync + 'static {
    /// That of a complex number's parts, or else the same.
    type Part: Element;
    /// The type of sums: [`Element::Sum`], or the same complex type.
    type Total: Item;
    /// The type of means: [`Element::Real`], or the same complex type.
    type Average: Item;
}

/// A [`Number`], or a [`Complex`] one.
pub trait Arithmetic: Item {}

/// A [`Signed`] number, or a [`Complex`] one.
pub trait Negatable: Arithmetic {}

/// A [`Float`], or a [`Complex`] number.
pub trait Inexact: Negatable {}

impl<T: Element> Item for T {
    type Part = T;
    type Total = T::Sum;
    type Average = T::Real;
}

impl<T: Number> Arithmetic for T {}
impl<T: Signed> Negatable for T {}
impl<T: Float> Inexact for T {}

impl<P: Precision> sealed::Stored for Complex<P> {
    const PARTS: usize = 2;

    fn sink(values: &mut [Self]) -> Sink<'_> {
        Sink::Bytes(bytemuck::cast_slice_mut(values))
    }
}

impl<P: Precision> Item for Complex<P> {
    type Part = P;
    type Total = Self;
    type Average = Self;
}

impl<P: Precision> Arithmetic for Complex<P> {}
impl<P: Precision> Negatable for Complex<P> {}
impl<P: Precision> Inexact for Complex<P> {}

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

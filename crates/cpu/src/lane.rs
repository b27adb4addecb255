//! The types that elements are computed in. As on a GPU, narrow ones are widened; a `bool` is a `u8`.

use bytemuck::Pod;
use half::f16;

use super::scaled::Scaled;
use super::simd;
use wavefold_ir::DType;

pub(super) trait Lane: Pod + PartialOrd + Send + Sync {
    type Key: Pod + Ord + Into<u64> + Send + Sync;
    /// What its totals are kept in.
    type Total: Copy + Send + Sync;
    /// What its products are kept in.
    type Product: Copy + Send + Sync;
    const ONE: Self;

    /// One to one, and growing with the value, with -0 below 0 and every NaN on top.
    fn order(self) -> Self::Key;
    fn unorder(key: Self::Key) -> Self;
    /// The same order, with one key for both zeros and one for every NaN.
    #[inline(always)]
    fn rank(self) -> Self::Key {
        self.order()
    }
    /// Reverses the order of everything but NaN.
    fn mirror(self) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// `self - other`, without overflow.
    fn gap(self, other: Self) -> f64;

    fn sum(values: &[Self]) -> Self;

    fn widen(self) -> Self::Total;
    fn narrow(total: Self::Total) -> Self;
    fn add(a: Self::Total, b: Self::Total) -> Self::Total;

    fn scale(self) -> Self::Product;
    fn unscale(product: Self::Product) -> Self;
    fn multiply(a: Self::Product, b: Self::Product) -> Self::Product;

    #[inline(always)]
    fn maximum(self, other: Self) -> Self {
        if self.order() < other.order() { other } else { self }
    }

    #[inline(always)]
    fn minimum(self, other: Self) -> Self {
        if self.mirror().order() < other.mirror().order() { other } else { self }
    }
}

/// Methods that are one expression each, and are always inlined so that loops over them vectorise.
macro_rules! inlined {
    ($(fn $name:ident($($parameters:tt)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($parameters)*) -> $result {
            $body
        }
    )*};
}

pub(super) use inlined;

macro_rules! integers {
    ($($type:ty, $key:ty, $flipped:expr;)*) => {$(
        impl Lane for $type {
            type Key = $key;
            type Total = Self;
            type Product = Self;
            const ONE: Self = 1;

            inlined! {
                fn order(self) -> $key = (self ^ Self::MIN) as $key;
                fn unorder(key: $key) -> Self = key as Self ^ Self::MIN;
                fn mirror(self) -> Self = self ^ $flipped;
                fn plus(self, other: Self) -> Self = self.wrapping_add(other);
                fn times(self, other: Self) -> Self = self.wrapping_mul(other);
                fn gap(self, other: Self) -> f64 = self.abs_diff(other) as f64 * if self < other { -1.0 } else { 1.0 };
                fn sum(values: &[Self]) -> Self = simd::fold_exactly(values, 0, |value| value, Self::plus);
                fn widen(self) -> Self = self;
                fn narrow(total: Self) -> Self = total;
                fn add(a: Self, b: Self) -> Self = a.plus(b);
                fn scale(self) -> Self = self;
                fn unscale(product: Self) -> Self = product;
                fn multiply(a: Self, b: Self) -> Self = a.times(b);
            }
        }
    )*};
}

integers! {
    u8, u32, 1;
    u32, u32, !0;
    i32, u32, !0;
    u64, u64, !0;
    i64, u64, !0;
}

macro_rules! floats {
    ($($type:ty, $key:ty, $signed:ty;)*) => {$(
        impl Lane for $type {
            type Key = $key;
            type Total = f64;
            type Product = Scaled;
            const ONE: Self = 1.0;

            /// The subtraction puts -inf at zero, and wraps the negative NaNs below it round to the top.
            #[inline(always)]
            fn order(self) -> $key {
                let flipped = self.to_bits() ^ ((self.to_bits() as $signed >> (<$key>::BITS - 1)) | <$signed>::MIN) as $key;
                flipped.wrapping_sub(Self::MIN_POSITIVE.to_bits() - 1)
            }

            fn unorder(key: $key) -> Self {
                let flipped = key.wrapping_add(Self::MIN_POSITIVE.to_bits() - 1);
                Self::from_bits(flipped ^ ((!flipped as $signed >> (<$key>::BITS - 1)) | <$signed>::MIN) as $key)
            }

            inlined! {
                fn rank(self) -> $key = (self + 0.0).order().min(Self::INFINITY.order() + 1);
                fn mirror(self) -> Self = -self;
                fn plus(self, other: Self) -> Self = self + other;
                fn times(self, other: Self) -> Self = self * other;
                fn gap(self, other: Self) -> f64 = f64::from(self) - f64::from(other);
                fn sum(values: &[Self]) -> Self = simd::fold(values, 0.0, |value| value, Self::plus);
                fn widen(self) -> f64 = self.into();
                fn narrow(total: f64) -> Self = total as Self;
                fn add(a: f64, b: f64) -> f64 = a + b;
                fn scale(self) -> Scaled = Scaled::new(self.into());
                fn unscale(product: Scaled) -> Self = product.value() as Self;
                fn multiply(a: Scaled, b: Scaled) -> Scaled = a.times(b);
            }
        }
    )*};
}

floats! {
    f32, u32, i32;
    f64, u64, i64;
}

/// The type of the lanes that hold `dtype`.
pub(super) fn lane_type(dtype: DType) -> DType {
    if dtype == DType::Bool { dtype } else { dtype.running() }
}

/// Evaluates `$body` with `$lane` as the type of the lanes that hold `$dtype`.
macro_rules! with_lane {
    ($lane:ident = $dtype:expr => $body:expr) => {
        $crate::lane::with_lane!(@arms $lane, $dtype, $body, Bool u8, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32)
    };
    (@arms $lane:ident, $dtype:expr, $body:expr, $($name:ident $type:ty),*) => {
        match $crate::lane::lane_type($dtype) {
            $(wavefold_ir::DType::$name => {
                type $lane = $type;
                $body
            })*
            _ => {
                type $lane = f64;
                $body
            }
        }
    };
}

/// Evaluates `$body` with `$bits` as the unsigned integer of `$bytes` bytes.
macro_rules! with_bits {
    ($bits:ident = $bytes:expr => $body:expr) => {
        $crate::lane::with_bits!(@arms $bits, $bytes, $body, 1 u8, 2 u16, 4 u32)
    };
    (@arms $bits:ident, $bytes:expr, $body:expr, $($size:literal $type:ty),*) => {
        match $bytes {
            $($size => {
                type $bits = $type;
                $body
            })*
            _ => {
                type $bits = u64;
                $body
            }
        }
    };
}

pub(super) use {with_bits, with_lane};

/// As the usual conversions, but a NaN keeps its bits.
pub(super) fn from_half(bits: u16) -> f32 {
    let (half, bits) = (f16::from_bits(bits), u32::from(bits));
    if half.is_nan() {
        f32::from_bits((bits & 0x8000) << 16 | 0x7f80_0000 | (bits & 0x3ff) << 13)
    } else {
        half.to_f32_const()
    }
}

pub(super) fn to_half(value: f32) -> u16 {
    let payload = (value.to_bits() >> 13) as u16 & 0x3ff;
    let half = f16::from_f32_const(value).to_bits();
    if value.is_nan() && payload != 0 { half & !0x3ff | payload } else { half }
}

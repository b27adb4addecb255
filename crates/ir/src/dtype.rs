use std::fmt;

/// An element type, as a value. It prints as its Rust name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`, one byte each.
    Bool,
    /// `u8`
    U8,
    /// `i8`
    I8,
    /// `u16`
    U16,
    /// `i16`
    I16,
    /// `u32`
    U32,
    /// `i32`
    I32,
    /// `u64`
    U64,
    /// `i64`
    I64,
    /// IEEE 754 half precision.
    F16,
    /// `f32`
    F32,
    /// `f64`, on devices that have it.
    F64,
}

impl DType {
    /// The size of one element, in a buffer and on the host.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    /// Whether it is a floating-point type.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it has negative values.
    pub const fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    /// Whether it is held in a wider type while in a register.
    #[doc(hidden)]
    pub fn is_narrow(self) -> bool {
        self.bytes() < 4 && self != Self::Bool
    }

    /// The type of its sums and products.
    #[doc(hidden)]
    pub fn sum(self) -> Self {
        match self {
            _ if self.is_float() => self.real(),
            _ if self.is_signed() => Self::I64,
            _ => Self::U64,
        }
    }

    /// The type of its running sums and products.
    #[doc(hidden)]
    pub fn running(self) -> Self {
        match self {
            _ if self.bytes() >= 4 => self,
            Self::F16 => Self::F32,
            _ if self.is_signed() => Self::I32,
            _ => Self::U32,
        }
    }

    /// The type of its sort keys.
    #[doc(hidden)]
    pub fn sort_key(self) -> Self {
        if self.bytes() == 8 { Self::U64 } else { Self::U32 }
    }

    /// The bits of its highest value, or else its lowest. For floats those are the infinities.
    #[doc(hidden)]
    pub fn extreme(self, highest: bool) -> u64 {
        let (sign, ones) = self.sign_and_ones();
        match (self, highest) {
            _ if self.is_float() => self.encode(if highest { f64::INFINITY } else { f64::NEG_INFINITY }),
            (Self::Bool, _) => highest.into(),
            (_, true) => ones >> u32::from(self.is_signed()),
            (_, false) => u64::from(self.is_signed()) * sign,
        }
    }

    /// Its top bit, and all its bits.
    #[doc(hidden)]
    pub fn sign_and_ones(self) -> (u64, u64) {
        (1 << (8 * self.bytes() - 1), u64::MAX >> (64 - 8 * self.bytes()))
    }

    /// The type of its means and variances.
    #[doc(hidden)]
    pub fn real(self) -> Self {
        if self == Self::F64 { self } else { Self::F32 }
    }

    /// The integer with these bits, of which those above its width are ignored.
    #[doc(hidden)]
    pub fn integer(self, bits: u64) -> i128 {
        let spare = 64 - 8 * self.bytes() as u32;
        if self.is_signed() {
            ((bits << spare) as i64 >> spare).into()
        } else {
            (bits << spare >> spare).into()
        }
    }

    /// The bits of `value` in this type. Integers truncate and wrap.
    #[doc(hidden)]
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::F16 => half::f16::from_f64(value).to_bits().into(),
            Self::F32 => (value as f32).to_bits().into(),
            Self::F64 => value.to_bits(),
            _ => value as i64 as u64,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Bool => return formatter.pad("bool"),
            _ if self.is_float() => 'f',
            _ if self.is_signed() => 'i',
            _ => 'u',
        };
        formatter.pad(&format!("{kind}{}", self.bytes() * 8))
    }
}

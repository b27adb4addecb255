//! Arrays of channels, from a host's texture and into one.

use std::sync::Arc;

use wavefold_core::{Resource, wgpu};
use wavefold_ir::Function::{
    Add, And, Floor, IsInfinite, IsNan, Le, Lt, Maximum, Minimum, Mul, Or, Pow, Round, Shl, Shr, Sub,
};
use wavefold_ir::{Op, Texels};

use super::Expr;
use crate::DType::{self, F16, F32, I8, I16, I32, U8, U16, U32};
use crate::format::{Encoding, Format};
use crate::node::Payload;

/// The largest value that nine bits and a shared exponent hold.
const MOST_SHARED: f64 = 65_408.0;

impl Expr {
    /// `shape` ends with the number of channels that are wanted.
    pub(crate) fn texture(view: &wgpu::TextureView, texels: Texels, dtype: DType, shape: &[usize]) -> Self {
        let (places, channels) = shape.split_at(shape.len() - 1);
        let payload = Payload::Device(Arc::new(Resource::View(view.clone()).into()));
        Self::node(Op::Texture(texels), &[], dtype, &[places, &[4]].concat(), payload).range(
            places.len(),
            0,
            channels[0],
        )
    }

    fn with_number(&self, function: wavefold_ir::Function, value: f64) -> Self {
        self.binary(function, &self.like(value))
    }

    /// Rows of channels, with each value that devices would store differently brought within its channel's range.
    pub(crate) fn within_channels(&self, format: Format) -> Self {
        let bits = format.bits();
        let most =
            |bits: &usize| 2_f64.powi(*bits as i32 - i32::from(format.encoding == Encoding::Sint)) - 1.0;
        match format.encoding {
            Encoding::Uint if bits[0] < 32 => self.binary(Minimum, &self.each_channel(bits.iter().map(most))),
            Encoding::Sint if bits[0] < 32 => {
                self.clamp(&self.like(-most(&bits[0]) - 1.0), &self.like(most(&bits[0])))
            }
            Encoding::Unorm | Encoding::Snorm | Encoding::SharedExponent => {
                self.unary(IsNan).select(&self.like(0.0), self)
            }
            _ => self.clone(),
        }
    }

    /// A row of constants of its type.
    fn each_channel(&self, values: impl Iterator<Item = f64>) -> Self {
        Self::stack(self.dtype, &Vec::from_iter(values.map(|value| self.like(value))), 0)
    }

    fn to_srgb(&self) -> Self {
        let curved = self.with_number(Pow, 1.0 / 2.4).with_number(Mul, 1.055).with_number(Sub, 0.055);
        let encoded = self.with_number(Le, 0.003_130_8).select(&self.with_number(Mul, 12.92), &curved);
        Self::iota(&[4]).with_number(Lt, 3.0).select(&encoded, self)
    }

    /// The bits of the nearest float with five bits of exponent, no sign and `digits` more. Only infinity gives infinity.
    fn to_small_float(&self, digits: i32) -> Self {
        let (unit, dropped) = (2_f64.powi(digits), f64::from(23 - digits));
        let within = self.clamp(&self.like(0.0), &self.like(65_536.0 - 32_768.0 / unit));
        let bits = within.bitcast(U32).with_number(Sub, f64::from(112 << 23));
        let to_even =
            bits.with_number(Shr, dropped).with_number(And, 1.0).with_number(Add, dropped.exp2() / 2.0 - 1.0);
        let subnormal = within.with_number(Mul, 16_384.0 * unit).unary(Round).cast(U32);
        let finite = within
            .with_number(Lt, 1.0 / 16_384.0)
            .select(&subnormal, &bits.binary(Add, &to_even).with_number(Shr, dropped));
        let endless = self.unary(IsInfinite).binary(And, &self.like(0.0).binary(Lt, self));
        self.unary(IsNan)
            .select(&bits.like(32.0 * unit - 1.0), &endless.select(&bits.like(31.0 * unit), &finite))
    }

    /// The three mantissas and their exponent.
    fn to_shared_exponent(&self) -> Vec<Self> {
        let within = self.clamp(&self.like(0.0), &self.like(MOST_SHARED));
        let channels = [0, 1, 2].map(|channel| within.index_axis(1, channel));
        let largest = channels[0].binary(Maximum, &channels[1]).binary(Maximum, &channels[2]);
        // Half a last place more carries into the exponent if the largest mantissa would round up to 512.
        let rounded =
            largest.bitcast(U32).with_number(And, f64::from(i32::MAX)).with_number(Add, f64::from(1 << 14));
        let exponent = rounded.with_number(Shr, 23.0).with_number(Maximum, 111.0).with_number(Sub, 111.0);
        let scale = exponent.like(151.0).binary(Sub, &exponent).with_number(Shl, 23.0).bitcast(F32);
        let mantissas =
            channels.map(|channel| channel.binary(Mul, &scale).with_number(Add, 0.5).unary(Floor).cast(U32));
        mantissas.into_iter().chain([exponent]).collect()
    }

    /// Rows of channels as `format` holds them, in elements that are a channel or a whole texel.
    pub(crate) fn encoded(&self, format: Format) -> Self {
        let (bits, signed) = (format.bits(), matches!(format.encoding, Encoding::Snorm | Encoding::Sint));
        let mut values = if format.is_srgb() { self.to_srgb() } else { self.within_channels(format) };
        if format.has_blue_first() {
            values = Self::stack(F32, &[2, 1, 0, 3].map(|channel| values.index_axis(1, channel)), 1);
        }
        if matches!(format.encoding, Encoding::Unorm | Encoding::Snorm) {
            let steps = values
                .each_channel(bits.iter().map(|&bits| 2_f64.powi(bits as i32 - i32::from(signed)) - 1.0));
            let within = values.clamp(&values.like(if signed { -1.0 } else { 0.0 }), &values.like(1.0));
            values = within.binary(Mul, &steps).unary(Round).cast(I32);
        }
        let channel = |number: usize| values.index_axis(1, number);
        let fields = match (format.encoding, bits[0]) {
            (Encoding::Float, 16) => return values.cast(F16),
            (_, 8) => return values.cast(if signed { I8 } else { U8 }),
            (_, 16) => return values.cast(if signed { I16 } else { U16 }),
            (_, 32) => return values,
            (Encoding::SharedExponent, _) => values.to_shared_exponent(),
            (Encoding::SmallFloat, _) => {
                (0..3).map(|number| channel(number).to_small_float(bits[number] as i32 - 5)).collect()
            }
            _ => (0..4).map(|number| channel(number).cast(U32)).collect(),
        };
        let shifted =
            |number: usize| fields[number].with_number(Shl, bits[..number].iter().sum::<usize>() as f64);
        (1..fields.len()).fold(fields[0].clone(), |word, number| word.binary(Or, &shifted(number)))
    }
}

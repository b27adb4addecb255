//! The formats of colour textures, and how a kernel binds a texture.

use wavefold_core::wgpu::{
    BindingType, Features, SamplerBindingType, StorageTextureAccess, Texture, TextureFormat,
    TextureSampleType, TextureUsages, TextureViewDimension,
};
use wavefold_ir::{Blends, Dimension, Handle};

use crate::DType;

/// What a channel's bits mean.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Encoding {
    Unorm,
    Snorm,
    Uint,
    Sint,
    Float,
    /// Five bits of exponent, and no sign.
    SmallFloat,
    SharedExponent,
}

#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) wgpu: TextureFormat,
    pub(crate) encoding: Encoding,
}

macro_rules! formats {
    ($($format:ident $encoding:ident;)*) => {
        &[$(Format { wgpu: TextureFormat::$format, encoding: Encoding::$encoding }),*]
    };
}

/// The graph knows each by its place here.
pub(crate) const FORMATS: &[Format] = formats! {
    R8Unorm Unorm; R8Snorm Snorm; R8Uint Uint; R8Sint Sint; Rg8Unorm Unorm; Rg8Snorm Snorm; Rg8Uint Uint; Rg8Sint Sint;
    Rgba8Unorm Unorm; Rgba8UnormSrgb Unorm; Rgba8Snorm Snorm; Rgba8Uint Uint; Rgba8Sint Sint;
    Bgra8Unorm Unorm; Bgra8UnormSrgb Unorm;
    R16Unorm Unorm; R16Snorm Snorm; R16Uint Uint; R16Sint Sint; R16Float Float;
    Rg16Unorm Unorm; Rg16Snorm Snorm; Rg16Uint Uint; Rg16Sint Sint; Rg16Float Float;
    Rgba16Unorm Unorm; Rgba16Snorm Snorm; Rgba16Uint Uint; Rgba16Sint Sint; Rgba16Float Float;
    R32Uint Uint; R32Sint Sint; R32Float Float; Rg32Uint Uint; Rg32Sint Sint; Rg32Float Float;
    Rgba32Uint Uint; Rgba32Sint Sint; Rgba32Float Float;
    Rgb10a2Unorm Unorm; Rgb10a2Uint Uint; Rg11b10Ufloat SmallFloat; Rgb9e5Ufloat SharedExponent;
};

impl Format {
    pub(crate) fn number(format: TextureFormat) -> Option<usize> {
        FORMATS.iter().position(|known| known.wgpu == format)
    }

    /// The type of a channel in a shader.
    pub(crate) fn dtype(self) -> DType {
        match self.encoding {
            Encoding::Uint => DType::U32,
            Encoding::Sint => DType::I32,
            _ => DType::F32,
        }
    }

    pub(crate) fn channels(self) -> usize {
        self.wgpu.components().into()
    }

    /// Those of a texel.
    pub(crate) fn bytes(self) -> usize {
        self.wgpu.block_copy_size(None).unwrap_or(4) as usize
    }

    /// Those of each channel.
    pub(crate) fn bits(self) -> Vec<usize> {
        match self.wgpu {
            TextureFormat::Rgb10a2Unorm | TextureFormat::Rgb10a2Uint => vec![10, 10, 10, 2],
            TextureFormat::Rg11b10Ufloat => vec![11, 11, 10],
            TextureFormat::Rgb9e5Ufloat => vec![9; 3],
            _ => vec![8 * self.bytes() / self.channels(); self.channels()],
        }
    }

    pub(crate) fn is_srgb(self) -> bool {
        self.wgpu.remove_srgb_suffix() != self.wgpu
    }

    pub(crate) fn has_blue_first(self) -> bool {
        self.wgpu.remove_srgb_suffix() == TextureFormat::Bgra8Unorm
    }

    pub(crate) fn name_in_wgsl(self) -> String {
        format!("{:?}", self.wgpu).to_lowercase()
    }
}

pub(crate) fn blends(format: TextureFormat) -> Blends {
    let with = |features| {
        format.sample_type(None, Some(features)) == Some(TextureSampleType::Float { filterable: true })
    };
    match () {
        () if with(Features::empty()) => Blends::Always,
        () if with(Features::FLOAT32_FILTERABLE) => Blends::IfAllowed,
        () => Blends::Never,
    }
}

/// On a device with `features`.
pub(crate) fn binding_type(handle: Handle, features: Features) -> BindingType {
    let least =
        if features.contains(Features::FLOAT32_FILTERABLE) { Blends::IfAllowed } else { Blends::Always };
    let view = |dimension| match dimension {
        Dimension::Line => TextureViewDimension::D1,
        Dimension::Flat => TextureViewDimension::D2,
        Dimension::Layers => TextureViewDimension::D2Array,
        Dimension::Cube => TextureViewDimension::Cube,
        Dimension::Cubes => TextureViewDimension::CubeArray,
        Dimension::Volume => TextureViewDimension::D3,
    };
    let sampled = |dimension, sample_type| BindingType::Texture {
        sample_type,
        view_dimension: view(dimension),
        multisampled: false,
    };
    match handle {
        Handle::Sampled(dimension, DType::U32, _) => sampled(dimension, TextureSampleType::Uint),
        Handle::Sampled(dimension, DType::I32, _) => sampled(dimension, TextureSampleType::Sint),
        Handle::Sampled(dimension, _, blends) => {
            sampled(dimension, TextureSampleType::Float { filterable: blends >= least })
        }
        Handle::Depth(dimension) => sampled(dimension, TextureSampleType::Depth),
        Handle::Storage { dimension, format, reads, writes } => {
            let access = match (reads, writes) {
                (false, _) => StorageTextureAccess::WriteOnly,
                (true, false) => StorageTextureAccess::ReadOnly,
                (true, true) => StorageTextureAccess::ReadWrite,
            };
            BindingType::StorageTexture {
                access,
                format: FORMATS[format].wgpu,
                view_dimension: view(dimension),
            }
        }
        Handle::Sampler(blends) if blends >= least => BindingType::Sampler(SamplerBindingType::Filtering),
        Handle::Sampler(_) => BindingType::Sampler(SamplerBindingType::NonFiltering),
        Handle::Comparison => BindingType::Sampler(SamplerBindingType::Comparison),
    }
}

/// Fails, with what to change, unless a kernel can bind a texture like `texture` for `usage`.
pub(crate) fn check_texture(texture: &Texture, usage: TextureUsages) -> Result<(), String> {
    match (texture.sample_count(), texture.usage()) {
        (samples @ 2.., _) => {
            Err(format!("the texture has {samples} samples a pixel; resolve it into one that has one"))
        }
        (_, own) if own.intersects(usage) => Ok(()),
        (_, own) => {
            let (needed, own) = (names(usage.iter_names(), " or "), names(own.iter_names(), " and "));
            Err(format!("the texture needs the usage {needed}; it has {own}"))
        }
    }
}

/// Some usages, in words.
pub(crate) fn names<U>(usages: impl Iterator<Item = (&'static str, U)>, joint: &str) -> String {
    Vec::from_iter(usages.map(|(name, _)| name)).join(joint)
}

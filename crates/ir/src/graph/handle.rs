//! A host's textures and samplers, as a kernel binds them.

use crate::DType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dimension {
    Line,
    Flat,
    Layers,
    Cube,
    Cubes,
    Volume,
}

/// Whether texels can be blended by a sampler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Blends {
    Never,
    /// They are `f32`, which takes a device feature.
    IfAllowed,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    /// A texture whose channels are read as this type.
    Sampled(Dimension, DType, Blends),
    Depth(Dimension),
    /// A storage texture. Its format is a number that the backend knows.
    Storage {
        dimension: Dimension,
        format: usize,
        reads: bool,
        writes: bool,
    },
    Sampler(Blends),
    Comparison,
}

/// A texture as an array, with four elements for each texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texels {
    pub handle: Handle,
    pub width: usize,
    pub height: usize,
    /// What each takes in memory.
    pub bytes: usize,
}

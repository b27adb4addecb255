use crate::{Cooperative, Pace, wgpu};

/// What kernels must be fitted to.
#[derive(Clone, Debug)]
pub struct Traits {
    /// The device's own.
    pub limits: wgpu::Limits,
    /// Those that it was opened with.
    pub features: wgpu::Features,
    /// The least and the most lanes of a subgroup.
    pub subgroup_sizes: [u32; 2],
    /// The size of a full chunk of a [`Storage`](crate::Storage): a power of two that fits one binding.
    pub chunk_bytes: u64,
    /// Its cooperative matrices, if the caller allowed them.
    pub cooperative: Option<Cooperative>,
    /// How long its submissions may be.
    pub pace: Pace,
    /// Whether its compiler takes minutes over a kernel of the usual size.
    pub compiles_slowly: bool,
    /// Whether a browser compiles the WGSL, rather than naga.
    pub in_browser: bool,
}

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
    /// Whether its compiler takes very long over a kernel of the usual size, as SwiftShader and FXC do.
    pub compiles_slowly: bool,
    /// Whether its driver finishes compiling a kernel only when that is first dispatched, as lavapipe does.
    pub compiles_late: bool,
    /// Whether a browser compiles the WGSL, rather than naga.
    pub in_browser: bool,
}

const NVIDIA: u32 = 0x10de;

/// On DX12 a driver may choose a width for each kernel outside the range that it reports, as Intel's does. A check
/// of one kernel cannot show that, so only NVIDIA's single width is believed there.
pub(crate) fn subgroup_sizes(backend: wgpu::Backend, vendor: u32, reported: [u32; 2]) -> [u32; 2] {
    if backend == wgpu::Backend::Dx12 && vendor != NVIDIA { [4, 128] } else { reported }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_width_is_believed_only_where_it_must_hold() {
        const INTEL: u32 = 0x8086;
        assert_eq!(subgroup_sizes(wgpu::Backend::Dx12, INTEL, [16, 16]), [4, 128]);
        assert_eq!(subgroup_sizes(wgpu::Backend::Dx12, NVIDIA, [32, 32]), [32, 32]);
        assert_eq!(subgroup_sizes(wgpu::Backend::Vulkan, INTEL, [16, 16]), [16, 16]);
    }
}

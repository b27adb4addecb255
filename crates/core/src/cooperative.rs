use crate::wgpu::{self, CooperativeScalarType, Features};

/// Square cooperative matrices of `f16` that are summed in `f32`.
#[derive(Clone, Copy, Debug)]
pub struct Cooperative {
    /// Their rows and columns.
    pub side: usize,
    /// The likeliest size of the subgroups that hold them.
    pub lanes: usize,
    /// Whether they can be loaded from an array of vectors.
    pub takes_vectors: bool,
}

impl Cooperative {
    pub(crate) const FEATURES: Features =
        Features::EXPERIMENTAL_COOPERATIVE_MATRIX.union(Features::SHADER_F16).union(Features::SUBGROUP);

    /// The largest that the adapter has. Using any other shape is undefined behaviour.
    pub(crate) fn of(adapter: &wgpu::Adapter) -> Option<Self> {
        let (shapes, info) = (adapter.cooperative_matrix_properties(), adapter.get_info());
        let listed = |side: &u32| {
            shapes.iter().any(|shape| {
                [shape.m_size, shape.n_size, shape.k_size] == [*side; 3]
                    && (shape.ab_type, shape.cr_type)
                        == (CooperativeScalarType::F16, CooperativeScalarType::F32)
                    && !shape.saturating_accumulation
            })
        };
        let side =
            [16, 8].into_iter().find(listed).filter(|_| adapter.features().contains(Self::FEATURES))?;
        let takes_vectors = info.backend == wgpu::Backend::Vulkan;
        // Vulkan's workgroups must be whole subgroups of any size; Metal reports a range and uses 32.
        let lanes = if takes_vectors { info.subgroup_max_size as usize } else { 32 };
        Some(Self { side: side as usize, lanes, takes_vectors })
    }
}

//! Compiling WGSL into pipelines.

use crate::wgpu::{BindingType, BufferBindingType, ShaderStages};

use crate::context::{Context, ready};
use crate::{Result, raise, wgpu};

/// The most 32-bit parameters that a kernel may take: the smallest uniform binding on any device.
pub const MAX_PARAMETER_WORDS: usize = 4096;

/// What a kernel binds. Its entry point is `main`.
///
/// Group 0 holds its storage buffers, the read-only ones first, then its uniforms, and then the others. Its parameters are
/// immediates, or else a uniform at binding 0 of group 1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Interface {
    /// The number of read-only storage buffers.
    pub reads: u32,
    /// The number of read-write storage buffers.
    pub writes: u32,
    /// How many of the pool's buffers it reads the first quad of as a uniform. Devices have more of those to spare.
    pub uniforms: u32,
    /// Its textures and samplers.
    pub others: Vec<BindingType>,
    /// The size of its parameters if they are immediates, and otherwise 0.
    pub immediate_bytes: u32,
    /// Whether any of its code is the caller's. Then it keeps all of wgpu's run-time checks.
    pub foreign: bool,
}

impl Interface {
    pub(crate) const UNIFORM_BYTES: u64 = 16;

    /// How many buffers group 0 holds.
    pub fn buffers(&self) -> u32 {
        self.reads + self.writes + self.uniforms
    }
}

/// A compiled kernel.
pub struct Pipeline {
    pub(crate) id: u64,
    pub(crate) label: String,
    pub(crate) interface: Interface,
    pub(crate) compiled: wgpu::ComputePipeline,
    pub(crate) layout: wgpu::BindGroupLayout,
}

pub(crate) fn buffer_type(ty: BufferBindingType, has_dynamic_offset: bool) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

pub(crate) fn layout_entry(binding: u32, ty: BindingType) -> wgpu::BindGroupLayoutEntry {
    wgpu::BindGroupLayoutEntry { binding, visibility: ShaderStages::COMPUTE, ty, count: None }
}

fn create_module(device: &wgpu::Device, label: &str, source: &str, foreign: bool) -> wgpu::ShaderModule {
    let descriptor =
        wgpu::ShaderModuleDescriptor { label: Some(label), source: wgpu::ShaderSource::Wgsl(source.into()) };
    if foreign {
        return device.create_shader_module(descriptor);
    }
    // The countdown that wgpu adds to each loop stops drivers unrolling it, which moves a thread's
    // arrays from registers to memory.
    let checks =
        wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
    // SAFETY: the one check given up guards against endless loops. Only wavefold's own kernels come
    // here, and each of their loops counts up to a constant or to a parameter that the engine bounds.
    unsafe { device.create_shader_module_trusted(descriptor, checks) }
}

impl Pipeline {
    pub(crate) fn compile(
        context: &Context,
        parameter_layout: &wgpu::BindGroupLayout,
        label: &str,
        source: &str,
        interface: &Interface,
    ) -> Result<Self> {
        log::debug!("compiling {label}");
        log::trace!("{source}");
        let device = &context.device;
        let storage = (0..interface.reads + interface.writes)
            .map(|slot| BufferBindingType::Storage { read_only: slot < interface.reads });
        let kinds = storage.chain((0..interface.uniforms).map(|_| BufferBindingType::Uniform));
        let types = kinds.map(|kind| buffer_type(kind, false)).chain(interface.others.iter().copied());
        let entries: Vec<_> = (0..).zip(types).map(|(slot, ty)| layout_entry(slot, ty)).collect();
        let action = format!("compiling the kernel {label:?}");
        let mut complaints = String::new();
        let module = context.guard(&action, || {
            let module = create_module(device, label, source, interface.foreign);
            let messages = ready(module.get_compilation_info()).into_iter().flat_map(|info| info.messages);
            complaints.extend(messages.map(|message| message.message));
            module
        });
        // wgpu's error only says that the compiler's own account is to be had.
        let module = module.map_err(|error| {
            if complaints.is_empty() { error } else { raise::backend(&action, complaints) }
        })?;
        context.guard(&action, || {
            let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: Some(label),
                entries: &entries,
            });
            let groups = [Some(&layout), Some(parameter_layout)];
            let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label: Some(label),
                bind_group_layouts: &groups[..if interface.immediate_bytes > 0 { 1 } else { 2 }],
                immediate_size: interface.immediate_bytes,
            });
            let compiled = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: Some(&pipeline_layout),
                module: &module,
                entry_point: Some("main"),
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: &[],
                    // Our own kernels write workgroup memory before they read it.
                    zero_initialize_workgroup_memory: interface.foreign,
                },
                cache: None,
            });
            let id = context.counters.pipelines_compiled.add(1);
            Self { id, label: label.to_owned(), interface: interface.clone(), compiled, layout }
        })
    }
}

//! Finding adapters, and opening the best one.

use std::sync::OnceLock;

use crate::wgpu::{AdapterInfo, Backends, DeviceType, Features, Limits};

use crate::sharing::Sharing;
use crate::{Cooperative, Dropper, Result, Saboteur, raise, version, wgpu};

/// The optional features that some kernel or measurement can use.
const USEFUL: Features = Features::SUBGROUP
    .union(Features::IMMEDIATES)
    .union(Features::TIMESTAMP_QUERY)
    .union(Features::SHADER_F16)
    .union(Features::SHADER_F64)
    .union(Features::SHADER_INT64);

fn useful(adapter: &wgpu::Adapter) -> Features {
    adapter.features() & (USEFUL | Sharing::feature(adapter.get_info().device_type))
}

const DRIVER_ADVICE: &str = if cfg!(target_os = "linux") {
    "install your GPU's Vulkan driver, or a software one (Debian: mesa-vulkan-drivers and libvulkan1)"
} else if cfg!(windows) {
    "install your GPU's driver, with Direct3D 12 or Vulkan"
} else {
    "wavefold needs Metal, Vulkan or WebGPU"
};

/// A GPU, or a software stand-in for one, that an engine can be opened on.
#[derive(Clone, Debug)]
pub struct Adapter(wgpu::Adapter);

impl Adapter {
    /// Its name, kind, backend and driver.
    pub fn info(&self) -> AdapterInfo {
        self.0.get_info()
    }

    /// Every optional feature that it has.
    pub fn features(&self) -> Features {
        self.0.features()
    }

    /// The best limits that it allows.
    pub fn limits(&self) -> Limits {
        self.0.limits()
    }

    /// What wavefold can do with its optional features, for people to read.
    pub fn fast_paths(&self) -> Vec<&'static str> {
        let has = |features| useful(&self.0).contains(features);
        let paths = [
            ("subgroup reductions and scans", has(Features::SUBGROUP)),
            ("parameters without a buffer", has(Features::IMMEDIATES)),
            ("uploads without staging", has(Features::MAPPABLE_PRIMARY_BUFFERS)),
            ("kernel timing", has(Features::TIMESTAMP_QUERY)),
            ("native 64-bit integers", has(Features::SHADER_INT64)),
            ("f64", has(Features::SHADER_F64 | Features::SHADER_INT64)),
            ("f16 products on cooperative matrices (opt-in)", Cooperative::of(&self.0).is_some()),
        ];
        paths.into_iter().filter_map(|(path, enabled)| enabled.then_some(path)).collect()
    }
}

/// How to choose an adapter and what to ask of it.
#[derive(Clone, Debug, Default)]
pub struct DeviceOptions {
    /// Part of the adapter's name, in any case. `WGPU_ADAPTER_NAME` applies when there is none.
    pub adapter: Option<String>,
    /// Limits to stay within, where they are lower than the adapter's.
    pub limits: Option<Limits>,
    /// Features to leave unused.
    pub disabled_features: Features,
    /// The most device memory that the pool may hold, in bytes.
    pub budget: Option<u64>,
    /// Lets kernels use cooperative matrices.
    pub experimental: wgpu::ExperimentalFeatures,
    /// For tests.
    pub saboteur: Option<Saboteur>,
    /// For tests.
    pub dropper: Option<Dropper>,
}

/// An allocation fails once this much of the system's budget for the process is used, and so a job is streamed.
/// Past the budget some drivers swap instead, and every kernel crawls.
const BUDGET_PERCENT: u8 = 95;

/// Whether an instance's devices keep to that budget.
#[derive(Clone, Copy, PartialEq)]
enum Budget {
    Kept,
    Ignored,
}

fn descriptor(budget: Budget) -> wgpu::InstanceDescriptor {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = Backends::PRIMARY;
    // A debug build would otherwise turn the shader compiler's optimiser off.
    descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    // Reading the environment resets the thresholds.
    let mut descriptor = descriptor.with_env();
    descriptor.memory_budget_thresholds.for_resource_creation =
        (budget == Budget::Kept).then_some(BUDGET_PERCENT);
    descriptor
}

/// Instances last as long as the process: some Vulkan loaders crash when threads create and destroy
/// them at the same time.
fn instance(budget: Budget) -> &'static wgpu::Instance {
    static INSTANCES: [OnceLock<wgpu::Instance>; 2] = [const { OnceLock::new() }; 2];
    INSTANCES[budget as usize].get_or_init(|| wgpu::Instance::new(descriptor(budget)))
}

/// A browser lists only the adapter that it would give with no preference, which on a laptop is the slower.
async fn candidates(budget: Budget) -> Vec<wgpu::Adapter> {
    if cfg!(not(target_family = "wasm")) {
        return instance(budget).enumerate_adapters(Backends::PRIMARY).await;
    }
    let power_preference = wgpu::PowerPreference::HighPerformance;
    Vec::from_iter(
        instance(budget)
            .request_adapter(&wgpu::RequestAdapterOptions { power_preference, ..Default::default() })
            .await,
    )
}

/// The adapters of the backends that `WGPU_BACKEND` allows, best first: hardware before software.
pub async fn adapters() -> Vec<Adapter> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut found = candidates(Budget::Kept).await;
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu => 2,
        DeviceType::Other => 3,
        DeviceType::Cpu => 4,
    });
    found.into_iter().map(Adapter).collect()
}

async fn choose(name: Option<String>) -> Result<Adapter> {
    let found = adapters().await;
    let wanted = name.or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok()).unwrap_or_default();
    let names: Vec<String> = found.iter().map(|adapter| adapter.info().name).collect();
    let matches = |name: &String| name.to_lowercase().contains(&wanted.to_lowercase());
    if let Some(position) = names.iter().position(matches) {
        return Ok(found[position].clone());
    }
    let reason = match (names.is_empty(), std::env::var("WGPU_BACKEND")) {
        (false, _) => format!("none is named {wanted:?}; this machine has {names:?}"),
        (true, Ok(backend)) => format!("none was found with WGPU_BACKEND={backend}; {DRIVER_ADVICE}"),
        (true, Err(_)) => format!("none was found; {DRIVER_ADVICE}"),
    };
    Err(raise::no_adapter(reason))
}

/// Adds to `descriptor` the features and limits of `adapter` that make kernels faster, or possible.
pub fn ask_for_speed(adapter: &wgpu::Adapter, descriptor: &mut wgpu::DeviceDescriptor<'_>) {
    descriptor.required_features |= useful(adapter);
    let (asked, best) = (&mut descriptor.required_limits, adapter.limits());
    macro_rules! raise {
        ($($limit:ident)*) => { $(asked.$limit = asked.$limit.max(best.$limit);)* };
    }
    raise! {
        max_buffer_size max_storage_buffer_binding_size max_storage_buffers_per_shader_stage
        max_buffers_and_acceleration_structures_per_shader_stage max_immediate_size
        max_compute_workgroup_storage_size max_compute_invocations_per_workgroup
        max_compute_workgroup_size_x max_compute_workgroups_per_dimension
    }
}

/// What only an adapter knows of a device.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    /// If the caller has allowed them.
    pub(crate) cooperative: Option<Cooperative>,
    pub(crate) fxc: bool,
}

/// wgpu does not say which compiler it found, but without DXC it offers nothing of shader model 6.
fn uses_fxc(backend: wgpu::Backend, features: Features) -> bool {
    backend == wgpu::Backend::Dx12 && !features.intersects(Features::SUBGROUP | Features::SHADER_INT64)
}

/// Opens the chosen adapter with its best features and limits, less what `options` gives up.
pub(crate) async fn open(options: &DeviceOptions) -> Result<(wgpu::Device, wgpu::Queue, Extras)> {
    let adapter = choose(options.adapter.clone()).await?;
    let mut required_limits = match &options.limits {
        Some(limits) => adapter.limits().or_worse_values_from(limits),
        None => adapter.limits(),
    };
    version::give_up_graphics(&mut required_limits);
    let allowed =
        options.experimental.is_enabled() && !options.disabled_features.intersects(Cooperative::FEATURES);
    let cooperative = Cooperative::of(&adapter.0).filter(|_| allowed);
    let extra = cooperative.map_or(Features::empty(), |_| Cooperative::FEATURES);
    let descriptor = wgpu::DeviceDescriptor {
        experimental_features: options.experimental,
        label: Some("wavefold"),
        required_features: useful(&adapter.0).difference(options.disabled_features) | extra,
        required_limits,
        // The pool already keeps memory for reuse; large allocator blocks would only add to it.
        memory_hints: wgpu::MemoryHints::MemoryUsage,
        ..Default::default()
    };
    let name = adapter.info().name;
    log::info!("opening {name} with {:?}", descriptor.required_features);
    let mut opened = adapter.0.request_device(&descriptor).await;
    // Some systems, such as Wine, report a budget that does not hold even an empty device.
    if opened.is_err()
        && let Some(twin) =
            candidates(Budget::Ignored).await.into_iter().find(|twin| twin.get_info() == adapter.info())
    {
        log::info!("opening {name} again, without regard to the system's memory budget");
        opened = twin.request_device(&descriptor).await;
    }
    let (device, queue) = opened.map_err(|error| raise::backend(format!("opening {name}"), error))?;
    Ok((device, queue, Extras { cooperative, fxc: uses_fxc(adapter.info().backend, adapter.features()) }))
}

/// Those of a host's device, from the twin of its adapter.
pub(crate) async fn extras_of(device: &wgpu::Device, options: &DeviceOptions) -> Extras {
    let (info, features) = (device.adapter_info(), device.features());
    let matrices = options.experimental.is_enabled() && features.contains(Cooperative::FEATURES);
    if !matrices && !uses_fxc(info.backend, features) {
        return Extras::default();
    }
    let twin = adapters().await.into_iter().find(|adapter| adapter.info() == info);
    twin.map_or_else(Extras::default, |twin| Extras {
        cooperative: Cooperative::of(&twin.0).filter(|_| matrices),
        fxc: uses_fxc(info.backend, features | twin.features()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn allocations_fail_before_a_driver_would_swap_and_the_device_is_kept() {
        let thresholds = descriptor(Budget::Kept).memory_budget_thresholds;
        assert_eq!((thresholds.for_resource_creation, thresholds.for_device_loss), (Some(95), None));
    }

    #[test]
    fn only_dx12_without_shader_model_6_is_taken_for_fxc() {
        assert!(uses_fxc(wgpu::Backend::Dx12, Features::IMMEDIATES));
        assert!(!uses_fxc(wgpu::Backend::Dx12, Features::SHADER_INT64));
        assert!(!uses_fxc(wgpu::Backend::Vulkan, Features::empty()));
    }
}

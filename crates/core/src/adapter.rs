//! Finding adapters, and opening the best one.

use std::sync::OnceLock;

use crate::wgpu::{AdapterInfo, Backends, DeviceType, Features, Limits};

use crate::sharing::Sharing;
use crate::{Cooperative, Error, Result, Saboteur, raise, version, wgpu};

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
}

/// One instance serves the process: some Vulkan loaders crash when threads create and destroy
/// instances at the same time.
fn instance() -> &'static wgpu::Instance {
    static INSTANCE: OnceLock<wgpu::Instance> = OnceLock::new();
    INSTANCE.get_or_init(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = Backends::PRIMARY;
        // A debug build would otherwise turn the shader compiler's optimiser off.
        descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        wgpu::Instance::new(descriptor.with_env())
    })
}

/// The adapters of the backends that `WGPU_BACKEND` allows, best first: hardware before software.
pub async fn adapters() -> Vec<Adapter> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        return Vec::new();
    }
    let mut found = instance().enumerate_adapters(Backends::PRIMARY).await;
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
    Err(Error::NoAdapter { reason })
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

/// Opens the chosen adapter with its best features and limits, less what `options` gives up.
pub(crate) async fn open(
    options: &DeviceOptions,
) -> Result<(wgpu::Device, wgpu::Queue, Option<Cooperative>)> {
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
    let opened = adapter.0.request_device(&descriptor).await;
    let (device, queue) = opened.map_err(|error| raise::backend(format!("opening {name}"), error))?;
    Ok((device, queue, cooperative))
}

/// The cooperative matrices of a host's device. Only an adapter knows them, so this finds its twin.
pub(crate) async fn cooperative_of(device: &wgpu::Device, options: &DeviceOptions) -> Option<Cooperative> {
    if !options.experimental.is_enabled() || !device.features().contains(Cooperative::FEATURES) {
        return None;
    }
    Cooperative::of(&adapters().await.into_iter().find(|adapter| adapter.info() == device.adapter_info())?.0)
}

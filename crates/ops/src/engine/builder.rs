use std::sync::Arc;

use wavefold_core::{Adapter, DeviceOptions, Gpu, Result, wgpu};

use super::{Engine, Runner};

/// The adapters that an engine can be opened on, best first: hardware before software.
pub fn adapters() -> Vec<Adapter> {
    pollster::block_on(adapters_async())
}

/// As [`adapters`], without blocking.
pub async fn adapters_async() -> Vec<Adapter> {
    wavefold_core::adapters().await
}

/// Options for a new [`Engine`].
///
/// ```
/// use wavefold::{Engine, wgpu};
///
/// // What a browser gives by default, and at most 64 MiB of arrays.
/// let engine = Engine::builder()
///     .limits(wgpu::Limits::default())
///     .disable_features(wgpu::Features::all())
///     .memory_budget(64 << 20)
///     .gpu()?;
/// # Ok::<(), wavefold::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug, Default)]
pub struct EngineBuilder {
    options: DeviceOptions,
    rewrite: Option<Rewrite>,
    stalls: bool,
}

pub(super) type Rewrite = fn(&str) -> String;

impl EngineBuilder {
    /// Uses the best adapter whose name contains `name`, in any case. Overrides `WGPU_ADAPTER_NAME`.
    pub fn adapter(mut self, name: impl Into<String>) -> Self {
        self.options.adapter = Some(name.into());
        self
    }

    /// Stays within `limits` wherever they are lower than the adapter's.
    pub fn limits(mut self, limits: wgpu::Limits) -> Self {
        self.options.limits = Some(limits);
        self
    }

    /// Does without `features`, even if the adapter has them.
    pub fn disable_features(mut self, features: wgpu::Features) -> Self {
        self.options.disabled_features |= features;
        self
    }

    /// Holds at most `bytes` of arrays and scratch on the device; work that needs more is an error.
    /// The staging buffers for transfers are apart from this, and have their own bound.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.options.budget = Some(bytes);
        self
    }

    /// For testing a driver: some workgroups of each scan, filter and sort never pass on their totals,
    /// as if the device had left them waiting. Results are the same bits, and come more slowly. Kernels also
    /// stop relying on the subgroup size that the adapter reports.
    pub fn force_stalls(mut self) -> Self {
        self.stalls = true;
        self
    }

    /// Opens the engine, as [`Engine::gpu`] does.
    pub fn gpu(self) -> Result<Engine> {
        pollster::block_on(self.gpu_async())
    }

    /// Makes the engine on a host's device, as [`Engine::from_wgpu`] does. The choice of adapter, limits and
    /// features is the host's, so those options do not apply.
    pub fn on_wgpu(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Engine> {
        self.on(Gpu::guest(device, queue, self.options.budget)?)
    }

    fn on(&self, gpu: Gpu) -> Result<Engine> {
        Ok(Engine(Arc::new(Runner::new(gpu, self.rewrite, self.stalls)?)))
    }

    /// As [`gpu`](Self::gpu), without blocking.
    pub async fn gpu_async(self) -> Result<Engine> {
        self.on(Gpu::open(&self.options).await?)
    }
}

/// For wavefold's own tests. The `wavefold` crate does not export it.
pub mod testing {
    use super::EngineBuilder;

    /// Passes every kernel's source through `rewrite`, to plant a fault in it.
    pub fn rewrite_kernels(builder: EngineBuilder, rewrite: fn(&str) -> String) -> EngineBuilder {
        EngineBuilder { rewrite: Some(rewrite), ..builder }
    }
}

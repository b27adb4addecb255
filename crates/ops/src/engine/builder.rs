use std::sync::Arc;

use wavefold_core::{Adapter, DeviceOptions, Error, Gpu, Result, raise, wgpu};

use super::Engine;
use super::device::Device;
use super::runner::{Policy, Runner};
use crate::Speeds;
use crate::lower::Target;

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
    speeds: Option<Speeds>,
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

    /// Holds at most `bytes` of arrays and scratch on the device. Work that needs more is streamed if
    /// it can be, and is otherwise an error. The staging buffers for transfers are apart from this, and
    /// have their own bound.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.options.budget = Some(bytes);
        self
    }

    /// Places jobs by these figures, rather than by those that are typical of the adapter's kind.
    pub fn speeds(mut self, speeds: Speeds) -> Self {
        self.speeds = Some(speeds);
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
        self.on(Some(Gpu::guest(device, queue, self.options.budget)?), Policy::Gpu)
    }

    /// Makes the engine, as [`Engine::cpu`] does. Only its [`speeds`](Self::speeds) apply.
    pub fn cpu(self) -> Result<Engine> {
        self.on(None, Policy::Cpu)
    }

    /// Opens the engine, as [`Engine::new`] does. It is an error if an [`adapter`](Self::adapter) was named
    /// and cannot be opened.
    pub fn auto(self) -> Result<Engine> {
        pollster::block_on(self.auto_async())
    }

    /// As [`auto`](Self::auto), without blocking.
    pub async fn auto_async(self) -> Result<Engine> {
        match Gpu::open(&self.options).await.and_then(|gpu| self.on(Some(gpu), Policy::Faster)) {
            Err(error) if self.options.adapter.is_none() => {
                let level =
                    if let Error::NoAdapter { .. } = error { log::Level::Info } else { log::Level::Warn };
                log::log!(level, "using only the CPU: {error}");
                self.cpu()
            }
            opened => opened,
        }
    }

    fn on(&self, gpu: Option<Gpu>, policy: Policy) -> Result<Engine> {
        if let Some(speeds) = self.speeds.as_ref().filter(|speeds| !speeds.is_possible()) {
            return Err(raise::invalid(
                format!("every figure must be positive in {speeds:?}"),
                std::panic::Location::caller(),
            ));
        }
        let device =
            |gpu| Target::of(&gpu, self.stalls).map(|target| Device { gpu, target, rewrite: self.rewrite });
        let device = gpu.map(device).transpose()?;
        Ok(Engine(Arc::new(Runner::new(device, policy, self.speeds.clone())), None))
    }

    /// As [`gpu`](Self::gpu), without blocking.
    pub async fn gpu_async(self) -> Result<Engine> {
        self.on(Some(Gpu::open(&self.options).await?), Policy::Gpu)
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

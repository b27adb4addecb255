use std::panic::Location;
use std::sync::Arc;

use wavefold_core::{Adapter, DeviceOptions, Error, Gpu, Result, Wait, block_on, raise, wgpu};

use super::Engine;
use super::device::Device;
use super::runner::{Policy, Runner};
use super::self_check;
use crate::lower::Target;
use crate::tuning::Settings;
use crate::{Speeds, Tuning};

/// The adapters that an engine can be opened on, best first: hardware before software.
pub fn adapters() -> Vec<Adapter> {
    block_on(async { Ok(adapters_async().await) }).unwrap_or_default()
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
    pub(super) options: DeviceOptions,
    pub(super) rewrite: Option<Rewrite>,
    pub(super) stalls: bool,
    pub(super) scrambled: Option<u64>,
    speeds: Option<(Speeds, &'static Location<'static>)>,
    tuning: Source,
}

/// Where an engine's profile comes from.
#[derive(Clone, Debug, Default)]
enum Source {
    #[default]
    Stored,
    Given(Box<Tuning>),
    Nothing,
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

    /// Places jobs by these figures, rather than by those that were tuned or are typical of the adapter's kind.
    #[track_caller]
    pub fn speeds(mut self, speeds: Speeds) -> Self {
        self.speeds = Some((speeds, Location::caller()));
        self
    }

    /// Uses this profile, in place of the one in the user's cache folder. An application can ship one.
    /// If it is for another adapter or driver, it is ignored with a log line.
    pub fn tuning(mut self, tuning: Tuning) -> Self {
        self.tuning = Source::Given(Box::new(tuning));
        self
    }

    /// Reads no profile, and so uses the default settings.
    pub fn untuned(mut self) -> Self {
        self.tuning = Source::Nothing;
        self
    }

    /// Lets products of `f16` matrices use cooperative matrices, such as NVIDIA's tensor cores, where the
    /// adapter has them. wgpu calls them experimental, and making its `token` is how you accept that.
    /// A host's device must have `EXPERIMENTAL_COOPERATIVE_MATRIX`, `SHADER_F16` and `SUBGROUP`.
    pub fn cooperative_matrices(mut self, token: wgpu::ExperimentalFeatures) -> Self {
        self.options.experimental = token;
        self
    }

    /// Opens the engine, as [`Engine::gpu`] does.
    pub fn gpu(self) -> Result<Engine> {
        block_on(self.open(Wait::Block, Policy::Gpu))
    }

    /// As [`gpu`](Self::gpu), without blocking.
    pub async fn gpu_async(self) -> Result<Engine> {
        self.open(Wait::Yield, Policy::Gpu).await
    }

    /// Makes the engine on a host's device, as [`Engine::from_wgpu`] does. The choice of adapter, limits and
    /// features is the host's, so those options do not apply.
    pub fn on_wgpu(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Engine> {
        block_on(self.join(Wait::Block, device, queue))
    }

    /// As [`on_wgpu`](Self::on_wgpu), without blocking.
    pub async fn on_wgpu_async(self, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Engine> {
        self.join(Wait::Yield, device, queue).await
    }

    /// Makes the engine, as [`Engine::cpu`] does. Only its [`speeds`](Self::speeds) apply.
    pub fn cpu(self) -> Result<Engine> {
        Ok(Engine::on(Runner::new(None, Policy::Cpu, self.checked_speeds()?, Settings::default())))
    }

    /// Opens the engine, as [`Engine::new`] does. It is an error if an [`adapter`](Self::adapter) was named
    /// and cannot be opened.
    pub fn auto(self) -> Result<Engine> {
        block_on(self.open_any(Wait::Block))
    }

    /// As [`auto`](Self::auto), without blocking.
    pub async fn auto_async(self) -> Result<Engine> {
        self.open_any(Wait::Yield).await
    }

    async fn open_any(self, wait: Wait) -> Result<Engine> {
        match self.open(wait, Policy::Faster).await {
            Err(error) if self.options.adapter.is_none() => {
                let level =
                    if let Error::NoAdapter { .. } = error { log::Level::Info } else { log::Level::Warn };
                log::log!(level, "using only the CPU: {error}");
                self.cpu()
            }
            opened => opened,
        }
    }

    async fn open(&self, wait: Wait, policy: Policy) -> Result<Engine> {
        self.on(wait, Gpu::open(&self.options).await?, policy).await
    }

    async fn join(&self, wait: Wait, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Engine> {
        self.on(wait, Gpu::guest(device, queue, &self.options).await?, Policy::Gpu).await
    }

    fn checked_speeds(&self) -> Result<Option<Speeds>> {
        match &self.speeds {
            Some((speeds, location)) if speeds.impossible().is_some() => {
                Err(raise::invalid(format!("every figure must be positive in {speeds:?}"), location))
            }
            speeds => Ok(speeds.as_ref().map(|(speeds, _)| speeds.clone())),
        }
    }

    async fn on(&self, wait: Wait, mut gpu: Gpu, policy: Policy) -> Result<Engine> {
        let (speeds, mut target) = (self.checked_speeds()?, Target::new(gpu.traits(), self.stalls)?);
        target.rewrite = self.rewrite;
        let target = self_check::proven(&gpu, target, wait).await?;
        gpu.start_afresh();
        let device = Arc::new(Device { gpu, target });
        let settings = self.scrambled.map_or_else(Settings::default, Settings::scrambled);
        let runner = Runner::new(Some(device.clone()), policy, speeds, settings);
        let tuning = match &self.tuning {
            Source::Stored => Tuning::stored(&device.key()),
            Source::Given(tuning) => Ok(Some(Tuning::clone(tuning))),
            Source::Nothing => Ok(None),
        };
        if let Err(error) = tuning.and_then(|tuning| tuning.map_or(Ok(()), |tuning| runner.adopt(tuning))) {
            log::warn!("using the default settings: {error}");
        }
        Ok(Engine::on(runner))
    }
}

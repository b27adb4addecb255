//! The options that set up an engine.

use wavefold::{Engine, EngineBuilder, Result, Tuning, wgpu};

#[derive(clap::Args)]
pub(crate) struct Choice {
    /// Where to run: wherever is faster, only on the best adapter, only on the CPU, or only on the adapter
    /// with this in its name
    #[arg(long, global = true, default_value = "auto", value_name = "auto|gpu|cpu|ADAPTER")]
    device: String,
    /// Keep at most this many MiB of arrays on the GPU, and stream larger ones through it
    #[arg(long, global = true, value_name = "MIB", value_parser = clap::value_parser!(u32).range(2..))]
    budget: Option<u32>,
    /// Use this tuning profile instead of the stored one
    #[arg(long, global = true, value_name = "FILE", value_parser = |path: &str| Tuning::load(path).map(Box::new))]
    tuning: Option<Box<Tuning>>,
    /// Use the default settings, even if a tuning profile is stored
    #[arg(long, global = true, conflicts_with = "tuning")]
    untuned: bool,
    /// Multiply f16 matrices on cooperative matrices, which wgpu calls experimental
    #[arg(long, global = true)]
    cooperative_matrices: bool,
}

impl Choice {
    /// Part of an adapter's name, if one was asked for.
    pub(crate) fn adapter(&self) -> Option<&str> {
        Some(&self.device[..]).filter(|name| !["auto", "gpu", "cpu"].contains(name))
    }

    pub(crate) fn is_cpu(&self) -> bool {
        self.device == "cpu"
    }

    pub(crate) fn builder(&self) -> EngineBuilder {
        let mut builder = self.adapter().into_iter().fold(Engine::builder(), EngineBuilder::adapter);
        builder = match &self.tuning {
            Some(tuning) => builder.tuning(Tuning::clone(tuning)),
            None if self.untuned => builder.untuned(),
            None => builder,
        };
        if self.cooperative_matrices {
            // SAFETY: the user has accepted the feature's possible bugs. The engine uses only shapes that the
            // adapter lists, and keeps their loads and stores within its own workgroup memory.
            builder = builder.cooperative_matrices(unsafe { wgpu::ExperimentalFeatures::enabled() });
        }
        self.budget
            .into_iter()
            .fold(builder, |builder, mebibytes| builder.memory_budget(u64::from(mebibytes) << 20))
    }

    /// An engine that stays on one side, for checking or timing it. `auto` is then the adapter.
    pub(crate) fn one_side(&self, builder: EngineBuilder) -> Result<Engine> {
        if self.is_cpu() { builder.cpu() } else { builder.gpu() }
    }

    pub(crate) fn open(&self) -> Result<Engine> {
        if self.device == "auto" { self.builder().auto() } else { self.one_side(self.builder()) }
    }
}

pub(crate) fn is_software(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

pub(crate) fn describe_cpu() -> String {
    format!("the CPU ({} threads)", rayon::current_num_threads())
}

/// The adapter that an engine has, or else the CPU, for people to read.
pub(crate) fn describe(engine: &Engine) -> String {
    let info = engine.device().map(|device| device.adapter_info());
    info.map_or_else(describe_cpu, |info| {
        format!("{} ({:?}, {} {})", info.name, info.backend, info.driver, info.driver_info)
    })
}

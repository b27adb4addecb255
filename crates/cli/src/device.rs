//! The `--device` option.

use anyhow::{Result, bail};
use wavefold::{Engine, EngineBuilder, wgpu};

use crate::BadCall;

pub(crate) struct Choice {
    /// Part of an adapter's name, if one was asked for.
    pub(crate) adapter: Option<String>,
}

impl Choice {
    pub(crate) fn new(text: &str) -> Result<Self> {
        match text {
            "auto" | "gpu" => Ok(Self { adapter: None }),
            "cpu" => bail!(BadCall(
                "this version has no CPU executor; use --device gpu, or name a software adapter".to_owned()
            )),
            name => Ok(Self { adapter: Some(name.to_owned()) }),
        }
    }

    pub(crate) fn builder(&self) -> EngineBuilder {
        self.adapter.iter().fold(Engine::builder(), EngineBuilder::adapter)
    }
}

pub(crate) fn is_software(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

/// The adapter that an engine runs on, for people to read.
pub(crate) fn describe(engine: &Engine) -> String {
    let info = engine.device().map(|device| device.adapter_info());
    info.map_or("the CPU".to_owned(), |info| {
        format!("{} ({:?}, {} {})", info.name, info.backend, info.driver, info.driver_info)
    })
}

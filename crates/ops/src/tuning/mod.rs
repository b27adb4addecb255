//! What is known of one device: how fast it is, and which settings suit its kernels.

mod file;
mod json;
mod knobs;
mod speeds;

use std::collections::BTreeMap;

pub(crate) use knobs::{Algorithm, Class, Knob, LARGE, Settings};
pub use speeds::Speeds;
use wavefold_core::{Result, raise, wgpu};
use wavefold_shaders::{OPERATORS, kernels, workgroup};

/// FNV-1a, which unlike the standard library's hashes is the same in every version.
fn fingerprint<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let bytes = texts.into_iter().flat_map(|text| text.bytes().chain([0]));
    format!(
        "{:016x}",
        bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte))
            .wrapping_mul(0x100_0000_01b3))
    )
}

/// What a profile was made for.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Key {
    adapter: String,
    limits: String,
    driver: String,
    kernels: String,
}

impl Key {
    pub(crate) fn new(info: &wgpu::AdapterInfo, limits: String) -> Self {
        let files = kernels::ALL.iter().chain(workgroup::ALL).map(|file| file.1);
        Self {
            adapter: format!("{} ({:?})", info.name, info.backend),
            limits,
            driver: format!("{} {}", info.driver, info.driver_info),
            kernels: fingerprint(files.chain(OPERATORS.iter().map(|file| file.source))),
        }
    }

    fn fields(&self) -> [(&'static str, &str); 4] {
        [
            ("adapter", &self.adapter),
            ("limits", &self.limits),
            ("driver", &self.driver),
            ("kernels", &self.kernels),
        ]
    }
}

/// A tuning profile: the settings that [`Engine::tune`](crate::Engine::tune) found for one adapter and driver,
/// and the [`Speeds`] that it measured.
///
/// A new engine reads the profile that was [`store`](Self::store)d for its adapter, unless it is
/// [given](crate::EngineBuilder::tuning) one or is [`untuned`](crate::EngineBuilder::untuned). Settings change
/// only speed, and the order in which floats are summed.
///
/// ```
/// use std::time::Duration;
/// use wavefold::{Engine, Tuning};
///
/// let shipped = Engine::gpu()?.tune(Duration::ZERO)?.tuning.to_json();
/// let engine = Engine::builder().tuning(Tuning::from_json(&shipped)?).gpu()?;
/// assert!(engine.tuning().is_some());
/// # Ok::<(), wavefold::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Tuning {
    key: Key,
    speeds: Speeds,
    /// By name, so that one from another version is kept whole.
    settings: BTreeMap<String, u32>,
}

impl Tuning {
    pub(crate) fn new(key: Key, speeds: Speeds, settings: &Settings) -> Self {
        Self { key, speeds, settings: settings.changes().collect() }
    }

    /// The adapter that it is for, with its backend.
    pub fn adapter(&self) -> &str {
        &self.key.adapter
    }

    /// The figures that were measured.
    pub fn speeds(&self) -> &Speeds {
        &self.speeds
    }

    /// The settings that differ from the defaults. Their names may change with the kernels.
    pub fn settings(&self) -> impl Iterator<Item = (&str, u32)> {
        self.settings.iter().map(|(name, value)| (&name[..], *value))
    }

    /// Its speeds, with typical ones for the CPU if they were measured with another number of threads.
    pub(crate) fn speeds_here(&self) -> Speeds {
        let Speeds {
            cpu_threads, core_cycles_per_second, core_bytes_per_second, cpu_bytes_per_second, ..
        } = Some(Speeds::typical(wgpu::DeviceType::Other))
            .filter(|typical| typical.cpu_threads != self.speeds.cpu_threads)
            .unwrap_or_else(|| self.speeds.clone());
        Speeds {
            cpu_threads,
            core_cycles_per_second,
            core_bytes_per_second,
            cpu_bytes_per_second,
            ..self.speeds
        }
    }

    pub(crate) fn settings_for(&self, key: &Key) -> Result<Settings> {
        // Other kernels are still on the same device, and their settings are only wishes.
        let mut fields =
            self.key.fields().into_iter().zip(key.fields()).filter(|(then, _)| then.0 != "kernels");
        if let Some(((what, then), (_, now))) = fields.find(|(then, now)| then != now) {
            return Err(raise::tuning(format!("is for the {what} {then:?}, not {now:?}; tune again")));
        }
        let (mut settings, known) = (Settings::default(), Vec::from_iter(Settings::names()));
        for (name, value) in self.settings() {
            match known.iter().find(|entry| entry.0 == name) {
                Some(&(_, knob, class)) if knob.choices().contains(&value) => {
                    settings.set(knob, class, value)
                }
                _ => log::info!("the tuning profile sets {name} to {value}, which these kernels do not have"),
            }
        }
        Ok(settings)
    }
}

use std::time::Duration;

use serde::{Deserialize, Serialize};
use wavefold_core::wgpu::DeviceType;

/// The figures by which [`Engine::new`](crate::Engine::new) places each job.
///
/// An engine starts from those that are [`typical`](Self::typical) of its adapter's kind, and measures
/// nothing. [`Engine::tune`](crate::Engine::tune) measures them, and
/// [`EngineBuilder::speeds`](crate::EngineBuilder::speeds) takes your own.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Speeds {
    /// The GPU's memory bandwidth, counting bytes read and written.
    pub gpu_bytes_per_second: f64,
    /// The GPU's rate of simple operations on one `f32`.
    pub gpu_operations_per_second: f64,
    /// The rate of a large transfer to the GPU.
    pub upload_bytes_per_second: f64,
    /// The rate of a large transfer back.
    pub download_bytes_per_second: f64,
    /// The time that each small dispatch adds.
    pub launch: Duration,
    /// The time to fetch a few bytes from an idle GPU.
    pub round_trip: Duration,
    /// The threads that share the CPU's work.
    pub cpu_threads: usize,
    /// One core's clock.
    pub core_cycles_per_second: f64,
    /// The memory bandwidth that one core can use.
    pub core_bytes_per_second: f64,
    /// That of all the cores together.
    pub cpu_bytes_per_second: f64,
}

impl Speeds {
    /// Round figures for an adapter of this kind beside this machine's cores, as many as rayon uses.
    pub fn typical(kind: DeviceType) -> Self {
        let cpu_threads = rayon::current_num_threads();
        let cpu_bytes_per_second = (cpu_threads as f64 * 6e9).clamp(15e9, 100e9);
        // One thread cannot fill the link.
        let link = (cpu_threads as f64 * 5e9).min(30e9);
        let (gpu_bytes_per_second, gpu_operations_per_second, launch, round_trip) = match kind {
            DeviceType::DiscreteGpu => (800e9, 10e12, 4, 30),
            DeviceType::Cpu => (1e9, 1e9, 200, 500),
            _ => (cpu_bytes_per_second, 1.5e12, 8, 150),
        };
        Self {
            gpu_bytes_per_second,
            gpu_operations_per_second,
            upload_bytes_per_second: link,
            download_bytes_per_second: link,
            launch: Duration::from_micros(launch),
            round_trip: Duration::from_micros(round_trip),
            cpu_threads,
            core_cycles_per_second: 2.5e9,
            core_bytes_per_second: 10e9,
            cpu_bytes_per_second,
        }
    }

    /// The name of a rate, or of the number of threads, that is not positive.
    pub(crate) fn impossible(&self) -> Option<&'static str> {
        let figures = [
            ("gpu_bytes_per_second", self.gpu_bytes_per_second),
            ("gpu_operations_per_second", self.gpu_operations_per_second),
            ("upload_bytes_per_second", self.upload_bytes_per_second),
            ("download_bytes_per_second", self.download_bytes_per_second),
            ("cpu_threads", self.cpu_threads as f64),
            ("core_cycles_per_second", self.core_cycles_per_second),
            ("core_bytes_per_second", self.core_bytes_per_second),
            ("cpu_bytes_per_second", self.cpu_bytes_per_second),
        ];
        figures.into_iter().find(|(_, figure)| figure.is_nan() || *figure <= 0.0).map(|(name, _)| name)
    }
}

/// [`Speeds`] as a profile has them.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Speeds")]
pub(super) struct Stored {
    gpu_bytes_per_second: f64,
    gpu_operations_per_second: f64,
    upload_bytes_per_second: f64,
    download_bytes_per_second: f64,
    #[serde(rename = "launch_nanoseconds", with = "nanoseconds")]
    launch: Duration,
    #[serde(rename = "round_trip_nanoseconds", with = "nanoseconds")]
    round_trip: Duration,
    cpu_threads: usize,
    core_cycles_per_second: f64,
    core_bytes_per_second: f64,
    cpu_bytes_per_second: f64,
}

mod nanoseconds {
    use std::num::NonZeroU64;
    use std::time::Duration;

    use serde::{Deserialize, Deserializer, Serializer};

    pub(super) fn serialize<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(time.as_nanos() as u64)
    }

    pub(super) fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Duration, D::Error> {
        NonZeroU64::deserialize(deserializer).map(|count| Duration::from_nanos(count.get()))
    }
}

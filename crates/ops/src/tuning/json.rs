//! A profile as text. `docs/tuning.md` describes the format; every later version must read this one.

use std::time::Duration;

use serde_json::{Map, Value, json};
use wavefold_core::{Result, raise};

use super::{Key, Speeds, Tuning};

const FORMAT: &str = "wavefold tuning";
const VERSION: u64 = 1;

fn field<'a, T>(
    object: &'a Value,
    name: &str,
    kind: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<T> {
    object.get(name).and_then(read).ok_or_else(|| raise::tuning(format!("needs {name:?} to be {kind}")))
}

fn speeds(object: &Value) -> Result<Speeds> {
    let rate =
        |name| field(object, name, "a positive number", |value| value.as_f64().filter(|&rate| rate > 0.0));
    let whole = |name| {
        field(object, name, "a positive whole number", |value| value.as_u64().filter(|&count| count > 0))
    };
    Ok(Speeds {
        gpu_bytes_per_second: rate("gpu_bytes_per_second")?,
        gpu_operations_per_second: rate("gpu_operations_per_second")?,
        upload_bytes_per_second: rate("upload_bytes_per_second")?,
        download_bytes_per_second: rate("download_bytes_per_second")?,
        launch: Duration::from_nanos(whole("launch_nanoseconds")?),
        round_trip: Duration::from_nanos(whole("round_trip_nanoseconds")?),
        cpu_threads: whole("cpu_threads")?.try_into().unwrap_or(usize::MAX),
        core_cycles_per_second: rate("core_cycles_per_second")?,
        core_bytes_per_second: rate("core_bytes_per_second")?,
        cpu_bytes_per_second: rate("cpu_bytes_per_second")?,
    })
}

impl Tuning {
    /// Reads what [`to_json`](Self::to_json) gave, in this version of wavefold or any earlier one.
    pub fn from_json(text: &str) -> Result<Self> {
        let file: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| raise::tuning(format!("is not JSON: {error}")))?;
        field(&file, "format", &format!("{FORMAT:?}"), |value| (value == FORMAT).then_some(()))?;
        let version = field(&file, "version", "a whole number", Value::as_u64)?;
        if version != VERSION {
            return Err(raise::tuning(format!(
                "has version {version}, and this wavefold reads version {VERSION}"
            )));
        }
        let text = |name| field(&file, name, "text", Value::as_str).map(String::from);
        let [figures, listed] = ["speeds", "settings"]
            .map(|name| field(&file, name, "an object", |value| value.as_object().zip(Some(value))));
        let (names, listed) = listed?;
        let setting = |name: &String| {
            Ok((
                name.clone(),
                field(listed, name, "a whole number", |value| value.as_u64()?.try_into().ok())?,
            ))
        };
        Ok(Self {
            key: Key {
                adapter: text("adapter")?,
                limits: text("limits")?,
                driver: text("driver")?,
                kernels: text("kernels")?,
            },
            speeds: speeds(figures?.1)?,
            settings: names.keys().map(setting).collect::<Result<_>>()?,
        })
    }

    /// A small, versioned text.
    pub fn to_json(&self) -> String {
        let (speeds, nanoseconds) = (&self.speeds, |time: Duration| time.as_nanos() as u64);
        let mut file = json!({
            "format": FORMAT,
            "version": VERSION,
            "speeds": {
                "gpu_bytes_per_second": speeds.gpu_bytes_per_second,
                "gpu_operations_per_second": speeds.gpu_operations_per_second,
                "upload_bytes_per_second": speeds.upload_bytes_per_second,
                "download_bytes_per_second": speeds.download_bytes_per_second,
                "launch_nanoseconds": nanoseconds(speeds.launch),
                "round_trip_nanoseconds": nanoseconds(speeds.round_trip),
                "cpu_threads": speeds.cpu_threads,
                "core_cycles_per_second": speeds.core_cycles_per_second,
                "core_bytes_per_second": speeds.core_bytes_per_second,
                "cpu_bytes_per_second": speeds.cpu_bytes_per_second,
            },
            "settings": Map::from_iter(self.settings().map(|(name, value)| (name.to_owned(), value.into()))),
        });
        self.key.fields().into_iter().for_each(|(name, text)| file[name] = text.into());
        format!("{file:#}\n")
    }
}

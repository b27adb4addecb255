//! A profile as text. `docs/tuning.md` describes the format; every later version must read this one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wavefold_core::{Result, raise};

use super::speeds::Stored;
use super::{Key, Speeds, Tuning};

const FORMAT: &str = "wavefold tuning";
const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Profile {
    format: String,
    version: u64,
    #[serde(flatten)]
    key: Key,
    #[serde(with = "Stored")]
    speeds: Speeds,
    settings: BTreeMap<String, u32>,
}

impl Tuning {
    /// Reads what [`to_json`](Self::to_json) gave, in this version of wavefold or any earlier one.
    pub fn from_json(text: &str) -> Result<Self> {
        let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| raise::tuning(format!("is not JSON: {error}")))?;
        let (format, version) = (&json["format"], &json["version"]);
        if format != FORMAT {
            return Err(raise::tuning(format!("needs \"format\" to be {FORMAT:?}")));
        }
        if version != VERSION {
            return Err(raise::tuning(format!(
                "has version {version}, and this wavefold reads version {VERSION}"
            )));
        }
        // Serde's message would not say which setting it is.
        let mut settings = json["settings"].as_object().into_iter().flatten();
        if let Some((name, _)) = settings.find(|(_, value)| u32::deserialize(*value).is_err()) {
            return Err(raise::tuning(format!("needs {name:?} to be a whole number")));
        }
        let Profile { key, speeds, settings, .. } =
            Profile::deserialize(&json).map_err(|error| raise::tuning(format!("is faulty: {error}")))?;
        match speeds.impossible() {
            Some(name) => Err(raise::tuning(format!("needs {name:?} to be positive"))),
            None => Ok(Self { key, speeds, settings }),
        }
    }

    /// A small, versioned text.
    pub fn to_json(&self) -> String {
        let (Self { key, speeds, settings }, format) = (self.clone(), FORMAT.to_owned());
        format!("{:#}\n", serde_json::json!(Profile { format, version: VERSION, key, speeds, settings }))
    }
}

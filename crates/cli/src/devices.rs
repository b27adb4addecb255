//! `wavefold devices`.

use anyhow::Result;
use serde_json::{Value, json};
use wavefold::Adapter;
use wavefold::wgpu::DeviceType;

use crate::device::Choice;
use crate::terminal::say;

fn facts(adapter: &Adapter) -> Vec<(&'static str, Value)> {
    let (info, limits) = (adapter.info(), adapter.limits());
    let kind = match info.device_type {
        DeviceType::DiscreteGpu => "discrete GPU",
        DeviceType::IntegratedGpu => "integrated GPU",
        DeviceType::VirtualGpu => "virtual GPU",
        DeviceType::Cpu => "software",
        DeviceType::Other => "unknown",
    };
    let for_compute = |name: &&str| {
        ["SHADER_", "SUBGROUP", "TIMESTAMP", "IMMEDIATES", "MAPPABLE", "COOPERATIVE"]
            .iter()
            .any(|part| name.contains(part))
    };
    let features: Vec<&str> =
        adapter.features().iter_names().map(|(name, _)| name).filter(for_compute).collect();
    vec![
        ("name", json!(info.name)),
        ("kind", json!(kind)),
        ("backend", json!(format!("{:?}", info.backend))),
        ("driver", json!(format!("{} {}", info.driver, info.driver_info).trim())),
        ("vendor_and_device", json!(format!("{:04x}:{:04x}", info.vendor, info.device))),
        ("subgroup_min_size", json!(info.subgroup_min_size)),
        ("subgroup_max_size", json!(info.subgroup_max_size)),
        ("workgroup_threads", json!(limits.max_compute_invocations_per_workgroup)),
        (
            "workgroup_size",
            json!([
                limits.max_compute_workgroup_size_x,
                limits.max_compute_workgroup_size_y,
                limits.max_compute_workgroup_size_z
            ]),
        ),
        ("workgroup_memory_bytes", json!(limits.max_compute_workgroup_storage_size)),
        ("workgroups_per_axis", json!(limits.max_compute_workgroups_per_dimension)),
        ("storage_bindings", json!(limits.max_storage_buffers_per_shader_stage)),
        ("largest_binding_bytes", json!(limits.max_storage_buffer_binding_size)),
        ("largest_buffer_bytes", json!(limits.max_buffer_size)),
        ("binding_alignment_bytes", json!(limits.min_storage_buffer_offset_alignment)),
        ("largest_uniform_bytes", json!(limits.max_uniform_buffer_binding_size)),
        ("immediate_bytes", json!(limits.max_immediate_size)),
        ("features", json!(features)),
        ("enables", json!(adapter.fast_paths())),
    ]
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

pub(crate) fn run(device: &Choice, json: bool) -> Result<()> {
    let wanted = device
        .adapter()
        .map(String::from)
        .or_else(|| std::env::var("WGPU_ADAPTER_NAME").ok())
        .unwrap_or_default();
    let matches = |adapter: &&Adapter| adapter.info().name.to_lowercase().contains(&wanted.to_lowercase());
    let found: Vec<_> = match device.is_cpu() {
        true => vec![vec![("name", json!("CPU")), ("threads", json!(rayon::current_num_threads()))]],
        false => wavefold::adapters().iter().filter(matches).map(facts).collect(),
    };
    if found.is_empty() {
        // The engine's error says what was looked for, and what to install.
        device.builder().gpu()?;
    }
    if json {
        return Ok(say(found.into_iter().map(Value::from_iter).collect::<Value>())?);
    }
    for facts in &found {
        say(plain(&facts[0].1))?;
        for (name, value) in &facts[1..] {
            say(format_args!("  {:25}{}", name.replace('_', " "), plain(value)))?;
        }
    }
    Ok(())
}

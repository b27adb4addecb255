use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Duration;

use serde_json::{Value, json};
use wavefold::wgpu::Limits;
use wavefold::{Array, Engine, Error, Result, Tuning};

use crate::assert_fails;

/// This adapter's profile, with the default settings.
static BLANK: LazyLock<Value> = LazyLock::new(|| {
    let engine = Engine::builder().untuned().memory_budget(8 << 20).gpu().unwrap();
    serde_json::from_str(&engine.tune(Duration::ZERO).unwrap().tuning.to_json()).unwrap()
});

fn with(field: &str, value: Value) -> Result<Tuning> {
    let mut profile = BLANK.clone();
    profile[field] = value;
    Tuning::from_json(&profile.to_string())
}

fn map_threads(engine: &Engine) -> u32 {
    threads_for(engine, 9)
}

fn threads_for(engine: &Engine, count: usize) -> u32 {
    let wgsl = engine.explain(&Array::<u32>::arange(count)).unwrap().1.remove(0).wgsl;
    wgsl.split("const WORKGROUP = ").nth(1).unwrap().split('u').next().unwrap().parse().unwrap()
}

#[test]
fn a_profile_of_version_1_opens_whole() -> Result<()> {
    let text = include_str!("tuning-1.json");
    for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
        let tuning = Tuning::from_json(&text)?;
        assert_eq!(tuning.adapter(), "NVIDIA H100 80GB HBM3 (Vulkan)");
        assert!(
            tuning.settings().any(|setting| setting == ("sort.small.keys", 16))
                && tuning.speeds().cpu_threads == 16
        );
        assert_eq!(
            serde_json::from_str::<Value>(&tuning.to_json()).unwrap(),
            serde_json::from_str::<Value>(include_str!("tuning-1.json")).unwrap()
        );
    }
    Ok(())
}

#[test]
fn a_profile_is_used_only_if_it_fits() -> Result<()> {
    let narrow = with("settings", json!({ "map.small.threads": 32 }))?;
    let engine = Engine::builder().tuning(narrow.clone()).gpu()?;
    assert_eq!((map_threads(&engine), engine.tuning()), (32, Some(narrow.clone())));
    let lower = Limits { max_compute_workgroup_storage_size: 16_000, ..Limits::default() };
    assert_eq!(Engine::builder().limits(lower).tuning(narrow).gpu()?.tuning(), None);
    for field in ["adapter", "driver"] {
        let engine = Engine::builder().tuning(with(field, json!("another"))?).gpu()?;
        assert_eq!((map_threads(&engine), engine.tuning()), (256, None));
    }
    Ok(())
}

/// The first release wrote this one, on lavapipe.
#[test]
fn a_profile_for_older_kernels_gives_its_speeds_and_each_setting_that_still_fits() -> Result<()> {
    let mut profile: Value = serde_json::from_str(include_str!("tuning-0.1.0.json")).unwrap();
    assert_ne!(profile["kernels"], BLANK["kernels"]);
    for field in ["adapter", "driver", "limits"] {
        profile[field] = BLANK[field].clone();
    }
    let open = |profile: &Value| Engine::builder().tuning(Tuning::from_json(&profile.to_string())?).gpu();
    let engine = open(&profile)?;
    assert_eq!(serde_json::from_str::<Value>(&engine.tuning().unwrap().to_json()).unwrap(), profile);
    assert_eq!(json!(threads_for(&engine, 1 << 22)), profile["settings"]["map.large.threads"]);

    // Reading a result takes a round trip, at the least.
    profile["speeds"]["round_trip_nanoseconds"] = json!(7_000_000_000_u64);
    profile["settings"] = json!({ "map.small.colour": 1, "map.small.quads": 3, "map.small.threads": 32 });
    let engine = open(&profile)?;
    assert_eq!(map_threads(&engine), 32);
    assert!(engine.estimate(&Array::<u32>::arange(9))?.gpu > Some(Duration::from_secs(7)));
    Ok(())
}

#[test]
fn a_corrupt_profile_names_its_fault() {
    assert_fails(Tuning::from_json("{"), &["not JSON"]);
    assert_fails(Tuning::from_json(&"[".repeat(100_000)), &["not JSON"]);
    assert_fails(Tuning::from_json("[]"), &["format"]);
    assert_fails(with("version", json!(2)), &["version 2", "version 1"]);
    assert_fails(with("speeds", json!({})), &["gpu_bytes_per_second", "missing"]);
    let mut speeds = BLANK["speeds"].clone();
    speeds["gpu_bytes_per_second"] = json!(0);
    assert_fails(with("speeds", speeds), &["gpu_bytes_per_second", "positive"]);
    assert_fails(
        with("settings", json!({ "map.small.threads": -1 })),
        &["map.small.threads", "whole number"],
    );
    assert_fails(Tuning::load("no such file"), &["no such file", "cannot be read"]);
    assert_fails(
        with("version", json!(1)).unwrap().save("no such folder/x"),
        &["no such folder", "cannot be written"],
    );
    assert_fails(Engine::cpu().unwrap().tune(Duration::ZERO), &["tuning", "CPU"]);
}

#[test]
fn tuned_products_fit_the_next_shape_and_little_workgroup_memory() -> Result<()> {
    let settings = json!({ "matmul.small.rows": 256, "matmul.small.columns": 256, "matmul.small.depth": 32, "matmul.small.buffers": 2 });
    let tuned = Engine::builder().tuning(with("settings", settings)?).gpu()?;
    let small = Engine::builder().limits(Limits::default()).gpu()?;
    for (engine, [rows, terms, columns]) in
        [(&tuned, [512, 128, 8]), (&tuned, [512, 128, 7]), (&small, [512; 3])]
    {
        let ones = |shape: [usize; 2]| Array::from_vec(vec![1.0_f32; shape[0] * shape[1]]).reshape(shape);
        assert!(
            engine.read(&ones([rows, terms]).matmul(&ones([terms, columns])))?
                == vec![terms as f32; rows * columns]
        );
    }
    Ok(())
}

#[test]
fn tuning_can_be_cancelled() -> Result<()> {
    let engine = Engine::builder().untuned().memory_budget(1 << 20).gpu()?;
    let stopped = engine.with_progress(|_| ControlFlow::Break(())).tune(Duration::from_secs(2));
    assert!(matches!(stopped, Err(Error::Cancelled)) && engine.tuning().is_none());
    Ok(())
}

#[cfg(unix)]
#[test]
fn saving_through_a_link_replaces_the_file_behind_it() -> Result<(), Box<dyn std::error::Error>> {
    let [file, link] =
        ["profile", "link"].map(|name| std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    std::fs::write(&file, "old")?;
    let _ = std::fs::remove_file(&link);
    std::os::unix::fs::symlink(&file, &link)?;
    let tuning = Tuning::from_json(include_str!("tuning-1.json"))?;
    tuning.save(&link)?;
    assert!(link.is_symlink() && Tuning::load(&file)? == tuning);
    std::fs::remove_file(&file)?;
    tuning.save(&link)?;
    assert!(link.is_symlink() && Tuning::load(&file)? == tuning);
    Ok(())
}

//! Each command's options and reports.

use crate::folder::{Folder, Run, npy};

/// `cargo xtask test` runs this one by name, to learn whether there is an adapter.
#[test]
fn devices_lists_an_adapter() {
    assert!(Folder::empty().run(&["devices", "--json"]).rows()[0]["name"].is_string());
}

#[test]
fn check_runs_the_named_checks() {
    let folder = Folder::empty();
    assert!(folder.run(&["check", "best/map/sources"]).text().ends_with("checks passed\n"));
    folder.run(&["check", "no such check"]).fails(2, "no such check");
}

#[test]
fn bench_times_the_named_case() {
    let folder = Folder::empty();
    let run = folder.run(&["bench", "--log2n", "12", "--json", "sum_f32"]);
    let rows = run.rows();
    for (joules, side) in [("gpu_joules", "this adapter"), ("cpu_joules", "the CPU")] {
        let lacks = run.errors().contains(&format!("there is no energy counter for {side}"));
        assert_eq!(rows[0].get(joules).unwrap().is_null(), lacks);
    }
    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0]["case"], "sum_f32");
    assert!(rows[0]["microseconds"].is_number());
    folder.run(&["bench", "no such case"]).fails(2, "the cases are");
}

#[test]
fn bench_shows_a_share_of_the_copy_only_where_there_is_one() {
    let text = Folder::empty()
        .run(&["bench", "--device", "cpu", "--log2n", "12", "first_result", "copy_f32"])
        .text();
    let shares: Vec<_> =
        text.lines().skip(1).map(|row| row.split(' ').find(|cell| cell.ends_with('%'))).collect();
    assert_eq!(shares, [None, Some("100%")]);
}

#[test]
fn eval_prints_summaries() {
    let text = Folder::stocked().eval(&["m, any(b), 1e16, float16(0.1), 1e-5, arange(101)"]).text();
    let expected = "int32 (2, 3)\n[[1, 5, 3],\n [4, 2, 6]]\nTrue\n1e+16\n0.1\n1e-05\n\
                    int64 (101,)\n[0, 1, 2, ..., 98, 99, 100]\n";
    assert_eq!(text, expected);
}

#[test]
fn a_formula_may_start_with_a_minus() {
    let folder = Folder::stocked();
    for arguments in [&["-sum(v)"][..], &["--device", "gpu", "-v.sum()"], &["---sum(v)", "--device", "gpu"]] {
        assert_eq!(folder.eval(arguments).text(), "-6.5\n");
    }
}

#[test]
fn explain_shows_the_kernels() {
    let folder = Folder::stocked();
    for (option, has_source) in [("--explain", false), ("--wgsl", true)] {
        let run = folder.eval(&[option, "v * 2 + 1", "--device", "gpu"]);
        assert_eq!(run.text(), "float32 (3,)\n[3.0, 5.0, 8.0]\n");
        assert!(run.errors().contains("1 kernel on") && run.errors().contains("GB/s"));
        assert_eq!(run.errors().contains("@compute"), has_source);
    }
}

#[test]
fn with_no_adapter_auto_uses_the_cpu_and_gpu_does_not() {
    let folder = Folder::empty();
    let run =
        |arguments: &[&str]| Run(folder.command(arguments).env("WGPU_BACKEND", "noop").output().unwrap());
    let auto = run(&["eval", "sum(arange(5))", "--explain"]);
    assert_eq!(auto.text(), "10\n");
    assert!(
        ["on the CPU", "predicted on the GPU: cannot run", "no GPU adapter"]
            .iter()
            .all(|part| auto.errors().contains(part))
    );
    run(&["eval", "sum(arange(5))", "--device", "gpu"]).fails(1, "no GPU adapter");
    run(&["check"]).fails(1, "no GPU adapter");
    assert!(run(&["check", "--device", "cpu", "pitfalls"]).text().ends_with("1 of 1 checks passed\n"));
    assert_eq!(run(&["devices", "--device", "cpu", "--json"]).rows()[0]["name"], "CPU");
}

#[test]
fn both_sides_have_double_precision_functions() {
    let folder = Folder::stocked();
    for device in ["cpu", "gpu"] {
        folder.expect_on(
            device,
            &[("(exp(d - d) * 3)**33", "float64 [2] [5559060566555523.0,5559060566555523.0]")],
        );
    }
}

#[test]
fn a_result_larger_than_the_budget_goes_to_its_file() {
    let values: Vec<i32> = (0..1_000_000).collect();
    let folder = Folder::empty().with("x", &npy("<i4", "(1000000,)", &values));
    let thirds: Vec<i32> = values.iter().copied().step_by(3).collect();
    for device in ["gpu", "cpu"] {
        for (formula, want) in
            [("x[x % 3 == 0]", npy("<i4", "(333334,)", &thirds)), ("-(-x)", folder.read("x.npy"))]
        {
            folder.eval(&[formula, "-o", "out.npy", "--device", device, "--budget", "2"]).text();
            assert!(folder.read("out.npy") == want, "{formula} on the {device}");
        }
    }
    assert_eq!(folder.eval(&["sum(x[x < 5])", "--device", "gpu", "--budget", "2"]).text(), "10\n");
    // The draft is under way when this fails.
    folder.eval(&["sort(x)", "-o", "out.npy", "--device", "gpu", "--budget", "2"]).fails(1, "budget");
    assert!(folder.read("out.npy") == folder.read("x.npy") && folder.file_count() == 2);
}

#[test]
fn a_stored_profile_is_used_unless_it_is_corrupt_or_refused() {
    let folder = Folder::empty();
    let saved: serde_json::Value =
        serde_json::from_str(&folder.run(&["tune", "--seconds", "0", "--budget", "4", "--json"]).text())
            .unwrap();
    let path = saved["profile"].as_str().unwrap();
    let profile = std::fs::read_to_string(path)
        .unwrap()
        .replace(r#""settings": {}"#, r#""settings": {"map.small.threads": 32}"#);
    let wgsl = |options: &[&str]| {
        folder.eval(&[&["arange(3)", "--device", "gpu", "--wgsl"], options].concat()).errors()
    };
    std::fs::write(path, &profile).unwrap();
    assert!(wgsl(&[]).contains("WORKGROUP = 32u") && wgsl(&["--untuned"]).contains("WORKGROUP = 256u"));
    std::fs::write(path, &profile[..40]).unwrap();
    assert!(
        ["WORKGROUP = 256u", "using the default settings", "not JSON"]
            .iter()
            .all(|part| wgsl(&[]).contains(part))
    );
    folder.eval(&["1", "--tuning", path]).fails(2, "not JSON");
    folder.run(&["tune", "--device", "cpu"]).fails(2, "only an adapter");
    assert_eq!(std::fs::read_dir(folder.path("cache")).unwrap().count(), 1);
}

#[test]
fn probe_reports_and_writes_a_page() {
    let folder = Folder::empty();
    let report: serde_json::Value =
        serde_json::from_str(&folder.run(&["probe", "--budget", "4", "--json", "--html"]).text()).unwrap();
    assert!(["gpu", "cpu"].iter().all(|side| report[side]["flops"].as_f64() > Some(1e6)));
    assert!(report["estimated"].as_array().unwrap().contains(&"resident_threads".into()));
    let page = String::from_utf8(folder.read("probe.html")).unwrap();
    assert!(
        page.matches("<svg").count() == 6
            && !["NaN", "inf", "http", "<script"].iter().any(|part| page.contains(part))
    );
    folder.run(&["probe", "--html", "missing/page.html"]).fails(1, "cannot write");
}

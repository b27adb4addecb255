//! Each command's options and reports.

use crate::folder::Folder;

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
    let rows = folder.run(&["bench", "--log2n", "12", "--json", "sum_f32"]).rows();
    assert_eq!(rows.len(), 1);
    assert_eq!(rows[0]["case"], "sum_f32");
    assert!(rows[0]["microseconds"].is_number());
    folder.run(&["bench", "no such case"]).fails(2, "the cases are");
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
        let run = folder.eval(&[option, "v * 2 + 1"]);
        assert_eq!(run.text(), "float32 (3,)\n[3.0, 5.0, 8.0]\n");
        assert!(run.errors().contains("1 kernel on") && run.errors().contains("GB/s"));
        assert_eq!(run.errors().contains("@compute"), has_source);
    }
}

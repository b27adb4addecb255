//! `cargo xtask test` runs the tests. It first sees that the machine has an adapter, and on Debian installs
//! a software one if it has none.

use std::env;
use std::io;
use std::process::{Command, ExitCode, Stdio};

const USAGE: &str = "usage: cargo xtask test [CARGO TEST ARGUMENTS]";
const TEST: [&str; 3] = ["test", "--features", "ndarray"];
const PACKAGES: [&str; 2] = ["mesa-vulkan-drivers", "libvulkan1"];

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments);
    // Mesa prints errors when it is unset, as it is in containers.
    if cfg!(target_os = "linux") && env::var_os("XDG_RUNTIME_DIR").is_none() {
        command.env("XDG_RUNTIME_DIR", env::temp_dir());
    }
    // lavapipe spends longer optimising the tests' kernels than running them.
    if env::var_os("GALLIVM_PERF").is_none() {
        command.env("GALLIVM_PERF", "nopt");
    }
    command
}

fn must(command: &mut Command) -> io::Result<()> {
    let status = command.status()?;
    if status.success() { Ok(()) } else { Err(io::Error::other(format!("{command:?} ended with {status}"))) }
}

fn succeeds(command: &mut Command) -> bool {
    command.stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn apt_get(arguments: &[&str]) -> io::Result<()> {
    let root = Command::new("id").arg("-u").output()?.stdout.trim_ascii() == b"0";
    let mut command = Command::new(if root { "env" } else { "sudo" });
    // Standard output is kept for results.
    must(
        command
            .args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"])
            .args(arguments)
            .stdout(io::stderr()),
    )
}

fn ensure_adapter() -> io::Result<()> {
    must(cargo(&TEST).arg("--no-run"))?;
    // One of the tests, so that nothing is built a second time with other features.
    let devices = || {
        let mut command = cargo(&TEST);
        command.args(["--quiet", "--test", "program", "--", "--exact", "commands::devices_lists_an_adapter"]);
        command.env_remove("WGPU_ADAPTER_NAME").env_remove("WGPU_BACKEND");
        command
    };
    if succeeds(&mut devices()) {
        return Ok(());
    }
    if cfg!(target_os = "linux") && succeeds(Command::new("apt-get").arg("--version")) {
        eprintln!(
            "No GPU adapter was found. Installing a software one with apt-get: {}.",
            PACKAGES.join(" and ")
        );
        apt_get(&["update"])?;
        apt_get(&[&["install", "-y", "--no-install-recommends"][..], &PACKAGES].concat())?;
    }
    // If there is still none, the test's failure says what to install on this system.
    must(&mut devices())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    if arguments.first().is_none_or(|task| task != "test") {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    }
    match ensure_adapter().and_then(|()| cargo(&TEST).args(&arguments[1..]).status()) {
        Ok(status) => ExitCode::from(status.code().map_or(1, |code| code as u8)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

//! The tests of the public API: one binary, so that wgpu links once. With no adapter they fail.

mod api;
mod conformance;
mod embedding;
mod errors;
mod failures;
mod fusion;
mod limits;
mod marks;
mod memory;
mod placement;
mod random_graphs;
mod silent_failures;
mod streaming;
mod threads;
mod tuning;
// These are in the WGSL of the default wgpu, whose naga they use.
#[cfg(not(feature = "wgpu-30"))]
mod translation;
#[cfg(not(feature = "wgpu-30"))]
mod variants;
mod wgsl;

use std::sync::LazyLock;

use wavefold::{Engine, Result};

/// Shared by the tests that do not look at counters. Being a static, it is still open at exit.
static ENGINE: LazyLock<Engine> = LazyLock::new(fresh);

fn fresh() -> Engine {
    let _ = env_logger::builder().is_test(true).try_init();
    Engine::gpu().expect("the tests need an adapter; `cargo xtask test` installs one")
}

/// Asserts that `result` is an error whose text has each of `parts`.
#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, parts: &[&str]) {
    let text = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

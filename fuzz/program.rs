//! The parts of the program that read what users give it. Each function may fail, but must not panic.

#![allow(dead_code, unused_imports, reason = "the program uses the rest of these modules")]

#[path = "../crates/cli/src/bad_call.rs"]
mod bad_call;
#[path = "../crates/cli/src/formula/mod.rs"]
mod formula;
#[path = "../crates/cli/src/npy/mod.rs"]
mod npy;
#[path = "../crates/cli/src/output.rs"]
mod output;
#[path = "../crates/cli/src/signals.rs"]
mod signals;

use std::io::Write;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use bad_call::BadCall;
use wavefold::dynamic::Value;
use wavefold::{AnyArray, Array, Engine, f16};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::cpu().unwrap());

/// Computes an array, unless that would only be slow.
fn compute(array: &AnyArray) -> Result<Vec<Value>> {
    ensure!(ENGINE.estimate(vec![array])?.size <= 20_000);
    Ok(ENGINE.read_values(array)?)
}

struct Small;

impl formula::Compute for Small {
    fn settle(&self, array: &AnyArray) -> Result<AnyArray> {
        let values = compute(array)?;
        let shape = if array.has_fixed_length() { array.shape()?.to_vec() } else { vec![values.len()] };
        Ok(AnyArray::from_values(array.dtype(), shape, values))
    }

    fn read(&self, array: &AnyArray) -> Result<Vec<Value>> {
        compute(array)
    }

    fn without_doubles(&self, array: AnyArray) -> Result<AnyArray> {
        Ok(array)
    }
}

/// Parses a formula, and evaluates it on a few small arrays.
pub fn formula(text: &str) -> Result<()> {
    let inputs = [
        ("v", Array::from_vec(vec![1.5_f32, -2.0, f32::NAN]).into()),
        ("m", Array::<i32>::arange(6).reshape([2, 3]).into()),
        ("x", Array::<f64>::arange(24).reshape([2, 3, 4]).into()),
        ("h", Array::<f16>::arange(256).reshape([16, 16]).into()),
        ("u", Array::from_vec(vec![0_u8, 7, 255]).into()),
        ("b", Array::from_vec(vec![true, false, true]).into()),
        ("z", Array::<f32>::zeros([0, 3]).into()),
        ("c", Array::<f32>::arange(12).reshape([2, 3, 2]).into()),
    ];
    let inputs = inputs.map(|(name, array)| (name, npy::Contents { array, complex: name == "c" }));
    let results = formula::Formula::parse(text)?.evaluate(&inputs.into(), &Small)?;
    results.iter().try_for_each(|result| compute(&result.array).map(drop))
}

/// Reads a file with these contents, and every element of its array.
pub fn npy(bytes: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let array = npy::read(file.path())?.0.array;
    assert!(compute(&array)?.len() * array.dtype().bytes() <= bytes.len());
    Ok(())
}

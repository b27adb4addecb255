//! A temporary folder of `.npy` files to run the program in.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use bytemuck::{Pod, cast_slice};
use serde_json::Value;
use tempfile::TempDir;

/// A file of format `version` with any text as its header, which is not padded.
pub(crate) fn with_header(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

pub(crate) fn header(descr: &str, fortran_order: &str, shape: &str) -> String {
    format!("{{'descr': '{descr}', 'fortran_order': {fortran_order}, 'shape': {shape}, }}")
}

/// The bytes that `numpy.save` writes.
pub(crate) fn npy<T: Pod>(descr: &str, shape: &str, values: &[T]) -> Vec<u8> {
    with_header(1, &format!("{:117}\n", header(descr, "False", shape)), cast_slice(values))
}

pub(crate) struct Run(pub(crate) Output);

impl Run {
    pub(crate) fn errors(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub(crate) fn text(&self) -> String {
        assert_eq!(self.0.status.code(), Some(0), "{}", self.errors());
        String::from_utf8_lossy(&self.0.stdout).into_owned()
    }

    #[track_caller]
    pub(crate) fn rows(&self) -> Vec<Value> {
        serde_json::from_str(&self.text()).unwrap()
    }

    #[track_caller]
    pub(crate) fn fails(&self, status: i32, cause: &str) {
        let errors = self.errors();
        assert!(errors.contains(cause), "{cause:?} is not in: {errors}");
        assert_eq!(self.0.status.code(), Some(status), "{errors}");
        assert!(!errors.contains(".rs:") && errors.len() < 1000, "{errors}");
        assert!(self.0.stdout.is_empty());
    }
}

pub(crate) struct Folder {
    folder: TempDir,
    inputs: Vec<String>,
}

impl Folder {
    pub(crate) fn empty() -> Self {
        Self { folder: TempDir::new().unwrap(), inputs: Vec::new() }
    }

    /// With the arrays that most tests use.
    pub(crate) fn stocked() -> Self {
        Self::empty()
            .with("v", &npy("<f4", "(3,)", &[1.0_f32, 2.0, 3.5]))
            .with("f", &npy("<f4", "(4,)", &[-1.5, f32::NAN, f32::INFINITY, 2.5]))
            .with("d", &npy("<f8", "(2,)", &[1.5_f64, -4.0]))
            .with("m", &npy("<i4", "(2, 3)", &[1, 5, 3, 4, 2, 6]))
            .with("x", &npy("<i8", "(2, 3, 4)", &(0..24).collect::<Vec<i64>>()))
            .with("u", &npy("|u1", "(3,)", &[0_u8, 7, 255]))
            .with("b", &npy("|b1", "(3,)", &[1_u8, 0, 1]))
    }

    /// Writes `NAME.npy`, which every `eval` is then given as `NAME`.
    pub(crate) fn with(mut self, name: &str, bytes: &[u8]) -> Self {
        fs::write(self.path(&format!("{name}.npy")), bytes).unwrap();
        self.inputs.push(format!("{name}={name}.npy"));
        self
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.folder.path().join(file)
    }

    pub(crate) fn read(&self, file: &str) -> Vec<u8> {
        fs::read(self.path(file)).unwrap()
    }

    pub(crate) fn file_count(&self) -> usize {
        fs::read_dir(self.folder.path()).unwrap().count()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wavefold"));
        command.args(arguments).current_dir(self.folder.path()).env("WAVEFOLD_CACHE_DIR", self.path("cache"));
        command
    }

    pub(crate) fn piped(&self, arguments: &[&str], input: &[u8]) -> Run {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Run(child.wait_with_output().unwrap())
    }

    pub(crate) fn run(&self, arguments: &[&str]) -> Run {
        self.piped(arguments, &[])
    }

    pub(crate) fn eval(&self, arguments: &[&str]) -> Run {
        let inputs: Vec<&str> = self.inputs.iter().map(String::as_str).collect();
        self.run(&[&["eval"], arguments, &inputs].concat())
    }

    /// Evaluates the formulas in one run on each side. Each expects its type, its shape and its values in row order.
    #[track_caller]
    pub(crate) fn expect(&self, cases: &[(&str, &str)]) {
        self.expect_on("gpu", cases);
        self.expect_on("cpu", cases);
    }

    #[track_caller]
    pub(crate) fn expect_on(&self, device: &str, cases: &[(&str, &str)]) {
        let formula: String = cases.iter().map(|(formula, _)| format!("{formula}, ")).collect();
        let rows = self.eval(&[&formula, "--json", "--device", device]).rows();
        assert_eq!(rows.len(), cases.len());
        let wrong: Vec<String> = std::iter::zip(cases, rows)
            .filter_map(|((formula, expected), row)| {
                let found = format!("{} {} {}", row["dtype"], row["shape"], row["values"]).replace('"', "");
                (found != *expected).then(|| format!("{formula} is {found}, not {expected}"))
            })
            .collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}

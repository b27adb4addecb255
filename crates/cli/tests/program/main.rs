//! The `wavefold` program, run as a user runs it.

mod bad_input;
mod commands;
mod folder;
mod formulas;
mod npy_files;
#[cfg(unix)]
mod stopping;

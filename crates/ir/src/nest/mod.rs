//! Loop nests. A backend chooses axes, and asks a [`Builder`] for the values of vertices at indices over them. It
//! may ask at several neighbouring indices, which then share whatever they have in common.

mod builder;
mod program;

pub use builder::{Builder, Role, SHORT};
pub use program::{Instr, Program, Value};

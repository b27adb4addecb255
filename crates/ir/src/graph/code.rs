//! The caller's WGSL, checked and ready to be put in a kernel.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::Handle;
use crate::DType;

/// Declarations whose names all start with `prefix`, so that they meet no others.
#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    pub prefix: String,
    /// What to call it in reports.
    pub title: String,
    /// Its `enable` lines, which must come before any declaration.
    pub directives: String,
    pub text: String,
    /// As for a built-in function.
    pub weight: usize,
    pub has_loops: bool,
    /// The device features that it uses, as their bits, each with the compiler's account of where.
    pub needs: Vec<([u64; 2], String)>,
}

impl Code {
    /// A guess at the turns that its loops take on one element, which keeps threads' shares short.
    pub fn loop_turns(&self) -> usize {
        if self.has_loops { 512 } else { 0 }
    }

    /// The name here of a function that was called `name`.
    pub fn symbol(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.prefix.hash(state);
    }
}

/// What one binding of the caller's kernel is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub dtype: DType,
    pub count: usize,
    /// Which of the vertex's inputs it holds, or starts as. Without one it starts as zeros.
    pub input: Option<usize>,
    pub written: bool,
}

/// One dispatch of the caller's kernel. The slots that are only read come first.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Dispatch {
    pub code: Arc<Code>,
    pub groups: [u32; 3],
    /// Which of the vertex's inputs holds the real counts of workgroups, if `groups` are only the most.
    pub counted: Option<usize>,
    pub slots: Vec<Slot>,
    /// Those of its last inputs, which are bound after the slots.
    pub handles: Vec<Handle>,
}

impl Dispatch {
    pub fn writes_textures(&self) -> bool {
        self.handles.iter().any(|handle| matches!(handle, Handle::Storage { writes: true, .. }))
    }
}
